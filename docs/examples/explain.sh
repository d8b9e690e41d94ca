#!/bin/sh
# Usage: explain.sh FILE [URL]. The file goes as bytes, so nothing in it needs quoting.
curl --silent --show-error --fail-with-body "${2:-http://127.0.0.1:8000}/explain" \
  --header "Authorization: Bearer $WHYFLAG_API_KEY" \
  --header 'Content-Type: application/octet-stream' \
  --data-binary "@$1"

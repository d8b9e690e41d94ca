"""Where and when a record's script was seen."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from whyflag.logs.record_fields import Fields
from whyflag.schema import Context

_LONGEST = 4096
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(?:\.0)?")
# Seconds since 1970; or milliseconds, bare or as Windows PowerShell's ConvertTo-Json writes them.
_SECONDS = re.compile(r"[0-9]{9,10}(?:\.[0-9]+)?")
_MILLISECONDS = re.compile(r"(?:/Date\()?([0-9]{12,13})(?:[+-][0-9]{4})?(?:\)/)?")


def context_of(fields: Fields) -> Context:
    # A log can hold half a surrogate pair.
    texts = {
        field: fields.first(field).strip()[:_LONGEST].encode(errors="replace").decode() or None
        for field in ("host", "user", "channel", "path", "image", "parent")
    }
    return Context(
        **texts,
        time=next(filter(None, map(_in_utc, fields.every("time"))), None),
        event_id=number_in(fields, "event_id"),
        record_id=number_in(fields, "record_id"),
    )


def number_in(fields: Fields, field: str) -> int | None:
    matches = (_WHOLE_NUMBER.fullmatch(each.strip()) for each in fields.every(field))
    return next((int(each[1]) for each in matches if each), None)


def _in_utc(written: str) -> str | None:
    """None for a local format, since 03/04 can be either month. With no zone it is taken as UTC."""
    written = written.strip()
    with suppress(ValueError, OverflowError):
        if _SECONDS.fullmatch(written):
            time = datetime.fromtimestamp(float(written), UTC)
        elif milliseconds := _MILLISECONDS.fullmatch(written):
            time = datetime.fromtimestamp(int(milliseconds[1]) / 1000, UTC)
        else:
            time = datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", written.replace(" UTC", "Z")))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat().replace("+00:00", "Z")
    return None

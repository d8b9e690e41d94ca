"""The records of an exported event log. One that cannot be parsed is an error in its place."""

import io
import json
import re
from collections.abc import Iterator

from whyflag.errors import InvalidInputError, needs_extra
from whyflag.logs.event_xml import split_events
from whyflag.text.files import decode_text
from whyflag.text.tables import csv_rows

FORMATS = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xml": "xml",
    ".csv": "csv",
    ".tsv": "csv",
    ".evtx": "evtx",
}

_LISTS = ("events", "hits", "results", "value")  # where Elasticsearch, Splunk and Defender put the records
_NEXT_VALUE = re.compile(r"[\s\ufeff]*+")
_NEXT_RECORD = re.compile(r"[\r\n](?=\{)|\Z")


def read_records(data: bytes, form: str) -> list[object]:
    if form == "evtx":
        return list(_evtx_records(data))
    content = decode_text(data)
    if form == "xml":
        return list(split_events(content))
    if form == "csv":
        return list(_csv_records(content))
    return [record for value in _json_values(content) for record in _unwrapped(value)]


def _csv_records(content: str) -> Iterator[object]:
    try:
        for _, row in csv_rows(content):
            yield {name: cell for name, cell in row.items() if cell != "-"}  # Kibana's mark for no value
    except InvalidInputError as error:
        yield InvalidInputError(f"{error}; the file is not read past there")


def _json_values(content: str) -> Iterator[object]:
    """One document, JSON Lines, or indented objects one after another."""
    decoder, position, line = json.JSONDecoder(strict=False), 0, 1
    while (start := _end(_NEXT_VALUE.match(content, position))) < len(content):
        line += content.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(content, start)
        except (ValueError, RecursionError):
            value = InvalidInputError(f"the JSON that starts at line {line} is not valid")
            position = _end(_NEXT_RECORD.search(content, start + 1))
        line += content.count("\n", start, position)
        yield value


def _end(match: re.Match[str] | None) -> int:
    assert match is not None  # both patterns match at the end of any text
    return match.end()


def _unwrapped(value: object) -> list[object]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name.lower() in _LISTS and (isinstance(inner, list) or name == "hits"):
                return _unwrapped(inner)
    return value if isinstance(value, list) else [value]


def _evtx_records(data: bytes) -> Iterator[object]:
    with needs_extra("evtx"):
        from evtx import PyEvtxParser
    try:
        for record in PyEvtxParser(io.BytesIO(data)).records():
            yield record["data"] if isinstance(record, dict) else InvalidInputError("the record is damaged")
    except (RuntimeError, OSError):
        yield InvalidInputError("this is no event log, or the rest of it is damaged")

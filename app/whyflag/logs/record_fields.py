"""Finds fields in a log record of any shape: nested, with dotted keys, or as event XML."""

import re
from collections.abc import Iterator, Mapping, Sequence

from whyflag.errors import InvalidInputError
from whyflag.logs.event_xml import event_fields
from whyflag.text.bounded_json import parse_json

Fields = list[tuple[str, object]]  # the end of each field's dotted path, in lower case, and its value

_EMBEDDED = (".eventdata", "._raw", ".additionalfields")  # these hold the event again, as XML or JSON text
_DEEPEST = 8
_PATH_KEPT = 64  # longer than any name that is looked for; a whole path could be as long as the record
# Wazuh escapes backslashes and quotes a second time, unless a pipeline has undone that already.
_WAZUH_ESCAPED = re.compile(r'(?:[^\\"]++|\\[\\"])*+')
_WAZUH_ESCAPE = re.compile(r'\\([\\"])')


def find_fields(record: object, names: Sequence[str]) -> Fields:
    """The fields whose paths end in one of the names. A parent process gives only its program."""
    if isinstance(record, str) and record.lstrip("\ufeff \t\r\n").startswith("<"):
        record = event_fields(record)
    if not isinstance(record, Mapping):
        raise InvalidInputError("a record must be an object, or a string of event XML")
    return list(_walk(record, tuple("." + name for name in names)))


def first_value(fields: Fields, names: Sequence[str]) -> str | None:
    """The value of the first name that has one; the empty string if the only values are empty."""
    found = [
        str(value)
        for name in names
        for path, value in fields
        if path.endswith("." + name) and isinstance(value, str | int | float)
    ]
    return next(filter(None, found), "" if found else None)


def _walk(
    record: Mapping[str, object],
    endings: tuple[str, ...],
    prefix: str = "",
    depth: int = 0,
    in_wazuh: bool = False,
) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        path = f"{prefix}.{str(key).lower()}"
        if ".parent." in path and not path.endswith(".parent.executable"):
            continue
        is_wazuh, path = in_wazuh or ".win.eventdata." in path, path[-_PATH_KEPT:]
        # Elasticsearch's `fields` wraps each value, and Splunk can extract one twice.
        if isinstance(value, list) and value and value.count(value[0]) == len(value):
            value = value[0]
        if isinstance(value, str) and path.endswith(_EMBEDDED):
            value = _embedded(value)
        if isinstance(value, dict):
            yield from _walk(value, endings, path, depth + 1, is_wazuh) if depth < _DEEPEST else ()
        elif path.endswith(endings):
            if is_wazuh and isinstance(value, str) and _WAZUH_ESCAPED.fullmatch(value):
                value = _WAZUH_ESCAPE.sub(r"\1", value)
            yield path, value


def _embedded(text: str) -> object:
    try:
        return event_fields(text) if text.lstrip().startswith("<") else parse_json(text)
    except (InvalidInputError, ValueError, RecursionError):
        return None  # the record's own fields may still hold the script

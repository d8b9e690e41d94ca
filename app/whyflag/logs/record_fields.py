"""Finds the fields of sources.py in a record of any shape: nested, with dotted keys, or as event XML."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from xml.sax.saxutils import unescape

from whyflag.errors import InvalidInputError
from whyflag.logs.event_xml import event_fields
from whyflag.logs.messages import text_fields
from whyflag.logs.sources import EMBEDDED, EMBEDDED_PAIRS, NAMES, WRAPPERS
from whyflag.text.bounded_json import parse_json

_DEEPEST = 10
_PATH_KEPT = 64  # longer than any name that is looked for; a whole path could be as long as the record
_IGNORED_IN_KEYS = re.compile(r"[\s_@#]|^#attributes$|^#text$")
_ALL_NAMES = [name for names in NAMES.values() for name in names]
_NO_VALUE = ("", "-")  # Windows and Kibana write a dash
_QUOTES = {"&quot;": '"', "&apos;": "'"}
# Wazuh escapes backslashes and quotes a second time, unless a pipeline has undone that already.
_WAZUH_ESCAPED = re.compile(r'(?:[^\\"]++|\\[\\"])*+')
_WAZUH_ESCAPE = re.compile(r'\\([\\"])')
_STILL_ESCAPED = re.compile(r"(?:[^<>&]++|&(?:lt|gt|amp|quot|apos);)*+")
_HAYABUSA_PAIR = re.compile(r"(?:\A| ¦ )(\w{1,40}): ")


class _Key(NamedTuple):
    path: str
    names: tuple[str, ...]  # those of sources.py that it matches
    last: str


@lru_cache(maxsize=4096)
def _key(prefix: str, key: str) -> _Key:
    plain = _IGNORED_IN_KEYS.sub("", key.lower())
    path = prefix if not plain or (prefix == ".$" and plain in WRAPPERS) else f"{prefix}.{plain}"
    # Of a parent process only the program is wanted: its command line is not this event's.
    is_parents = ".parent." in path and not path.endswith(".parent.executable")
    names = () if is_parents else tuple(name for name in _ALL_NAMES if path.endswith(f".{name}"))
    return _Key(".parent." if is_parents else path[-_PATH_KEPT:], names, path.rpartition(".")[2])


def fields_named(key: str) -> list[str]:
    """The fields that a column of this name can give."""
    matched = _key(".$", key[-_PATH_KEPT:]).names
    return [field for field, names in NAMES.items() if any(name in matched for name in names)]


class Fields:
    def __init__(self, record: object) -> None:
        self._found: dict[str, list[Any]] = {}  # by name
        self._has_xml = False
        if isinstance(record, str):
            is_xml = record.lstrip("\ufeff \t\r\n-").startswith("<")
            record = event_fields(record) if is_xml else text_fields(record)
        if not isinstance(record, Mapping):
            raise InvalidInputError("a record must be an object, or a string of event XML")
        self.add(record)
        if self.first("source_type").lower().startswith("xmlwineventlog") and not self._has_xml:
            self._found = {name: list(map(_unescaped, own)) for name, own in self._found.items()}

    def __bool__(self) -> bool:
        return bool(self._found)

    def raw(self, field: str) -> list[Any]:
        """The values under the field's best name that has any."""
        return next((self._found[name] for name in NAMES[field] if name in self._found), [])

    def texts(self, field: str) -> list[str]:
        """The values under the field's best name that has any which are not blank."""
        for name in NAMES[field]:
            if name in self._found and (texts := _filled(self._found[name])):
                return texts
        return []

    def every(self, field: str) -> list[str]:
        """The values under all of the field's names, best first."""
        return [text for name in NAMES[field] if name in self._found for text in _filled(self._found[name])]

    def first(self, field: str) -> str:
        return next(iter(self.texts(field)), "")

    def add(self, record: Mapping[Any, Any], prefix: str = ".$", depth: int = 0) -> None:
        if "@Name" in record and prefix.endswith(".data"):  # EvtxECmd's <Data Name="...">
            record, prefix = {record["@Name"]: record.get("#text")}, prefix.removesuffix(".data")
        for name, value in record.items():
            key = _key(prefix, str(name)[-_PATH_KEPT:])
            # Elasticsearch's `fields` wraps each value in a list, and Splunk can extract one twice.
            for each in value if isinstance(value, list) else (value,):
                if key.names and (not isinstance(each, dict) or key.last == "invocationdetails"):
                    own = _from_wazuh(each) if ".win.eventdata." in key.path else each
                    for matched in key.names:
                        self._found.setdefault(matched, []).append(own)
                if depth >= _DEEPEST:
                    continue
                if isinstance(each, dict):
                    self.add(each, key.path, depth + 1)
                elif isinstance(each, str) and (key.last in EMBEDDED or key.last in EMBEDDED_PAIRS):
                    self._add_embedded(key, each, depth + 1)

    def _add_embedded(self, key: _Key, text: str, depth: int) -> None:
        opening = text[:100].lstrip()[:1]
        # The record's own fields may still hold the script.
        with suppress(InvalidInputError, ValueError, RecursionError):
            if opening == "{":
                self.add(parse_json(text), key.path, depth)
            elif key.last in EMBEDDED_PAIRS:
                _, *pairs = _HAYABUSA_PAIR.split(text)
                self.add(dict(zip(pairs[::2], pairs[1::2], strict=True)), key.path, depth)
            elif opening == "<":
                self.add(event_fields(text), ".$", depth)
                self._has_xml = True
            elif key.last == "raw":
                self.add(text_fields(text), ".$", depth)


def _filled(values: list[Any]) -> list[str]:
    return [str(each) for each in values if isinstance(each, str | int | float) and each not in _NO_VALUE]


def _unescaped(value: Any) -> Any:
    return unescape(value, _QUOTES) if isinstance(value, str) and _STILL_ESCAPED.fullmatch(value) else value


def _from_wazuh(value: Any) -> Any:
    if isinstance(value, str) and _WAZUH_ESCAPED.fullmatch(value):
        value = _WAZUH_ESCAPE.sub(r"\1", value)
    return _unescaped(value)

"""JSON: one document, JSON Lines, or objects one after another, with or without a product's wrapping."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from whyflag.errors import DamageError
from whyflag.limits import MAX_RECORD_CHARACTERS
from whyflag.logs.formats.buffer import Buffer, Record
from whyflag.logs.record_fields import Fields, fields_named
from whyflag.logs.sources import CODE_FIELDS, LISTS

_DECODER = json.JSONDecoder(strict=False)  # Windows tools put raw tabs and line ends in strings
_VALUE = re.compile(r"[^\s\ufeff,:\[\]}]")
_ROW = re.compile(r"[^\s,]")
_LIST = re.compile(rf'"({"|".join(LISTS)}|rows)"\s*+:\s*+\[(?=\s*+[\[{{])', re.IGNORECASE)
_COLUMNS = re.compile(r'"columns"\s*+:\s*+', re.IGNORECASE)
_FIRST_KEY = re.compile(r'\{\s*+("\w{1,40}")')
_LONGEST_WRAPPING = 200_000
_LONGEST_WORD = 12  # a literal or an escape that the buffer's end has cut
_DEEPEST_WRAPPING = 4


def read_json(stream: TextIO) -> Iterator[Record]:
    return _JsonReader(Buffer(stream)).records()


class _JsonReader:
    """Parses a value at a time. A wrapping that is too large for that, or damaged, is stepped into."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer
        self._is_wrapped = False
        self._columns: list[str] | None = None  # while the rows of a table are read

    def records(self) -> Iterator[Record]:
        buffer = self._buffer
        while buffer.skip_to(_ROW if self._columns else _VALUE):
            line, opening = buffer.line, buffer.text[buffer.position]
            if self._columns and opening == "]":
                self._columns = None
                continue
            try:
                value, end = _DECODER.raw_decode(buffer.text, buffer.position)
            except (ValueError, RecursionError) as error:
                if not self._can_go_on(error):
                    yield line, DamageError(f"line {line}", "the JSON that starts here is cut or not valid")
                    self._skip_record()
                continue
            buffer.move_to(end)
            if self._columns and isinstance(value, list):
                yield line, dict(zip(self._columns, value, strict=False))
            elif not self._is_wrapped or opening == "{" or str(value).startswith("<"):
                yield from ((line, each) for each in _unwrapped(value))

    def _can_go_on(self, error: Exception) -> bool:
        if not isinstance(error, json.JSONDecodeError):
            return False
        buffer = self._buffer
        if self._step_in(min(error.pos + 1, buffer.position + _LONGEST_WRAPPING)):
            return True
        is_cut = error.msg.startswith("Unterminated") or error.pos >= len(buffer.text) - _LONGEST_WORD
        return is_cut and buffer.ahead < MAX_RECORD_CHARACTERS and buffer.grow()

    def _step_in(self, end: int) -> bool:
        buffer = self._buffer
        if not (found := _LIST.search(buffer.text, buffer.position, end)):
            return False
        if found[1].lower() == "rows":
            if not (columns := _COLUMNS.search(buffer.text, buffer.position, found.start())):
                return False
            self._columns = _column_names(_DECODER.raw_decode(buffer.text, columns.end())[0])
        self._is_wrapped = True
        buffer.move_to(found.end())
        return True

    def _skip_record(self) -> None:
        """To the next object that starts a line, or that starts as the damaged one does."""
        buffer = self._buffer
        key = _FIRST_KEY.match(buffer.text, buffer.position)
        alike = rf"|\{{\s{{0,100}}{key[1]}" if key else ""
        buffer.move_to(buffer.position + 1)
        buffer.skip_to(re.compile(r"(?<=[\r\n\0])\{" + (r"|(?<=\],)\s{0,100}\[" if self._columns else alike)))


def _unwrapped(value: Any, depth: int = 0) -> Iterator[object]:
    inner: Any = None
    if isinstance(value, dict) and depth < _DEEPEST_WRAPPING:
        if isinstance(rows := value.get("rows") or value.get("Rows"), list):
            names = _column_names(value.get("columns") or value.get("Columns") or value.get("fields"))
            inner = [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in rows]
        elif key := next((key for key in value if key.lower() in LISTS and _holds_records(value[key])), None):
            has_own_code = any(field in CODE_FIELDS for name in value for field in fields_named(name))
            has_own_code = has_own_code or (not value[key] and any(map(Fields(value).raw, CODE_FIELDS)))
            inner = None if has_own_code else value[key]
    if inner is None:
        yield value
    else:
        for each in inner if isinstance(inner, list) else [inner]:
            yield from _unwrapped(each, depth + 1)


def _holds_records(value: object) -> bool:
    if isinstance(value, dict):
        return "hits" in value
    return isinstance(value, list) and all(isinstance(each, dict) or str(each)[:1] == "<" for each in value)


def _column_names(columns: object) -> list[str]:
    return [
        str(each.get("name") or each.get("ColumnName") if isinstance(each, dict) else each)
        for each in (columns if isinstance(columns, list) else [])
    ]

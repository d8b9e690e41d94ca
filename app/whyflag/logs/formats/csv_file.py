"""CSV and TSV, as log tools and spreadsheets export them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TextIO

from whyflag.errors import DamageError
from whyflag.limits import MAX_RECORD_CHARACTERS
from whyflag.logs.field_names import CODE_FIELDS
from whyflag.logs.formats.buffer import Record, lines_of
from whyflag.logs.formats.layouts import FENCE
from whyflag.logs.key_words import aspect_of, guess, words_of
from whyflag.logs.keys import fields_named
from whyflag.logs.messages import BLOCK_HEADING
from whyflag.logs.search import code_within, starts_as_code

LINES_SEARCHED = 20
_LONGEST_HEADER = 50_000
_CONTEXT_FIELDS = ("host", "user", "time", "date", "event_id", "record_id", "channel", "provider")
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int  # from 0
    separator: str
    names: list[str]
    fields: set[str]  # those of field_names.py that its columns give


def header_among(lines: Sequence[str]) -> Header | None:
    """The first line that names a known column. Only it tells the separator: scripts are full of them all."""
    for number, line in enumerate(lines):
        separator, names = _cells(line)
        if any(map(_is_code, names)):
            return None
        # A title can end in "command line" too, and is longer than a column's name.
        fields = {field for name in names if name.count(" ") < 5 for field in fields_named(name)}
        about = fields.intersection(_CONTEXT_FIELDS)
        if fields.intersection([*CODE_FIELDS, "message"]) or len(about) > 1 or (about and len(names) > 3):
            return Header(number, separator, names, fields)
    return None


def _cells(line: str) -> tuple[str, list[str]]:
    line = line.lstrip("\ufeff")[:_LONGEST_HEADER].replace("\0", "")
    separator = max(_SEPARATORS, key=line.count)
    return separator, [
        name.strip() for name in next(csv.reader([line.rstrip("\r\n")], delimiter=separator), [])
    ]


def _is_code(cell: str) -> bool:
    return starts_as_code(cell) or code_within(cell) is not None


def read_csv(stream: TextIO) -> Iterator[Record]:
    lines = lines_of(stream)
    first = list(islice(lines, LINES_SEARCHED))
    if not any(map(str.strip, first)):
        return
    header = _header(first)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    rows = csv.reader(chain(first[header.line + 1 :], lines), delimiter=header.separator, strict=True)
    while True:
        line = header.line + rows.line_num + 2
        try:
            cells = next(rows, None)
        except csv.Error as error:
            yield line, DamageError(f"line {line}", f"the row is not valid CSV: {error}")
            continue
        if cells is None:
            return
        row = "".join(cells)
        if row.strip() and not FENCE.fullmatch(row) and [*map(str.strip, cells)] != header.names:
            yield line, _record(header, cells, line)


def _header(lines: Sequence[str]) -> Header:
    """With no known column, it is the line above any code that has the most telling names, or the first."""
    rows = [_cells(line) for line in lines]
    data = next((number for number, (_, cells) in enumerate(rows) if any(map(_is_code, cells))), len(rows))
    widths = [sum(map(bool, cells)) for _, cells in rows[:data]]
    known = header_among(lines)
    if known and widths[known.line] == 1 and max(widths) > 1:  # it may be a title
        known = header_among([*[""] * (known.line + 1), *lines[known.line + 1 :]]) or known
    if known:
        return known
    if not any(widths):  # the file has no header
        separator, cells = rows[min(data, len(rows) - 1)]
        return Header(-1, separator, [f"column {number + 1}" for number in range(len(cells))], set())
    possible = [number for number, width in enumerate(widths) if width > 1 or width == max(widths)]
    number = max(possible[:3], key=lambda each: sum(map(_is_telling, rows[each][1])))
    return Header(number, *rows[number], set())


def _is_telling(name: str) -> bool:
    return name.count(" ") < 3 and bool(guess(words := words_of(name[:100])) or aspect_of(words))


def _record(header: Header, cells: list[str], line: int) -> object:
    record: dict[str, object] = dict(zip(header.names, cells, strict=False))
    if len(record) < min(len(header.names), len(cells)):  # several columns have one name
        columns: dict[str, list[str]] = {}
        for name, cell in zip(header.names, cells, strict=False):
            columns.setdefault(name, []).append(cell)
        record |= columns
    extra = [cell for cell in cells[len(header.names) :] if cell.strip()]
    if not header.fields.intersection([*CODE_FIELDS, "message"]):
        # Event Viewer gives the message's column no name, and other languages give it their own.
        if len(extra) <= 1:
            return record | {"Message": extra or list(filter(BLOCK_HEADING.search, cells))}
    elif not extra:
        return record
    return DamageError(f"line {line}", "the row has more cells than the header; quote its text")

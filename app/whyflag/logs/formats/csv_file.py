"""CSV and TSV, as log tools and spreadsheets export them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TextIO

from whyflag.errors import DamageError
from whyflag.limits import MAX_RECORD_CHARACTERS
from whyflag.logs.formats.buffer import Record, lines_of
from whyflag.logs.messages import BLOCK_HEADING
from whyflag.logs.record_fields import fields_named
from whyflag.logs.sources import CODE_FIELDS

LINES_SEARCHED = 20
_LONGEST_HEADER = 50_000
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    line: int  # from 0
    separator: str
    names: list[str]
    fields: set[str]  # those of sources.py that its columns give


def header_among(lines: Sequence[str]) -> Header | None:
    """The first line that names a known column. Only it tells the separator: scripts are full of them all."""
    for number, line in enumerate(lines):
        line = line.lstrip("\ufeff")[:_LONGEST_HEADER].replace("\0", "")
        separator = max(_SEPARATORS, key=line.count)
        names = [name.strip() for name in next(csv.reader([line.rstrip("\r\n")], delimiter=separator), [])]
        fields = {field for name in names for field in fields_named(name)}
        if fields.intersection([*CODE_FIELDS, "message"]) or len(fields) > 1 or (fields and len(names) > 3):
            return Header(number, separator, names, fields)
    return None


def read_csv(stream: TextIO) -> Iterator[Record]:
    lines = lines_of(stream)
    first = list(islice(lines, LINES_SEARCHED))
    if not any(map(str.strip, first)):
        return
    header = header_among(first) or _first_line(first)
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
        if any(map(str.strip, cells)) and [cell.strip() for cell in cells] != header.names:
            yield line, _record(header, cells, line)


def _first_line(lines: Sequence[str]) -> Header:
    """For columns that are named in another language."""
    number = next(number for number, line in enumerate(lines) if line.strip())
    separator = max(_SEPARATORS, key=lines[number].count)
    return Header(number, separator, lines[number].strip().split(separator), set())


def _record(header: Header, cells: list[str], line: int) -> object:
    record: dict[str, list[str]] = {}
    for name, cell in zip(header.names, cells, strict=False):
        record.setdefault(name, []).append(cell)
    extra = [cell for cell in cells[len(header.names) :] if cell.strip()]
    if not header.fields.intersection([*CODE_FIELDS, "message"]):
        # Event Viewer gives the message's column no name, and other languages give it their own.
        if len(extra) <= 1:
            return record | {"Message": extra or list(filter(BLOCK_HEADING.search, cells))}
    elif not extra:
        return record
    return DamageError(f"line {line}", "the row has more cells than the header; quote its text")

"""CSV as spreadsheets and log tools export it."""

import csv
import io
import re
from collections.abc import Iterator

from whyflag.errors import InvalidInputError
from whyflag.schema import MAX_TEXT_CHARACTERS

# Excel's `sep=;` line, or the `#TYPE` line of Windows PowerShell's Export-Csv; then the header.
_OPENING = re.compile(
    r"""\s*+(?P<preamble>"?(?:sep=.|\#TYPE [^\r\n]*)"?[\r\n])?[\s,;]*+(?P<header>[^\r\n]*)"""
)


def csv_rows(content: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, by its header's names, with the line where it ends."""
    opening = _OPENING.match(content)
    assert opening is not None  # every part of the pattern is optional
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    # Only the header tells the separator: the cells are scripts, full of all three.
    separator = max(",;\t", key=opening["header"].count)
    if opening["preamble"]:
        content = "\n" + content[opening.end("preamble") :].removeprefix("\n")
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=separator, strict=True)
    rows = (cells for cells in reader if any(cell.strip() for cell in cells))
    try:
        names = [name.strip() for name in next(rows, [])]
        named = [name.lower() for name in names if name]
        if len(set(named)) < len(named):
            raise InvalidInputError("two columns have the same name")
        for cells in rows:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InvalidInputError(
                    f"line {reader.line_num} has more cells than the header; quote its text"
                )
            yield reader.line_num, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise InvalidInputError(f"line {reader.line_num} is not valid CSV: {error}") from None

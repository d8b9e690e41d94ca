"""Labelled examples, from JSON Lines, CSV or a folder per label."""

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from whyflag.errors import DataError, InvalidInputError
from whyflag.schema import describe_problems
from whyflag.text.files import decode_text, files_under
from whyflag.text.tables import csv_rows

_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
    ".bz2": bz2.decompress,
}


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    family: str | None = None  # near copies share one, so that they do not count as many
    source: str | None = None
    rationale: list[tuple[int, int]] = field(default_factory=list)
    sample_weight: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0  # in training


_EXAMPLE = TypeAdapter(Example)


def read_examples(path: Path) -> list[Example]:
    examples = list(_from_folders(path) if path.is_dir() else _from_file(path))
    if not examples:
        raise DataError(f"{path}: no examples" + (" in a folder per label" if path.is_dir() else ""))
    return examples


def _from_folders(root: Path) -> Iterator[Example]:
    for folder in sorted(root.iterdir()):
        if folder.is_dir() and not folder.name.startswith("."):
            yield from (Example(_content(path), folder.name) for path in files_under(folder))


def _from_file(path: Path) -> Iterator[Example]:
    plain_name = path.with_suffix("") if path.suffix.lower() in _DECOMPRESS else path
    is_table = plain_name.suffix.lower() in (".csv", ".tsv")
    content = _content(path)
    try:
        for line, row in csv_rows(content) if is_table else _json_rows(content, path):
            yield _example(row, f"{path}, line {line}")
    except InvalidInputError as error:
        raise DataError(f"{path}: {error}") from None


def _content(path: Path) -> str:
    try:
        return decode_text(_DECOMPRESS.get(path.suffix.lower(), bytes)(path.read_bytes()))
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error, InvalidInputError) as error:
        raise DataError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _json_rows(content: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(io.StringIO(content, newline=None), start=1):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise DataError(f"{path}, line {number}: not a JSON object (a table's name must end in .csv)")
            yield number, row


def _example(row: dict[str, Any], place: str) -> Example:
    fields = {name.strip().lower(): value for name, value in row.items()}
    for name in ("label", "family", "source", "rationale", "sample_weight"):
        value = fields.pop(name, None)
        if isinstance(value, str | int | float) and (written := str(value).strip()):
            fields[name] = written
        elif isinstance(value, list):
            fields[name] = value
    if missing := [name for name in ("text", "label") if name not in fields]:
        raise DataError(
            f"{place}: it has no {' and no '.join(missing)}; a table's first row must name its columns"
        )
    try:
        if isinstance(fields.get("rationale"), str):
            fields["rationale"] = TypeAdapter(list[tuple[int, int]]).validate_json(fields["rationale"])
        example = _EXAMPLE.validate_python(fields)
        example.text.encode()
        return example
    except UnicodeEncodeError:
        raise DataError(f"{place}: the text has half of a surrogate pair") from None
    except ValidationError as error:
        raise DataError(f"{place}: {describe_problems(error.errors())}") from None


def with_labels(examples: Sequence[Example], labels: Sequence[str]) -> list[Example]:
    """Spelled as a model's. Letter case does not count, and `0` stands for `LABEL_0`."""
    spelled = {each.lower().removeprefix("label_"): each for each in labels}
    spelled |= {each.lower(): each for each in labels} | {each: each for each in labels}
    matched = []
    for example in examples:
        if (label := spelled.get(example.label) or spelled.get(example.label.lower())) is None:
            raise DataError(f"the label {example.label!r} is not one of the model's: {', '.join(labels)}")
        matched.append(replace(example, label=label))
    return matched

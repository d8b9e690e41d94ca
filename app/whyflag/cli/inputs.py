"""The scripts in whatever `whyflag explain` was given: files, folders, standard input and event exports."""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from whyflag.cli.terminal import tell
from whyflag.errors import InvalidInputError, NoScriptError, TooLargeError, WhyflagError
from whyflag.logs.event_files import FORMATS, read_records
from whyflag.logs.events import Script, scripts_in
from whyflag.schema import Context, EventResult, Explanation
from whyflag.text.files import MOST_TEXT_BYTES, decode_text, files_under

STANDARD_INPUT = Path("-")
_MOST_EXPORT_BYTES = 2**30
_SAYS_NOTHING = ("", ".txt", ".log")
_LOOKS_LIKE = {"xml": rb"<(?:\?xml|Events?[\s>])", "json": rb'\[?\s*\{\s*"[^"\n]*"\s*:', "evtx": b"ElfFile"}


@dataclass(frozen=True)
class Item:
    """One script, or one failure, and where it came from. `result` is None until it is explained."""

    path: Path
    script: Script  # with no records if it is the whole file
    file_sha256: str | None = None
    result: Explanation | WhyflagError | None = None
    events: Sequence[object] = ()  # the records of a script that has parts missing

    def with_result(self, result: Explanation | WhyflagError) -> "Item":
        if isinstance(result, Explanation) and self.script.records:
            result = EventResult(
                **dict(result)
                | {"text": self.script.text, "records": self.script.records, "context": self.script.context}
            )
        elif isinstance(result, Explanation):
            result = result.model_copy(update={"file_sha256": self.file_sha256})
        return replace(self, result=result)

    @property
    def name(self) -> str:
        records = self.script.records
        listed = ", ".join(str(index + 1) for index in records[:5]) + (", ..." if len(records) > 5 else "")
        name = "standard input" if self.path == STANDARD_INPUT else self.path.as_posix()
        name = _printable(name)
        return f"{name}, record{'s' * (len(records) > 1)} {listed}" if records else name


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()  # a file's name need not be valid Unicode


def expand(paths: Sequence[Path]) -> list[Path]:
    return [
        file
        for path in paths
        for file in (files_under(path, with_hidden=True) or [path] if path.is_dir() else [path])
    ]


def items_in(path: Path, form: str) -> Iterator[Item]:
    try:
        if form == "auto" and path.suffix.lower() not in _SAYS_NOTHING:
            form = FORMATS.get(path.suffix.lower(), "script")
        may_be_export = form not in ("auto", "script") or (form == "auto" and path == STANDARD_INPUT)
        data = _read(path, _MOST_EXPORT_BYTES if may_be_export else MOST_TEXT_BYTES)
        form = _form_of(data) if form == "auto" else form
        if form == "script":
            context = Context(path=None if path == STANDARD_INPUT else _printable(str(path.absolute())))
            yield Item(path, Script(decode_text(data), [], context=context), hashlib.sha256(data).hexdigest())
        else:
            yield from _events(path, read_records(data, form))
    except WhyflagError as error:
        yield Item(path, Script("", []), result=error)


def _read(path: Path, most: int) -> bytes:
    if path != STANDARD_INPUT and path.is_dir():
        raise InvalidInputError("the folder holds no files")
    try:
        with (
            open(sys.stdin.fileno(), "rb", closefd=False)
            if path == STANDARD_INPUT
            else path.open("rb") as file
        ):
            data = file.read(most + 1)
    except OSError as error:
        raise InvalidInputError(error.strerror) from None
    if len(data) > most:
        raise TooLargeError(f"larger than the limit of {most:,} bytes")
    return data


def _form_of(data: bytes) -> str:
    """For input with no name to go by."""
    opening = data[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return next((form for form, pattern in _LOOKS_LIKE.items() if re.match(pattern, opening)), "script")


def _events(path: Path, records: list[object]) -> Iterator[Item]:
    """A log holds all kinds of events, so those with no script are counted and are not failures."""
    found = scripts_in(records)
    kept = [each for each in found if isinstance(each, Script) or not isinstance(each.error, NoScriptError)]
    if not kept:
        raise InvalidInputError(
            "no record has a script block or a command line; to read the file itself, give --input script"
        )
    if len(kept) < len(found):
        tell(f"{path}: passed over {len(found) - len(kept)} records with no script block or command line")
    for each in kept:
        if isinstance(each, Script):
            yield Item(path, each, events=[records[index] for index in each.records] if each.missing else ())
        else:
            yield Item(path, Script("", each.records), result=each.error)

"""The jobs that read a text. Worker processes import this, so it loads no torch and no web framework."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from whyflag.model.embedding import Embedded
from whyflag.model.reader import Reader, Reading
from whyflag.text.allowance import needs_more_spare
from whyflag.text.document import Document
from whyflag.text.languages import read_document
from whyflag.text.positions import without

Result = TypeVar("Result")

_readers: dict[str, Reader] = {}  # in a worker process, by model


def install_readers(readers: Mapping[str, Reader]) -> None:
    _readers.update(readers)


def with_reader(model: str, job: Callable[[Reader], Result]) -> Result:
    return job(_readers[model])


def document(utf8: bytes, language: str, spare: int) -> Document:
    """All that a cached finding still needs."""
    return replace(read_document(utf8.decode(), language, spare), code={})


def reading(utf8: bytes, spare: int, reader: Reader) -> Reading:
    return reader.read(utf8.decode(), spare)


def embedded_without(
    utf8: bytes, extents: list[tuple[int, int]], spare: int, reader: Reader
) -> tuple[Embedded, bool]:
    """The text less its highlights, and whether more spare would have decoded more of it."""
    rest = reader.read(without(utf8.decode(), extents), spare)
    return rest.embedded, needs_more_spare(rest.document)

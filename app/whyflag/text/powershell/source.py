"""A script or command line while it is being read, and what has been found in it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from whyflag.text.powershell.lexer import Lexeme, visible_code

_LIKELY_LINE_START = re.compile(r"\s(?=\$[\w:]++\s*+\+?=|[A-Z][a-z]++-[A-Z]|(?i:iex|\w++\.exe)\b)")

FILE = "file"  # the kind of layer of a script that is written to a file

ProblemKind = Literal[
    "unresolved",
    "external",
    "external-if-called",
    "downloaded",
    "too-complex",
    "hidden",
    "foreign",
    "cut",
    "damaged",
]


class Site(NamedTuple):
    source: "Source"
    start: int
    end: int


class Problem(NamedTuple):
    """Why the code at a place could not be read."""

    kind: ProblemKind
    site: Site
    language: str = ""


@dataclass(eq=False)
class Derived:
    """Text that is worked out from [start, end) of a source. It may become a layer."""

    kind: str
    start: int
    end: int
    text: str
    replaces_source: bool = False  # it says all that [start, end) does, so a model need not read that too
    is_intermediate: bool = False  # a further result was made of it
    is_partial: bool = False  # it has placeholders for unknown parts
    is_guess: bool = False  # nothing is seen to run it
    source: "Source | None" = None  # if it is read as code


@dataclass(eq=False)
class Source:
    text: str
    parent: Site | None = None  # where it comes from; None for the submitted text
    handed_to: str = ""  # if it only may run: where it went
    plain_until: int = 0  # up to here a `#` starts no comment, as on a command line
    has_lost_line_breaks: bool = False
    is_settled: bool = False  # its results have been pruned
    layer: int | None = None  # its number, if it is shown as one
    depth: int = 0
    derived: dict[Derived, None] = field(default_factory=dict)  # an ordered set
    executed: list[str] = field(default_factory=list)  # the texts of `derived` that are run, before pruning
    binaries: list[bytes] = field(default_factory=list)  # computed bytes that are no text

    def __post_init__(self) -> None:
        if self.parent:
            self.depth = self.parent.source.depth + 1
            self.handed_to = self.parent.source.handed_to or self.handed_to

    @cached_property
    def visible(self) -> tuple[str, list[Lexeme]]:
        """Its code with blanks for comments, and its strings."""
        text = self.text
        text = text[: self.plain_until].replace("#", " ") + text[self.plain_until :]
        return visible_code(_LIKELY_LINE_START.sub("\n", text) if self.has_lost_line_breaks else text)

    @cached_property
    def _offset(self) -> int:
        """Where it stands, as it is, in its parent; otherwise -1."""
        return self.parent.source.text.find(self.text, *self.parent[1:]) if self.parent else -1

    def place(self, start: int, end: int) -> tuple[int, int, int]:
        """The layer and the extent that show this part of it."""
        if self.layer is not None:
            return self.layer, start, end
        assert self.parent is not None
        if self._offset < 0:
            return self.parent.source.place(self.parent.start, self.parent.end)
        return self.parent.source.place(self._offset + start, self._offset + end)

    def add(self, derived: Derived) -> Derived:
        self.derived[derived] = None
        return derived

"""A script or command line while it is being read, and what has been found in it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from whyflag.text.actions import Action
from whyflag.text.powershell.lexer import Lexeme, visible_code

_LIKELY_LINE_START = re.compile(r"\s(?=\$[\w:]++\s*+\+?=|[A-Z][a-z]++-[A-Z]|(?i:iex|\w++\.exe)\b)")

ProblemKind = Literal["unresolved", "external", "external-if-called", "downloaded", "too-complex", "hidden"]


class Problem(NamedTuple):
    """Why the code at a position could not be read."""

    kind: ProblemKind
    position: int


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
    is_guess: bool = False  # it looks like code, but nothing is seen to run it
    source: "Source | None" = None  # if it is run


@dataclass(eq=False)
class Source:
    text: str
    form: Literal["script", "command-line", "expanded"] = "script"  # expanded: commands that cmd has resolved
    plain_until: int = 0  # up to here a `#` starts no comment, as on a command line
    environment: dict[str, str] = field(default_factory=dict)  # what cmd has set for it
    has_lost_line_breaks: bool = False
    is_launched: bool = False  # a script starts it, so it is surely a command line, and no PowerShell
    is_fragment: bool = False  # a computed string that nothing runs
    is_evaluated: bool = False
    is_settled: bool = False  # its results have been pruned
    runs_powershell: bool = False
    derived: dict[Derived, None] = field(default_factory=dict)  # an ordered set
    problems: dict[Problem, None] = field(default_factory=dict)
    actions: dict[Action, None] = field(default_factory=dict)
    computed: list[str] = field(default_factory=list)  # the texts of `derived`, before it was pruned
    executed: list[str] = field(default_factory=list)  # those of them that are run
    binaries: list[bytes] = field(default_factory=list)  # computed bytes that are no text

    @cached_property
    def visible(self) -> tuple[str, list[Lexeme]]:
        """Its code with blanks for comments, and its strings."""
        text = self.text
        text = text[: self.plain_until].replace("#", " ") + text[self.plain_until :]
        return visible_code(_LIKELY_LINE_START.sub("\n", text) if self.has_lost_line_breaks else text)

    def add(self, derived: Derived) -> Derived:
        self.derived[derived] = None
        return derived

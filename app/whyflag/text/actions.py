"""What code does, with its disguises taken off."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

ActionKind = Literal["command", "function", "type", "method", "property", "import", "run", "data"]

UNKNOWN_PART = "\u2026"  # in an argument


class Action(NamedTuple):
    """At [start, end) of a layer. All text is in lower case.

    | Kind | Name |
    | command | a cmdlet, function or program, by its full name, with no folder and no `.exe` |
    | function | one that is defined |
    | type | a .NET type or a COM class that is used |
    | method, property | `type::name` or `.name`. A property counts only where it is assigned |
    | import | a native function, as `library!name` |
    | run | none: text is run as code |
    | data | a string that is only assigned, printed, compared or searched for |
    """

    kind: ActionKind
    name: str
    start: int
    end: int
    arguments: tuple[str, ...] = ()  # in order, with the names of parameters
    parameters: tuple[tuple[str, str], ...] = ()  # each name and value; a switch has the empty string
    origins: frozenset[str] = frozenset()  # the commands, types and members whose results it is given
    layer: int = -1

    @property
    def is_passive(self) -> bool:
        """Whether it only prints, compares or searches for its arguments."""
        return self.kind == "data" or self.name.startswith(_PASSIVE_PREFIXES) or self.name in _PASSIVE

    @property
    def writes_registry(self) -> bool:
        if self.name == "reg":
            return self.arguments[:1] == ("add",)
        return self.name in _REGISTRY_WRITERS or self.name.endswith("::setvalue")


class Actions(NamedTuple):
    found: list[Action]
    is_complete: bool  # false if the limits on parsing or evaluation were reached


class Wanted(NamedTuple):
    """Which actions a reader notes: those on the lines that have one of `terms`, or with None all."""

    terms: Mapping[str, int | None] | None  # each with how many of its places are wanted; None for all


_REGISTRY_WRITERS = {
    *("set-itemproperty", "new-itemproperty", "new-item", "set-item"),
    *(".setvalue", ".createsubkey", ".regwrite", ".setstringvalue", ".setdwordvalue"),
}
_PASSIVE_PREFIXES = ("write-", "format-", "console::write", "regex::", "string::")
_PASSIVE = {
    *(
        "echo",
        "rem",
        "title",
        "find",
        "findstr",
        "out-host",
        "out-string",
        "out-gridview",
        "get-help",
        "help",
    ),
    *("select-string", "select-object", "where-object", "compare-object", "foreach-object", "sort-object"),
    *("test-path", "join-path", "split-path", "get-command", "get-winevent", "get-eventlog", "read-host"),
    *("describe", "context", "it", "should", "set-variable", "new-variable", "invoke-expression"),
    *(".contains", ".containskey", ".startswith", ".endswith", ".equals", ".indexof", ".ismatch"),
    *(".add", ".append", ".appendline", ".replace", ".split", ".text", ".getbytes"),
}

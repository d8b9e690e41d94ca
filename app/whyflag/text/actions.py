"""What code does, with its disguises taken off."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

ActionKind = Literal["command", "function", "type", "method", "property", "import", "run", "start"]

UNKNOWN_PART = "\u2026"  # in a name or an argument
UNKNOWN_IN_CODE = "$unknown_part"  # the same, in the text of a layer

_REGISTRY_WRITERS = {
    *("set-itemproperty", "new-itemproperty", "new-item", "set-item"),
    *(".setvalue", ".createsubkey", ".regwrite", ".setstringvalue", ".setdwordvalue"),
}


@dataclass(slots=True)
class Action:
    """At [start, end) of a layer. Names are in lower case, and values are as they would be given.

    | Kind | Name |
    | command | a cmdlet, function or program, by its full name, with no folder and no `.exe` |
    | function | one that is defined |
    | type | a .NET type or a COM class that is used |
    | method, property | `type::name` or `.name`. A property counts only where it is assigned |
    | import | a native function, as `library!name` |
    | run | `powershell` or `cmd`, which is given text to run |
    | start | a file that the text made is started. Its path is the first argument |

    An unknown value is `${name}` if a variable holds it, and otherwise UNKNOWN_PART.
    """

    kind: ActionKind
    name: str
    start: int
    end: int
    arguments: tuple[str, ...] = ()  # in order, with the names of parameters
    parameters: tuple[tuple[str, str], ...] = ()  # each name and value; a switch has the empty string
    origins: frozenset[str] = frozenset()  # the names of all that its input and its files come from
    uses: tuple[int, ...] = ()  # the actions whose results or files it is given, by their number
    layer: int = -1
    is_passive: bool = False  # it only prints, compares or searches for its arguments, or passes them on
    handed_to: str = ""  # if it stands in text that only may run: where that text went
    started_by: int | None = None  # the launcher, task, service or registry value whose command it is in
    is_reached: bool = True  # or it stands in a function that nothing calls, or a branch that is not taken
    program: str = ""  # of a command that is given as a file's path or name: that, as it was given
    sure_forms: tuple[tuple[str, str], ...] = ()  # each argument that holds a guess, and what is sure of it

    @property
    def writes_registry(self) -> bool:
        if self.name == "reg":
            return bool(self.arguments) and self.arguments[0].lower() == "add"
        return self.name in _REGISTRY_WRITERS or self.name.endswith("::setvalue")


class Actions(list[Action]):
    """In the order of running."""

    @cached_property
    def arranged(self) -> dict[object, Any]:
        """Where those who search the actions keep their work, so that it lives no longer than they do."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Actions, (list(self),)  # that work is too large to send

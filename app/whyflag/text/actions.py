"""What code does, with its disguises taken off. Names are in lower case, and an unknown value is None."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Action:
    """At [start, end) of a layer.

    A `command` is a cmdlet, function or program, by its full name. A `type` is a .NET type or COM class that is
    used, and a `method` is called on one, as `type::name` or `.name`. An `import` is a native function, as
    `library!name`. `data` is a string that is only assigned, printed, compared or searched for.
    """

    kind: Literal["command", "type", "method", "import", "data"]
    name: str
    start: int
    end: int
    arguments: list[str | None] = field(default_factory=list)
    parameters: dict[str, str | None] = field(default_factory=dict)  # a switch has the empty string
    layer: int = -1

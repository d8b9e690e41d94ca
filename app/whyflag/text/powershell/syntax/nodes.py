"""The syntax tree. Each node lies at [start, end) of its script, and names are in lower case."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Unparsed(Node):
    """Text that fits no rule. Its value is unknown."""


@dataclass(slots=True, eq=False)
class Constant(Node):
    value: str | int | float | tuple[int, ...] | None
    is_bare: bool = False  # a word with no quotes


@dataclass(slots=True, eq=False)
class Template(Node):
    """A string with variables or subexpressions in it."""

    parts: list[Node | str]


@dataclass(slots=True, eq=False)
class Variable(Node):
    name: str
    is_global: bool = False
    is_splat: bool = False  # written @name


@dataclass(slots=True, eq=False)
class TypeName(Node):
    name: str


@dataclass(slots=True, eq=False)
class Cast(Node):
    type_name: str
    operand: Node


@dataclass(slots=True, eq=False)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(slots=True, eq=False)
class Increment(Node):
    target: Node
    step: int
    is_prefix: bool


@dataclass(slots=True, eq=False)
class Chain(Node):
    """Operators of one precedence, from left to right. It is flat, since one can have thousands."""

    first: Node
    rest: list[tuple[str, Node]]


@dataclass(slots=True, eq=False)
class Array(Node):
    items: list[Node]


@dataclass(slots=True, eq=False)
class Hashtable(Node):
    entries: list[tuple[Node, Node]]


@dataclass(slots=True, eq=False)
class Group(Node):
    opening: str  # one of ( $( @(
    statements: list[Node]


@dataclass(slots=True, eq=False)
class Member(Node):
    name: Node
    arguments: list[Node] | None  # None for a property
    is_static: bool


@dataclass(slots=True, eq=False)
class Index(Node):
    index: Node


@dataclass(slots=True, eq=False)
class Access(Node):
    target: Node
    steps: list[Member | Index]


@dataclass(slots=True, eq=False)
class Assignment(Node):
    target: Node
    operator: str  # empty for a plain `=`
    value: Node


@dataclass(slots=True, eq=False)
class Parameter(Node):
    """A command's `-Name`."""

    name: str


@dataclass(slots=True, eq=False)
class Command(Node):
    name: Node
    arguments: list[Node]
    operator: str = ""  # `&` or `.`


@dataclass(slots=True, eq=False)
class Pipeline(Node):
    elements: list[Node]


@dataclass(slots=True, eq=False)
class Line(Node):
    """A block's text up to a line end or `;` that ends a statement. It has no statements until parsed."""

    statements: list[Node] | None = None
    blocks: list["Block"] = field(default_factory=list)  # those directly in it


@dataclass(slots=True, eq=False)
class Block(Node):
    """What lies between braces, or a whole script. `lines` is None until something in it is wanted."""

    lines: list[Line] | None = None
    gives_value: bool = False  # its output is used, as that of a block in a pipeline is
    parameters: list[Node] = field(default_factory=list)  # variables, with any cast and default
    piped_parameter: str = ""  # the one that is declared to take the pipeline
    was_run: bool = False
    ordinary_runs: int = 0  # as a function: the calls in a row that ran commands, and decoded nothing


@dataclass(slots=True, eq=False)
class If(Node):
    """A condition of None always holds."""

    branches: list[tuple[Node | None, Block]]


@dataclass(slots=True, eq=False)
class Loop(Node):
    setup: Node | None
    condition: Node | None
    step: Node | None
    body: Block
    tests_first: bool = True


@dataclass(slots=True, eq=False)
class ForEach(Node):
    variable: Node
    items: Node
    body: Block


@dataclass(slots=True, eq=False)
class Section(Node):
    """A block after a keyword such as `try`, `catch` or `begin`. A `process` runs for each input."""

    keyword: str
    body: Block


@dataclass(slots=True, eq=False)
class Function(Node):
    name: str
    body: Block
    is_filter: bool


@dataclass(slots=True, eq=False)
class Jump(Node):
    keyword: Literal["return", "break", "continue"]
    value: Node | None

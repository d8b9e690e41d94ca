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
    was_run: bool = False


@dataclass(slots=True, eq=False)
class Cast(Node):
    type_name: str
    operand: Node
    was_run: bool = False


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
    was_run: bool = False


@dataclass(slots=True, eq=False)
class Assignment(Node):
    target: Node
    operator: str  # empty for a plain `=`
    value: Node


@dataclass(slots=True, eq=False)
class Parameter(Node):
    """A command's `-Name`, in the case that it is written in."""

    name: str


@dataclass(slots=True, eq=False)
class Command(Node):
    name: Node
    arguments: list[Node]
    operator: str = ""  # `&` or `.`; `>` for the Out-File that a redirection stands for
    is_captured: bool = False  # its errors, warnings or other messages are redirected
    was_run: bool = False


@dataclass(slots=True, eq=False)
class Pipeline(Node):
    elements: list[Node]


@dataclass(slots=True, eq=False)
class Block(Node):
    """What lies between braces, or a whole script."""

    statements: list[Node] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)  # of each statement, less the blocks in it
    parameters: list[Node] = field(default_factory=list)  # variables, with any cast and default
    piped_parameter: str = ""  # the one that is declared to take the pipeline
    reached: int = 0  # how many of its statements have been evaluated

    @classmethod
    def of(cls, statement: Node) -> "Block":
        return cls(statement.start, statement.end, [statement], [0])


@dataclass(slots=True, eq=False)
class If(Node):
    """A condition of None always holds."""

    branches: list[tuple[Node | None, Block]]


@dataclass(slots=True, eq=False)
class Cases(Node):
    """The body of a `switch`."""

    branches: list[tuple[Node, Block]]
    default: Block | None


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


@dataclass(slots=True, eq=False)
class Throw(Node):
    """Or an `exit`. What follows either is read all the same."""

    value: Node | None


@dataclass(slots=True, eq=False)
class Script:
    """A whole tree, with lists of the nodes that the evaluator must not pass over."""

    root: Block
    is_windows_powershell: bool  # as opposed to PowerShell 7
    versions_differ: bool = False  # the other would read it in another way
    has_lone_bracket: bool = False
    blocks: list[Block] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    calls: list[Command | Access] = field(default_factory=list)
    too_complex: list[int] = field(default_factory=list)  # where a statement starts that was not parsed

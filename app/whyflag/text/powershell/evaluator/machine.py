"""The evaluator's state, and what all its parts need. Each further part is a subclass of the one before."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from whyflag.text.actions import UNKNOWN_PART, Action, ActionKind, Wanted
from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.conversions import to_text
from whyflag.text.powershell.evaluator.results import Results, literal_kind
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    HOLE,
    Char,
    Object,
    Type,
    Unknown,
    Value,
    few_items,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import Variables
from whyflag.text.powershell.payloads import as_text
from whyflag.text.powershell.source import Derived, Problem, ProblemKind
from whyflag.text.powershell.syntax import nodes as n

Output = list[Value]

_SHORTEST_RESULT = 3
_FEWEST_BYTES = 16
_MOST_SHOWN_ITEMS = 50
_LONGEST_SHOWN = 200_000


@dataclass
class ScriptBlock(Object):
    body: n.Block
    results: Results  # of the source that it is in
    is_filter: bool = False

    def text(self) -> str:
        whole = self.results.source.text
        return (
            whole
            if self.body.end - self.body.start == len(whole)
            else whole[self.body.start + 1 : self.body.end - 1]
        )


@dataclass
class Call:
    """What a command or a script block is given."""

    node: n.Node
    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    piped: Output | None = None
    data: n.Node | None = None  # the expression that most likely holds code, if this runs any
    words: list[Value] = field(default_factory=list)  # of a command: its parameters and values, in order

    def by_name(self, positions: Sequence[str]) -> dict[str, Value]:
        """All arguments. `positions` are the parameters that can be given without their names."""
        unnamed = [each for each in positions if each not in self.named]
        return dict(zip(unnamed, self.positional, strict=False)) | self.named


class JumpError(Exception):
    """A `return`, `break` or `continue` on its way."""

    def __init__(self, keyword: str) -> None:
        self.keyword = keyword


class Machine(ABC):
    def __init__(
        self, results: Results, allowance: Allowance, environment: Mapping[str, str], wanted: Wanted | None
    ) -> None:
        self.results, self.allowance, self.wanted = results, allowance, wanted
        self.with_actions = wanted is not None
        self.variables = Variables(environment, allowance)
        self.functions: dict[str, ScriptBlock] = {}
        self.aliases: dict[str, str] = {}
        # The results that the expressions in progress have used.
        self.inputs: list[tuple[Results, Derived]] = []
        self.failures = 0  # counts the operations that gave no known value, and a `throw`
        self.compilations = 0
        self.command_lines: set[tuple[Results, int, str]] = set()  # those that have been followed
        self.effects = 0  # counts what was not modelled, such as commands
        self.depth = 0
        self._seen_bytes: dict[int, bytearray] = {}

    @abstractmethod
    def evaluate(self, node: n.Node) -> Value: ...

    @abstractmethod
    def run(self, statement: n.Node, output: Output) -> None: ...

    @abstractmethod
    def invoke(self, block: ScriptBlock, call: Call, *, in_new_scope: bool = True) -> Output: ...

    @abstractmethod
    def call_function(self, function: ScriptBlock, call: Call) -> Output: ...

    @abstractmethod
    def invoke_for_each(self, block: ScriptBlock, items: Output) -> Output: ...

    @abstractmethod
    def invoke_perhaps(self, block: ScriptBlock, arguments: Sequence[Value] = ()) -> None:
        """For a block that is handed to something that is not modelled."""

    @abstractmethod
    def compile(self, code: Value, node: n.Node, kind: str = "computed") -> list[ScriptBlock]:
        """A block for each text that `code` can be. If it could be anything, that is reported."""

    @abstractmethod
    def call_command(
        self, name: Value, call: Call, arguments: Sequence[tuple[n.Node, Value]] = ()
    ) -> Output: ...

    def attempt(self, operation: Callable[..., Value], *operands: Value, obscures: bool = False) -> Value:
        """With `obscures`, the operation is one that decoders use, and ordinary scripts seldom do."""
        for operand in operands:
            if type(operand) is Unknown:
                self.failures += 1
                return unknown_from(operands, obscures)
        try:
            return self.allowance.sized(operation(*operands))
        except FAILURES:
            self.failures += 1
            # A failure on known text or numbers may be a decoder that is not modelled.
            items = (each for operand in operands for each in few_items(operand))
            is_ordinary = any(each is None or type(each) in (Unknown, dict) for each in items)
            return unknown_from(operands, obscures or not is_ordinary)

    def record(self, node: n.Node, value: Value, mark: int, *, always: bool = False) -> None:
        """`value` was computed from the results in `inputs` after `mark`."""
        if type(value) is Unknown:
            del self.inputs[mark:]
            for text in value.texts:  # each address that a branch could have given
                if HOLE not in text and "://" in text and len(value.texts) > 1:
                    self.results.record(node, text, "computed", False)
            return
        if (
            type(value) is list
            and len(value) > _SHORTEST_RESULT
            and type(value[0]) is type(value[-1]) is Char
        ):
            value = self.attempt(to_text, value, "")
        if type(value) is not str:
            return
        kind = literal_kind(node) if type(node) in (n.Chain, n.Unary) else None
        if kind is None and len(self.inputs) == mark + 1 and self.inputs[mark][1].text == value:
            return  # it was only passed on
        if len(value) >= _SHORTEST_RESULT or (value and (kind or always)):
            used = self.inputs[mark:]
            del self.inputs[mark:]
            if derived := self.results.record(node, value, kind or "computed", kind is not None):
                for results, each in used:
                    if each is not derived and (
                        kind is None or each.replaces_source or results is not self.results
                    ):
                        results.supersede(each, value)
                self.inputs.append((self.results, derived))

    def record_bytes(self, node: n.Node, value: Value) -> None:
        """Bytes that leave the script, as when they are written to a file or loaded."""
        if type(value) is bytearray and len(value) >= _FEWEST_BYTES and id(value) not in self._seen_bytes:
            self._seen_bytes[id(value)] = value
            if text := as_text(bytes(value)):
                self.results.record(node, text, "computed", False)
            else:
                self.results.source.binaries.append(bytes(value))

    def report(self, kind: ProblemKind, node: n.Node) -> None:
        self.results.source.problems[Problem(kind, node.start)] = None

    def note(self, kind: ActionKind, name: str, call: Call, target: Value = None) -> None:
        if self.with_actions:
            given = call.words or call.positional
            action = Action(
                kind,
                name,
                call.node.start,
                call.node.end,
                tuple(map(self._shown, given)),
                tuple((key, "" if each is True else self._shown(each)) for key, each in call.named.items()),
                unknown_from([target, call.piped, *given]).origins,
            )
            self.results.source.actions[action] = None

    def _shown(self, value: Value, depth: int = 0) -> str:
        if type(value) is Unknown:
            known = " ".join(each for each in value.texts if each != HOLE) or HOLE
            folder = min((each for each in value.origins if each[0] == "$"), default=HOLE)
            return (folder + known[1:] if known[0] == HOLE else known).replace(HOLE, UNKNOWN_PART).lower()
        if isinstance(value, list | dict) and depth < 2:
            items = value if isinstance(value, list) else [each for pair in value.items() for each in pair]
            return " ".join(self._shown(each, depth + 1) for each in items[:_MOST_SHOWN_ITEMS])
        if isinstance(value, str | int | float):
            text = str(value)[:_LONGEST_SHOWN].lower()
            self.allowance.steps -= len(text) // 256
            return text
        if isinstance(value, bytearray):
            return "<bytes>"
        return "" if value is None else value.name if isinstance(value, Type) else UNKNOWN_PART


def collected(output: Output) -> Value:
    """A statement's output as one value. An unknown item may stand for any number of them."""
    if len(output) == 1:
        return output[0]
    if unknowns := [each for each in output if type(each) is Unknown]:
        return unknown_from(unknowns)
    return output or None


def emit(value: Value, output: Output) -> None:
    if isinstance(value, list | bytearray):
        output += value
    elif value is not None:
        output.append(value)

"""The evaluator's state, and what all its parts need. Each further part is a subclass of the one before."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from whyflag.text.actions import Action
from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator.conversions import to_text
from whyflag.text.powershell.evaluator.results import Results, literal_kind
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    OBSCURE,
    Char,
    Object,
    Unknown,
    Value,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import Variables
from whyflag.text.powershell.payloads import as_text
from whyflag.text.powershell.source import Derived, Problem
from whyflag.text.powershell.syntax import nodes as n

Output = list[Value]

_SHORTEST_RESULT = 3
_FEWEST_BYTES = 16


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


class JumpError(Exception):
    """A `return`, `break` or `continue` on its way."""

    def __init__(self, keyword: str) -> None:
        self.keyword = keyword


class Machine(ABC):
    def __init__(
        self, results: Results, allowance: Allowance, environment: Mapping[str, str], with_actions: bool
    ) -> None:
        self.results, self.allowance, self.with_actions = results, allowance, with_actions
        self.variables = Variables(environment)
        self.functions: dict[str, ScriptBlock] = {}
        self.aliases: dict[str, str] = {}
        self.inputs: list[
            tuple[Results, Derived]
        ] = []  # the results that the expressions in progress have used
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
                return unknown_from(operands, obscures)
        try:
            return self.allowance.sized(operation(*operands))
        except FAILURES:
            has_unknown_item = any(
                type(each) is Unknown for items in operands if type(items) is list for each in items[:50]
            )
            return unknown_from(operands, obscures) if has_unknown_item else OBSCURE

    def record(self, node: n.Node, value: Value, mark: int, *, always: bool = False) -> None:
        """`value` was computed from the results in `inputs` after `mark`."""
        if type(value) is Unknown:
            del self.inputs[mark:]
            return
        if (
            type(value) is list
            and len(value) > _SHORTEST_RESULT
            and type(value[0]) is type(value[-1]) is Char
        ):
            value = self.attempt(to_text, value, "")
        if type(value) is not str:
            return
        kind = literal_kind(node) if type(node) is n.Chain else None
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

    def report(self, kind: Literal["unresolved", "too-complex"], node: n.Node) -> None:
        self.results.source.problems[Problem(kind, node.start)] = None

    def note(self, kind: Literal["command", "type", "method", "import"], name: str, call: Call) -> None:
        if self.with_actions:
            arguments = [self._shown(each) for each in call.positional]
            parameters = {key: "" if each is True else self._shown(each) for key, each in call.named.items()}
            self.results.source.actions.append(
                Action(kind, name, call.node.start, call.node.end, arguments, parameters)
            )

    def _shown(self, value: Value) -> str | None:
        text = self.attempt(to_text, value) if not isinstance(value, bytearray) else None
        return text if isinstance(text, str) else None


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

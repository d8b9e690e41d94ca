"""The evaluator's state. Each of its parts is a module of functions that are handed this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from whyflag.text.allowance import OverBudgetError
from whyflag.text.powershell.evaluator import operators
from whyflag.text.powershell.evaluator.conversions import to_text
from whyflag.text.powershell.evaluator.results import Results, literal_kind
from whyflag.text.powershell.evaluator.uses import Uses
from whyflag.text.powershell.evaluator.values import (
    ANYTHING,
    CUT,
    FAILURES,
    HOLE,
    Char,
    Object,
    Unknown,
    Value,
    few_items,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import UNSET, Scope, Variables
from whyflag.text.powershell.payloads import as_text
from whyflag.text.powershell.source import Derived, ProblemKind, Site, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.trace import Trace

Output = list[Value]

DEEPEST = 90  # of expressions and calls in progress; each takes several of Python's 1,000 frames

_ARRAYS = (list, bytearray)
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
class CommandInfo(Object):
    """What Get-Command finds. It can be run as its name can."""

    name: str

    def text(self) -> str:
        return self.name

    def get(self, name: str) -> Value:
        return dict.fromkeys(["name", "definition", "resolvedcommandname", "source", "path"], self.name)[name]


@dataclass(slots=True)
class Call:
    """What a command or a script block is given."""

    node: n.Node
    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    piped: Output | None = None
    data: n.Node | None = None  # the expression that most likely holds code, if this runs any
    words: list[Value] = field(default_factory=list)  # of a command: its parameters and values, in order
    action: int = -1  # its number, once it is noted

    def by_name(self, positions: Sequence[str]) -> dict[str, Value]:
        """All arguments. `positions` are the parameters that can be given without their names."""
        unnamed = [each for each in positions if each not in self.named]
        return dict(zip(unnamed, self.positional, strict=False)) | self.named


class JumpError(Exception):
    """A `return`, `break` or `continue` on its way."""

    def __init__(self, keyword: str) -> None:
        self.keyword = keyword


@dataclass
class Progress:
    """How the blocks, loops and calls in progress stand."""

    may_have_jumped: str = ""  # the keyword of a jump in a branch that may have run
    calls: list[n.Block] = field(default_factory=list)  # the functions and the texts that are being run
    thrown: list[Value] = field(default_factory=list)  # since the last `try` began
    loops: int = 0
    idle_rounds: int = 0  # that decoded nothing, of the outermost loop and those inside it
    last_try_is_known: bool = False  # nothing in it could have thrown
    is_in_unused_function: bool = False
    is_past_the_end: bool = False  # what is evaluated now was not reached
    is_logging: bool = False  # a function with the name of a logger is in progress
    updating: str = ""  # the variable that the expression in progress is assigned to
    scopes: dict[n.Block, list[Scope]] = field(default_factory=dict)  # that each block was last run in
    idle_calls: dict[tuple[object, ...], int] = field(default_factory=dict)  # by function and arguments


class Grammar(NamedTuple):
    """How each kind of node is evaluated."""

    expressions: Mapping[type[n.Node], Callable[["Machine", Any], Value]]
    statements: Mapping[type[n.Node], Callable[["Machine", Any, Output], None]]


class Machine:
    def __init__(self, source: Source, trace: Trace, grammar: Grammar, is_windows_powershell: bool) -> None:
        self.results, self.trace, self.allowance = Results(source), trace, trace.allowance
        self._expressions, self._statements = grammar
        self.is_windows_powershell = is_windows_powershell
        self.versions_differ = False  # the other PowerShell would give another value somewhere
        self.variables, self.uses, self.progress = Variables(trace.allowance), Uses(), Progress()
        self.functions: dict[str, ScriptBlock] = {}
        self.aliases: dict[str, str] = {}
        self.scripts: list[tuple[n.Script, Results]] = []  # all that have been parsed
        self.compiled: dict[str, ScriptBlock] = {}  # by their text
        self.command_lines: dict[str, Value] = {}  # those that cmd has been given, with their output
        self.computing: set[tuple[object, ...]] = set()  # the calls of methods that have given a value
        # The results that the expressions in progress have used.
        self.inputs: list[tuple[Results, Derived]] = []
        self.failures = 0  # counts the operations that gave no known value, and a `throw`
        self.effects = 0  # counts what was not modelled, such as commands
        self.depth = 0
        self._seen_bytes: dict[int, bytearray] = {}

    def evaluate(self, node: n.Node) -> Value:
        self.allowance.steps -= 1
        if type(node) is n.Constant:
            value = node.value
            if type(value) is str and not node.is_bare:
                self.uses.made(value, self.site(node), is_literal=True)
            return list(value) if type(value) is tuple else value
        if self.depth >= DEEPEST and type(node) is not n.Variable:
            self.allowance.fell_short = True
            return CUT
        self.depth += 1
        try:
            if evaluate := self._expressions.get(type(node)):
                return evaluate(self, node)
            output: Output = []
            self._statements[type(node)](self, node, output)
            return collected(output)
        finally:
            self.depth -= 1

    def run(self, statement: n.Node, output: Output) -> None:
        run = self._statements.get(type(statement))
        if run is not None:
            self.depth += 2
            try:
                run(self, statement, output)
            finally:
                self.depth -= 2
            return
        value = self.evaluate(statement)
        if type(statement) is not n.Assignment and type(statement) is not n.Increment:
            if isinstance(value, _ARRAYS):
                value = value if self.attempt(self.allowance.take_steps, len(value) // 16) is None else CUT
            emit(value, output)

    def site(self, node: n.Node) -> Site:
        return Site(self.results.source, node.start, node.end)

    def report(self, kind: ProblemKind, node: n.Node) -> None:
        self.trace.report(kind, self.site(node))

    def attempt(self, operation: Callable[..., Value], *operands: Value, obscures: bool = False) -> Value:
        """With `obscures`, the operation is one that decoders use, and ordinary scripts seldom do."""
        for operand in operands:
            if type(operand) is Unknown:
                self.failures += 1
                return unknown_from(operands, obscures)
        try:
            return self.allowance.sized(operation(*operands))
        except OverBudgetError:
            self.failures += 1
            return unknown_from([CUT, *operands])
        except FAILURES:
            self.failures += 1
            # A failure on known text or numbers may be a decoder that is not modelled.
            items = (each for operand in operands for each in few_items(operand))
            is_ordinary = any(each is None or type(each) in (Unknown, dict) for each in items)
            return unknown_from(operands, obscures or not is_ordinary)

    def text_of(self, value: Value) -> str | Unknown:
        if type(value) is str or type(value) is Unknown:
            return value
        separator = self.variables.get("ofs") if isinstance(value, _ARRAYS) else UNSET
        return self.joined(" " if separator is UNSET else separator, value)

    def joined(self, separator: Value, value: Value) -> str | Unknown:
        text: str | Unknown = self.attempt(
            lambda mark, items: operators.join(to_text(mark), items, self.allowance), separator, value
        )
        if type(text) is str:
            self.uses.absorb(value)
        return text

    def record(self, node: n.Node, value: Value, mark: int, *, always: bool = False) -> None:
        """`value` was computed from the results in `inputs` after `mark`."""
        if type(value) is Unknown:
            del self.inputs[mark:]
            for text in value.texts if value.texts != ANYTHING else ():
                self.uses.made(text, self.site(node))
                if HOLE not in text and "://" in text and len(value.texts) > 1:
                    self._add_result(node, text, None)  # each address that a branch could have given
            return
        if (
            type(value) is list
            and len(value) > _SHORTEST_RESULT
            and type(value[0]) is type(value[-1]) is Char
        ):
            value = self.attempt(to_text, value, "")
        elif type(value) is str:
            self.uses.made(value, self.site(node))
        if type(value) is not str:
            return
        kind = literal_kind(node) if type(node) in (n.Chain, n.Unary) else None
        if kind is None and len(self.inputs) == mark + 1 and self.inputs[mark][1].text == value:
            return  # it was only passed on
        if len(value) >= _SHORTEST_RESULT or (value and (kind or always)):
            used = self.inputs[mark:]
            del self.inputs[mark:]
            if derived := self._add_result(node, value, kind):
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
                self._add_result(node, text, None)
            else:
                self.results.source.binaries.append(bytes(value))

    def _add_result(self, node: n.Node, text: str, literal_kind: str | None) -> Derived | None:
        derived = self.results.record(node, text, literal_kind or "computed", literal_kind is not None)
        if derived is None:
            self.trace.report("too-complex", Site(self.results.source, 0, 0))
        return derived


def collected(output: Output) -> Value:
    """A statement's output as one value. An unknown item may stand for any number of them."""
    if len(output) == 1:
        return output[0]
    if unknowns := [each for each in output if type(each) is Unknown]:
        return unknown_from([*unknowns, [each for each in output if type(each) is not Unknown]])
    return output or None


def emit(value: Value, output: Output) -> None:
    if isinstance(value, _ARRAYS):
        output += value
    elif value is not None:
        output.append(value)

"""Evaluates a script, and the code that it runs, for the texts that they compute."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from whyflag.text.actions import Wanted
from whyflag.text.allowance import Allowance, OverBudgetError
from whyflag.text.powershell.evaluator.control import Control
from whyflag.text.powershell.evaluator.machine import Call, JumpError, Output, ScriptBlock, collected, emit
from whyflag.text.powershell.evaluator.results import Results
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    HOLE,
    OBSCURE,
    PLACEHOLDER,
    UNKNOWN,
    Type,
    Unknown,
    Value,
)
from whyflag.text.powershell.names import DOWNLOADS
from whyflag.text.powershell.source import Derived, Problem, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.syntax.parser import Parser
from whyflag.text.powershell.syntax.selection import Selection

_DEEPEST = 90  # of expressions and calls in progress; each takes several of Python's 1,000 frames
_STEPS_PER_SCRIPT = 50
# A fault of ours leaves a text unread, and the model still scores it. The fuzzer narrows this.
GIVEN_UP_ON: tuple[type[Exception], ...] = (RecursionError, *FAILURES)
_HOLE_AS_STATEMENT = re.compile(rf"(?:\A|[;\r\n])\s*+{HOLE}[\s{HOLE}]*+(?:\Z|;|(?<=[\r\n]))")


def evaluate_script(
    source: Source, allowance: Allowance, wanted: Wanted | None = None, code: str | None = None
) -> None:
    """Fills in what is found. `code` replaces the visible code if parts of that were read another way."""
    source.is_evaluated = True
    selection = Selection(code or source.visible[0], wanted)
    if selection:
        Interpreter(Results(source), allowance, source.environment, wanted).run_script(selection, code)


class Interpreter(Control):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._parsed: list[tuple[Parser, Results]] = []
        self._compiled: dict[tuple[Results, int, str], ScriptBlock] = {}
        self._is_in_unused_function = False

    def run_script(self, selection: Selection, code: str | None) -> None:
        root = self.results
        try:
            script = self._parse(root, selection, code)
            for declared in script.body.parameters:  # whoever starts the script can give any value
                self.evaluate(declared)
                self.assign(declared.target if isinstance(declared, n.Assignment) else declared, UNKNOWN)
            script.body.was_run = True
            for statement in (each for line in script.body.lines or () for each in line.statements or ()):
                with suppress(JumpError):  # the rest is read all the same
                    self.run(statement, [])
                self.inputs.clear()
            for value in self.variables.scopes[0].values():
                if isinstance(value, bytearray) and value.startswith(b"MZ"):
                    self.record_bytes(n.Node(0, 0), value)
            for parser, results in self._parsed:  # it grows as more code is run
                self._run_the_unreached(parser, results)
        except GIVEN_UP_ON:
            root.source.problems[Problem("too-complex", 0)] = None

    def _run_the_unreached(self, parser: Parser, results: Results) -> None:
        blocks = sorted((each for each in parser.blocks if not each.was_run), key=lambda each: each.start)
        names = {each.body: each.name for each in parser.functions}
        unused_until = 0
        for block in blocks:
            if not block.was_run:
                if block in names and results.word_counts[names[block]] <= 1:
                    unused_until = max(unused_until, block.end)
                self._is_in_unused_function = block.start < unused_until
                self.run_unreached(ScriptBlock(block, results))

    def _parse(self, results: Results, selection: Selection, code: str | None = None) -> ScriptBlock:
        source = results.source
        visible, strings = source.visible
        parser = Parser(
            source.text,
            code or visible,
            [each for each in strings if not code or code[each.start] != " "],
            self.allowance,
        )
        selection.parse(parser)
        source.problems |= dict.fromkeys(Problem("too-complex", each) for each in parser.too_complex)
        self._parsed.append((parser, results))
        for function in parser.functions:  # a function may be called from above its definition
            self.functions.setdefault(function.name, ScriptBlock(function.body, results, function.is_filter))
        return ScriptBlock(parser.root, results)

    def compile(self, code: Value, node: n.Node, kind: str = "computed") -> list[ScriptBlock]:
        self.compilations += 1
        text = self.text_of(code)
        texts = text.texts if isinstance(text, Unknown) else (text,)
        self.note("run", "", Call(node, [text if isinstance(text, Unknown) else None]))
        if isinstance(text, Unknown) and text.origins & DOWNLOADS and not self._is_in_unused_function:
            self.report("downloaded", node)
        elif isinstance(text, Unknown) and text.is_obscure:
            self.report("unresolved", node)
        elif isinstance(text, Unknown) and any(map(_may_hide_code, texts)):
            self.report("external-if-called" if self._is_in_unused_function else "external", node)
        blocks = []
        for each in texts:
            try:
                blocks += [self._compile(each, node, kind)] if each.strip(f" {HOLE}") else []
            except OverBudgetError:
                self.report("too-complex", node)
        return blocks

    def _compile(self, text: str, node: n.Node, kind: str) -> ScriptBlock:
        if (key := (self.results, node.start, text)) not in self._compiled:
            self.allowance.take_steps(_STEPS_PER_SCRIPT + len(text) // 8)
            source = Source(text.replace(HOLE, PLACEHOLDER), is_evaluated=True)
            self.results.source.add(
                Derived(kind, node.start, node.end, source.text, is_partial=HOLE in text, source=source)
            )
            selection = Selection(source.visible[0], self.wanted, is_run=True)
            self._compiled[key] = self._parse(Results(source), selection)
        return self._compiled[key]

    def evaluate(self, node: n.Node) -> Value:
        self.allowance.steps -= 1
        if type(node) is n.Constant:
            return list(node.value) if type(node.value) is tuple else node.value
        if type(node) is n.Variable:
            return self.variable(node)
        if self.depth >= _DEEPEST:
            self.allowance.fell_short = True
            return OBSCURE
        self.depth += 1
        try:
            if evaluate := _EXPRESSIONS.get(type(node)):
                return evaluate(self, node)
            output: Output = []
            self.run(node, output)
            return collected(output)
        finally:
            self.depth -= 1

    def run(self, statement: n.Node, output: Output) -> None:
        run = _STATEMENTS.get(type(statement))
        if run is None:
            value = self.evaluate(statement)
            if not isinstance(statement, n.Assignment | n.Increment):
                self._emit(value, output)
        elif self.depth < _DEEPEST:
            self.depth += 2
            try:
                run(self, statement, output)
            finally:
                self.depth -= 2

    def _emit(self, value: Value, output: Output) -> None:
        if isinstance(value, list | bytearray):
            try:
                self.allowance.take_steps(len(value) // 16)
            except OverBudgetError:
                value = OBSCURE
        emit(value, output)

    def _define(self, node: n.Function, output: Output) -> None:
        self.functions[node.name] = ScriptBlock(node.body, self.results, node.is_filter)
        self.note("function", node.name, Call(n.Node(node.start, node.body.start)))

    def _jump(self, node: n.Jump, output: Output) -> None:
        if node.value:
            self.run(node.value, output)
        raise JumpError(node.keyword)

    def _unparsed(self, node: n.Unparsed) -> Value:
        self.failures += 1
        return UNKNOWN

    def _type(self, node: n.TypeName) -> Value:
        self.note("type", node.name, Call(node))
        return Type(node.name)


def _may_hide_code(text: str) -> bool:
    """Whether an unknown part is a whole statement, or must hold the other quote of a string."""
    return HOLE in text and bool(
        _HOLE_AS_STATEMENT.search(text) or text.count("'") % 2 or text.count('"') % 2
    )


_EXPRESSIONS: dict[type[n.Node], Callable[[Interpreter, Any], Value]] = {
    n.Access: Interpreter.access,
    n.Array: lambda self, node: [self.evaluate(each) for each in node.items],
    n.Assignment: Interpreter.assignment,
    n.Block: lambda self, node: ScriptBlock(node, self.results),
    n.Cast: Interpreter.cast,
    n.Chain: Interpreter.chain,
    n.Command: Interpreter.pipeline,
    n.Group: Interpreter.group,
    n.Hashtable: Interpreter.hashtable,
    n.Increment: Interpreter.increment,
    n.Pipeline: Interpreter.pipeline,
    n.Template: Interpreter.template,
    n.TypeName: Interpreter._type,
    n.Unary: Interpreter.unary,
    n.Unparsed: Interpreter._unparsed,
}
_STATEMENTS: dict[type[n.Node], Callable[[Interpreter, Any, Output], None]] = {
    n.ForEach: Interpreter.run_for_each,
    n.Function: Interpreter._define,
    n.If: Interpreter.run_if,
    n.Jump: Interpreter._jump,
    n.Loop: Interpreter.run_loop,
    n.Section: Interpreter.run_section,
}

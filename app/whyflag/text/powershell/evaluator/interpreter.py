"""Evaluates all of a script or command line, and the code that it runs, reached or not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from whyflag.text.powershell.evaluator import assignments, commands, control, expressions
from whyflag.text.powershell.evaluator.access import access
from whyflag.text.powershell.evaluator.invocation import bind_unknown
from whyflag.text.powershell.evaluator.machine import Call, Grammar, JumpError, Machine, Output, ScriptBlock
from whyflag.text.powershell.evaluator.notes import note
from whyflag.text.powershell.evaluator.programs import run_batch, run_command_line
from whyflag.text.powershell.evaluator.results import Results
from whyflag.text.powershell.evaluator.scripts import parse
from whyflag.text.powershell.evaluator.uses import Loose
from whyflag.text.powershell.evaluator.values import FAILURES, UNKNOWN, Type, Value
from whyflag.text.powershell.names import ALIASES, OUTSIDE_TEXT
from whyflag.text.powershell.source import Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.trace import Trace
from whyflag.text.recognition.language import Recognised

# A fault of ours leaves a statement unread, which is reported. The fuzzer narrows this.
GIVEN_UP_ON: tuple[type[Exception], ...] = (RecursionError, *FAILURES)

_FETCHERS = "|".join(
    each.lstrip(".") for each in [*OUTSIDE_TEXT, *ALIASES] if ALIASES.get(each, each) in OUTSIDE_TEXT
)
# Typed into PowerShell, `powershell (irm ADDRESS)` runs what it fetches. Typed into cmd, it prints it.
_FETCH_IN_BRACKETS = rf"""(?:\. ++)?(?:"?\$|@)?\([^\r\n|&]{{0,60}}?\b(?:{_FETCHERS})\b"""
_STARTS_WITH_FETCH = re.compile(_FETCH_IN_BRACKETS, re.IGNORECASE)
# Without any of these, PowerShell would make the same commands of a line as cmd.
_POWERSHELL_SYNTAX = re.compile(rf"[;$`]|\s{_FETCH_IN_BRACKETS}", re.IGNORECASE)
_MOST_SCOPES = 50


def evaluate(source: Source, trace: Trace, recognised: Recognised) -> list[Loose]:
    """Gives the text that may run. Where the two versions of PowerShell differ, it is read as each."""
    loose: list[Loose] = []
    for is_windows_powershell in (True, False):
        machine = Machine(source, trace, _GRAMMAR, is_windows_powershell)
        code = _run_as_cmd(machine, recognised) if recognised.command_line_length else None
        if code is None or code.strip():
            with _reading(machine, n.Node(0, 0)):
                _run_script(machine, parse(machine, machine.results, code).body)
        if recognised.may_be_batch:
            with _reading(machine, whole := n.Node(0, len(source.text))):
                run_command_line(machine, source.text, whole, is_file=True)
        machine.progress.is_past_the_end = True
        for script, results in machine.scripts:  # it grows as more code is run
            machine.results = results
            _run_the_unreached(machine, script, results)
        for value in machine.variables.scopes[0].values():
            if isinstance(value, bytearray) and value.startswith(b"MZ"):
                machine.record_bytes(n.Node(0, 0), value)
        loose += machine.uses.loose()
        if not machine.versions_differ:
            break
    return loose


def _run_as_cmd(machine: Machine, recognised: Recognised) -> str:
    """Gives the code that is left for PowerShell. A script can start with a program too."""
    source, language, length = machine.results.source, recognised.language, recognised.command_line_length
    with _reading(machine, n.Node(0, 0)):
        run_batch(machine, source, length, is_file=language == "batch")
    code = source.visible[0]
    is_script_too = language == "powershell" or (
        language != "batch" and _POWERSHELL_SYNTAX.search(code, 0, length)
    )
    taken = [
        (each.start, each.end)
        for each in source.derived
        if each.source and each.replaces_source and not _STARTS_WITH_FETCH.match(code, each.start)
    ]
    for start, end in taken if is_script_too else [(0, length)]:
        code = code[:start] + " " * (end - start) + code[end:]
    return code


@contextmanager
def _reading(machine: Machine, node: n.Node) -> Iterator[None]:
    """What follows a jump or a fault is read all the same."""
    try:
        yield
    except JumpError:
        pass
    except GIVEN_UP_ON:
        machine.report("too-complex", node)
    machine.inputs.clear()
    machine.progress.may_have_jumped = ""


def _run_script(machine: Machine, root: n.Block) -> None:
    with _reading(machine, root):
        bind_unknown(machine, root)
    _run_the_rest(machine, root, is_printed=True)


def _run_the_rest(machine: Machine, block: n.Block, *, is_printed: bool) -> None:
    machine.progress.scopes[block] = machine.variables.scopes[:]
    while (place := block.reached) < len(block.statements):
        output: Output = []
        with _reading(machine, block.statements[place]):
            control.run_statement(machine, block, place, output)
        if is_printed:
            machine.uses.settle(output)


def _run_the_unreached(machine: Machine, script: n.Script, results: Results) -> None:
    """Branches that were not taken, and functions that nothing calls: our reasons could be wrong."""
    progress, variables = machine.progress, machine.variables
    names, outermost = {each.body: each.name for each in script.functions}, variables.scopes[:1]
    around: list[n.Block] = []
    function_until = unused_until = 0
    for block in sorted(script.blocks, key=lambda each: each.start):
        while around and around[-1].end <= block.start:
            around.pop()
        if block in names:
            function_until = max(function_until, block.end)
            if not block.reached and results.word_counts[names[block]] <= 1:
                unused_until = max(unused_until, block.end)
        if block.reached < len(block.statements):
            progress.is_in_unused_function = block.start < unused_until
            if block in progress.scopes:
                variables.scopes = progress.scopes[block][:]
            else:
                variables.scopes = [
                    *(progress.scopes.get(around[-1], outermost) if around else outermost)[-_MOST_SCOPES:],
                    {"_": UNKNOWN},
                ]
                variables.scopes[0] = outermost[0]
                with _reading(machine, block):
                    bind_unknown(machine, block)
            _run_the_rest(machine, block, is_printed=block.start >= function_until)
        around.append(block)
    variables.scopes = outermost
    for node in reversed(script.calls):  # one that holds others comes after them
        if not node.was_run:
            progress.is_in_unused_function = False
            with _reading(machine, node):
                machine.evaluate(node)


def _define(machine: Machine, node: n.Function, _: Output) -> None:
    machine.functions[node.name] = ScriptBlock(node.body, machine.results, node.is_filter)
    note(machine, "function", node.name, Call(n.Node(node.start, node.body.start)))


def _unparsed(machine: Machine, _: n.Node) -> Value:
    machine.failures += 1
    return UNKNOWN


def _type(machine: Machine, node: n.TypeName) -> Value:
    if not node.was_run:
        node.was_run = True
        note(machine, "type", node.name, Call(node))
    return Type(node.name)


_GRAMMAR = Grammar(
    expressions={
        n.Access: access,
        n.Array: lambda machine, node: [machine.evaluate(each) for each in node.items],
        n.Assignment: assignments.assignment,
        n.Block: lambda machine, node: ScriptBlock(node, machine.results),
        n.Cast: expressions.cast,
        n.Chain: expressions.chain,
        n.Command: commands.pipeline,
        n.Group: expressions.group,
        n.Hashtable: expressions.hashtable,
        n.Increment: assignments.increment,
        n.Pipeline: commands.pipeline,
        n.Template: expressions.template,
        n.TypeName: _type,
        n.Unary: expressions.unary,
        n.Unparsed: _unparsed,
        n.Variable: expressions.variable,
    },
    statements={
        n.Cases: control.run_cases,
        n.ForEach: control.run_for_each,
        n.Function: _define,
        n.If: control.run_if,
        n.Jump: control.run_jump,
        n.Loop: control.run_loop,
        n.Section: control.run_section,
        n.Throw: control.run_throw,
    },
)

"""A script that starts another program, which may be PowerShell or cmd."""

from collections.abc import Sequence
from itertools import islice

from whyflag.fields import ENCODED_COMMAND
from whyflag.text.actions import Action
from whyflag.text.powershell.encoded import decode_command
from whyflag.text.powershell.evaluator.conversions import items_of, to_text
from whyflag.text.powershell.evaluator.machine import Call, Machine, ScriptBlock, collected
from whyflag.text.powershell.evaluator.values import HOLE, PLACEHOLDER, UNKNOWN, Unknown, Value, unknown_from
from whyflag.text.powershell.launcher import PROGRAMS, launched_code
from whyflag.text.powershell.names import program_name
from whyflag.text.powershell.source import Derived, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.windows.arguments import split_arguments
from whyflag.text.windows.programs import commands_in, is_command_line

_MOST_ARGUMENTS = 500
_STEPS_PER_ARGUMENT = 20


def launch(machine: Machine, name: str, call: Call, arguments: Sequence[tuple[n.Node, Value]]) -> None:
    """Follows what the command starts."""
    values = [f"-{node.name}" if isinstance(node, n.Parameter) else value for node, value in arguments]
    if any(isinstance(each, ScriptBlock) for each in values):
        return
    place = n.Node(arguments[0][0].start, call.node.end) if arguments else call.data or call.node
    if name == "start-process":
        given = call.by_name(["filepath", "argumentlist"])
        start_process(machine, given.get("filepath"), given.get("argumentlist"), call, place)
    elif name in (*PROGRAMS, "cmd") or ("-" not in name and machine.with_actions):
        words = [_text(machine, each) for value in values for each in items_of(value)[:_MOST_ARGUMENTS]]
        _start(machine, name, words, unknown_from(values), call, place)
    if name not in (*PROGRAMS, "cmd", "start-process"):
        follow_command_lines(machine, name, values, call.node)


def start_process(machine: Machine, program: Value, arguments: Value, call: Call, place: n.Node) -> None:
    name, line = program_name(_text(machine, program)), _text(machine, arguments)
    words = (
        [line] if name == "cmd" else [each.text for each in islice(split_arguments(line), _MOST_ARGUMENTS)]
    )
    if HOLE not in name:
        machine.note("command", name, Call(call.node, [UNKNOWN.with_texts(each) for each in words]))
        _start(machine, name, words, unknown_from([arguments]), call, place)
        follow_command_lines(machine, name, words if name not in (*PROGRAMS, "cmd") else [], call.node)


def follow_command_lines(machine: Machine, name: str, values: Sequence[Value], node: n.Node) -> None:
    """A command line that is handed to a scheduled task, WMI or the like will be run."""
    if not Action("command", name, 0, 0).is_passive:
        for value in (
            each for given in values for each in (given.values() if type(given) is dict else [given])
        ):
            if type(value) in (str, Unknown) and is_command_line(text := _text(machine, value)):
                _add_command_line(machine, text, node)


def _start(machine: Machine, name: str, words: list[str], origin: Unknown, call: Call, place: n.Node) -> None:
    if name in PROGRAMS:
        _launch_powershell(machine, words, origin, call, place)
    elif name == "cmd":
        _add_command_line(machine, " ".join(["cmd", *words]), call.node)
    else:
        for program, *rest in list(commands_in([name, *words]))[1:]:
            _add_command_line(machine, " ".join([program, *rest]), call.node)


def _add_command_line(machine: Machine, text: str, node: n.Node) -> None:
    if (key := (machine.results, node.start, text)) not in machine.command_lines:
        machine.command_lines.add(key)
        text = text.replace(HOLE, PLACEHOLDER)
        source = Source(text, "command-line", len(text), is_launched=True)
        machine.results.source.add(Derived("cmd", node.start, node.end, text, is_partial=True, source=source))


def _launch_powershell(
    machine: Machine, words: list[str], origin: Unknown, call: Call, place: n.Node
) -> None:
    machine.allowance.steps -= _STEPS_PER_ARGUMENT * len(words)  # they are parsed again
    launched, kind = launched_code(words), "computed"
    code: Value
    if launched is None or launched.text == "-":
        code = collected(call.piped or []) if launched or not words else None
    elif HOLE in launched.text:
        code = origin if launched.is_encoded else origin.with_texts(launched.text)
    elif launched.is_encoded:
        code, kind = machine.attempt(decode_command, launched.text), ENCODED_COMMAND
    else:
        code, kind = launched.text, "command"
    for block in machine.compile(code, place, kind):
        if call.piped:
            machine.variables.set("input", call.piped)
        machine.invoke_perhaps(block)


def _text(machine: Machine, value: Value) -> str:
    """With a HOLE for each unknown part."""
    texts = [
        each if type(each) is Unknown else machine.attempt(to_text, each)
        for each in items_of(value)[:_MOST_ARGUMENTS]
    ]
    return " ".join(max(each.texts, key=len) if isinstance(each, Unknown) else each for each in texts)

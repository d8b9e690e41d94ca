"""A script that starts another PowerShell, or cmd."""

from collections.abc import Sequence

from whyflag.fields import ENCODED_COMMAND
from whyflag.text.powershell.encoded import decode_command
from whyflag.text.powershell.evaluator.conversions import items_of, to_text
from whyflag.text.powershell.evaluator.machine import Call, Machine, ScriptBlock, collected
from whyflag.text.powershell.evaluator.values import HOLE, Unknown, Value, unknown_from
from whyflag.text.powershell.launcher import PROGRAMS, launched_code
from whyflag.text.powershell.names import program_name
from whyflag.text.powershell.source import Derived, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.windows.arguments import split_arguments

_MOST_ARGUMENTS = 500


def launch(machine: Machine, name: str, call: Call, arguments: Sequence[tuple[n.Node, Value]]) -> None:
    if name == "start-process":
        given = dict(
            zip(
                [each for each in ("filepath", "argumentlist") if each not in call.named],
                call.positional,
                strict=False,
            )
        )
        given |= call.named
        name, values = program_name(_words(machine, given.get("filepath"))), [given.get("argumentlist")]
        words = (
            [each.text for each in split_arguments(_words(machine, values[0]))] if name in PROGRAMS else []
        )
    else:
        values = [f"-{node.name}" if isinstance(node, n.Parameter) else value for node, value in arguments]
        words = (
            [_words(machine, each) for value in values for each in items_of(value)[:_MOST_ARGUMENTS]]
            if name in PROGRAMS
            else []
        )
    if not arguments or any(isinstance(each, ScriptBlock) for each in values):
        if name in PROGRAMS and call.piped:
            _run(machine, collected(call.piped), call.data or call.node)
        return
    place = n.Node(arguments[0][0].start, call.node.end)
    if name == "cmd":
        line = "cmd " + " ".join(_words(machine, each) for each in values)
        machine.results.source.add(
            Derived(
                "cmd",
                call.node.start,
                call.node.end,
                line,
                is_partial=True,
                source=Source(line, "command-line", len(line)),
            )
        )
    elif name in PROGRAMS and (launched := launched_code(words)):
        origin = unknown_from(values)
        if launched.text == "-":
            _run(machine, collected(call.piped or []), place)
        elif HOLE in launched.text:
            _run(
                machine,
                origin
                if launched.is_encoded
                else Unknown((launched.text,), origin.is_obscure, origin.is_argument),
                place,
            )
        elif launched.is_encoded:
            _run(machine, machine.attempt(decode_command, launched.text), place, ENCODED_COMMAND)
        else:
            _run(machine, launched.text, place, "command")


def _words(machine: Machine, value: Value) -> str:
    texts = [machine.attempt(to_text, each) for each in items_of(value)[:_MOST_ARGUMENTS]]
    return " ".join(max(each.texts, key=len) if isinstance(each, Unknown) else each for each in texts)


def _run(machine: Machine, code: Value, place: n.Node, kind: str = "computed") -> None:
    for block in machine.compile(code, place, kind):
        machine.invoke_perhaps(block)

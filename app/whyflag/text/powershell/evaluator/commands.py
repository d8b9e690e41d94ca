"""Evaluates pipelines: finds what each command's name stands for, and binds its arguments."""

import re
from collections.abc import Sequence

from whyflag.text.actions import UNKNOWN_PART
from whyflag.text.harmless import Use, use_by
from whyflag.text.powershell.evaluator.cmdlets import CMDLETS
from whyflag.text.powershell.evaluator.conversions import items_of
from whyflag.text.powershell.evaluator.invocation import call_function, invoke, invoke_perhaps, parameter_of
from whyflag.text.powershell.evaluator.machine import (
    Call,
    CommandInfo,
    Machine,
    Output,
    ScriptBlock,
    collected,
    emit,
)
from whyflag.text.powershell.evaluator.notes import note, shown
from whyflag.text.powershell.evaluator.programs import may_be_started, report_unknown_program, run_program
from whyflag.text.powershell.evaluator.uses import words_of
from whyflag.text.powershell.evaluator.values import FAILURES, HOLE, Unknown, Value, unknown_from
from whyflag.text.powershell.names import ALIASES, COMMANDS, PARAMETERS, full_parameter, program_name
from whyflag.text.powershell.syntax import nodes as n

Arguments = Sequence[tuple[n.Node, Value]]

_CAPTURES = {f"{kind}variable" for kind in ("out", "error", "warning", "information")} | {
    "ov",
    "ev",
    "wv",
    "iv",
}
_POSITIONS = {
    name: [each for each, is_switch in parameters.items() if not is_switch]
    for name, parameters in PARAMETERS.items()
}
# How the arguments of sc.exe start.
_SERVICE_CONTROL = re.compile(
    rf"""(?:(?:\\\\|{UNKNOWN_PART}|\$\{{)\S*+[ ])?
    (?:query\w*|q(?:c|description|failure\w*|privs|protection|sidtype|triggerinfo)|start|stop|pause|continue|control
      |interrogate|create|delete|config|description|failure(?:flag)?|sdset|sdshow|showsid|sidtype|privs|triggerinfo
      |get(?:display|key)name|enumdepend|boot|lock)(?:[ ]|\Z)""",
    re.VERBOSE,
)
_LONGEST_NAME = 1000
_LONGEST_CHAIN = 100  # of aliases


def pipeline(machine: Machine, node: n.Pipeline | n.Command) -> Value:
    mark, elements = len(machine.inputs), node.elements if isinstance(node, n.Pipeline) else [node]
    output: Output | None = None
    for place, element in enumerate(elements):
        if isinstance(element, n.Command):
            piped_from = n.Node(node.start, elements[place - 1].end) if place else None
            output = _command(machine, element, output, piped_from)
        else:
            emit(machine.evaluate(element), output := [])
    value = collected(output or [])
    machine.record(node, value, mark)
    return value


def _command(machine: Machine, node: n.Command, piped: Output | None, piped_from: n.Node | None) -> Output:
    node.was_run = True
    mark, name = len(machine.inputs), machine.evaluate(node.name)
    if isinstance(name, CommandInfo):
        machine.record(node.name, name.name, mark, always=True)
    del machine.inputs[mark:]
    arguments = [
        (each, None if type(each) is n.Parameter else machine.evaluate(each)) for each in node.arguments
    ]
    data = next((each for each in node.arguments if type(each) is not n.Parameter), piped_from)
    call = Call(node, piped=piped, data=data)
    if isinstance(name, ScriptBlock):
        _bind(call, arguments, _declared(name))
        return invoke(machine, name, call, in_new_scope=node.operator != ".")
    output = call_command(machine, name, call, arguments)
    for parameter, variable in call.named.items():
        if parameter in _CAPTURES and type(variable) is str:
            machine.variables.set(variable.lstrip("+").lower(), unknown_from([output, call.words]))
    return output


def call_command(machine: Machine, name: Value, call: Call, arguments: Arguments = ()) -> Output:
    written = machine.text_of(name)
    machine.uses.absorb(written)
    if not isinstance(written, Unknown):
        if "\n" in written:  # a stray quote has made a name of some lines
            machine.uses.hand_over([written], machine.site(call.node), "stands in the name of a command")
        if written.lower() in machine.aliases:  # the alias may never have been set
            note(machine, "command", program_name(written), Call(call.node, words=_words(arguments)))
        return _call_by_name(machine, written, call, arguments)
    # A known program in an unknown folder is known well enough.
    paths = [
        shown(written.with_texts(each)) for each in written.texts if each and HOLE not in program_name(each)
    ]
    output: Output = []
    if len(paths) < len(written.texts):
        report_unknown_program(machine, written, call)
        may_be_started(machine, written, words_of(_words(arguments)), call)
    for path in paths or [shown(written)]:
        own = Call(call.node, list(call.positional), piped=call.piped, data=call.data)
        output += _call_by_name(machine, path, own, arguments, unknown_name=None if paths else written)
    return output if len(paths) == 1 else [unknown_from(output)]


def _call_by_name(
    machine: Machine, written: str, call: Call, arguments: Arguments, unknown_name: Unknown | None = None
) -> Output:
    name = UNKNOWN_PART if unknown_name else _resolved(machine, written)
    if name == "sc" and written.lower() == "sc" and _is_set_content(arguments):
        name = "set-content"
    if function := machine.functions.get(name):
        _bind(call, arguments, _declared(function))
        note(machine, "command", name, call, is_followed=True)
        return _call_own_function(machine, name, function, call)
    _bind(call, arguments, PARAMETERS.get(name, {}))
    positions = _POSITIONS.get(name, [])
    note(machine, "command", name, call, unknown_name, positions=positions)
    if cmdlet := CMDLETS.get(name):
        try:
            return cmdlet(machine, call, call.by_name(positions))
        except FAILURES:
            pass
    blocks, outputs = [], []
    for node, value in arguments:
        if type(value) is bytearray:
            machine.record_bytes(node, value)
        elif isinstance(value, ScriptBlock):
            blocks.append(value)
    if blocks:
        given: Value = next((value for key, value in call.named.items() if key.startswith("arg")), [])
        item = call.piped[0] if call.piped and len(call.piped) == 1 else unknown_from([call.piped])
        outputs = [
            each for block in blocks for each in invoke_perhaps(machine, block, list(items_of(given)), item)
        ]
    result = run_program(
        machine, written, [each for each in call.words if not isinstance(each, ScriptBlock)], call
    )
    if use_by(name) is Use.SHOWS:
        machine.uses.settle(outputs)
    # Its output is no more obscure for its arguments being so. But it may decode what is piped into it.
    piped = call.piped or []
    result.is_obscure = bool(piped) and (type(piped[0]) is str or unknown_from([piped]).is_obscure)
    result.carried += tuple(outputs)
    return [result]


def _call_own_function(machine: Machine, name: str, function: ScriptBlock, call: Call) -> Output:
    outer = machine.progress.is_logging
    machine.progress.is_logging |= use_by(name) is Use.SHOWS
    try:
        return call_function(machine, function, call)
    finally:
        machine.progress.is_logging = outer


def _resolved(machine: Machine, written: str) -> str:
    name = written[-_LONGEST_NAME:].lower()
    for _ in range(_LONGEST_CHAIN):
        if name not in machine.aliases:
            break
        name = machine.aliases[name]
    if name in machine.functions and name not in ALIASES:  # an alias comes before a function
        return name
    name = ALIASES.get(name) or program_name(name)
    return f"get-{name}" if f"get-{name}" in COMMANDS else name  # PowerShell tries that too


def _is_set_content(arguments: Arguments) -> bool:
    """`sc` is that cmdlet in Windows PowerShell and sc.exe in PowerShell 7, so its arguments decide."""
    first = " ".join(shown(each)[:_LONGEST_NAME] for each in _words(arguments[:2])).lower()
    has_option = any(type(value) is str and value.lower().startswith("binpath=") for _, value in arguments)
    return bool(arguments) and not has_option and not _SERVICE_CONTROL.match(first)


def _words(arguments: Arguments) -> list[Value]:
    return [f"-{node.name}" if type(node) is n.Parameter else value for node, value in arguments]


def _declared(block: ScriptBlock) -> dict[str, bool]:
    return dict(map(parameter_of, block.body.parameters))


def _bind(call: Call, arguments: Arguments, parameters: dict[str, bool]) -> None:
    waiting = None  # the parameter whose value comes next
    for node, value in arguments:
        is_splat = type(node) is n.Variable and node.is_splat
        if type(node) is n.Parameter:
            call.named[name := full_parameter(node.name.lower(), parameters)] = True
            call.words.append(f"-{name if parameters else node.name}")
            waiting = None if parameters.get(name) else name
        elif is_splat and isinstance(value, dict):
            call.named |= (named := {full_parameter(key, parameters): each for key, each in value.items()})
            call.words += [word for key, each in named.items() for word in (f"-{key}", each)]
            waiting = None
        elif is_splat and isinstance(value, list):
            call.positional += value
            call.words += value
        elif waiting:
            call.named[waiting], waiting = value, None
            call.words.append(value)
        else:
            call.positional.append(value)
            call.words.append(value)

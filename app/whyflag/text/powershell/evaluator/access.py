"""Evaluates indexes, properties and method calls."""

import re
from contextlib import suppress

from whyflag.text.actions import UNKNOWN_PART
from whyflag.text.powershell.evaluator import members, statics
from whyflag.text.powershell.evaluator.assignments import assign, change_owner, member_name
from whyflag.text.powershell.evaluator.conversions import to_characters
from whyflag.text.powershell.evaluator.expressions import binary, converted
from whyflag.text.powershell.evaluator.invocation import invoke, invoke_perhaps
from whyflag.text.powershell.evaluator.machine import Call, Machine, ScriptBlock, collected
from whyflag.text.powershell.evaluator.methods import call_with_effects
from whyflag.text.powershell.evaluator.notes import note, result_of
from whyflag.text.powershell.evaluator.programs import run_kept_command_lines
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    HOLE,
    Object,
    Type,
    Unknown,
    Value,
    unknown_from,
)
from whyflag.text.powershell.syntax import nodes as n

_LONGEST_PLAIN_ARGUMENT = 120
_DECODES = ("getstring", "frombase64string", "transformfinalblock", "tochar")
_FILLS_ARGUMENT = ("read", "copy", "copyto", "blockcopy", "nextbytes", "transformblock", "sort", "reverse")
_KEEPS_ARGUMENT = re.compile(r"add|append|write|insert|set|push|enqueue|load")


def access(machine: Machine, node: n.Access) -> Value:
    node.was_run = True
    mark, value, steps = len(machine.inputs), machine.evaluate(node.target), list(reversed(node.steps))
    is_call = False
    while steps:
        step = steps.pop()
        is_call = False
        if isinstance(step, n.Index):
            value = _item(machine, value, machine.evaluate(step.index), node.target)
            continue
        name, arguments = machine.attempt(members.key_of, machine.evaluate(step.name)), step.arguments
        end, is_invoked = step.end, False
        if arguments is None and steps and _invokes_method(value, steps[-1]):
            invoked = steps.pop()
            assert isinstance(invoked, n.Member)
            arguments, end, is_invoked = invoked.arguments, invoked.end, True
        if type(value) is Unknown and steps:
            del machine.inputs[mark:]
        if arguments is None:
            value = _property(machine, value, name)
        else:
            if step.is_static and isinstance(value, str):
                value = converted(machine, "type", value)
            so_far = n.Access(node.start, end, node.target, node.steps[: len(node.steps) - len(steps)][:2])
            value, is_call = _call(machine, value, name, arguments, so_far), True
            if is_invoked:  # the member may as well be a property that holds a delegate
                note(machine, "method", ".invoke", Call(so_far))
    if is_call or type(value) is not str:
        machine.record(node, value, mark)
    return value


def _invokes_method(target: Value, following: n.Member | n.Index) -> bool:
    """As in `$client.('Download' + 'String').Invoke($url)`."""
    if not isinstance(following, n.Member) or following.arguments is None or isinstance(target, dict):
        return False
    return isinstance(following.name, n.Constant) and str(following.name.value).lower() == "invoke"


def _item(machine: Machine, target: Value, index: Value, written: n.Node) -> Value:
    # Several letters of a string, or one of an environment variable, are how a command is spelt.
    is_spelling = type(index) is list or (isinstance(written, n.Variable) and written.name.startswith("env:"))
    machine.uses.absorb(index if type(index) is str else None, target if type(target) is str else None)
    return machine.attempt(members.item, target, index, machine.allowance, obscures=is_spelling)


def _property(machine: Machine, target: Value, name: Value) -> Value:
    if name in ("count", "length"):
        machine.uses.settle(target)
    if type(target) is Unknown or type(name) is Unknown:
        result = unknown_from(
            [target, name if type(name) is Unknown else None], origin=f".{name}" if type(name) is str else ""
        )
        if type(target) is Unknown and target.held:
            result = result.named("")
            result.held = target.held
        return result
    try:
        if isinstance(target, Type):
            return statics.get_static(target.name, name)
        return machine.allowance.sized(members.get_property(target, name, machine.allowance))
    except FAILURES:
        machine.failures += 1
        if isinstance(target, Type):
            return unknown_from([], origin=member_name(target, name))
        return unknown_from(
            [None if type(target) is dict and name not in ("keys", "values") else target],
            is_obscure=isinstance(target, str),
        )


def _call(machine: Machine, target: Value, name: Value, written: list[n.Node], node: n.Access) -> Value:
    mark, arguments = len(machine.inputs), [machine.evaluate(each) for each in written]
    if name == "split" and type(target) is str and "://" in target:
        arguments = list(map(_separator, arguments))
    call = Call(node, arguments, data=written[0] if written else node)
    if type(name) is Unknown:
        if name.is_obscure:
            machine.report("unresolved", node)
        note(machine, "method", f".{UNKNOWN_PART}", call, target)
        return _not_modelled(machine, target, "", written, call, mark)
    is_known = type(target) is not Unknown and Unknown not in map(type, arguments)
    place = (machine.results, node.end, member_name(target, name), type(target))
    if is_known and place in machine.computing:  # a decoder's further rounds are no further actions
        with suppress(*FAILURES):
            return _computed(machine, target, name, call)
    note(machine, "method", member_name(target, name), call, target)
    if name == "getprocaddress" and isinstance(arguments and arguments[-1], str):
        note(machine, "import", f"!{arguments[-1].lower()}", Call(node))
    if (result := call_with_effects(machine, target, name, call)) is not NotImplemented:
        return result
    if name == "format" and isinstance(target, Type) and arguments and Unknown in map(type, arguments[1:]):
        return binary(machine, "-f", arguments[0], arguments[1:])
    if not is_known:
        return _not_modelled(machine, target, name, written, call, mark, name in _DECODES)
    try:
        result = _computed(machine, target, name, call)
    except FAILURES:
        is_ours = statics.is_modelled(target.name, name) if isinstance(target, Type) else target is not None
        obscures = is_ours and not isinstance(target, dict | list)
        result = _not_modelled(machine, target, name, written, call, mark, obscures)
        if isinstance(target, Object | list | bytearray | dict):
            change_owner(
                machine, node, unknown_from([result], is_obscure=isinstance(target, Object | bytearray))
            )
        return result
    machine.computing.add(place)
    return result


def _separator(value: Value) -> Value:
    """Of a list of URLs, where variables that nothing sets are put around one character to hide it."""
    if type(value) is not Unknown or value.origins or value.is_obscure or len(value.texts) > 1:
        return value
    known = value.texts[0].strip(HOLE)
    return known if len(known) == 1 and not known.isalnum() else value


def _computed(machine: Machine, target: Value, name: str, call: Call) -> Value:
    machine.variables.version += not isinstance(target, str)
    machine.variables.growth += isinstance(target, list | members.StringBuilder)
    result = machine.allowance.sized(_value_of(machine, target, name, call))
    if result is not None or not isinstance(target, list | dict):  # or it was only put in a collection
        machine.uses.absorb(
            target if type(result) is not str or type(target) is str else None, *call.positional
        )
    return result


def _value_of(machine: Machine, target: Value, name: str, call: Call) -> Value:
    arguments, allowance = call.positional, machine.allowance
    if (
        isinstance(target, Type | members.Regex)
        and arguments
        and isinstance(block := arguments[-1], ScriptBlock)
    ):
        arguments = [
            *arguments[:-1],
            lambda found: collected(invoke(machine, block, Call(call.node, [found]))),
        ]
    if isinstance(target, Type):
        return statics.call_static(target.name, name, arguments, allowance)
    result = members.call_method(target, name, arguments, allowance)
    if (
        name == "split"
        and not isinstance(target, Object)
        and arguments
        and type(arguments[0]) is str
        and len(arguments[0]) > 1
    ):
        # Windows PowerShell splits at each of the characters, and PowerShell 7 at the whole string.
        older = members.call_method(target, name, [to_characters(arguments[0]), *arguments[1:]], allowance)
        machine.versions_differ |= older != result
        return older if machine.is_windows_powershell else result
    return result


def _not_modelled(
    machine: Machine,
    target: Value,
    name: str,
    written: list[n.Node],
    call: Call,
    mark: int,
    obscures: bool = False,
) -> Unknown:
    del machine.inputs[mark:]
    # A method that is given bytes or a long text may well be a decoder.
    obscures |= isinstance(target, Type) and any(
        isinstance(each, str | bytearray) and len(each) > _LONGEST_PLAIN_ARGUMENT for each in call.positional
    )
    run_kept_command_lines(machine, call.positional, call)
    result = result_of(machine, call, target, obscures=obscures)
    for node, value in zip(written, call.positional, strict=True):
        machine.record_bytes(node, value)
        if isinstance(value, ScriptBlock):
            invoke_perhaps(machine, value)
        elif name in _FILLS_ARGUMENT and isinstance(value, list | bytearray | Object):
            assign(machine, node, result)
    if isinstance(target, Unknown | list | dict | Object) and _KEEPS_ARGUMENT.match(name):
        assert isinstance(call.node, n.Access)
        change_owner(machine, call.node, result, is_content=True)
    return result

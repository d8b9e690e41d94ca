"""Calls script blocks and functions, and binds their parameters."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial

from whyflag.text.powershell.evaluator.assignments import assign
from whyflag.text.powershell.evaluator.control import for_each, perhaps, run_block, run_for_item
from whyflag.text.powershell.evaluator.machine import Call, JumpError, Machine, Output, ScriptBlock
from whyflag.text.powershell.evaluator.values import CUT, UNKNOWN, Unknown, Value, either, unknown_from
from whyflag.text.powershell.syntax import nodes as n

_MOST_IDLE_CALLS = 3  # with the same arguments, that run commands and give no value


def call_function(machine: Machine, function: ScriptBlock, call: Call) -> Output:
    """Each new set of known arguments is followed."""
    body, progress = function.body, machine.progress
    given = [*call.positional, *call.named.values(), *(call.piped or ())]
    key = (
        body,
        machine.trace.action(call.action).arguments,
        *(each for each in call.piped or () if type(each) is str),
    )
    is_endless = body in progress.calls and any(type(each) is Unknown for each in given)
    if progress.idle_calls.get(key, 0) >= _MOST_IDLE_CALLS or is_endless:
        machine.effects += 1
        return [unknown_from(given)]
    effects = machine.effects
    progress.idle_calls[key] = progress.idle_calls.get(key, 0) + 1
    output = invoke(machine, function, call)
    if machine.effects == effects or (output and Unknown not in map(type, output)):
        progress.idle_calls.pop(key, None)
    return output


def run_text(machine: Machine, block: ScriptBlock, call: Call, *, in_new_scope: bool = False) -> Output:
    """Text that runs itself is not followed round."""
    if block.body in machine.progress.calls:
        machine.report("unresolved", call.node)
        return [unknown_from([], is_obscure=True)]
    return invoke(machine, block, call, in_new_scope=in_new_scope)


def invoke(machine: Machine, block: ScriptBlock, call: Call, *, in_new_scope: bool = True) -> Output:
    progress = machine.progress
    if block.body.reached and not machine.allowance.may_repeat():
        given = [*call.positional, *call.named.values(), call.piped]
        machine.uses.hand_over(given, machine.site(call.node), "is given to code that was not followed")
        return [CUT]
    output: Output = []
    outer, machine.results = machine.results, block.results
    outer_jump, progress.may_have_jumped = progress.may_have_jumped, ""
    machine.allowance.steps -= 10 + len(block.body.parameters)
    progress.calls.append(block.body)
    try:
        with machine.variables.new_scope() if in_new_scope else nullcontext(), suppress(JumpError):
            _bind_parameters(machine, block.body, call)
            if block.is_filter:
                output = invoke_for_each(machine, [block], call.piped or [None])
            else:
                run_block(machine, block.body, output)
        if progress.may_have_jumped:
            output.append(unknown_from(output))
    finally:
        progress.calls.pop()
        machine.results, progress.may_have_jumped = outer, outer_jump
    return output


def invoke_for_each(machine: Machine, blocks: Sequence[ScriptBlock], items: Output) -> Output:
    """Each item goes through all the blocks in turn."""

    def body(own: Output) -> None:
        for block in blocks:
            machine.results = block.results
            run_for_item(machine, block.body, own)

    output: Output = []
    outer, machine.results, scope = machine.results, blocks[0].results, machine.variables.scopes[-1]
    current = machine.variables.get("_")
    try:
        for_each(machine, items, partial(scope.__setitem__, "_"), body, output)
    finally:
        machine.results, scope["_"] = outer, current
    return output


def invoke_perhaps(
    machine: Machine, block: ScriptBlock, arguments: Sequence[Value] = (), item: Value = UNKNOWN
) -> Output:
    """For a block that is handed to something that is not modelled."""
    if block.body in machine.progress.calls:  # as when a script starts itself again, elevated
        return []
    given = [*arguments, *[UNKNOWN] * (len(block.body.parameters) - len(arguments))]

    def run(output: Output) -> None:
        machine.variables.set("_", item)
        output += invoke(machine, block, Call(block.body, given), in_new_scope=False)

    output: Output = []
    machine.variables.merge([{}, perhaps(machine, run, output)])
    return output


def bind_unknown(machine: Machine, block: n.Block) -> None:
    """Whoever calls the block can give any value, or leave the default."""
    for declared in block.parameters:
        default = machine.evaluate(declared.value) if isinstance(declared, n.Assignment) else None
        if name := parameter_of(declared)[0]:
            machine.variables.set(name, UNKNOWN if default is None else either([default, UNKNOWN]))


def parameter_of(declared: n.Node) -> tuple[str, bool]:
    """Its name, and whether it is a switch."""
    target, is_switch = declared.target if isinstance(declared, n.Assignment) else declared, False
    while isinstance(target, n.Cast):
        is_switch |= target.type_name == "switch"
        target = target.operand
    return target.name if isinstance(target, n.Variable) else "", is_switch


def _bind_parameters(machine: Machine, block: n.Block, call: Call) -> None:
    unnamed, named, piped = list(call.positional), dict(call.named), call.piped
    bound = dict(named)
    for declared in block.parameters:
        name, is_switch = parameter_of(declared)
        target = declared.target if isinstance(declared, n.Assignment) else declared
        if name in named or (unnamed and not is_switch):
            bound[name] = assign(machine, target, named.pop(name) if name in named else unnamed.pop(0))
        elif piped and (name == block.piped_parameter or not block.piped_parameter):
            assign(machine, target, piped[0] if len(piped) == 1 else unknown_from([piped]))
        elif isinstance(declared, n.Assignment):
            machine.evaluate(declared)
        else:
            machine.variables.set(name, None)
    # As for a parameter's alias.
    unnamed += [each for name, value in named.items() for each in (f"-{name}", value) if each is not True]
    if unnamed or call.piped is not None or block.parameters:
        machine.variables.set("args", unnamed)
        machine.variables.set("psboundparameters", bound)
        machine.variables.set("input", piped or [])

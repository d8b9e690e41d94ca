"""Runs blocks, branches and loops. Code that may or may not run is run once, and its changes are merged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from whyflag.text.powershell.evaluator.assignments import assign
from whyflag.text.powershell.evaluator.conversions import is_true, items_of
from whyflag.text.powershell.evaluator.machine import DEEPEST, JumpError, Machine, Output
from whyflag.text.powershell.evaluator.values import (
    ANYTHING,
    CUT,
    UNKNOWN,
    Unknown,
    Value,
    either,
    partly_known,
    single,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import Changes
from whyflag.text.powershell.syntax import nodes as n

Body = Callable[[Output], object]

# A loop that counts and runs commands is no decoder, and more rounds would teach nothing.
_MOST_IDLE_ROUNDS = 40
_MOST_NESTED_IDLE_ROUNDS = 600


def run_block(machine: Machine, block: n.Block, output: Output) -> None:
    if machine.depth >= DEEPEST:  # it is read later, as code that nothing reached
        machine.allowance.fell_short = True
        output.append(CUT)
        return
    machine.progress.scopes[block] = machine.variables.scopes[:]
    for place in range(len(block.statements)):
        run_statement(machine, block, place, output)


def run_statement(machine: Machine, block: n.Block, place: int, output: Output) -> None:
    if place >= block.reached:
        block.reached = place + 1
        machine.allowance.earn(block.lengths[place])
    machine.run(block.statements[place], output)


def perhaps(machine: Machine, run: Body, output: Output) -> Changes:
    own: Output = []

    def attempt() -> None:
        try:
            run(own)
        except JumpError as jump:
            if machine.progress.may_have_jumped != "return":
                machine.progress.may_have_jumped = jump.keyword

    changes = machine.variables.try_out(attempt)
    if own:
        is_text = len(own) == 1 and type(own[0]) in (str, Unknown)
        output.append(either([own[0], UNKNOWN]) if is_text else unknown_from(own))
    return changes


def _holds(machine: Machine, condition: n.Node | None) -> Value:
    if condition is None:
        return True
    mark, value = len(machine.inputs), machine.evaluate(condition)
    del machine.inputs[mark:]
    return machine.attempt(is_true, value)


def run_if(machine: Machine, node: n.If, output: Output) -> None:
    outcomes: list[Changes] = []
    own: Output = []
    for condition, block in node.branches:
        if (holds := _holds(machine, condition)) is True and not outcomes:
            run_block(machine, block, output)
            return
        if holds is not False:
            outcomes.append(perhaps(machine, partial(run_block, machine, block), own))
        if holds is True:
            break
    else:
        outcomes.append({})
    machine.variables.merge(outcomes)
    if own:
        output.append(either(own))


def run_cases(machine: Machine, node: n.Cases, output: Output) -> None:
    outcomes: list[Changes] = []
    own: Output = []
    has_fitted = False
    for condition, block in node.branches:
        if (holds := _holds(machine, condition)) is True:
            has_fitted = True
            run_block(machine, block, output)
        elif holds is not False:
            outcomes.append(perhaps(machine, partial(run_block, machine, block), own))
    if node.default and not has_fitted and not outcomes:
        run_block(machine, node.default, output)
    elif outcomes:
        default = node.default if not has_fitted else None
        outcomes.append(perhaps(machine, partial(run_block, machine, default), own) if default else {})
        machine.variables.merge(outcomes)
    if own:
        output.append(either(own))


def run_loop(machine: Machine, node: n.Loop, output: Output) -> None:
    def rounds() -> Iterator[Value]:
        version = -1
        holds = _holds(machine, node.condition) if node.tests_first else True
        while holds is True and version != machine.variables.version:  # or it would go on for ever
            version = machine.variables.version
            yield None
            if node.step:
                machine.evaluate(node.step)
            holds = _holds(machine, node.condition)
        if type(holds) is Unknown:
            yield UNKNOWN

    def any_round(own: Output) -> None:
        run_block(machine, node.body, own)
        if node.step:
            machine.evaluate(node.step)

    if node.setup:
        machine.evaluate(node.setup)
    _repeat(machine, rounds(), partial(run_block, machine, node.body), any_round, output)


def run_for_each(machine: Machine, node: n.ForEach, output: Output) -> None:
    value = machine.evaluate(node.items)
    items, current = [] if value is None else items_of(value), machine.variables.get("_")
    for_each(
        machine,
        items,
        partial(assign, machine, node.variable),
        partial(run_block, machine, node.body),
        output,
    )
    machine.variables.scopes[-1]["_"] = current  # a `switch` sets it


def for_each(
    machine: Machine, items: Sequence[Value], receive: Callable[[Value], object], body: Body, output: Output
) -> None:
    done = 0

    def rounds() -> Iterator[Value]:
        nonlocal done
        for done, item in enumerate(items):  # noqa: B007 (any_round reads it)
            receive(single(item))
            yield item if type(item) is not Unknown or len(items) == 1 else None

    def any_round(own: Output) -> None:
        rest = items[done:]
        if len(rest) > 1:
            is_text = type(rest[0]) in (str, Unknown) and len(rest) <= _MOST_IDLE_ROUNDS
            receive(either(list(rest)) if is_text else unknown_from([list(rest)]))
        body(own)

    _repeat(machine, rounds(), body, any_round, output)


def _repeat(machine: Machine, rounds: Iterator[Value], body: Body, any_round: Body, output: Output) -> None:
    """`rounds` gives each item. An unknown one stands for any number of further rounds."""
    progress, variables = machine.progress, machine.variables
    effects, growth, outer_jump = machine.effects, variables.growth, progress.may_have_jumped
    progress.may_have_jumped, progress.loops = "", progress.loops + 1
    if progress.loops == 1:
        progress.idle_rounds = 0
    try:
        with machine.allowance.half_of_the_steps():
            for number, item in enumerate(rounds):
                is_idle = (
                    machine.effects > effects
                    and variables.growth == growth
                    and type(item) not in (str, dict, list)
                )
                growth = variables.growth
                progress.idle_rounds += is_idle
                is_last = type(item) is Unknown or (
                    is_idle
                    and (number >= _MOST_IDLE_ROUNDS or progress.idle_rounds > _MOST_NESTED_IDLE_ROUNDS)
                )
                is_cut = not is_last and number > 0 and not machine.allowance.may_repeat()
                if is_last or is_cut or (progress.may_have_jumped and type(item) not in (str, dict, list)):
                    # A second round sees what the first has made unknown, such as a counter.
                    for _ in range(1 if type(item) is Unknown else 2):
                        changes = perhaps(machine, any_round, output)
                        variables.merge([{}, changes], _after_a_cut if is_cut else _after_any_rounds)
                    if is_cut:
                        output.append(CUT)
                    break
                machine.allowance.steps -= 2
                if progress.may_have_jumped:  # each known text still gets its round
                    variables.merge([{}, perhaps(machine, body, output)])
                    continue
                try:
                    body(output)
                except JumpError as jump:
                    if jump.keyword == "return":
                        raise
                    if jump.keyword == "break":
                        break
    finally:
        progress.loops -= 1
        progress.may_have_jumped = "return" if progress.may_have_jumped == "return" else outer_jump


def run_section(machine: Machine, node: n.Section, output: Output) -> None:
    progress, piped = machine.progress, machine.variables.get("input")
    if node.keyword == "process" and isinstance(piped, list) and piped:
        names = ["_", *filter(None, (each.piped_parameter for each in progress.calls[-1:]))]

        def receive(item: Value) -> None:
            for name in names:
                machine.variables.set(name, item)

        for_each(machine, piped, receive, partial(run_for_item, machine, node.body), output)
    elif node.keyword != "catch":
        doubts, progress.thrown = machine.effects + machine.failures, []
        (_run_try if node.keyword == "try" else run_block)(machine, node.body, output)
        progress.last_try_is_known = machine.effects + machine.failures == doubts
    elif not progress.last_try_is_known:
        current = machine.variables.get("_")
        machine.variables.set("_", unknown_from([progress.thrown]) if progress.thrown else UNKNOWN)
        machine.variables.merge([{}, perhaps(machine, partial(run_block, machine, node.body), output)])
        machine.variables.scopes[-1]["_"] = current


def _run_try(machine: Machine, block: n.Block, output: Output) -> None:
    """If anything in it can throw, a text that it replaces may still be there afterwards."""
    effects, jumps = machine.effects, []

    def attempt() -> None:
        try:
            run_block(machine, block, output)
        except JumpError as jump:
            jumps.append(jump)

    changes = machine.variables.try_out(attempt)
    machine.variables.merge([changes] if machine.effects == effects else [{}, changes], _after_any_part)
    if jumps and jumps[0].keyword == "break" and machine.effects > effects and machine.progress.loops:
        # If something throws first, the loop goes on to its next item, such as a spare address.
        machine.progress.may_have_jumped = machine.progress.may_have_jumped or "break"
    elif jumps:
        raise jumps[0]


def run_for_item(machine: Machine, block: n.Block, output: Output) -> None:
    try:
        run_block(machine, block, output)
    except JumpError as jump:
        if jump.keyword != "return":  # which only ends this item
            raise


def run_jump(machine: Machine, node: n.Jump, output: Output) -> None:
    if node.value:
        machine.run(node.value, output)
    raise JumpError(node.keyword)


def run_throw(machine: Machine, node: n.Throw, _: Output) -> None:
    machine.failures += 1
    if node.value:
        machine.progress.thrown.append(value := machine.evaluate(node.value))
        machine.uses.settle(value)


def _after_a_cut(values: list[Value]) -> Value:
    return unknown_from([CUT, *values])


def _after_any_rounds(values: list[Value]) -> Value:
    """A variable's value before a loop, if it had one, and after a round."""
    merged = either(values)
    if type(merged) is not Unknown or merged.texts == ANYTHING:
        return merged
    before = values[0].texts if type(values[0]) is Unknown else [values[0] or ""]
    has_grown = len(values) > 1 and any(
        type(old) is str and new != old and old in new for old in before for new in merged.texts
    )
    return partly_known([merged, UNKNOWN]) if has_grown else merged


def _after_any_part(values: list[Value]) -> Value:
    """A variable's value before a `try`, if it had one that says anything, and after it."""
    return either(values) if type(values[0]) is str and values[0] and type(values[-1]) is str else values[-1]

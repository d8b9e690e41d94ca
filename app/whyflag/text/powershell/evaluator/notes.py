"""Notes what a script does as actions, and what becomes of the values that it gives to them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from whyflag.text.actions import UNKNOWN_PART, Action, ActionKind
from whyflag.text.harmless import CONSOLES, Use, is_collection, is_passive, use_by
from whyflag.text.powershell.evaluator.machine import Call, Machine
from whyflag.text.powershell.evaluator.members import StringBuilder
from whyflag.text.powershell.evaluator.uses import carried_words, hold, words_of
from whyflag.text.powershell.evaluator.values import (
    ANYTHING,
    CUT,
    HOLE,
    UNKNOWN_ROOT,
    Type,
    Unknown,
    Value,
    few_items,
    unknown_from,
)
from whyflag.text.powershell.loose_text import is_command, is_phrase
from whyflag.text.powershell.names import USUAL_PLACES
from whyflag.text.powershell.syntax import nodes as n

_STEPS_PER_ACTION = 20
_PICKED = "is one of the values that a command may be given"
_LONGEST_PICKED = 200  # a longer text is read as code of its own
_MOST_POSSIBLE = 64  # more values than this share one action
_MOST_NUMBERS = 50
_LONG = 1000  # characters of an argument
_LONG_ACTION = 2000  # characters of all its arguments
_LONGEST_NAME = 60
_HOLES = re.compile(f"{HOLE}+")


def note(
    machine: Machine,
    kind: ActionKind,
    name: str,
    call: Call,
    target: Value = None,
    *,
    positions: Sequence[str] = (),
    is_followed: bool = False,
) -> None:
    """`positions` name the unnamed arguments. With `is_followed`, further actions show their use."""
    machine.allowance.steps -= _STEPS_PER_ACTION
    given = call.words or call.positional
    source = unknown_from([target, call.piped, *given])
    arguments = tuple([_argument(machine, each) for each in given]) if given else ()
    named = call.by_name(positions) if positions else call.named
    parameters = [(key, "" if each is True else _argument(machine, each)) for key, each in named.items()]
    node = call.node
    action = Action(
        kind, name, node.start, node.end, arguments, tuple(parameters), source.origins, source.actions
    )
    action.is_passive = is_followed or is_passive(name)
    action.is_reached = not machine.progress.is_past_the_end
    if source.origins or source.carried:
        action.sure_forms = _sure_forms(given, arguments)
    call.action = machine.trace.add(machine.results.source, action)
    if kind == "command" and source.carried and not action.is_passive:
        _note_possible_arguments(machine, action, given)


def _note_possible_arguments(machine: Machine, action: Action, given: Sequence[Value]) -> None:
    """An unknown argument is one of its texts. It may be any that it was picked from, as by an index."""
    length = sum(map(len, action.arguments))
    for place, value in enumerate(given):
        if type(value) is not Unknown:
            continue
        possible = dict.fromkeys(value.texts if len(value.texts) > 1 else (), "")
        if value.carried and not any(map(_makes_values, value.origins)):
            around = max(value.texts, key=len)
            texts = list(
                dict.fromkeys(
                    around.replace(HOLE, each, 1)
                    for each in carried_words(value)
                    if len(each) <= _LONGEST_PICKED
                )
            )
            possible = (
                dict.fromkeys(texts if len(texts) <= _MOST_POSSIBLE else [" ".join(texts)], _PICKED)
                | possible
            )
        for text, handed_to in possible.items():
            if text.strip(HOLE) and machine.allowance.take_argument(len(text) + len(action.arguments)):
                if length > _LONG_ACTION and not machine.allowance.take_copy(length):
                    return
                machine.allowance.steps -= _STEPS_PER_ACTION
                arguments = list(action.arguments)
                arguments[place] = shown(value.with_texts(text))
                machine.trace.add(
                    machine.results.source, replace(action, arguments=tuple(arguments), handed_to=handed_to)
                )


def _makes_values(origin: str) -> bool:
    """Whether it gives values of its own, and does not only pass on those that it is given."""
    return (
        not origin.startswith((".", "$", "<"))
        and use_by(origin) in (Use.NAMES, Use.UNKNOWN)
        and "::" not in origin
    )


def result_of(machine: Machine, call: Call, target: Value = None, *, obscures: bool = False) -> Unknown:
    """Of a noted action that is not modelled. Unless its use of them is harmless, its values may run."""
    machine.effects += 1
    action = machine.trace.action(call.action)
    use = use_by(f"{action.name}=" if action.kind == "property" else action.name)
    if action.name.startswith(".write") and type(target) is Unknown and target.origins & CONSOLES:
        use = Use.SHOWS
    elif use is Use.UNKNOWN and _is_container(target):
        use = Use.PASSES  # no method of these runs anything
    given = call.words or call.positional
    result = unknown_from([target, call.piped, *given], obscures)
    result = Unknown(
        ANYTHING, result.is_obscure, action.origins | {action.name}, (call.action,), result.carried
    )
    if use is Use.SHOWS and isinstance(call.node, n.Command) and call.node.is_captured:
        use = Use.PASSES
    if use is Use.PASSES:
        if len(given) > 1:
            result.carried += (words_of(given),)
        return result
    if use is Use.SHOWS or use is Use.SEARCHES:
        machine.uses.settle(target, call.piped, *given)
        result.carried = unknown_from([target, call.piped]).carried if use is Use.SEARCHES else ()
        return result
    site = machine.site(call.node)
    handed_to = f"is given to {action.name[:_LONGEST_NAME].rstrip('.' + UNKNOWN_PART) or 'something unknown'}"
    contents = ["".join(each.pieces) for each in machine.trace.files.named_by(action) if each.pieces]
    if use is Use.NAMES:
        machine.uses.settle(target, call.piped, *given)
        machine.uses.hand_over(
            [each for each in given if type(each) is str and is_command(each)], site, handed_to
        )
        result.carried += tuple(contents)
        return result
    if action.origins >= CUT.origins:
        machine.report("too-complex", call.node)
    if contents:
        machine.uses.hand_over(contents, site, f"is in a file that {handed_to}")
    machine.uses.hand_over([call.piped, *given, None if type(target) is Unknown else target], site, handed_to)
    words = words_of(given)
    if action.kind == "command":
        machine.uses.hand_over_together(words, site, handed_to, is_ordered=True)
    else:
        if action.name == ".addparameter" and words and not is_phrase(words[0]):
            words[0] = f"-{words[0]}"
        result.held = hold(target if type(target) is Unknown else result, words)
        if words:
            machine.uses.hand_over_together(result.held, site, handed_to, is_ordered=False)
    return result


def _is_container(target: Value) -> bool:
    if type(target) is Unknown:  # a collection that is not modelled, and not an item of one
        return any(map(is_collection, target.origins)) and not any(
            each.startswith(".") and each != ".add" for each in target.origins
        )
    return isinstance(target, str | list | dict | StringBuilder)


def shown(value: Value, depth: int = 0) -> str:
    if type(value) is str:
        return value
    if type(value) is Unknown:
        known = (
            HOLE
            if value.texts == ANYTHING
            else " ".join([each for each in value.texts if each != HOLE]) or HOLE
        )
        usual = min([each for each in value.origins if each[:1] == "$"], default="")
        if known[0] == HOLE:
            known = (usual or (f"${{{value.label}}}" if value.label else HOLE)) + known[1:]
        elif usual:
            known = UNKNOWN_ROOT.sub(usual, known, 1)
        return known.replace(HOLE, UNKNOWN_PART)
    if isinstance(value, list | dict) and depth < 2:
        items = value if isinstance(value, list) else [each for pair in value.items() for each in pair]
        is_data = len(items) > _MOST_NUMBERS and isinstance(items[0], int) and isinstance(items[-1], int)
        return " ".join([shown(each, depth + 1) for each in (items[:_MOST_NUMBERS] if is_data else items)])
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, bytearray):
        return "<bytes>"
    return "" if value is None else value.name if isinstance(value, Type) else UNKNOWN_PART


def _sure_forms(given: Sequence[Value], arguments: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Rules see all that a value may be, and any usual folder that it comes from. A reader must not."""
    forms: dict[str, str] = {}
    for value, argument in zip(given, arguments, strict=True):
        if type(value) is str or len(argument) > _LONG:
            continue
        for each in few_items(value):
            if type(each) is Unknown and (guess := shown(each)) != (sure := _sure_form(each)):
                forms[argument] = forms.get(argument, argument).replace(guess, sure, 1)
    return tuple(forms.items())


def _sure_form(value: Unknown) -> str:
    usual = min(value.origins) if len(value.origins) == 1 and min(value.origins)[:1] == "$" else ""
    name = value.label or usual[1:]
    forms: dict[str, str] = {}
    for whole in filter(None, value.texts):
        form = text = _HOLES.sub(HOLE, whole)
        if text[0] == HOLE and name:
            text = HOLE * whole.startswith(2 * HOLE) + text  # the name stands for the first unknown part only
            is_bare = name in USUAL_PLACES and text[1:2] in ("", "\\", "/", " ")
            form = (f"${name}" if is_bare else f"${{{name}}}") + text[1:]
        elif usual and whole.count(HOLE) == 1:
            form = UNKNOWN_ROOT.sub(usual, text)
        forms.setdefault(form.lower(), form)
    return " or ".join(sorted(forms.values(), key=lambda each: each == HOLE)).replace(HOLE, UNKNOWN_PART)


def _argument(machine: Machine, value: Value) -> str:
    if type(value) is str and len(value) <= _LONG:
        return value
    if type(value) in (list, dict) and not machine.allowance.take_argument(_size(value)):
        return UNKNOWN_PART
    text = shown(value)
    if len(text) > _LONG:
        machine.allowance.steps -= len(text) // 256
        if not machine.allowance.take_argument(len(text)):
            return text[:_LONG]
    return text


def _size(value: Value, depth: int = 0) -> int:
    """Of an array's text, before that is made. A small one counts for nothing."""
    if type(value) not in (list, dict) or depth == 2:
        return len(value) if type(value) is str and len(value) > _LONG else 0
    items = list(value.values()) if type(value) is dict else value
    if len(items) > _MOST_NUMBERS and isinstance(items[0], int) and isinstance(items[-1], int):
        return 0
    size = len(items) if len(items) > _MOST_NUMBERS else 0
    for each in items:
        if (size := size + _size(each, depth + 1)) > _LONG * _LONG:
            break
    return size

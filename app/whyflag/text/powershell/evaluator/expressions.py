"""Evaluates operators, strings and variables."""

import re
from itertools import groupby

from whyflag.text.powershell.evaluator import operators
from whyflag.text.powershell.evaluator.conversions import items_of
from whyflag.text.powershell.evaluator.machine import Call, Machine, Output, collected
from whyflag.text.powershell.evaluator.members import key_of
from whyflag.text.powershell.evaluator.notes import note
from whyflag.text.powershell.evaluator.statics import cast_to
from whyflag.text.powershell.evaluator.values import (
    HOLE,
    PLACEHOLDER,
    Type,
    Unknown,
    Value,
    either,
    few_items,
    grown_array,
    is_array,
    is_unset,
    partly_known,
    single,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import UNSET
from whyflag.text.powershell.names import USUAL_PLACES
from whyflag.text.powershell.syntax import nodes as n

KEPT_TYPES = ("string", "int", "byte", "char", "char[]", "byte[]")

_PLAIN_TYPES = ("string", "object", "psobject")
_COMPARES = re.compile(r"-[ci]?(?:eq|ne|[gl][te]|(?:not)?(?:like|match|contains|in)|is(?:not)?)|-and|-x?or")
_TAKES_A_PATTERN = re.compile(r"-[ci]?(?:replace|split)")


def variable(machine: Machine, node: n.Variable) -> Value:
    value = machine.variables.get(node.name, node.is_global)
    if type(value) is str:
        if held := machine.results.step_in(node.name, value, node.name == machine.progress.updating):
            machine.inputs.append((machine.results, held))
    elif value is UNSET:
        if node.name in USUAL_PLACES:
            return Unknown(origins=frozenset([f"${node.name}"]), label=node.name)
        if node.name.startswith(PLACEHOLDER[1:]) and (length := len(node.name) + 1 - len(PLACEHOLDER)):
            # The letters after an unknown part were read as more of its name.
            return Unknown((HOLE + machine.results.source.text[node.end - length : node.end],))
        return Unknown(label=node.name, is_unset=True)
    return value


def template(machine: Machine, node: n.Template) -> Value:
    mark, parts = len(machine.inputs), []
    for place, part in enumerate(node.parts):
        value = part if isinstance(part, str) else machine.evaluate(part)
        if not (place and is_unset(value) and _breaks_a_word(*node.parts[place - 1 : place + 2 : 2])):
            parts.append(machine.text_of(value))
    value = partly_known(parts) if Unknown in map(type, parts) else machine.joined("", parts)
    machine.uses.absorb(parts)
    machine.record(node, value, mark)
    return value


def converted(machine: Machine, type_name: str, value: Value) -> Value:
    if type_name == "string":
        return machine.text_of(single(value))
    if type_name == "void":
        machine.uses.settle(value)
        return None
    if type(value) is Unknown and type_name in _PLAIN_TYPES:
        return value
    is_to_text = type_name.startswith("char")
    result = machine.attempt(
        lambda given: cast_to(type_name, given, machine.allowance), value, obscures=is_to_text
    )
    if type(result) is Unknown:  # most types are not modelled, and a cast to one hides nothing
        return result if is_to_text else unknown_from([value])
    if is_to_text or type_name.endswith("regex"):
        machine.uses.absorb(value)
    return result


def cast(machine: Machine, node: n.Cast) -> Value:
    mark, value = len(machine.inputs), machine.evaluate(node.operand)
    result = converted(machine, node.type_name, value)
    if node.type_name == "ref" and isinstance(node.operand, n.Variable):  # whoever gets it can change it
        changed = unknown_from([value], is_obscure=isinstance(value, str))
        machine.variables.set(node.operand.name, changed, node.operand.is_global)
    if type(result) is Unknown and node.type_name in ("byte", "int", "char"):
        for results, each in machine.inputs[mark:]:  # such as "0x$_", which says nothing by itself
            results.supersede(each, each.text)
    if node.type_name in ("string", "char[]") and not isinstance(value, str):
        machine.record(node, result, mark)
    is_new = not node.was_run or type(result) is Unknown
    node.was_run = True
    if is_new and node.type_name not in (*KEPT_TYPES, *_PLAIN_TYPES, "void"):
        note(machine, "type", node.type_name, Call(node, [value]), is_followed=type(result) is not Unknown)
    return result


def unary(machine: Machine, node: n.Unary) -> Value:
    mark, value = len(machine.inputs), machine.evaluate(node.operand)
    if node.operator == ",":
        return [value]
    result = machine.attempt(
        lambda given: operators.unary(node.operator, given, machine.allowance),
        value,
        obscures=node.operator == "-join",
    )
    if type(result) is not Unknown:
        machine.uses.absorb(value)
    if node.operator == "-join":
        machine.record(node, result, mark)
    return result


def chain(machine: Machine, node: n.Chain) -> Value:
    mark, value = len(machine.inputs), machine.evaluate(node.first)
    operands = [(node.first, value)]
    for place, (name, right) in enumerate(node.rest, start=1):
        operand = machine.evaluate(right)
        if name == "+" and place < len(node.rest) and is_unset(operand):
            following = node.rest[place][1]
            if isinstance(following, n.Constant) and _breaks_a_word(value, following.value):
                operand = ""
        if name == "+" and is_unset(value) and _grows_by_a_letter(machine, value, operand):
            value = ""
        operands.append((right, operand))
        value = binary(machine, name, value, operand)
    machine.record(node, value, mark)
    if type(value) is Unknown and len(operands) > 2 and all(name == "+" for name, _ in node.rest):
        _record_known_runs(machine, operands)
    return value


def _record_known_runs(machine: Machine, operands: list[tuple[n.Node, Value]]) -> None:
    """As of `$host + '/pa' + 'th'`."""
    for is_text, grouped in groupby(operands, key=lambda operand: isinstance(operand[1], str)):
        if is_text and len(run := list(grouped)) > 1:
            (first, _), (last, _), mark = run[0], run[-1], len(machine.inputs)
            part = n.Chain(first.start, last.end, first, [("+", each) for each, _ in run[1:]])
            machine.record(part, text := machine.joined("", [value for _, value in run]), mark)
            machine.uses.absorb(text)
            del machine.inputs[mark:]


def binary(machine: Machine, name: str, left: Value, right: Value) -> Value:
    if name == "??":
        return either([left, right]) if type(left) is Unknown else right if left is None else left
    if name[0] == "-" and _COMPARES.fullmatch(name):
        return _compared(machine, name, left, right)
    if name == "+" and is_array(left) and Unknown in (type(left), type(right)):
        return grown_array(left, right)
    if name == "+" and (type(left) is Unknown or isinstance(left, str)):
        if type(left) is Unknown and type(right) in (list, dict):  # more likely an array that grows
            return unknown_from([left, right])
        right = right if isinstance(right, str) else machine.text_of(right)
        if type(left) is Unknown or type(right) is Unknown:
            machine.uses.absorb(left, right)
            return partly_known([left, right])
    elif name == "-f" and isinstance(left, str) and Unknown in map(type, few_items(right)):
        return _partly_formatted(machine, left, right)
    obscures = (
        name == "-bxor" or (name == "-join" and right == "") or (name == "-as" and right == Type("char"))
    )
    result = _operate(machine, name, left, right, obscures)
    if name[0] == "-" and _TAKES_A_PATTERN.fullmatch(name):
        pattern, *rest = items_of(right) or [None]
        machine.uses.settle(pattern)
        if type(result) is Unknown:
            return unknown_from([left, *rest], result.is_obscure)
    if type(result) is str or (type(result) is list and name != "+"):
        machine.uses.absorb(left, right)
    return result


def _operate(machine: Machine, name: str, left: Value, right: Value, obscures: bool = False) -> Value:
    allowance = machine.allowance
    return machine.attempt(
        lambda a, b: operators.binary(name, a, b, allowance), left, right, obscures=obscures
    )


def _compared(machine: Machine, name: str, left: Value, right: Value) -> Value:
    """What is searched in can come out again, from an array or in $Matches. What is searched for cannot."""
    machine.uses.settle(left, right)
    is_match = name in ("-match", "-imatch", "-cmatch") and not isinstance(left, list)
    if is_match:
        result = machine.attempt(operators.first_match, left, right, name != "-cmatch", machine.allowance)
    else:
        result = _operate(machine, name, left, right)
    if type(result) is Unknown:
        result = result.with_texts(HOLE)
        result.carried = unknown_from([left]).carried if is_match or type(left) is not str else ()
    if not is_match:
        return result
    if result is not None:
        machine.variables.set("matches", result)
    return result if type(result) is Unknown else result is not None


def _partly_formatted(machine: Machine, written: str, arguments: Value) -> Unknown:
    texts = [max(each.texts, key=len) if type(each) is Unknown else each for each in items_of(arguments)]
    text = machine.attempt(operators.format_text, written, texts, machine.allowance)
    if not isinstance(text, str):
        return unknown_from([written, arguments])
    machine.uses.absorb(written, arguments)
    return unknown_from([each for each in items_of(arguments) if type(each) is Unknown]).with_texts(text)


def group(machine: Machine, node: n.Group) -> Value:
    if node.opening == "(" and len(node.statements) == 1:
        return machine.evaluate(node.statements[0])
    output: Output = []
    for statement in node.statements:
        machine.run(statement, output)
    value = collected(output)
    if node.opening != "@(":
        return value
    # With several items, each unknown one is taken for one item, so that the known ones keep their places.
    return value if type(value) is Unknown and len(output) == 1 else output


def hashtable(machine: Machine, node: n.Hashtable) -> Value:
    mark = len(machine.inputs)
    entries = {}
    for written, value in node.entries:
        key = machine.evaluate(written)
        entries[machine.attempt(key_of, key)] = machine.evaluate(value)
        machine.uses.absorb(key)
    del machine.inputs[mark:]
    machine.uses.made_table(entries, machine.site(node))
    return unknown_from([entries]) if Unknown in map(type, entries) else entries


def _grows_by_a_letter(machine: Machine, unset: Unknown, added: Value) -> bool:
    """As in a decoder's `$a = $a + [char]$b`, which starts from nothing."""
    return unset.label == machine.progress.updating and isinstance(added, str) and len(added) == 1


def _breaks_a_word(before: object, after: object = None) -> bool:
    """Whether a variable that nothing sets, between these texts, is only there to split a word or a URL."""
    if not (isinstance(before, str) and isinstance(after, str) and before and after):
        return False
    return (before[-1].isalpha() and after[0].isalpha()) or before[-1] + after[0] in (":/", "p:", "s:")

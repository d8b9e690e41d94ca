"""The cmdlets that compute, or that run code. Each gets its parameters by their full names."""

import json
import re
from collections.abc import Callable

from whyflag.text.powershell.evaluator import statics
from whyflag.text.powershell.evaluator.ciphers import SecureString, open_secure_string
from whyflag.text.powershell.evaluator.conversions import is_true, items_of, to_integer, to_text
from whyflag.text.powershell.evaluator.files import FileWriter
from whyflag.text.powershell.evaluator.invocation import invoke, invoke_for_each, invoke_perhaps, run_text
from whyflag.text.powershell.evaluator.item_cmdlets import ITEM_CMDLETS, Given, matching
from whyflag.text.powershell.evaluator.machine import (
    Call,
    Machine,
    Output,
    ScriptBlock,
    collected,
    emit,
)
from whyflag.text.powershell.evaluator.members import STRING_METHODS, call_method, get_property
from whyflag.text.powershell.evaluator.notes import note, result_of
from whyflag.text.powershell.evaluator.operators import join
from whyflag.text.powershell.evaluator.scripts import compile_code
from whyflag.text.powershell.evaluator.values import (
    FAILURES,
    UNKNOWN,
    CannotEvaluateError,
    Char,
    Unknown,
    Value,
    partly_known,
    unknown_from,
)
from whyflag.text.powershell.syntax.literals import type_name

_NATIVE_IMPORT = re.compile(
    r"""DllImport\s*+\(\s*+"++([\w.]++)"(.{0,400}?)\bextern\b[^(;]{0,200}?(\w++)\s*+\(""", re.DOTALL
)
_ENTRY_POINT = re.compile(r'EntryPoint\s*+=\s*+"++(\w++)')
_BY_CHANCE = re.compile(r"\{?\s*+(?:get-)?random\s*+\}?", re.IGNORECASE)
_MOST_RUN_TEXTS = 200


def _invoke_expression(machine: Machine, call: Call, given: Given) -> Output:
    output: Output = []
    texts = [given["command"]] if "command" in given else call.piped or []
    if len(texts) > _MOST_RUN_TEXTS:
        texts = [machine.attempt(join, "\n", texts, machine.allowance)]
    for text in texts:
        blocks = compile_code(machine, text, call.data or call.node)
        if len(blocks) == 1:
            output += run_text(machine, blocks[0], Call(call.node))
            continue
        for block in blocks:
            invoke_perhaps(machine, block)
        output.append(unknown_from([text]))
    return output


def _invoke_command(machine: Machine, call: Call, given: Given) -> Output:
    block = given["scriptblock"]
    if not isinstance(block, ScriptBlock):
        raise CannotEvaluateError
    arguments = list(items_of(given.get("argumentlist", [])))
    return invoke(machine, block, Call(call.node, arguments, piped=call.piped))


def _for_each(machine: Machine, call: Call, given: Given) -> Output:
    items = call.piped if call.piped is not None else [given.get("inputobject", UNKNOWN)]
    given_blocks = [call.named.get("process"), *call.positional, call.named.get("remainingscripts")]
    blocks = [each for own in given_blocks for each in items_of(own) if isinstance(each, ScriptBlock)]
    if not blocks:
        words = (
            [call.named["membername"], *call.positional] if "membername" in call.named else call.positional
        )
        name, *arguments = words
        method = Call(call.node, [*arguments, *filter(None, [call.named.get("argumentlist")])], piped=items)
        note(machine, "method", f".{to_text(name).lower()}", method)
        try:
            found = [_member(machine, each, to_text(name).lower(), arguments) for each in items]
        except FAILURES:
            return [
                result_of(machine, method, obscures=type(items[0]) is str)
                if arguments
                else unknown_from(items)
            ]
        machine.uses.absorb(items, arguments)
        return [each for value in found for each in items_of(value)]
    begin = blocks.pop(0) if len(blocks) > 1 and "begin" not in call.named else call.named.get("begin")
    end = blocks.pop() if len(blocks) > 1 and "end" not in call.named else call.named.get("end")
    output = (
        invoke(machine, begin, Call(call.node), in_new_scope=False) if isinstance(begin, ScriptBlock) else []
    )
    output += invoke_for_each(machine, blocks, items)
    return output + (
        invoke(machine, end, Call(call.node), in_new_scope=False) if isinstance(end, ScriptBlock) else []
    )


def _member(machine: Machine, item: Value, name: str, arguments: list[Value]) -> Value:
    """As in `| % Length` or `| % Repl* 'a' 'b'`."""
    name = matching(name, STRING_METHODS)
    if arguments or name in STRING_METHODS:
        return machine.allowance.sized(call_method(item, name, arguments, machine.allowance))
    return get_property(item, name, machine.allowance)


def _from_json(machine: Machine, call: Call, given: Given) -> Output:
    text = to_text(given.get("inputobject", call.piped), "\n")
    machine.allowance.take_steps(len(text) // 4)
    value = json.loads(text, object_pairs_hook=lambda pairs: {key.lower(): each for key, each in pairs})
    machine.uses.absorb(text, call.piped)
    return list(items_of(value))


def _from_string_data(machine: Machine, call: Call, given: Given) -> Output:
    pairs = (each.partition("=") for each in to_text(given.get("stringdata", call.piped), "\n").splitlines())
    return [machine.allowance.sized({key.strip().lower(): value.strip() for key, _, value in pairs})]


def _add_member(machine: Machine, call: Call, given: Given) -> Output:
    (owner,) = call.piped or [given["inputobject"]]
    if "notepropertyname" in given:
        given = given | {"name": given["notepropertyname"], "value": given["notepropertyvalue"]}
    elif "value" not in given:  # by position, with no type
        given = given | {"name": given["membertype"], "value": given["name"]}
    owner[to_text(given["name"]).lower()] = given["value"]
    return [owner] if "passthru" in given else []


def _where(machine: Machine, call: Call, given: Given) -> Output:
    if not isinstance(block := given["filterscript"], ScriptBlock):
        raise CannotEvaluateError
    items = call.piped or []
    tests = [machine.attempt(is_true, collected(invoke_for_each(machine, [block], [each]))) for each in items]
    if Unknown in map(type, tests):
        return [unknown_from([items], is_obscure=any(type(each) is Char for each in items[:1]))]
    return [each for each, holds in zip(items, tests, strict=True) if holds]


def _select(machine: Machine, call: Call, given: Given) -> Output:
    items = call.piped or []
    if given.keys() - {"first", "last", "expandproperty"} or type(collected(items)) is Unknown:
        raise CannotEvaluateError
    items = (
        items[: to_integer(given["first"])]
        if "first" in given
        else items[-to_integer(given.get("last", 0)) :]
    )
    name = given.get("expandproperty")
    return [get_property(each, to_text(name).lower(), machine.allowance) for each in items] if name else items


def _sort(machine: Machine, call: Call, given: Given) -> Output:
    """Only by chance, which can as well leave the order as it is."""
    (block,) = call.positional
    code = machine.results.source.text[block.body.start : block.body.end]
    if not _BY_CHANCE.fullmatch(code.replace("`", "")) or call.named:
        raise CannotEvaluateError
    return call.piped or []


def _write_output(machine: Machine, call: Call, given: Given) -> Output:
    output = list(call.piped or [])
    for each in call.positional or [given.get("inputobject")]:
        emit(each, output)
    return output


def _new_object(machine: Machine, call: Call, given: Given) -> Output:
    name = type_name(to_text(given.get("comobject") or given["typename"]))
    arguments = given.get("argumentlist", [])
    if name in ("psobject", "pscustomobject", "object"):
        return [dict(given.get("property", {}))]
    arguments = arguments if type(arguments) is list else [arguments]
    made = Call(call.node, [*arguments, *filter(None, [given.get("property")])])
    note(machine, "type", name, made)
    if name.endswith("streamwriter") and arguments and isinstance(arguments[0], str | Unknown):
        return [FileWriter(arguments[0])]
    try:
        result = statics.construct(name, arguments, machine.allowance)
    except FAILURES:
        for each in arguments:
            machine.record_bytes(call.node, each)
        return [result_of(machine, made)]
    machine.uses.absorb(arguments)
    return [result]


def _secure_string(machine: Machine, call: Call, given: Given) -> Output:
    text, key = given.get("string") or collected(call.piped or []), given.get("key") or given.get("securekey")
    if "asplaintext" in given:
        return [SecureString(to_text(text))]
    return [machine.attempt(open_secure_string, text, key, obscures=True)]


def _discard(machine: Machine, call: Call, given: Given) -> Output:
    machine.uses.settle(call.piped)
    return []


def _add_type(machine: Machine, call: Call, given: Given) -> Output:
    code = given.get("memberdefinition") or given.get("typedefinition")
    for library, between, name in _NATIVE_IMPORT.findall(code) if type(code) is str else ():
        entry = _ENTRY_POINT.search(between)
        note(
            machine,
            "import",
            f"{library.lower().removesuffix('.dll')}!{(entry[1] if entry else name).lower()}",
            Call(call.node),
        )
    return [result_of(machine, call)]


def _join_path(machine: Machine, call: Call, given: Given) -> Output:
    parts = [
        each if type(each) is Unknown else to_text(each) for each in (given["path"], "\\", given["childpath"])
    ]
    machine.uses.absorb(parts)
    return [partly_known(parts) if Unknown in map(type, parts) else machine.joined("", parts)]


CMDLETS: dict[str, Callable[[Machine, Call, Given], Output]] = {
    "invoke-expression": _invoke_expression,
    "invoke-command": _invoke_command,
    "foreach-object": _for_each,
    "where-object": _where,
    "select-object": _select,
    "sort-object": _sort,
    "write-output": _write_output,
    "out-string": lambda machine, call, _: [machine.joined("\r\n", call.piped)],
    "join-string": lambda machine, call, given: [machine.joined(given.get("separator"), call.piped)],
    "convertfrom-json": _from_json,
    "convertfrom-stringdata": _from_string_data,
    "add-member": _add_member,
    "out-null": _discard,
    "start-sleep": lambda *_: [],
    "new-object": _new_object,
    "convertto-securestring": _secure_string,
    **ITEM_CMDLETS,
    "add-type": _add_type,
    "join-path": _join_path,
}

"""Evaluates operators, strings, variables and assignments."""

from abc import ABC
from itertools import groupby

from whyflag.text.powershell.evaluator import operators
from whyflag.text.powershell.evaluator.conversions import items_of, to_char, to_integer, to_text
from whyflag.text.powershell.evaluator.machine import Call, Machine, Output, ScriptBlock, collected
from whyflag.text.powershell.evaluator.members import key_of
from whyflag.text.powershell.evaluator.statics import cast_to
from whyflag.text.powershell.evaluator.values import (
    HOLE,
    OBSCURE,
    UNKNOWN,
    CannotEvaluateError,
    Char,
    Object,
    Type,
    Unknown,
    Value,
    partly_known,
    unknown_from,
)
from whyflag.text.powershell.evaluator.variables import UNSET
from whyflag.text.powershell.names import USUAL_PLACES
from whyflag.text.powershell.syntax import nodes as n

_KEPT_TYPES = ("string", "int", "byte", "char", "char[]", "byte[]")
_PLAIN_TYPES = ("string", "object", "psobject")


class Expressions(Machine, ABC):
    _updating = ""  # the variable that the expression in progress is assigned to

    def variable(self, node: n.Variable) -> Value:
        value = self.variables.get(node.name, node.is_global)
        if type(value) is str and (
            held := self.results.step_in(node.name, value, node.name == self._updating)
        ):
            self.inputs.append((self.results, held))
        elif value is UNSET and node.name in USUAL_PLACES:
            return unknown_from([], origin=f"${node.name}")
        return value

    def template(self, node: n.Template) -> Value:
        mark, parts = len(self.inputs), []
        for place, part in enumerate(node.parts):
            value = part if isinstance(part, str) else self.evaluate(part)
            if value is UNSET and place and _breaks_a_word(*node.parts[place - 1 : place + 2 : 2]):
                continue
            parts.append(self.text_of(value))
        is_known = not any(type(each) is Unknown for each in parts)
        value = self.attempt(operators.join, "", parts, self.allowance) if is_known else partly_known(parts)
        self.record(node, value, mark)
        return value

    def text_of(self, value: Value) -> str | Unknown:
        if type(value) is str or type(value) is Unknown:
            return value
        separator = self.variables.get("ofs") if isinstance(value, list | bytearray) else UNSET
        text: str | Unknown = self.attempt(self._joined, " " if separator is UNSET else separator, value)
        return text

    def _joined(self, separator: Value, value: Value) -> str:
        return operators.join(to_text(separator), value, self.allowance)

    def cast(self, node: n.Cast) -> Value:
        mark, value = len(self.inputs), self.evaluate(node.operand)
        converted = self.converted(node.type_name, value)
        if node.type_name == "ref":  # whoever gets it can change the variable
            self.assign(node.operand, unknown_from([value], is_obscure=isinstance(value, str)))
        if type(converted) is Unknown and node.type_name in ("byte", "int", "char"):
            for results, each in self.inputs[mark:]:  # such as "0x$_", which says nothing by itself
                results.supersede(each, each.text)
        if node.type_name in ("string", "char[]") and not isinstance(value, str):
            self.record(node, converted, mark)
        if self.with_actions and node.type_name not in (*_KEPT_TYPES, *_PLAIN_TYPES, "void"):
            self.note("type", node.type_name, Call(node, [value]))
        return converted

    def converted(self, type_name: str, value: Value) -> Value:
        if type_name == "string":
            return self.text_of(value)
        if type_name == "void" or (type(value) is Unknown and type_name in _PLAIN_TYPES):
            return None if type_name == "void" else value
        is_to_text = type_name.startswith("char")
        result = self.attempt(cast_to, type_name, value, self.allowance, obscures=is_to_text)
        # Most types are not modelled, and a cast to one hides nothing.
        return unknown_from([value]) if result is OBSCURE and not is_to_text else result

    def unary(self, node: n.Unary) -> Value:
        mark, value = len(self.inputs), self.evaluate(node.operand)
        if node.operator == ",":
            return [value]
        result = self.attempt(
            operators.unary, node.operator, value, self.allowance, obscures=node.operator == "-join"
        )
        if node.operator == "-join":
            self.record(node, result, mark)
        return result

    def chain(self, node: n.Chain) -> Value:
        mark, value = len(self.inputs), self.evaluate(node.first)
        operands = [(node.first, value)]
        for place, (name, right) in enumerate(node.rest, start=1):
            operand = self.evaluate(right)
            if operand is UNSET and name == "+" and place < len(node.rest):
                following = node.rest[place][1]
                operand = (
                    ""
                    if isinstance(following, n.Constant) and _breaks_a_word(value, following.value)
                    else operand
                )
            operands.append((right, operand))
            value = self.binary(name, value, operand)
        self.record(node, value, mark)
        if type(value) is Unknown and len(operands) > 2 and all(name == "+" for name, _ in node.rest):
            self._record_known_runs(operands)
        return value

    def _record_known_runs(self, operands: list[tuple[n.Node, Value]]) -> None:
        """As of `$host + '/pa' + 'th'`."""
        for is_text, grouped in groupby(operands, key=lambda operand: isinstance(operand[1], str)):
            if is_text and len(run := list(grouped)) > 1:
                (first, _), (last, _), mark = run[0], run[-1], len(self.inputs)
                part = n.Chain(first.start, last.end, first, [("+", each) for each, _ in run[1:]])
                self.record(part, self.attempt(self._joined, "", [value for _, value in run]), mark)
                del self.inputs[mark:]

    def binary(self, name: str, left: Value, right: Value) -> Value:
        if name == "+" and (type(left) is Unknown or isinstance(left, str)):
            right = right if isinstance(right, str) else self.text_of(right)
            if type(left) is Unknown or type(right) is Unknown:
                return partly_known([left, right])
        elif name == "+" and type(left) is list and type(right) is Unknown:
            return unknown_from([right])
        elif (
            name == "-f"
            and isinstance(left, str)
            and any(type(each) is Unknown for each in items_of(right)[:50])
        ):
            return self._partly_formatted(left, right)
        elif name in ("-match", "-imatch", "-cmatch") and not isinstance(left, list):
            groups = self.attempt(operators.first_match, left, right, name != "-cmatch", self.allowance)
            if groups is not None:
                self.variables.set("matches", groups)
            return groups if type(groups) is Unknown else groups is not None
        obscures = (
            name == "-bxor" or (name == "-join" and right == "") or (name == "-as" and right == Type("char"))
        )
        return self.attempt(operators.binary, name, left, right, self.allowance, obscures=obscures)

    def _partly_formatted(self, template: str, arguments: Value) -> Unknown:
        texts = [HOLE if type(each) is Unknown else each for each in items_of(arguments)]
        text, origin = (
            self.attempt(operators.format_text, template, texts, self.allowance),
            unknown_from([arguments]),
        )
        return origin.with_texts(text) if isinstance(text, str) else origin

    def group(self, node: n.Group) -> Value:
        if node.opening == "(" and len(node.statements) == 1:
            return self.evaluate(node.statements[0])
        output: Output = []
        for statement in node.statements:
            self.run(statement, output)
        value = collected(output)
        return output if node.opening == "@(" and (type(value) is not Unknown) else value

    def hashtable(self, node: n.Hashtable) -> Value:
        mark = len(self.inputs)
        entries = {
            self.attempt(key_of, self.evaluate(key)): self.evaluate(value) for key, value in node.entries
        }
        del self.inputs[mark:]
        return UNKNOWN if any(type(key) is Unknown for key in entries) else entries

    def increment(self, node: n.Increment) -> Value:
        old = self.evaluate(node.target)
        old = 0 if old is UNSET else old
        self.assign(node.target, new := self.binary("-", old, -node.step))
        return new if node.is_prefix else old

    def assignment(self, node: n.Assignment) -> Value:
        mark, target, outer = len(self.inputs), node.target, self._updating
        while isinstance(target, n.Cast):
            target = target.operand
        name = self._updating = target.name if isinstance(target, n.Variable) else ""
        try:
            value = self.evaluate(node.value)
            if node.operator:
                old = self.evaluate(target)
                value = (
                    self.binary(node.operator, None if old is UNSET else old, value)
                    if old is not UNSET or type(value) is not Unknown
                    else value
                )
                self.record(node, value, mark)
        finally:
            self._updating = outer
        results, last = self.inputs[-1] if len(self.inputs) > mark else (None, None)
        self.results.hold(name, last if results is self.results and last and last.text is value else None)
        del self.inputs[mark:]
        return self.assign(node.target, value)

    def assign(self, target: n.Node, value: Value) -> Value:
        match target:
            case n.Variable():
                declared = self.variables.scopes[0 if target.is_global else -1].get(f"[]{target.name}")
                value = self.converted(declared, value) if type(declared) is str else value
                self.variables.set(target.name, value, target.is_global)
                if isinstance(value, ScriptBlock) and target.name.startswith("function:"):
                    self.functions[target.name.removeprefix("function:")] = value
            case n.Cast():
                if isinstance(
                    target.operand, n.Variable
                ):  # it keeps this type, under a name that no variable has
                    kept = target.type_name if target.type_name in _KEPT_TYPES else None
                    self.variables.scopes[-1][f"[]{target.operand.name}"] = kept
                return self.assign(target.operand, self.converted(target.type_name, value))
            case n.Array():
                items = [value] * len(target.items) if type(value) is Unknown else list(items_of(value))
                last = len(target.items) - 1
                for place, each in enumerate(target.items):
                    self.assign(each, collected(items[place : None if place == last else place + 1]))
            case n.Access():
                self._assign_inside(target, value)
        return value

    def _assign_inside(self, target: n.Access, value: Value) -> None:
        *path, step = target.steps
        owner = self.evaluate(
            n.Access(target.start, step.start, target.target, path) if path else target.target
        )
        key = self.evaluate(step.index if isinstance(step, n.Index) else step.name)
        if isinstance(step, n.Member) and isinstance(key, str):
            self.note("property", member_name(owner, key.lower()), Call(target, [value]), owner)
        self.variables.version += type(value) is not Unknown
        self.variables.growth += isinstance(owner, list | bytearray) and type(value) is not Unknown
        if type(owner) is not Unknown and not isinstance(owner, Type):
            outcome = self.attempt(_store, owner, key, [value])
            if type(outcome) is Unknown and isinstance(target.target, n.Variable):
                self.assign(target.target, unknown_from([key, value], is_obscure=not isinstance(owner, dict)))


def member_name(owner: Value, name: str) -> str:
    return f"{owner.name}::{name}" if isinstance(owner, Type) else f".{name}"


def _store(owner: Value, key: Value, boxed: list[Value]) -> None:
    """The value is in a list so that it can be unknown."""
    (value,) = boxed
    if isinstance(owner, dict):
        owner[key_of(key)] = value
    elif isinstance(owner, Object):
        owner.set(key_of(key), value)
    elif isinstance(owner, list | bytearray):
        if isinstance(owner, bytearray):
            value = to_integer(value)
        elif type(owner[0]) is type(owner[-1]) is Char and type(value) is not Unknown:
            value = to_char(value)
        owner[to_integer(key)] = value
    else:
        raise CannotEvaluateError


def _breaks_a_word(before: object, after: object = None) -> bool:
    """Whether a variable that nothing sets, between these texts, is only there to split a word or a URL."""
    if not (isinstance(before, str) and isinstance(after, str) and before and after):
        return False
    return (before[-1].isalpha() and after[0].isalpha()) or before[-1] + after[0] in (":/", "p:", "s:")

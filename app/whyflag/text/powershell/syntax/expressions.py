"""Parses expressions. What fits no rule becomes `Unparsed`, and a missing bracket is assumed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.lexer import Lexeme
from whyflag.text.powershell.syntax import literals, nodes as n
from whyflag.text.powershell.syntax.extents import Extents

_DEEPEST = 40

_LEVELS = [
    "-and -or -xor ??",
    "-band -bor -bxor",
    "-eq -ne -gt -ge -lt -le -like -notlike -match -notmatch -replace -split -join -contains -notcontains "
    "-in -notin -is -isnot -as -shl -shr",
    "+ -",
    "* / %",
    "-f",
    "..",
]
_PRECEDENCE = {operator: level for level, names in enumerate(_LEVELS) for operator in names.split()}
_PRECEDENCE |= {f"-{case}{name[1:]}": 2 for name in _LEVELS[2].split() for case in "ci"}
_OPERATOR = re.compile(r"[^\S\r\n]*+(-[a-zA-Z]++|\?\?(?!=)|\.\.|\+(?![+=])|-(?![-=])|[*/%](?!=))")
_UNARY = re.compile(r"\+\+|--|-(?:b?not|join|[ci]?split)(?![a-z])|[-+!,]", re.IGNORECASE)
_TYPE = re.compile(r"\[\s*+([\w.`+]{1,200}+(?:\[[\w.`,\[\] ]{0,200}?\])??)\s*+(?:\]|(?=\())")
_TERNARY = re.compile(r"[^\S\r\n]++\?\s++")
_NEWER_ESCAPE = re.compile(r"`(?:e|u\{)")
_MEMBER = re.compile(r"(\.(?!\.)|::)\s*+(?=[\w'\"$(`])")
_NAME = re.compile(r"[\w`]++")
_STARTS_OPERAND = re.compile(
    r"[^\S\r\n]*+(?:[$(\['\"@{!]|\.?[0-9]|[-+][ \t]*+[0-9$(]|(?i:-join|-b?not|-split)\b)"
)
_INTEGER = r"(?:0[xX][0-9a-fA-F]{1,7}|[0-9]{1,9})(?![\w.])"
_INTEGERS = re.compile(rf"{_INTEGER}(?:[ \t]*+,\s*+{_INTEGER}){{7,}}+")
_GOES_ON = re.compile(r"[^\S\r\n]*+[-,+*/%?.]")  # with a comma or any operator
_SPACE = re.compile(r"\s*+")
COMMA = re.compile(r"[^\S\r\n]*+,\s*+")


class TooComplexError(Exception):
    """The code nests too deep, or has more nodes than are allowed."""


class ExpressionParser(ABC):
    def __init__(
        self,
        source: str,
        code: str,
        strings: Sequence[Lexeme],
        allowance: Allowance,
        script: n.Script,
        offset: int = 0,
    ) -> None:
        """`offset` is where `source` starts in its script. Nodes count from there, and `at` from 0."""
        self.source, self.extents, self.allowance = source, Extents(code, strings), allowance
        self.code, self.script, self.offset = self.extents.code, script, offset
        self.strings = {each.start: each for each in strings}
        self.at, self.limit, self.depth = 0, len(source), 0
        self.current_block = script.root
        self.waiting: list[tuple[n.Block, int, int, Callable[[], n.Node]]] = []  # blocks, to be parsed later
        self.in_blocks = 0  # how many characters those have

    @abstractmethod
    def statement(self) -> n.Node: ...

    @abstractmethod
    def statements(self) -> list[n.Node]:
        """Up to a closing bracket."""

    @abstractmethod
    def block(self) -> n.Block: ...

    @abstractmethod
    def subexpression(self, code: str, offset: int) -> n.Node:
        """Of a string."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if matched := pattern.match(self.code, self.at, self.limit):
            self.at = matched.end()
        return matched

    def next_character(self) -> str:
        return self.code[self.at] if self.at < self.limit else ""

    def after_space(self) -> str:
        """Passes over white space, and gives the next character."""
        if self.at < self.limit and self.code[self.at].isspace():
            self.take(_SPACE)
        return self.code[self.at] if self.at < self.limit else ""

    def close(self, bracket: str) -> None:
        if self.after_space() == bracket:
            self.at += 1

    def extent_from(self, start: int) -> tuple[int, int]:
        return self.offset + start, self.offset + self.at

    def expression(self, lowest: int = 0, *, with_commas: bool = True) -> n.Node:
        start = self.at
        listed = self._integers() if with_commas and self.code[start : start + 1].isdigit() else None
        left = listed or self._unary()
        if not _GOES_ON.match(self.code, self.at, self.limit):
            return left
        if with_commas:
            items = [left]
            while self.take(COMMA):
                items.append(self._unary())
            left = n.Array(*self.extent_from(start), items) if len(items) > 1 else left
        chain_level = None
        while found := _OPERATOR.match(self.code, self.at, self.limit):
            if (level := _PRECEDENCE.get(operator := found[1].lower(), -1)) < lowest:
                break
            self.at = found.end()
            self.after_space()
            right = self.expression(level + 1, with_commas=with_commas)
            if level != chain_level:
                left, chain_level = n.Chain(*self.extent_from(start), left, []), level
            assert isinstance(left, n.Chain)
            left.rest.append((operator, right))
            left.end = right.end
        return self._ternary(start, left) if lowest == 0 and self.take(_TERNARY) else left

    def _ternary(self, start: int, condition: n.Node) -> n.Node:
        self.descend()
        chosen = n.Block.of(self.expression(with_commas=False))
        self.close(":")
        self.after_space()
        other = n.Block.of(self.expression(with_commas=False))
        self.depth -= 1
        return n.If(*self.extent_from(start), [(condition, chosen), (None, other)])

    def _integers(self) -> n.Node | None:
        """A long list of them as one node, since these run to millions."""
        start, listed = self.at, _INTEGERS.match(self.code, self.at, self.limit)
        if not listed or COMMA.match(self.code, listed.end(), self.limit):
            return None
        self.at = listed.end()
        values = tuple(int(each, 16 if "x" in each else 10) for each in listed[0].lower().split(","))
        return n.Constant(*self.extent_from(start), values)

    def _unary(self) -> n.Node:
        self.descend()
        start, first = self.at, self.next_character()
        node: n.Node
        if first in "-+!," and (found := self.take(_UNARY)):
            self.after_space()
            operator, operand = found[0].lower(), self._unary()
            if operator in ("++", "--"):
                node = n.Increment(*self.extent_from(start), operand, 1 if operator == "++" else -1, True)
            else:
                node = n.Unary(*self.extent_from(start), operator, operand)
        elif first == "[" and (found := self.take(_TYPE)):
            node = self._after_type(start, found)
        else:
            node = self.postfix(self.primary())
        self.depth -= 1
        return node

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _DEEPEST or not self.allowance.take_nodes(1):
            raise TooComplexError

    def _after_type(self, start: int, written: re.Match[str]) -> n.Node:
        name = literals.type_name(written[1])
        if not written[0].endswith("]"):  # an attribute, such as [Parameter(Mandatory)]
            end = self.extents.after_brackets(self.at, self.limit)
            if self.code.find("{", self.at, end) >= 0 or not self.code.startswith("]", end):
                self.primary()  # as for ValidateScript
            else:
                self.at = end
            self.close("]")
            return (
                self._unary()
                if self.after_space() in ("[", "$")
                else n.Constant(*self.extent_from(start), None)
            )
        if not _STARTS_OPERAND.match(self.code, self.at, self.limit):
            return self.postfix(n.TypeName(*self.extent_from(start), name))
        self.after_space()
        operand = self._unary()
        return n.Cast(*self.extent_from(start), name, operand)

    def primary(self) -> n.Node:
        start, first = self.at, self.next_character()
        if start in self.strings and first:
            return self.string()
        opening = first if first == "(" else self.code[start : start + 2]
        if first and opening in ("(", "$(", "@("):
            self.at += len(opening)
            statements = self.statements()
            self.close(")")
            return n.Group(*self.extent_from(start), opening, statements)
        if first in ("$", "@") and (written := literals.VARIABLE.match(self.code, start, self.limit)):
            return self._hashtable() if opening == "@{" else self.variable(written)
        if first == "{":
            return self.block()
        if written := self.take(literals.NUMBER):
            return n.Constant(*self.extent_from(start), literals.number(written[0]))
        return n.Unparsed(*self.extent_from(start))

    def variable(self, written: re.Match[str]) -> n.Variable:
        self.at = written.end()
        return literals.variable(written, self.offset)

    def string(self) -> n.Node:
        kind, start, self.at = self.strings[self.at]
        first, last = literals.string_body(self.source, kind, start, self.at)
        body = self.source[first:last]
        if kind.startswith("verbatim"):
            return n.Constant(
                *self.extent_from(start), literals.verbatim_value(body) if kind == "verbatim" else body
            )
        return self.joined(start, self.template_parts(body, first, is_quoted=kind == "expandable"))

    def template_parts(self, body: str, start: int, *, is_quoted: bool) -> list[n.Node | str]:
        if "`" in body and _NEWER_ESCAPE.search(body):
            self.script.versions_differ = True
        parts = literals.template_parts(
            body, self.offset + start, is_quoted, self.script.is_windows_powershell, self.subexpression
        )
        if len(parts) > 1:
            self.allowance.take_nodes(len(parts))
        return parts

    def joined(self, start: int, parts: list[n.Node | str], *, is_bare: bool = False) -> n.Node:
        if len(parts) == 1 and isinstance(parts[0], str):
            return n.Constant(self.offset + start, self.offset + self.at, parts[0], is_bare)
        texts = [part for part in parts if isinstance(part, str)]
        if len(texts) == len(parts):
            return n.Constant(*self.extent_from(start), "".join(texts), is_bare)
        return n.Template(*self.extent_from(start), parts)

    def _hashtable(self) -> n.Node:
        start, outer_limit, entries = self.at, self.limit, []
        self.limit = self.extents.after_brackets(start + 1, outer_limit)
        self.at += 2
        while self.after_space():
            before, key = self.at, self._name()
            if self.after_space() == "=":
                self.at += 1
                self.after_space()
                entries.append((key, self.statement()))
            elif isinstance(key, n.Constant) and key.is_bare:  # as after a brace that never closes
                self.at = before
                entries.append((key, self.statement()))
            self.at = max(self.at, before + 1)
        self.at, self.limit = self.limit, outer_limit
        return n.Hashtable(*self.extent_from(start), entries)

    def _name(self) -> n.Node:
        """Of a member or a key. Backticks in a quoted member name are there to hide it."""
        start = self.at
        if written := self.take(_NAME):
            return n.Constant(*self.extent_from(start), literals.without_backticks(written[0]), is_bare=True)
        name = self.primary()
        if isinstance(name, n.Constant) and isinstance(name.value, str) and not name.value.isprintable():
            name.value = literals.without_backticks(self.source[start + 1 : self.at - 1])
        return name

    def postfix(self, target: n.Node) -> n.Node:
        if self.next_character() not in (".", ":", "[", "+", "-"):
            return target
        steps: list[n.Member | n.Index] = []
        while (first := self.next_character()) in (".", ":", "[") and not isinstance(target, n.Unparsed):
            start = self.at
            if first == "[":
                self.at += 1
                self.after_space()
                index = self.expression()
                self.close("]")
                steps.append(n.Index(*self.extent_from(start), index))
            elif written := self.take(_MEMBER):
                name, arguments = (
                    self._name(),
                    self._arguments() if self.next_character() in ("(", "{") else None,
                )
                steps.append(n.Member(*self.extent_from(start), name, arguments, written[1] == "::"))
            else:
                break
            if not self.allowance.take_nodes(1):
                raise TooComplexError
        node = target
        if steps:
            node = n.Access(target.start, self.offset + self.at, target, steps)
            if any(type(each) is n.Member and each.arguments is not None for each in steps):
                self.script.calls.append(node)
        if (
            first in ("+", "-")
            and isinstance(target, n.Variable)
            and self.code.startswith(2 * first, self.at)
        ):
            self.at += 2
            return n.Increment(node.start, self.offset + self.at, node, 1 if first == "+" else -1, False)
        return node

    def _arguments(self) -> list[n.Node]:
        if self.next_character() == "{":  # as in .ForEach{ }
            return [self.block()]
        self.at += 1
        arguments = []
        while self.after_space() not in (")", ""):
            arguments.append(self.expression(with_commas=False))
            self.after_space()
            if not self.take(COMMA):
                break
        self.close(")")
        return arguments

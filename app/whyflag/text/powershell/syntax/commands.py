"""Parses pipelines, and the commands in them, whose arguments follow other rules than expressions."""

import re
from abc import ABC

from whyflag.text.powershell.syntax import literals, nodes as n
from whyflag.text.powershell.syntax.expressions import COMMA, ExpressionParser
from whyflag.text.windows.arguments import split_arguments

_STARTS_EXPRESSION = re.compile(rf"""[-$(\[@'"{{+,!]|(?i:{literals.NUMBER.pattern})(?!\.[a-zA-Z])""")
_CALL_OPERATOR = re.compile(r"""(&|\.(?=[\s($'"{]))\s*+""")
_ASSIGNMENT = re.compile(r"[^\S\r\n]*+([-+*/%]?|\?\?)=\s*+")
_PIPE = re.compile(r"\s*+\|(?!\|)\s*+")
_NEXT_ARGUMENT = re.compile(r"[^\S\r\n]*+(?=([^|;)}&\r\n]))")
_REDIRECTION = re.compile(r"[^\S\r\n]*+([1-6*]?)(>>?)(&[12])?[^\S\r\n]*+")
# PowerShell would refuse this, but cmd runs it.
_ARGUMENT_AFTER_STRING = re.compile(r"[ \t]++/?[a-zA-Z]")
_PARAMETER = re.compile(r"-([^\W\d][\w`-]*+):?(?![\\/.])")
_VERBATIM_REST = re.compile(r"--%[^\S\r\n]*+([^\r\n|]*+)")
_WORD_PIECE = re.compile(r"(?:\$\{[^}]*+\}|[^\s|;(){}&,'\"`$]++|`[\s\S]?|\$(?!\())++")
_WHOLE_NUMBER = re.compile(rf"(?i:{literals.NUMBER.pattern})(?![^\s|;(){{}}&,])")


class CommandParser(ExpressionParser, ABC):
    def pipeline(self) -> n.Node:
        start, elements = self.at, self._element()
        if not isinstance(elements[0], n.Command) and (assigned := self.take(_ASSIGNMENT)):
            self.descend()
            value = self.statement()
            self.depth -= 1
            return n.Assignment(*self.extent_from(start), elements[0], assigned[1], value)
        while self.take(_PIPE):
            elements += self._element()
        return n.Pipeline(*self.extent_from(start), elements) if len(elements) > 1 else elements[0]

    def _element(self) -> list[n.Node]:
        """An expression or a command, and the Out-File that a redirection of its output stands for."""
        saved: list[n.Node] = []
        string = self.strings.get(self.at)
        is_quoted_program = string and _ARGUMENT_AFTER_STRING.match(self.code, string.end, self.limit)
        if _STARTS_EXPRESSION.match(self.code, self.at, self.limit) and not is_quoted_program:
            node = self.expression()
            while self._redirection(saved, False):
                pass
            return [node, *saved[:1]]
        start, called = self.at, self.take(_CALL_OPERATOR)
        name, end = self.argument(is_name=not called), self.at
        arguments: list[n.Node] = []
        is_captured, is_writer = False, self.code[start : start + len("write-")].lower() == "write-"
        while following := self.take(_NEXT_ARGUMENT):
            before, first = self.at, following[1]
            if self.code.startswith("--%", before) and (rest := self.take(_VERBATIM_REST)):
                words = split_arguments(self.source[slice(*rest.span(1))])
                arguments += [n.Constant(*self.extent_from(before), each.text, True) for each in words]
            elif first == "-" and (parameter := self.take(_PARAMETER)):
                arguments.append(
                    n.Parameter(*self.extent_from(before), literals.without_backticks(parameter[1]))
                )
            elif first in "123456*>" and (stream := self._redirection(saved, is_writer)):
                is_captured |= stream != "1"
            else:
                items = [self.argument()]
                while self.take(COMMA):
                    items.append(self.argument())
                arguments.append(n.Array(*self.extent_from(before), items) if len(items) > 1 else items[0])
            end = self.at = max(self.at, before + 1)
        self.at = end
        command = n.Command(
            *self.extent_from(start), name, arguments, called[1] if called else "", is_captured
        )
        self.script.calls.append(command)
        return [command, *saved[:1]]

    def _redirection(self, saved: list[n.Node], is_writer: bool) -> str:
        """The stream, if one is redirected here. If the output goes to a file, that is added to `saved`."""
        if not (found := self.take(_REDIRECTION)):
            return ""
        if not found[3]:
            target = self.argument()
            extent = self.extent_from(found.start(1))
            is_output = is_writer or found[1] in ("", "1", "*")
            if is_output and not (isinstance(target, n.Variable) and target.name == "null"):
                arguments = [target, n.Parameter(*extent, "Append")] if found[2] == ">>" else [target]
                saved.append(n.Command(*extent, n.Constant(*extent, "Out-File", True), arguments, ">"))
        return found[1] or "1"

    def argument(self, *, is_name: bool = False) -> n.Node:
        self.descend()
        start, first = self.at, self.next_character()
        if first and (first in "$(@'\"{" or _WHOLE_NUMBER.match(self.code, start, self.limit)):
            node = self.postfix(self.primary())
            if type(node) is n.Unparsed or (type(node) is n.Variable and self._is_in_a_word()):
                self.at = start
                node = self._word(is_name)
        else:
            node = self._word(is_name)
        self.depth -= 1
        return node

    def _is_in_a_word(self) -> bool:
        return self.at in self.strings or _WORD_PIECE.match(self.code, self.at, self.limit) is not None

    def _word(self, is_name: bool) -> n.Node:
        """A bare word, which can hold variables and quoted parts."""
        start, parts = self.at, []
        while self.at < self.limit:
            before = self.at
            if self.at in self.strings or self.code.startswith("$(", self.at):
                node = self.primary()
                parts.append(
                    node.value if isinstance(node, n.Constant) and isinstance(node.value, str) else node
                )
            elif piece := self.take(_WORD_PIECE):
                # Windows PowerShell has no `e or `u, and obfuscators avoid the escapes that it has.
                written = literals.without_backticks(piece[0]) if is_name else piece[0]
                is_plain = is_name or ("$" not in written and "`" not in written)
                parts += [written] if is_plain else self.template_parts(written, before, is_quoted=False)
            else:
                break
        return self.joined(start, parts, is_bare=True)

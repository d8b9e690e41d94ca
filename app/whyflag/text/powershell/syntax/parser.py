"""Parses the statements of a whole script. Blocks wait in a list, so that their nesting needs no stack."""

import re
from collections.abc import Callable, Sequence

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.lexer import Lexeme, visible_code
from whyflag.text.powershell.syntax import literals, nodes as n
from whyflag.text.powershell.syntax.commands import CommandParser
from whyflag.text.powershell.syntax.expressions import TooComplexError

_KEYWORD = re.compile(
    r"""(?::\w++\s++)?
        (?: (if|while|for|foreach|param)\s*+(?:-parallel\s*+)?(?=\()
          | (try|finally|begin|process|end|clean|dynamicparam|do)\s*+(?=\{)
          | (switch|catch|trap|function|filter|workflow|return|throw|exit|break|continue)
            (?![\w.-])[^\S\r\n]*+
          | (class)\s++\w++\s*+(?::[\w\s.,\[\]]{1,300}+)?(?=\{)
          | (enum)\s++\w++\s*+(?::\s*+\w++\s*+)?
            \{(?:\s*+\w++[ \t]*+(?:=[ \t]*+-?\w++[ \t]*+)?[;\r\n]?)*+\s*+\}
        )""",
    re.VERBOSE | re.IGNORECASE,
)
_METHOD = re.compile(
    r"(?:(?:static|hidden)\s++|\[[\w.,\[\] ]{1,200}+\s*+)*+(?:(\w++)\s*+(?=\()|(?=[$\[]))", re.IGNORECASE
)
_BASE = re.compile(r"\s*+:\s*+base\s*+(?=\()", re.IGNORECASE)
_PIPED_PARAMETER = re.compile(r"valuefrompipeline\b[^\]]{0,300}+\][^$]{0,300}+\$(\w++)", re.IGNORECASE)
_ELSE = re.compile(r"\s*+(?:(elseif)\s*+(?=\()|else\s*+(?=\{))", re.IGNORECASE)
_DO_CONDITION = re.compile(r"\s*+(while|until)\s*+(?=\()", re.IGNORECASE)
_IN = re.compile(r"\s*+in\b\s*+", re.IGNORECASE)
_FUNCTION_NAME = re.compile(r"\s*+(?:\w++:)?([^\s({]*+)\s*+")
_CAUGHT_TYPES = re.compile(r"(?:[\s,]|\[[\w.+` ]*+\])*+")
_SWITCH_FLAGS = re.compile(r"(?:\s*+-\w++)*+\s*+")
_SWITCH_OPERATORS = {"-r": "-match", "-w": "-like", "-c": "-ceq"}
_SEPARATORS = re.compile(r"(?:[\s;]|&&|\|\|)*+")
_DEFAULT = re.compile(r"\s*+=\s*+")
_COMMA = re.compile(r"\s*+,\s*+")


class Parser(CommandParser):
    def parse(self) -> None:
        self.script.has_lone_bracket = not self.extents.are_paired
        self.waiting.append((self.script.root, 0, len(self.source), self.statement))
        self._parse_waiting(0)

    def _parse_waiting(self, depth: int) -> None:
        for block, start, end, parse in self.waiting:  # it grows
            self.script.blocks.append(block)
            self.current_block, self.at, self.limit = block, start, end
            if not self._fill(block, parse, depth):
                break
        self.waiting.clear()  # it refers to this parser, so the tree would wait for the garbage collector

    def _fill(self, block: n.Block, parse: Callable[[], n.Node], depth: int) -> bool:
        """Whether there was time, and room, for all its statements."""
        end = self.limit
        while self.take(_SEPARATORS) and (before := self.at) < end:
            if not self.allowance.may_parse(len(self.source)):
                self.script.too_complex.append(self.offset + before)
                return False
            in_blocks, self.depth = self.in_blocks, depth
            try:
                if self.code[before] not in ")}":
                    block.statements.append(parse())
                    block.lengths.append(max(0, self.at - before - (self.in_blocks - in_blocks)))
            except TooComplexError:  # what lies deeper is parsed as a statement of its own
                self.script.too_complex.append(self.offset + before)
            self.at, self.limit = max(self.at, before + 1), end
        return True

    def statements(self) -> list[n.Node]:
        found = []
        while self.take(_SEPARATORS) and self.next_character() not in ("", ")", "}"):
            before = self.at
            found.append(self.statement())
            self.at = max(self.at, before + 1)
        return found

    def statement(self) -> n.Node:
        start, keyword = self.at, self.take(_KEYWORD)
        if keyword is None:
            return self.pipeline()
        self.descend()
        node = self._after_keyword(keyword[keyword.lastindex or 0].lower(), start)
        node.end, self.depth = self.offset + self.at, self.depth - 1
        return node

    def _after_keyword(self, keyword: str, start: int) -> n.Node:
        extent = self.extent_from(start)
        match keyword:
            case "if":
                branches: list[tuple[n.Node | None, n.Block]] = [(self.primary(), self._body())]
                while branches[-1][0] and (more := self.take(_ELSE)):
                    branches.append((self.primary() if more[1] else None, self._body()))
                return n.If(*extent, branches)
            case "while":
                return n.Loop(*extent, None, self.primary(), None, self._body())
            case "do":
                body, ending = self._body(), self.take(_DO_CONDITION)
                condition = self.primary() if ending else n.Unparsed(*extent)
                if ending and ending[1].lower() == "until":
                    condition = n.Unary(*extent, "-not", condition)
                return n.Loop(*extent, None, condition, None, body, tests_first=False)
            case "for":
                setup, test, step = self._in_brackets(lambda: [self._clause() for _ in range(3)])
                return n.Loop(*extent, setup, test, step, self._body())
            case "foreach":
                variable, items = self._in_brackets(self._variable_and_items)
                return n.ForEach(
                    *extent, variable or n.Unparsed(*extent), items or n.Unparsed(*extent), self._body()
                )
            case "param":
                self.current_block.parameters = self._parameters()
                piped = _PIPED_PARAMETER.search(self.code, start, self.at)
                self.current_block.piped_parameter = piped[1].lower() if piped else ""
                return n.Constant(*extent, None)
            case "function" | "filter" | "workflow":
                return self._function(extent, keyword == "filter")
            case "class":  # its members are read as code that nothing reaches
                self.block(self._member)
                return n.Constant(*extent, None)
            case "enum":
                return n.Constant(*extent, None)
            case "switch":
                return self._switch(extent)
            case "catch" | "trap":
                self.take(_CAUGHT_TYPES)
                return n.Section(*extent, "catch", self._body())
            case "return" | "throw" | "exit":
                has_value = self.next_character() not in ("", ";", ")", "}", "\r", "\n")
                value = self.statement() if has_value else None
                return n.Jump(*extent, "return", value) if keyword == "return" else n.Throw(*extent, value)
            case "break" | "continue":
                return n.Jump(*extent, "break" if keyword == "break" else "continue", None)
        return n.Section(*extent, keyword, self._body())

    def _member(self) -> n.Node:
        """Of a class."""
        start, declared = self.at, self.take(_METHOD)
        if not (declared and declared[1]):
            return self.statement()
        parameters = self._parameters()
        if self.take(_BASE):
            self.primary()
        self._body().parameters = parameters
        return n.Constant(*self.extent_from(start), None)

    def _switch(self, extent: tuple[int, int]) -> n.Node:
        """As a loop over its subject. Every case that fits is run."""
        taken = self.take(_SWITCH_FLAGS)
        flags = [each[:2] for each in taken[0].lower().split()] if taken else []
        operator = next(filter(None, map(_SWITCH_OPERATORS.get, flags)), "-eq")
        subject = self.argument()
        item = n.Variable(*extent, "_")
        cases = n.Cases(*extent, [], None)

        def parse_cases() -> list[n.Node | None]:
            while self.take(_SEPARATORS) and self.next_character() not in ("", "}", ")"):
                before, label = self.at, self.argument()
                if isinstance(label, n.Constant) and label.is_bare and str(label.value).lower() == "default":
                    cases.default = self._body()
                else:
                    cases.branches.append((n.Chain(*extent, item, [(operator, label)]), self._body()))
                self.at = max(self.at, before + 1)
            return []

        if self.after_space() == "{":
            self._in_brackets(parse_cases)
        subject = n.Unparsed(*extent) if "-f" in flags else subject
        return n.ForEach(*extent, item, subject, n.Block.of(cases))

    def _in_brackets(self, parse: Callable[[], list[n.Node | None]]) -> list[n.Node | None]:
        outer_limit, self.limit = self.limit, self.extents.after_brackets(self.at, self.limit)
        self.at += 1
        parts = parse()
        if self.after_space() and self.at < self.limit - 1:  # it fits no rule, and may hold commands
            self._wait_for(self.at, self.limit, self.statement)
        self.at, self.limit = self.limit, outer_limit
        return parts

    def _clause(self) -> n.Node | None:
        node = None if self.after_space() in ("", ";", ")") else self.pipeline()
        self.close(";")
        return node

    def _variable_and_items(self) -> list[n.Node | None]:
        self.after_space()
        return [self.primary(), self.pipeline() if self.take(_IN) else None]

    def _parameters(self) -> list[n.Node]:
        def declarations() -> list[n.Node | None]:
            found: list[n.Node | None] = []
            while self.after_space() in ("[", "$"):
                start, node = self.at, self.expression(with_commas=False)
                while isinstance(node, n.TypeName) and self.after_space() in ("[", "$"):
                    node = self.expression(with_commas=False)  # its type was on the line before
                if self.take(_DEFAULT):
                    default = self.expression(with_commas=False)
                    node = n.Assignment(*self.extent_from(start), node, "", default)
                found.append(node)
                if not self.take(_COMMA):
                    break
            return found

        return list(filter(None, self._in_brackets(declarations)))

    def _function(self, extent: tuple[int, int], is_filter: bool) -> n.Node:
        written = self.take(_FUNCTION_NAME)
        name = literals.without_backticks(written[1]).lower() if written else ""
        parameters = self._parameters() if self.next_character() == "(" else []
        function = n.Function(*extent, name, self._body(), is_filter)
        function.body.parameters = parameters
        self.script.functions.append(function)
        return function

    def _body(self) -> n.Block:
        return self.block() if self.after_space() == "{" else n.Block(*self.extent_from(self.at))

    def block(self, parse: Callable[[], n.Node] | None = None) -> n.Block:
        start, self.at = self.at, self.extents.after_brackets(self.at, self.limit)
        block = self._wait_for(start + 1, self.at, parse or self.statement)
        block.start = self.offset + start
        return block

    def _wait_for(self, start: int, end: int, parse: Callable[[], n.Node]) -> n.Block:
        block = n.Block(self.offset + start, self.offset + end)
        self.waiting.append((block, start, end, parse))
        self.in_blocks += end - start
        return block

    def subexpression(self, code: str, offset: int) -> n.Node:
        inner = Parser(code, *visible_code(code), self.allowance, self.script, offset)
        inner.depth = self.depth + 1
        inner.descend()
        node = inner.primary()
        inner._parse_waiting(self.depth + 2)
        return node


def parse_script(
    source: str, code: str, strings: Sequence[Lexeme], allowance: Allowance, is_windows_powershell: bool
) -> n.Script:
    """`code` is the source with blanks for its comments."""
    script = n.Script(n.Block(0, len(source)), is_windows_powershell)
    Parser(source, code, strings, allowance, script).parse()
    return script

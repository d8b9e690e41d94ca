"""Parses statements. A block is only split into lines, and a line is parsed when it is wanted."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.lexer import Lexeme, visible_code
from whyflag.text.powershell.syntax import literals, nodes as n
from whyflag.text.powershell.syntax.commands import CommandParser
from whyflag.text.powershell.syntax.expressions import TooComplexError

_DEEPEST_BLOCK = 60
_LONGEST_VALUE_BLOCK = 2000  # up to here, all of a block is parsed if its output is used

_KEYWORD = re.compile(
    r"""(?::\w++\s++)?
        (?: (if|while|for|foreach|param)\s*+(?=\()
          | (try|finally|begin|process|end|do|trap)\s*+(?=\{)
          | (switch|catch|function|filter|return|throw|exit|break|continue)(?![\w.-])[^\S\r\n]*+
        )""",
    re.VERBOSE | re.IGNORECASE,
)
_PIPED_PARAMETER = re.compile(r"valuefrompipeline\b[^\]]*+\][^$]*+\$(\w++)", re.IGNORECASE)
_ELSE = re.compile(r"\s*+(?:(elseif)\s*+(?=\()|else\s*+(?=\{))", re.IGNORECASE)
_DO_CONDITION = re.compile(r"\s*+(while|until)\s*+(?=\()", re.IGNORECASE)
_IN = re.compile(r"\s*+in\b\s*+", re.IGNORECASE)
_FUNCTION_NAME = re.compile(r"(?:\w++:)?([^\s({]*+)\s*+")
_TO_BRACKET = re.compile(r"[^({]*+")
_SEPARATORS = re.compile(r"(?:[\s;]|&&|\|\|)*+")
_SPACE = re.compile(r"\s*+")
_DEFAULT = re.compile(r"\s*+=\s*+")
_COMMA = re.compile(r"\s*+,\s*+")


class Parser(CommandParser):
    def __init__(
        self, source: str, code: str, strings: Sequence[Lexeme], allowance: Allowance, offset: int = 0
    ) -> None:
        super().__init__(source, code, strings, allowance, offset)
        self.root = n.Block(0, len(source))
        self.blocks = [self.root]  # those that have been split into lines, and the root
        self.functions: list[n.Function] = []
        self.bodies: dict[str, n.Block] = {}  # of the latest function of each name
        self.commands: list[str] = []  # each name that is written plainly
        self.too_complex: list[int] = []  # where each line starts that could not be parsed
        self._line, self._block = n.Line(0, 0), self.root
        self._inside: dict[n.Block, tuple[int, int]] = {self.root: (0, len(source))}
        self._wanted_whole: list[n.Block] = []
        self._in_value = 0
        self.wants_values = True  # or a block whose output is used is parsed no further than any other

    def parse_at(self, position: int) -> list[n.Block]:
        """Parse the lines that hold this position, and return the blocks around it."""
        around, block = [], self.root
        if not self.allowance.take_node():
            self.too_complex += [position] * (not self.too_complex)
            return [block]
        for _ in range(_DEEPEST_BLOCK):
            around.append(block)
            lines = self._lines(block)
            place = bisect_right(lines, position, key=lambda line: line.start) - 1
            if place < 0 or position >= lines[place].end:
                break
            self._parse_line(lines[place], block)
            inner = lines[place].blocks
            place = bisect_right(inner, position, key=lambda each: each.start) - 1
            if place < 0 or position >= (block := inner[place]).end:
                break
        else:
            self.too_complex.append(position)
        self._parse_wanted()
        return around

    def line_start(self, position: int) -> int:
        """Of the innermost line that holds this position."""
        lines = self.parse_at(position)[-1].lines or []
        place = bisect_right(lines, position, key=lambda line: line.start) - 1
        return lines[place].start if place >= 0 else position

    def parse_whole(self, block: n.Block) -> None:
        self._wanted_whole.append(block)
        self._parse_wanted()

    def _parse_wanted(self) -> None:
        for _ in range(_DEEPEST_BLOCK):
            wanted, self._wanted_whole = self._wanted_whole, []
            for block in dict.fromkeys(wanted):
                for line in self._lines(block):
                    self._parse_line(line, block)
                    self._wanted_whole += line.blocks
            if not self._wanted_whole:
                return
        self.too_complex.append(self._wanted_whole[0].start)
        self._wanted_whole = []

    def _lines(self, block: n.Block) -> list[n.Line]:
        if block.lines is None:
            block.lines = [n.Line(*extent) for extent in self.extents.lines(*self._inside[block])]
            self.blocks += [block] * (block is not self.root)
            for line in block.lines[:3]:  # a declaration of parameters comes first, after any attributes
                if "param" in self.extents.structure[line.start : line.start + 200].lower():
                    self._parse_line(line, block)
        return block.lines

    def _parse_line(self, line: n.Line, block: n.Block) -> None:
        if line.statements is not None:
            return
        self._line, self._block, line.statements = line, block, []
        self.at, self.limit, self.depth, self._in_value = line.start, line.end, 0, int(block.gives_value)
        try:
            while self.at < line.end:
                line.statements += self.statements()
                self.at += 1  # a stray closing bracket
        except TooComplexError:
            self.too_complex.append(line.start)
            line.statements.append(n.Unparsed(line.start, line.end))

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
            self._in_value += 1
            node = self.pipeline()
            self._in_value -= 1
            for each in node.elements if isinstance(node, n.Pipeline) else [node]:
                if isinstance(each, n.Command) and isinstance(each.name, n.Constant):
                    self.commands.append(str(each.name.value).lower())
            return node
        self.descend()
        node = self._after_keyword((keyword[1] or keyword[2] or keyword[3]).lower(), start)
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
                self._block.parameters = self._parameters()
                piped = _PIPED_PARAMETER.search(self.code, start, min(self.at, start + _LONGEST_VALUE_BLOCK))
                self._block.piped_parameter = piped[1].lower() if piped else ""
                return n.Constant(*extent, None)
            case "function" | "filter":
                return self._function(extent, keyword == "filter")
            case "switch":
                return self._switch(extent)
            case "catch" | "trap":
                self.take(_TO_BRACKET)
                return n.Section(*extent, "catch", self._body())
            case "return" | "throw" | "exit":  # what follows the last two is read all the same
                value = (
                    self.statement() if self.next_character() not in ("", ";", ")", "}", "\r", "\n") else None
                )
                return (
                    n.Jump(*extent, "return", value)
                    if keyword == "return"
                    else n.Cast(
                        *extent, "void", n.Array(*extent, [*filter(None, [value]), n.Unparsed(*extent)])
                    )
                )
            case "break" | "continue":
                return n.Jump(*extent, "break" if keyword == "break" else "continue", None)
        return n.Section(*extent, keyword, self._body())

    def _switch(self, extent: tuple[int, int]) -> n.Node:
        """As a loop over its subject, in which the first case that fits is run."""
        flags = self.take(_TO_BRACKET)
        operator = {"-r": "-match", "-w": "-like", "-c": "-ceq", "-f": "-unknown"}.get(
            flags[0][:2].lower() if flags else "", "-eq"
        )
        subject = self.primary() if self.next_character() == "(" else n.Unparsed(*extent)
        item, cases, default = n.Variable(*extent, "_"), n.If(*extent, []), []

        def parse_cases() -> list[n.Node | None]:
            while self.take(_SEPARATORS) and self.next_character() not in ("", "}", ")"):
                before, label = self.at, self.argument()
                if isinstance(label, n.Constant) and label.is_bare and str(label.value).lower() == "default":
                    default.append((None, self._body()))
                else:
                    cases.branches.append((n.Chain(*extent, item, [(operator, label)]), self._body()))
                self.at = max(self.at, before + 1)
            return []

        if self.take(_SPACE) and self.next_character() == "{":
            self._in_brackets(parse_cases)
        cases.branches += default
        return n.ForEach(*extent, item, subject, n.Block(*extent, [n.Line(*extent, [cases])]))

    def _in_brackets(self, parse: Callable[[], list[n.Node | None]]) -> list[n.Node | None]:
        outer_limit, self.limit = self.limit, self.extents.after_brackets(self.at, self.limit)
        self.at += 1
        parts = parse()
        self.at, self.limit = self.limit, outer_limit
        return parts

    def _clause(self) -> n.Node | None:
        self.take(_SPACE)
        node = None if self.next_character() in ("", ";", ")") else self.pipeline()
        self.close(";")
        return node

    def _variable_and_items(self) -> list[n.Node | None]:
        self.take(_SPACE)
        return [self.primary(), self.pipeline() if self.take(_IN) else None]

    def _parameters(self) -> list[n.Node]:
        def declarations() -> list[n.Node | None]:
            found: list[n.Node | None] = []
            while self.take(_SPACE) and self.next_character() in ("[", "$"):
                start, node = self.at, self.expression(with_commas=False)
                while (
                    isinstance(node, n.TypeName) and self.take(_SPACE) and self.next_character() in ("[", "$")
                ):
                    node = self.expression(with_commas=False)  # its type was on the line before
                if self.take(_DEFAULT):
                    default = self.expression(with_commas=False)
                    node = n.Assignment(*self.extent_from(start), node, "", default)
                found.append(node)
                if not self.take(_COMMA):
                    break
            return found

        known = len(self.variables)
        parameters = list(filter(None, self._in_brackets(declarations)))
        del self.variables[known:]  # to declare one is not to need its value
        return parameters

    def _function(self, extent: tuple[int, int], is_filter: bool) -> n.Node:
        written = self.take(_FUNCTION_NAME)
        name = literals.without_backticks(written[1]).lower() if written else ""
        parameters = self._parameters() if self.next_character() == "(" else []
        function = n.Function(*extent, name, self._body(), is_filter)
        function.body.parameters = function.body.parameters or parameters
        self.functions.append(function)
        self.bodies[name] = function.body
        return function

    def _body(self) -> n.Block:
        self.take(_SPACE)
        if self.next_character() == "{":
            return self.block(gives_value=self._in_value > 0)
        return n.Block(*self.extent_from(self.at), lines=[])

    def block(self, *, gives_value: bool) -> n.Block:
        start, self.at = self.at, self.extents.after_brackets(self.at, self.limit)
        block = n.Block(*self.extent_from(start), gives_value=gives_value)
        self._inside[block] = start + 1, self.at - (self.extents.structure[self.at - 1] == "}")
        self._line.blocks.append(block)
        if gives_value and self.wants_values and self.at - start <= _LONGEST_VALUE_BLOCK:
            self._wanted_whole.append(block)
        return block

    def subexpression(self, code: str, offset: int) -> n.Node:
        inner = Parser(code, *visible_code(code), self.allowance, offset)
        inner.depth = self.depth + 1
        inner.descend()
        node = inner.primary()
        inner._wanted_whole += inner._line.blocks
        inner._parse_wanted()
        self.variables += inner.variables
        self.commands += inner.commands
        self.too_complex += [offset] * bool(inner.too_complex)
        return node

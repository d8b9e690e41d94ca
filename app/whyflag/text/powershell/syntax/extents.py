"""Finds where brackets and statements end without parsing them, many times faster than the parser could."""

import re
from collections.abc import Iterator, Sequence

from whyflag.text.powershell.lexer import Lexeme

_MATCHED_DEPTH = 10  # the patterns match brackets this deep; deeper ones are counted


def _nested_brackets(depth: int) -> str:
    inner = f"|{_nested_brackets(depth - 1)}" if depth > 1 else ""
    return rf"[({{](?:[^(){{}}]++{inner})*+(?:[)}}]|\Z)"


_BRACKETS = re.compile(_nested_brackets(_MATCHED_DEPTH))
_BRACKET = re.compile(r"[(){}]")
# It may take in several statements, which costs only time, but it never ends inside one.
_LINE = re.compile(
    rf"""(?: [^(){{}}\r\n;|,+=*\[-]++ | {_BRACKETS.pattern} | [)}}]
           | [|,+=*\[]\s*+ | -(?:[ci]?(?:replace|split)|join|f|b?(?:and|x?or)|as)\b\s*+ | -
           | [\r\n]\s*+(?=[{{(|\]]|else|catch|finally|until|while)
        )*+""",
    re.VERBOSE | re.IGNORECASE,
)
_GAP = re.compile(r"[\s;]*+")
_ESCAPED = re.compile(r"`[^\w\s]|\$\{(?:[^}`]++|`[\s\S])*+\}?")
_CONTINUATION = re.compile(r"`\r?\n|`\r|(?<=\s)`(?=\s)")


class Extents:
    def __init__(self, code: str, strings: Sequence[Lexeme]) -> None:
        self.code = _CONTINUATION.sub(lambda found: " " * len(found[0]), code) if "`" in code else code
        pieces, position = [], 0
        for _, start, end in strings:
            pieces += [self.code[position:start], "_" * (end - start)]
            position = end
        # Only brackets and separators that have their usual meaning are left in this.
        self.structure = "".join([*pieces, self.code[position:]])
        if "`" in self.structure or "${" in self.structure:
            self.structure = _ESCAPED.sub(lambda found: "_" * len(found[0]), self.structure)

    def after_brackets(self, opening: int, limit: int) -> int:
        """The position after the bracket that closes this one, or `limit` if none does."""
        if matched := _BRACKETS.match(self.structure, opening, limit):
            return matched.end()
        depth = 0
        for bracket in _BRACKET.finditer(self.structure, opening, limit):
            depth += 1 if bracket[0] in "({" else -1
            if depth == 0:
                return bracket.end()
        return limit

    def lines(self, position: int, limit: int) -> Iterator[tuple[int, int]]:
        while (start := _end(_GAP, self.structure, position, limit)) < limit:
            position = _end(_LINE, self.structure, start, limit)
            while position < limit and self.structure[position] in "({":
                position = _end(_LINE, self.structure, self.after_brackets(position, limit), limit)
            yield start, position


def _end(pattern: re.Pattern[str], text: str, position: int, limit: int) -> int:
    matched = pattern.match(text, position, limit)
    assert matched is not None  # both patterns match the empty string
    return matched.end()

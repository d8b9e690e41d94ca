"""Pairs a script's brackets without parsing it, so that a fault inside them stays inside them."""

import re
from array import array
from collections.abc import Sequence

from whyflag.text.powershell.lexer import Lexeme

_BRACKET = re.compile(r"[(){}]")
_ESCAPED = re.compile(r"`[^\w\s]|\$\{(?:[^}`]++|`[\s\S])*+\}?")
_CONTINUATION = re.compile(r"`\r?\n|`\r|(?<=\s)`(?=\s)")


class Extents:
    def __init__(self, code: str, strings: Sequence[Lexeme]) -> None:
        self.code = _CONTINUATION.sub(lambda found: " " * len(found[0]), code) if "`" in code else code
        pieces, position = [], 0
        for _, start, end in strings:
            pieces += [self.code[position:start], "_" * (end - start)]
            position = end
        structure = "".join([*pieces, self.code[position:]])
        if "`" in structure or "${" in structure:
            structure = _ESCAPED.sub(lambda found: "_" * len(found[0]), structure)
        self._after, still_open = array("i", [0]) * len(code), array("i")
        has_stray = False
        for bracket in _BRACKET.finditer(structure):
            if bracket[0] in "({":
                still_open.append(bracket.start())
            elif still_open:
                self._after[still_open.pop()] = bracket.end()
            else:
                has_stray = True
        self.are_paired = not (has_stray or still_open)

    def after_brackets(self, opening: int, limit: int) -> int:
        """The position after the bracket that closes this one, or `limit` if none does."""
        return min(self._after[opening] or limit, limit)

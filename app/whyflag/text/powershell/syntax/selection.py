"""Chooses the lines of a script that are worth parsing: most of an ordinary one hides nothing.

Those are the lines that decode, assemble or run something, and the lines that give them their values.
"""

import re
from collections import defaultdict

from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.syntax.parser import Parser

_LONGEST_PARSED_WHOLE = 1000
_LONGEST_DECODER = 3000  # of the functions that are parsed whole when they are called
_LONGEST_HELPER = 300  # the same, with no sign of decoding

# All patterns are for lower-case text. Each alternative starts with a constant, which makes a search quick.
_DECODES_OR_RUNS = re.compile(
    r"""\[(?:char\b|byte\[|regex\]|(?:system\.)?(?:convert\]|text\.encoding\]))
      | -bxor | -join\s*+(?:[(\[$]|''|"")
      | ::(?:join|concat|reverse|create|unescape|urldecode|copy|blockcopy)
      | iex\b | invoke-expression | securestring
      | \.(?:invoke(?:script)?|addscript|newscriptblock|expandstring|copyto|read)\(
      | \.(?:getstring|readtoend|tochararray|transformfinalblock)\(
      | &\s*+[($'"] | \.(?<![\w)\]'"}.]\.)\s*+[($'"]   # a computed command
      | \.(?<=[\w)]\.)[('"](?![\s)]|\Z)                # a computed member
      | `(?<=[\w{]`)[^\W0abfnrtv]                      # a backtick that escapes nothing
      | \$(?:shellid|pshome\[|env:\w++\[|\{[^\w}]) | \[\s*+-1\s*+\.\.
      | -alias\b | -variable\b | variable:
      | s(?<![\w-]s)(?:al|v)\b | n(?<![\w-]n)(?:al|v)\b | g(?<![\w-]g)(?:cm|al)\b
      | p(?:owershell|wsh)(?:\.exe)?['"]?\s++[-/'"$] | cmd(?:\.exe)?['"]?\s*+/
    """,
    re.VERBOSE,
)
# These are everyday operations, so they count only on a literal or on a variable that may hold one.
_OPERATION = (
    r"\s*+(?:\+=?\s*+[($'\"\[]|\.(?:replace|split|substring|insert|remove|trim)\("
    r"|-[ci]?(?:replace|split)|-f\W|-join)"
)
_ON_LITERAL = re.compile(rf"""['"]\)*+{_OPERATION}""")
_ON_VARIABLE = re.compile(rf"\$\{{?(?:\w++:)?(\w++)\}}?(?:{_OPERATION}|\$|/|\[[-\d]++\s*+[,.])")
_DEFINITION = re.compile(r"f(?:unction|ilter)\s++(?:\w++:)?([\w-]++)")
_WRITE = re.compile(
    r"""\$\{?(?:(?:global|script|local|private):)?(\w++(?::\w++)?)\}?
        (?=\s*+(?: [-+*/%]?=\s*+(?P<literal>[@(\s]*+(?:'|"(?![^"\r\n]{0,80}\$)|[0-9]++\s*+,))?
                 | \+\+ | -- | in\b | (?:,\s*+\$\w++\s*+){1,8}= | \[[^\r\n=]{0,80}+=
                 | \.\w++\s*+= | \.(?:add|append|write|insert) ))
      | \+\+\$(\w++)""",
    re.VERBOSE,
)


def lower_case(code: str) -> str:
    """With the same offsets, which `str.lower` does not keep."""
    return code.lower() if code.isascii() else code.encode("ascii", "replace").lower().decode()


def may_hide_something(lowered: str) -> bool:
    return bool(_DECODES_OR_RUNS.search(lowered) or _ON_LITERAL.search(lowered))


class Selection:
    def __init__(self, code: str, *, is_whole: bool = False, is_run: bool = False) -> None:
        """Code that another script runs is parsed more readily: someone took the trouble to wrap it."""
        self._lowered = lowered = lower_case(code)
        self.is_whole = is_whole or len(code.strip()) <= _LONGEST_PARSED_WHOLE * (5 if is_run else 1)
        self._writes: defaultdict[str, list[int]] = defaultdict(list)
        self._decoding: list[int] = []
        self._assembling: list[int] = []
        if self.is_whole:
            return
        constants = set()
        for write in _WRITE.finditer(lowered):
            self._writes[write[1] or write[3]].append(write.start())
            if write["literal"]:
                constants.add(write[1])
        self._decoding = [each.start() for each in _DECODES_OR_RUNS.finditer(lowered)]
        self._assembling = [each.start() for each in _ON_LITERAL.finditer(lowered)]
        if constants:
            self._assembling += [
                each.start() for each in _ON_VARIABLE.finditer(lowered) if each[1] in constants
            ]

    def __bool__(self) -> bool:
        return self.is_whole or bool(self._decoding or self._assembling)

    def parse(self, parser: Parser) -> None:
        if self.is_whole:
            parser.parse_whole(parser.root)
            return
        decoders = {block for position in self._decoding for block in parser.parse_at(position)}
        for position in self._assembling:
            parser.parse_at(position)
        self._parse_calls({each.name for each in parser.functions if each.body in decoders}, parser)
        self._parse_what_is_needed(parser, decoders)

    def _parse_calls(self, names: set[str], parser: Parser) -> None:
        """Of functions that decode or run their arguments."""
        for word in re.finditer(r"[\w-]++", self._lowered) if names else ():
            if word[0] in names:
                parser.parse_at(word.start())

    def _parse_what_is_needed(self, parser: Parser, decoders: set[n.Block]) -> None:
        """The lines that write the variables in use and the small functions in use, and then theirs."""
        definitions = {each[1]: each.start() for each in _DEFINITION.finditer(self._lowered)}
        while parser.variables or parser.commands:
            while parser.variables:
                for position in self._writes.pop(parser.variables.pop(), ()):
                    parser.parse_at(position)
            while parser.commands:
                if (position := definitions.pop(name := parser.commands.pop(), -1)) >= 0:
                    parser.parse_at(position)
                    body = next((each.body for each in reversed(parser.functions) if each.name == name), None)
                    if body and body.end - body.start <= (
                        _LONGEST_DECODER if body in decoders else _LONGEST_HELPER
                    ):
                        parser.parse_whole(body)

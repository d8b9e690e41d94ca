"""Chooses the lines of a script that are worth parsing: most of an ordinary one hides nothing.

Those are the lines that decode, assemble or run something, and the lines that give them their values.
"""

import re
from collections import defaultdict

from whyflag.text.actions import Wanted
from whyflag.text.positions import lower_case
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.syntax.parser import Parser
from whyflag.text.powershell.vocabulary import positions_of

_LONGEST_PARSED_WHOLE = 1000
_LONGEST_DECODER = 3000  # of the functions that are parsed whole when they are called
_LONGEST_HELPER = 300  # the same, with no sign of decoding
_MOST_HOPS = 3  # from a string through variables to a command
_LONGEST_TARGET = 60  # from the start of a line to the variable that it assigns

# All patterns are for lower-case text. Each alternative starts with a constant, which makes a search quick.
_DECODES_OR_RUNS = re.compile(
    r"""\[(?:char\b|byte\[\]\][^\r\n]{0,40}?[0-9]\s*+,|regex\]::(?!escape)|(?:system\.)?convert\]::(?!tobase64))
      | -bxor | -join\s*+(?:[(\[$]|''(?!')|""(?!"))
      | ::(?:join\s*+\((?!\s*+['"][,;|\s][\s'"])|concat
           |reverse|unescape|(?:url|html)decode|copy|blockcopy)
      | ::(?:(?<=scriptblock\]::)|(?<!\]::))create\b
      | \+=\s*+\$\w++(?:\[\$\w++\]|\.substring\(\$\w++,\s*+\w++\))\s*+[;}\r\n]   # one letter at a time
      | ::format\(\s*+['"]\{[0-9]++\}\{ | %\s*+repl | \.foreach\(\[
      | iex\b | invoke-expression | securestring\b[^\r\n]*?\s-k
      | \.(?:invoke(?:script)?|addscript|newscriptblock|expandstring|copyto|read)\(
      | \.(?:getstring|readtoend|tochararray|transformfinalblock)\(
      | `(?<=[\w{]`)[^\W0abfnrtv]                      # a backtick that escapes nothing
      | \$(?:shellid|pshome\[|env:\w++\[|\{[^\w}]) | \[\s*+-1\s*+\.\.
      | p(?:owershell|wsh)(?:\.exe)?['"]?[ \t]++[-/'"$] | cmd(?:\.exe)?['"]?\s*+/
    """,
    re.VERBOSE,
)
# Ordinary scripts have these too, so they count only beside something else that is wanted.
_MAY_BE_DYNAMIC = re.compile(
    r"""&\s*+[($'"] | \.(?<![\w)\]'"}.]\.)\s*+[($'"]   # a computed command
      | \.(?<=[\w)]\.)[('"$](?![\s)]|\Z)               # a computed member
      | -alias\b | -variable\b | variable: | \.tostring\(\) | ::format | securestring | text\.encoding\]
      | s(?<![\w-]s)(?:al|v)\b | n(?<![\w-]n)(?:al|v)\b | g(?<![\w-]g)(?:cm|al)\b
    """,
    re.VERBOSE,
)
# These are everyday operations, so they count only on a literal or on a variable that may hold one.
_OPERATION = (
    r"\s*+(?:\+=?\s*+[($'\"\[]|\.(?:replace|split|substring|insert|remove|trim)\("
    r"|-[ci]?(?:replace|split)|-f\W|-join)"
)
_ON_LITERAL = re.compile(rf"""['"]\)*+(?={_OPERATION})(?:\s*+(?:\+|-f)[\s(]*+\$?([a-z_]\w*+))?""")
_ON_VARIABLE = re.compile(rf"\$\{{?(?:\w++:)?(\w++)\}}?(?:{_OPERATION}|\)?\$|/|\[[-\d]++\s*+[,.])")
_VARIABLE = re.compile(r"[$@]\{?(?:\w++:)?(\w++)")
_ALIAS = re.compile(r"(?:[sn]al|-alias)\s++(?:-n\w*+\s++)?['\"]?([\w-]++)")
_DEFINITION = re.compile(r"f(?:unction|ilter)\s++(?:\w++:)?([\w-]++)")
_WRITE = re.compile(
    r"""\$\{?(?:(?:global|script|local|private):)?(\w++(?::\w++)?)\}?
        (?=\s*+(?: [-+*/%]?=\s*+(?P<literal>[@(\s]*+(?:'|"(?![^"\r\n]{0,80}\$)|[0-9]++\s*+,))?
                 | \+\+ | -- | in\b | (?:,\s*+\$\w++\s*+){1,8}= | \[[^\r\n=]{0,80}+=
                 | \.\w++\s*+= | \.(?:add|append|write|insert) ))
      | \+\+\$(\w++)""",
    re.VERBOSE,
)


def may_hide_something(lowered: str) -> bool:
    return bool(_DECODES_OR_RUNS.search(lowered) or _ON_LITERAL.search(lowered))


class Selection:
    def __init__(self, code: str, wanted: Wanted | None = None, *, is_run: bool = False) -> None:
        """Code that another script runs is parsed more readily: someone took the trouble to wrap it."""
        self._lowered = lowered = lower_case(code)
        terms = wanted.terms if wanted else {}
        self.is_whole = terms is None or len(code.strip()) <= _LONGEST_PARSED_WHOLE * (5 if is_run else 1)
        self._writes: defaultdict[str, list[int]] = defaultdict(list)
        self._global_writers: set[n.Block] = set()  # small blocks that set a variable in use
        self._decoding: list[int] = []
        self._assembling: list[int] = []
        self._wanted: list[int] = []
        if self.is_whole:
            return
        self._wanted = positions_of(terms, lowered) if terms else []
        constants = set()
        for write in _WRITE.finditer(lowered):
            self._writes[write[1] or write[3]].append(write.start())
            if write["literal"]:
                constants.add(write[1])
        self._decoding = [each.start() for each in _DECODES_OR_RUNS.finditer(lowered)]
        on_literals = list(_ON_LITERAL.finditer(lowered))
        if constants:
            self._assembling = [
                each.start() for each in _ON_VARIABLE.finditer(lowered) if each[1] in constants
            ]
        if (
            self._decoding
            or self._assembling
            or any(not each[1] or each[1] in constants for each in on_literals)
        ):
            self._assembling += [each.start() for each in on_literals]
            self._decoding += [each.start() for each in _MAY_BE_DYNAMIC.finditer(lowered)]

    def __bool__(self) -> bool:
        return self.is_whole or bool(self._decoding or self._assembling or self._wanted)

    def parse(self, parser: Parser) -> None:
        if self.is_whole:
            parser.parse_whole(parser.root)
            return
        parser.wants_values = bool(self._decoding or self._assembling)
        decoders = {block for position in self._decoding for block in parser.parse_at(position)}
        for position in self._assembling:
            parser.parse_at(position)
        callees = decoders | self._parse_wanted(parser)
        aliases = set(_ALIAS.findall(self._lowered)) if self._decoding else set()
        self._parse_calls({each.name for each in parser.functions if each.body in callees} | aliases, parser)
        self._parse_what_is_needed(parser, decoders)
        writers = {each.name for each in parser.functions if each.body in self._global_writers}
        if writers:
            self._parse_calls(writers, parser)
            self._parse_what_is_needed(parser, decoders)

    def _parse_wanted(self, parser: Parser) -> set[n.Block]:
        """Returns the blocks around them. A word in a string is followed to where its variable is used."""
        blocks = {block for position in self._wanted for block in parser.parse_at(position)}
        positions = [each for each in self._wanted if parser.extents.structure[each] == "_"]
        uses: defaultdict[str, list[int]] = defaultdict(list)
        for use in _VARIABLE.finditer(self._lowered if positions else ""):
            uses[use[1]].append(use.start())
        for _ in range(_MOST_HOPS):
            starts = dict.fromkeys(map(parser.line_start, positions))
            writes = filter(
                None, (_WRITE.search(self._lowered, each, each + _LONGEST_TARGET) for each in starts)
            )
            positions = [position for write in writes for position in uses.pop(write[1], ())]
            for position in positions:
                parser.parse_at(position)
        return blocks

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
                    around = parser.parse_at(position)
                    if self._lowered.startswith(("$script:", "$global:"), position):
                        self._global_writers.update(
                            each for each in around if each.end - each.start <= _LONGEST_HELPER
                        )
            while parser.commands:
                if (position := definitions.pop(name := parser.commands.pop(), -1)) >= 0:
                    parser.parse_at(position)
                    body = parser.bodies.get(name)
                    if body and body.end - body.start <= (
                        _LONGEST_DECODER if body in decoders else _LONGEST_HELPER
                    ):
                        parser.parse_whole(body)

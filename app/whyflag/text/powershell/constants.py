"""Works out strings that are assembled from constants: `'a' + 'b'`, `[char]65` and `'{1}{0}' -f 'b', 'a'`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.lexer import Lexeme, lex
from whyflag.text.powershell.regions import Region

_ASSEMBLY_HINT = re.compile(r"""['"][\s)]*+(?:\+[\s(]*+['"]|-[fF][\s(]*+['"])|\[[cC][hH][aA][rR]\]""")
_CHARACTER = re.compile(
    r"\[char\]\s?(?P<open>\(\s?)?(?P<code>0x[0-9a-f]{1,4}|[0-9]{1,5})\b(?(open)\s?\))", re.IGNORECASE
)
_PLUS = re.compile(r"(?P<closed>[\s)]*+)\+(?P<opened>[\s(]*+)")
_FORMAT_OPERATOR = re.compile(r"\s*+-[fF][\s(]*+")
_COMMA = re.compile(r"[\s)]*+,[\s(]*+")
_GROUP_OPENING = re.compile(r"(?<![\w'\"\])(])\([\s(]*+\Z")
_GROUP_LOOKBACK = 16
_PLACEHOLDER = re.compile(r"(\{\{|\}\}|\{[0-9]{1,5}\})")
_ESCAPE = re.compile(r'`([\s\S])|["\u201c-\u201e](["\u201c-\u201e])')
_DOUBLED_QUOTE = re.compile("['\u2018-\u201b](['\u2018-\u201b])")
_ESCAPED = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v", strict=True))
_STRING_NESTING = 2
_SHORTEST_LIST = 3


class _Constant(NamedTuple):
    start: int
    end: int
    value: str
    kind: str | None = None  # None for a plain literal


def assembled_strings(
    source: str, code: str, strings: list[Lexeme], allowance: Allowance
) -> Iterator[Region]:
    """`code` is `source` with plain punctuation and blanks for comments, and `strings` are its strings."""
    if not _ASSEMBLY_HINT.search(code):
        return
    constants = sorted([*_literals(source, code, strings, _STRING_NESTING), *_characters(code)])
    formatted = _formatted(code, list(_concatenated(code, constants)), allowance)
    for constant in _listed(code, formatted):
        if constant.kind is not None:
            text = constant.value[: allowance.take(len(constant.value))]
            # A `[char]` is a UTF-16 unit: pairs join up here, and a lone half becomes U+FFFD.
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            yield Region(constant.kind, constant.start, constant.end, text)


def _literals(source: str, code: str, strings: list[Lexeme], nesting: int) -> Iterator[_Constant]:
    for kind, start, end in strings:
        closed = end - start > 1 and code[end - 1] == code[start]
        if nesting and kind != "verbatim" and _ASSEMBLY_HINT.search(code, start + 1, end - 1):
            # Code in a string, as in a command line: its own literals are the ones that matter.
            offset = start + (2 if kind.endswith("here") else 1)
            inner = [
                Lexeme(lexeme.kind, offset + lexeme.start, offset + lexeme.end)
                for lexeme in lex(code[offset : end - closed])
                if lexeme.kind != "comment"
            ]
            yield from _literals(source, code, inner, nesting - 1)
        elif closed and kind == "verbatim":
            yield _Constant(start, end, _DOUBLED_QUOTE.sub(r"\1", source[start + 1 : end - 1]))
        elif closed and kind == "expandable" and code.find("$(", start, end) < 0:
            yield _Constant(start, end, _ESCAPE.sub(_unescape, source[start + 1 : end - 1]))


def _unescape(escape: re.Match[str]) -> str:
    return _ESCAPED.get(escape[1], escape[1]) if escape[1] else escape[2]


def _characters(code: str) -> Iterator[_Constant]:
    for match in _CHARACTER.finditer(code):
        value = int(match["code"], 16 if "x" in match["code"].lower() else 10)
        yield _Constant(*match.span(), chr(value))


def _concatenated(code: str, constants: Iterable[_Constant]) -> Iterator[_Constant]:
    chain: list[_Constant] = []
    depth = 0
    for constant in constants:
        if chain and constant.start < chain[-1].end:
            continue  # a `[char]` inside a literal is found when the literal is read as a layer
        plus = _PLUS.fullmatch(code, chain[-1].end, constant.start) if chain else None
        # `f('a') + 'b'` closes a parenthesis that the chain did not open, and is no concatenation.
        if plus and plus["closed"].count(")") <= depth:
            depth += plus["opened"].count("(") - plus["closed"].count(")")
            chain.append(constant)
            continue
        if chain:
            yield _joined(code, chain)
        group = _GROUP_OPENING.search(code, max(0, constant.start - _GROUP_LOOKBACK), constant.start)
        chain, depth = [constant], group[0].count("(") if group else 0
    if chain:
        yield _joined(code, chain)


def _joined(code: str, chain: list[_Constant]) -> _Constant:
    if len(chain) == 1:
        return chain[0]
    kind = "character-codes" if all(code[part.start] == "[" for part in chain) else "concatenation"
    return _Constant(chain[0].start, chain[-1].end, "".join(part.value for part in chain), kind)


def _listed(code: str, constants: Iterable[_Constant]) -> Iterator[_Constant]:
    """Joins `[char]73, [char]69, ...`. A shorter list is more likely the arguments of a call."""
    runs: list[list[_Constant]] = []
    for constant in constants:
        last = runs[-1][-1] if runs else None
        if (
            last is not None
            and code[last.start] == code[constant.start] == "["
            and last.kind is constant.kind is None
            and _COMMA.fullmatch(code, last.end, constant.start)
        ):
            runs[-1].append(constant)
        else:
            runs.append([constant])
    for run in runs:
        yield from [_joined(code, run)] if len(run) >= _SHORTEST_LIST else run


def _formatted(code: str, constants: list[_Constant], allowance: Allowance) -> Iterator[_Constant]:
    position = 0
    while position < len(constants):
        template, last, separator = constants[position], position, _FORMAT_OPERATOR
        while last + 1 < len(constants) and separator.fullmatch(
            code, constants[last].end, constants[last + 1].start
        ):
            last, separator = last + 1, _COMMA
        arguments = constants[position + 1 : last + 1]
        text = _fill(template.value, [part.value for part in arguments], allowance) if arguments else None
        if text is None:
            yield template
            position += 1
        else:
            yield _Constant(template.start, arguments[-1].end, text, "format")
            position = last + 1


def _fill(template: str, arguments: list[str], allowance: Allowance) -> str | None:
    """The formatted string, or None unless the template uses exactly these arguments."""
    pieces = _PLACEHOLDER.split(template)
    if {int(piece[1:-1]) for piece in pieces[1::2] if piece[1:-1]} != set(range(len(arguments))):
        return None
    pieces[1::2] = [arguments[int(piece[1:-1])] if piece[1:-1] else piece[0] for piece in pieces[1::2]]
    # A short template can repeat a long argument, so the size is known before anything is joined.
    size = sum(map(len, pieces))
    if size > allowance.left:
        allowance.take(size)
        return None
    return "".join(pieces)

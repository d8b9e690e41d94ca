"""The values of numbers and strings as they are written, and the names of variables and types."""

import re
from collections.abc import Callable
from contextlib import suppress

from whyflag.text.memo import remembered
from whyflag.text.powershell.lexer import end_of_subexpression, plain_punctuation
from whyflag.text.powershell.syntax.nodes import Node, Variable

NUMBER = re.compile(
    r"(?:0x[0-9a-f]{1,16}|0b[01]{1,64}|(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30})(?:e[+-]?[0-9]{1,3})?)"
    r"[ld]?(?:[kmgt]b)?(?!\w)",
    re.IGNORECASE,
)
VARIABLE = re.compile(r"[$@](?:\{(?P<braced>(?:[^}`]++|`[\s\S])*+)\}?|(?P<plain>\w++(?::\w++)?|[$?^]))")

_MULTIPLIERS = {"kb": 2**10, "mb": 2**20, "gb": 2**30, "tb": 2**40}
_ESCAPED = dict(zip("0abefnrtv", "\0\a\b\x1b\f\n\r\t\v", strict=True))
_BACKTICK = re.compile(r"`([\s\S]?)")
_DOUBLED_QUOTE = re.compile("['\u2018-\u201b](['\u2018-\u201b])")
_SPECIAL = re.compile(r'`u\{[0-9a-fA-F]{1,5}\}|`[\s\S]?|["\u201c-\u201e]{2}|\$')
_HERE_BODY = re.compile(r"\A@.[^\r\n]*+(?:\r\n|[\r\n])|(?:\r\n|[\r\n]).@\Z")
_GLOBAL_SCOPES = ("global", "script")
_LOCAL_SCOPES = ("local", "private", "using", "variable")


def number(written: str) -> int | float:
    """Raises ValueError if it is none."""
    written = written.lower()
    if (multiplier := _MULTIPLIERS.get(written[-2:])) is not None:
        return number(written[:-2]) * multiplier
    if written.lstrip("+-").startswith(("0x", "0b")):
        value = int(written.removesuffix("l"), 0)
        return value - 2**32 if len(written) == len("0xffffffff") and 2**31 <= value < 2**32 else value
    with suppress(ValueError):
        return int(written.rstrip("ld"))
    return float(written.rstrip("ld"))


def variable(written: re.Match[str], offset: int = 0) -> Variable:
    name, is_global = _name_of(written["plain"] or without_backticks(written["braced"]))
    start, end = written.span()
    return Variable(offset + start, offset + end, name, is_global, written.string[start] == "@")


@remembered
def _name_of(written: str) -> tuple[str, bool]:
    """A variable's, without its scope; and whether that is global."""
    name = written.lower()
    scope, _, rest = name.partition(":")
    name = rest if rest and scope in _GLOBAL_SCOPES + _LOCAL_SCOPES else name
    return "_" if name == "psitem" else name, scope in _GLOBAL_SCOPES or scope == "env"


@remembered
def type_name(written: str) -> str:
    return "".join(without_backticks(written).lower().split()).removeprefix("system.")


def without_backticks(written: str) -> str:
    return "".join(_BACKTICK.split(written)) if "`" in written else written


def string_body(source: str, kind: str, start: int, end: int) -> tuple[int, int]:
    """The extent of what lies between the quotes."""
    if kind.endswith("here"):
        edges = [each.span() for each in _HERE_BODY.finditer(source[start:end])]
        return start + edges[0][1], start + edges[1][0] if len(edges) > 1 else end
    first, last = source[start], source[end - 1]
    is_closed = end - start > 1 and (first == last or plain_punctuation(first) == plain_punctuation(last))
    return start + 1, end - is_closed


def verbatim_value(body: str) -> str:
    return "".join(_DOUBLED_QUOTE.split(body))


def template_parts(
    body: str,
    offset: int,
    is_quoted: bool,
    is_windows_powershell: bool,
    subexpression: Callable[[str, int], Node],
) -> list[Node | str]:
    """The text, variables and subexpressions of an expandable string whose body starts at `offset`."""
    parts: list[Node | str] = []
    position = 0
    while special := _SPECIAL.search(body, position):
        parts.append(body[position : special.start()])
        mark, position = special[0], special.end()
        if is_windows_powershell and mark.startswith(("`e", "`u")):  # escapes from version 6 on
            parts.append(mark[1:])
        elif mark[0] == "`":
            parts.append(chr(int(mark[3:-1], 16)) if len(mark) > 2 else _ESCAPED.get(mark[1:], mark[1:]))
        elif mark != "$":
            parts.append(mark[1] if is_quoted else mark)
        elif body.startswith("(", position):
            position = end_of_subexpression(body, position + 1)
            code = body[special.start() : position]
            parts.append(subexpression(code, offset + special.start()))
        elif written := VARIABLE.match(body, special.start()):
            parts.append(variable(written, offset))
            position = written.end()
        else:
            parts.append("$")
    return [part for part in [*parts, body[position:]] if part != ""]

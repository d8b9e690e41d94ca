"""Finds strings and comments as PowerShell does, in linear time and with no need for a clean parse.

A string that is left open runs to the end of the text. A comment that is left open hides nothing.
"""

import re
from collections import deque
from collections.abc import Iterator, Reversible
from typing import Literal, NamedTuple

from whyflag.text.positions import replacer

_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2013\u2014\u2015", "-")
    | dict.fromkeys("\u00a0\u0085", " ")
)
_with_plain_punctuation = replacer(_PLAIN_PUNCTUATION)


class Lexeme(NamedTuple):
    kind: Literal["comment", "verbatim", "expandable", "verbatim-here", "expandable-here"]
    start: int
    end: int


_OPENING = re.compile(
    r"""  `[\s\S]
        | \$\{(?:[^}`]++|`[\s\S])*+
        | --%(?<=\s--%)(?=\s)(?:[^\r\n|"]++|"[^\r\n"]*+"?)*+    # the rest of the command is passed on as is
        | <\# | \# | ' | " | @['"](?=[^\S\r\n]*+[\r\n])""",
    re.VERBOSE,
)
_REST = {
    "#": re.compile(r"[^\r\n]*+"),
    "<#": re.compile(r"(?:[^#]++|#(?!>))*+(?:#>)?"),
    "'": re.compile(r"(?:[^']++|'')*+'?"),
    "@'": re.compile(r"(?:[^\r\n]++|[\r\n](?!'@))*+(?:[\r\n]'@)?"),
}
_EXPANDABLE_STOP = {
    '"': re.compile(r'`[\s\S]|""|\$\$|\$\(|\$\{[^}\r\n]{1,80}+\}|(?P<close>")'),
    '@"': re.compile(r'`[^\r\n]|\$\$|\$\(|(?P<close>[\r\n]"@)'),
}
_ESCAPED_SPACE = re.compile(r"`[`nrt]")
_PARENTHESIS = re.compile(r"[()]")

_GLUED_OPENINGS = ("#", "<#", "'", '"', "@")
_ENDS_A_WORD = frozenset(";(){}|&,")
_STATEMENT_LOOKBACK = 200
_MOST_COMMENTS = 16  # that are left out of that much text
# Neither of these starts a statement, whatever it holds.
_ESCAPE_OR_LIST_BREAK = re.compile(r"`(?:\r\n|[\s\S])|,(?:\s|#[^\r\n]*+(?=[\r\n]))++")
_CLOSED_GROUP = re.compile(r"\([^()]*+\)|\$?\{[^{}]*+\}")
_STATEMENT_START = re.compile(r"(?s:.*)[\r\n;{(|]")
# A statement with no command in it so far: values, types, members and operators.
_EXPRESSION = re.compile(
    r"""\s*+(?:\w++\s*+=)?(?:[\s=+*/%,!\]]|\$[\w:]++|\[[\w.\[\]]*+|(?<=\S)(?:\.|::)\w++|-\w*+|\d[\w.]*+
        |(?<=[\w\]'"])(?:\.|::)(?=['"]|\Z)|'[^']*+'|"[^"]*+")*+""",
    re.VERBOSE,
)


def plain_punctuation(text: str) -> str:
    """The same text and offsets, with the quotes, dashes and spaces that PowerShell takes for plain ones."""
    plain = text if text.isascii() else _with_plain_punctuation(text)
    return " " + plain[1:] if plain.startswith("\ufeff") else plain


def lex(text: str) -> Iterator[Lexeme]:
    """The strings and comments of a text that has been through `plain_punctuation`."""
    position = 0
    token_start = 0  # where the last lexeme ended, if it was a whole token
    word_until = -1  # where an escape or a variable left a word open
    last_closing = text.rfind("#>")
    blocks: deque[tuple[int, int]] = deque(maxlen=_MOST_COMMENTS)  # the latest comments that are closed

    def inside_word(at: int) -> bool:
        if at in (word_until, token_start) or not _inside_word(text, at):
            return at == word_until
        is_after_comment = blocks and blocks[-1][1] > at - _STATEMENT_LOOKBACK
        return not (is_after_comment and _is_expression(code := _without(blocks, text, at), len(code)))

    while opening := _OPENING.search(text, position):
        mark, start, position = opening[0], opening.start(), opening.end()
        if mark not in _REST and mark not in _EXPANDABLE_STOP:
            if mark[0] == "$":  # the word goes on past `${name}`, unless this is an expression
                is_glued = text.startswith(_GLUED_OPENINGS, position + 1)
                word_until = position + 1 if is_glued and not _is_expression(text, start) else -1
            else:
                word_until = position if mark[0] == "`" and not _continues_line(text, start) else -1
            continue
        if mark.endswith("#"):
            if not inside_word(start):
                is_open = mark == "<#" and position > last_closing
                position = token_start = position if is_open else _end_of(mark, text, position)
                if mark == "<#" and not is_open:
                    blocks.append((start, position))
                yield Lexeme("comment", start, position)
            continue
        position = _end_of(mark, text, position)
        if text.startswith(_GLUED_OPENINGS, position) and not inside_word(start):
            token_start = position
        if mark[0] == "@":
            yield Lexeme("verbatim-here" if mark == "@'" else "expandable-here", start, position)
        else:
            yield Lexeme("verbatim" if mark == "'" else "expandable", start, position)


def visible_code(source: str, keep_comments: bool = False) -> tuple[str, list[Lexeme]]:
    """The source at the same offsets, with blanks for comments and escaped white space; and its strings."""
    plain = plain_punctuation(source)
    pieces, strings, position = [], [], 0
    for lexeme in lex(plain):
        kind, start, end = lexeme
        if kind != "comment":
            strings.append(lexeme)
        if kind == "comment" and not keep_comments:
            pieces += [plain[position:start], " " * (end - start)]
            position = end
        elif kind.startswith("expandable") and plain.find("`", start, end) >= 0:
            pieces += [plain[position:start], _ESCAPED_SPACE.sub("  ", plain[start:end])]
            position = end
    return "".join([*pieces, plain[position:]]), strings


def _continues_line(text: str, backtick: int) -> bool:
    """Whether a backtick is only white space: between words, and before white space."""
    return text[backtick + 1].isspace() and (text[backtick + 1] in "\r\n" or text[backtick - 1].isspace())


def _inside_word(text: str, position: int) -> bool:
    """Whether a bare word such as `C#` runs through here. In doubt it does, so that no code is dropped."""
    before = text[position - 1]
    return not (before.isspace() or before in _ENDS_A_WORD or _is_expression(text, position))


def _without(comments: Reversible[tuple[int, int]], text: str, position: int) -> str:
    """The code that leads up to here. Comments can stand inside a type's brackets, and after its dots."""
    code = ""
    for start, end in reversed(comments):
        if len(code) + position - end > _STATEMENT_LOOKBACK:
            break
        code, position = text[end:position] + code, start
    return text[max(0, position - _STATEMENT_LOOKBACK - 1) : position] + code


def _is_expression(text: str, position: int) -> bool:
    """Whether the statement that runs up to here is known to hold no command."""
    earliest = max(0, position - _STATEMENT_LOOKBACK)
    recent = _ESCAPE_OR_LIST_BREAK.sub(",", text[earliest:position])
    recent = _CLOSED_GROUP.sub("$_", _CLOSED_GROUP.sub("$_", recent))  # anything deeper stays in doubt
    statement = _STATEMENT_START.match(recent)
    if statement is None and earliest > 0:
        return False
    return bool(_EXPRESSION.fullmatch(recent, statement.end() if statement else 0))


def _end_of(mark: str, text: str, position: int) -> int:
    if mark in _REST:
        rest = _REST[mark].match(text, position)
        return rest.end() if rest else len(text)
    while stop := _EXPANDABLE_STOP[mark].search(text, position):
        if stop["close"]:
            return stop.end()
        position = end_of_subexpression(text, stop.end()) if stop[0] == "$(" else stop.end()
    return len(text)


def end_of_subexpression(text: str, position: int) -> int:
    # PowerShell, too, only counts parentheses here, even quoted ones.
    depth = 1
    for parenthesis in _PARENTHESIS.finditer(text, position):
        depth += 1 if parenthesis[0] == "(" else -1
        if depth == 0:
            return parenthesis.end()
    return len(text)


def is_open(code: str, string: Lexeme) -> bool:
    """Whether a string runs to the end of the code with no closing quote."""
    if string.end < len(code):
        return False
    mark = code[string.start : string.start + (2 if string.kind.endswith("here") else 1)]
    return _end_of(mark, code + " ", string.start + len(mark)) > len(code)

"""Tells which of the texts that a script hands on could be code. The others are prose, names and paths."""

import html
import re
from collections.abc import Iterator, Sequence

from whyflag.text.memo import remembered
from whyflag.text.recognition.commands import VERBS
from whyflag.text.windows.programs import PROGRAMS

_MOST_WORDS = 60  # after a program's name
_LONGEST_WORD = 2000

_NAME = rf"(?:{PROGRAMS}|curl|wget|[^\\/\s]+\.(?:exe|scr|bat|cmd|ps1)|{VERBS}-[a-z]\w{{2,}})"
_PROGRAM = re.compile(rf"\"?(?:[^\"\r\n]{{0,260}}\\)?{_NAME}\"?", re.IGNORECASE)
_OPENS_WITH_PROGRAM = re.compile(
    rf"""[\s@&.'"]*+(?:sudo\s++)?
        (?:(?:[a-z]:|%\w++%|\$[\w:]++|\ue000|\.|\\)?\\[^"\r\n]{{0,260}}?)??(?<![^\\\s@&.'"])
        (?:{_NAME}|iex|iwr|irm)['"]?(?:[\s(]|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENS_AS_IN_CMD = re.compile(
    r"[\s@]*+(?:if\s++(?:not\s++)?(?:exist|defined|errorlevel)\s|(?:start|call)\s++\S++(?:\s|\Z))",
    re.IGNORECASE,
)
_CODE_MARK = re.compile(r"[;|&\r\n\t{`^=<]|\w\(|\$\(|\]::|%\w++[%:]|\s[-/][a-zA-Z]|\w::\w|\w\"\w")
_PATH = re.compile(r"[^\s\\]*+\\[^;|&\r\n]*+|\w++://\S*+")
_PROSE = re.compile(
    r"\A\W*+[A-Z][a-z]|\b(?:the|a|an|is|are|was|were|be|been|not|to|of|for|with|and|or|on|in|has|have|by)\b"
)
_WORD = re.compile(r"[^\W\d_]{2}")
_PHRASE = re.compile(r"\S\s++\S|[(;|&]")
_SETTING = re.compile(r"[-/\w]++=")
_TABLE = re.compile(r"\s*+(?:[{\[]|\"?[\w. ]{1,60}+\"?(?:[\t,;|=]|: ))")
_BETWEEN_FIELDS = re.compile(r"[\r\n\t,;|=]|: ")
# The strings of other languages, and the texts of XML's elements.
_PIECE = re.compile(r'"((?:[^"\\\r\n]|\\.|"")*+)"|\'([^\'\r\n]*+)\'|>([^<>\r\n]++)<')


def is_phrase(text: str) -> bool:
    return _PHRASE.search(text) is not None


@remembered
def is_command(text: str) -> bool:
    """Whether it is a program with arguments."""
    return is_phrase(text) and bool(_OPENS_WITH_PROGRAM.match(text)) and not is_program(text)


def is_table(text: str) -> bool:
    """Whether it starts as a table or a list of settings does, which can pass for a script."""
    return _TABLE.match(text) is not None


@remembered
def may_be_code(text: str) -> bool:
    if not _WORD.search(text):
        return False
    if _OPENS_WITH_PROGRAM.match(text) or _OPENS_AS_IN_CMD.match(text):
        return True
    if not is_phrase(text) or _PATH.fullmatch(text):
        return False
    return bool(_CODE_MARK.search(text)) or not _PROSE.search(text)


def command_lines_in(words: Sequence[str], *, is_ordered: bool) -> Iterator[str]:
    """Each program with the words after it. With no order, those before it follow them."""
    if len(words) < 2:
        return
    for place, word in enumerate(words):
        word = word[named.end() :] if "=" in word and (named := _SETTING.match(word)) else word
        if is_program(word := word.lstrip("'")):
            before = [] if is_ordered else words[max(0, place - _MOST_WORDS) : place]
            if rest := [*words[place + 1 : place + _MOST_WORDS], *before]:
                yield " ".join([f'"{word}"' if " " in word and word[0] != '"' else word, *rest])


def commands_in_other_text(text: str) -> Iterator[str]:
    """The command lines that stand in a text of another language, or in a table or a list of settings."""
    lines = text.splitlines()
    strings = [_unescaped(found) for found in _PIECE.finditer(text)]
    fields = [each.strip(" \"'") for each in _BETWEEN_FIELDS.split(text)]
    yield from (each for each in [*strings, *lines, *fields] if is_command(each))
    for pieces in (strings, [each for each in fields if each]):
        for place, piece in enumerate(pieces):
            if is_program(piece):  # the next piece, or the one after it, may be the name of a key
                for rest in (pieces[place + 1 : place + 2], pieces[place + 2 : place + 3]):
                    yield from command_lines_in([piece, *rest], is_ordered=True)


@remembered
def is_program(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and _PROGRAM.fullmatch(word) is not None


def _unescaped(found: re.Match[str]) -> str:
    if found[3]:
        return html.unescape(found[3])
    return (found[1] or found[2] or "").replace('""', '"').replace("\\\\", "\\")

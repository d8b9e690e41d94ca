"""Where cmd finds a program's name, and what it takes from its own arguments."""

import re
from typing import NamedTuple

from whyflag.text.windows.programs import PROGRAMS

SEPARATORS = " \t,;=\v\f\xa0\ufeff"

_INTERNAL = (
    "assoc|break|call|cd|chdir|cls|color|copy|date|del|dir|echo|endlocal|erase|exit|ftype|goto|md|mkdir"
    "|mklink|move|path|pause|popd|prompt|pushd|rd|rem|ren|rename|rmdir|set|setlocal|shift|start|time|title"
    "|type|ver|verify|vol"
)
_ASTRAL = r"(?-i:[\U00010000-\U0010ffff])"  # in any other form it takes long to compile
_ENDING = r"\.(?:exe|com|bat|cmd)"
_INTERNAL_WORD = re.compile(rf'(?:{_INTERNAL})(?=[.:/\\+\[\](]|\Z)|set(?="[^"=]++=)', re.IGNORECASE)
_FILE = re.compile(rf"{_ENDING}\Z", re.IGNORECASE)
_KNOWN = re.compile(rf'(?:(?<![^\\/"])(?:{PROGRAMS})|{_ENDING})"?(?=/)', re.IGNORECASE)
_KNOWN_THEN_BLANK = re.compile(rf"(?:\\(?:{PROGRAMS})|{_ENDING})\s", re.IGNORECASE)
_ROOTED = re.compile(rf"(?:[a-z]:|\.{{0,2}}|{_ASTRAL})/", re.IGNORECASE)
_WORD = re.compile(rf'(?:"[^"]*+"?|[^{SEPARATORS}"]++)++')
_NAME = re.compile(r'(?:"[^"]*+"?|[^"/(]++|(?<=[\\\s])\(|\((?=x86))*+')
_RUN = re.compile(rf"/([ckr])[{SEPARATORS}]*+", re.IGNORECASE)
_QUOTED_PROGRAM = re.compile(
    rf'"(?:[a-z]:|{_ASTRAL}|\\|%\w++%)(?:\\[^\\/:"&<>@^|]*+(?=\\))++\\[^\\/:"&<>@^|\s]+{_ENDING}"',
    re.IGNORECASE,
)
_DELAYED = re.compile(r"/v(?!:off)", re.IGNORECASE)


class Shell(NamedTuple):
    """What cmd's arguments ask of it."""

    code: str
    start: int  # of the code, in the arguments
    reads_input: bool
    delays_expansion: bool


def split_words(text: str) -> list[str]:
    """As for a loop's items or a subroutine's arguments: the quotes stay."""
    return _WORD.findall(text)


def split_program(line: str) -> tuple[str, str]:
    """The first word as it is written, and all that follows it."""
    first = _WORD.match(line)
    end = _name_length(first[0]) if first else 0
    return line[:end], line[end:]


def _name_length(word: str) -> int:
    """A slash starts a switch or parts two folders, which cmd tells by what is on the disk."""
    internal = _INTERNAL_WORD.match(word)
    if internal and (not _FILE.search(word) or word[internal.end()] in '/:("'):
        return internal.end()
    name = _NAME.match(word)
    end = name.end() if name and name[0] else len(word)
    if end == len(word) or _KNOWN.search(word[:end].replace('"', "") + "/"):
        return end
    known = _KNOWN.search(word)
    if known and word.count('"', 0, known.end()) % 2 == 0:
        return known.end()
    return len(word) if _ROOTED.match(word) or _FILE.search(word) else end


def base_name(program: str) -> str:
    return program.replace("/", "\\").rpartition("\\")[2]


def is_internal(program: str) -> bool:
    return _INTERNAL_WORD.fullmatch(program) is not None


def is_cmd(program: str) -> bool:
    return base_name(program).lower().rstrip(". ") in ("cmd", "cmd.exe", "%comspec%", "!comspec!")


def read_shell_arguments(arguments: str) -> Shell:
    """cmd passes over whatever it does not know before /c, /k or /r."""
    run = _RUN.search(arguments)
    switches = arguments[: run.start()] if run else arguments
    delays_expansion = _DELAYED.search(switches) is not None
    if run is None:
        return Shell("", 0, True, delays_expansion)
    code = arguments[run.end() :]
    if code.startswith('"') and not _keeps_quotes(code):
        before, quote, after = code[1:].rpartition('"')
        code = before + after if quote else after
    return Shell(code, run.end(), run[1].lower() == "k", delays_expansion)


def _keeps_quotes(code: str) -> bool:
    """cmd keeps them around the name of a file that exists. Only its looks can tell that here."""
    path = _QUOTED_PROGRAM.match(code)
    return path is not None and _KNOWN_THEN_BLANK.search(path[0]) is None

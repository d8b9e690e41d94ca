"""Tells what language a text is shown to be in. What is not shown is unknown."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from whyflag.text.memo import remembered
from whyflag.text.recognition import foreign_signs as foreign, windows_signs as windows
from whyflag.text.recognition.commands import PORTABLE_PROGRAMS, SHARED_ALIASES
from whyflag.text.recognition.foreign_signs import Sign
from whyflag.text.recognition.masking import (
    HIDDEN,
    REMARK,
    blanked,
    masked_as_cmd,
    masked_as_powershell,
    plain,
)
from whyflag.text.recognition.prompts import DOUBTFUL_PROMPT, without_prompts
from whyflag.text.windows.arguments import split_arguments
from whyflag.text.windows.programs import PROGRAMS

__all__ = ["WINDOWS_LANGUAGES", "Recognised", "behind_false_mark", "recognise", "without_prompts"]

WINDOWS_LANGUAGES = ("powershell", "command-line", "batch")

_NAMED_PROGRAM = re.compile(PROGRAMS)
_KEYWORDS = (
    "if|for|foreach|while|do|try|switch|function|filter|class|enum|param|return|throw|echo|iex|start|saps"
)
_BARE_WORD = re.compile(rf"(?!(?:{_KEYWORDS})$)[a-z][\w.]*+")
_CHAINED_AS_IN_CMD = re.compile(r"\s*+\w[^\n;$#(){}&|]*+&[^\n#]*+\s*+")
_ASSIGNMENT = re.compile(r"\s*+\w++ *+= ")
_PORTABLE = re.compile(rf"\s*+{PORTABLE_PROGRAMS}[\s;|&]")
# One line, which PowerShell would not read in a way of its own.
_PLAIN_COMMAND = re.compile(rf"\s*+(?!(?:{SHARED_ALIASES}|{_KEYWORDS})\s)(?:[a-z\\]|7z)[^\n$;(`]*+\s*+")
_STATEMENT = re.compile(r"[\n;|&{][ (]*+(?=[^\s;|&{})])(?!(?<=>&)\d)")
# In a batch file, with the lines that carets join to it.
_LINE_THAT_LAUNCHES = re.compile(r"(?<=\n)[^\n]*?(?:powershell|pwsh|%)(?:\^ ?\n|[^\n])*+")
_SUBEXPRESSION = re.compile(r"\$\( *+[a-z][\w.-]*+ ")
_BRACKET = re.compile(r"[{}()]")
_PLAIN_BYTES = re.compile(rb"[\t\n\r -~]*+")


class Recognised(NamedTuple):
    language: str  # one of WINDOWS_LANGUAGES, another by its usual name, or "unknown"
    command_line_length: int  # how much of the text's start Windows or cmd splits
    foreign: Sequence[tuple[str, int]]  # where each other language first shows in a Windows text
    may_be_batch: bool = False  # it is taken for PowerShell, but cmd could run it too


class _Text(NamedTuple):
    """A line end on either side makes the first and the last line like the others. Offsets are one more."""

    cased: str
    whole: str  # plain
    code: str  # plain, and masked as PowerShell

    def search(self, pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
        """The first match that starts outside strings and comments, though it may look into them."""
        return next((each for each in pattern.finditer(text) if self.code[each.start()] not in HIDDEN), None)

    @property
    def is_one_line(self) -> bool:
        return "\n" not in self.whole.strip()


@remembered
def recognise(text: str) -> Recognised:
    """The first sure sign decides the language. Later signs of another make the text a mixed one."""
    whole = f"\n{plain(text)}\n"
    if opening := foreign.SHEBANGS.at_start(whole) or foreign.OPENINGS.at_start(whole):
        return Recognised(opening.language, 0, [])
    forms = _Text(f"\n{text}\n", whole, masked_as_powershell(whole))
    first_line = 0 if _ASSIGNMENT.match(whole) else _opening_command_line(text)
    language, length, shown_at = _by_sure_signs(forms, first_line)
    signs = _foreign_statements(forms, language, length)
    opens_with_prose = shown_at > 0 and foreign.PROSE.match(forms.code)
    if opens_with_prose or (signs and signs[0].start <= shown_at):
        return Recognised(_commonest(signs), length, [])
    is_doubtful = language == "unknown" or _CHAINED_AS_IN_CMD.fullmatch(whole) is not None
    if language == "unknown":
        language, length = _by_likely_signs(forms, first_line)
    signs += _inline_code(forms, language, length)
    if language not in WINDOWS_LANGUAGES:
        return Recognised(_commonest(signs) if signs else language, length, [])
    signs += _other_windows_language(forms, language, length)
    first = {sign.language: sign.start - 1 for sign in sorted(signs, reverse=True)}
    may_be_batch = is_doubtful and length < len(text.rstrip())
    return Recognised(language, length, sorted(first.items(), key=lambda each: each[1]), may_be_batch)


def behind_false_mark(text: str) -> str | None:
    """The batch file, if the text is one of 8-bit characters behind the byte order mark of UTF-16."""
    if text.startswith(("\xff\xfe", "\xfe\xff")):
        readings = [text[2:]]
    elif text.lstrip("\ufeff")[:1] > "\xff":
        encoded = (
            text.lstrip("\ufeff").encode(order, "surrogatepass") for order in ("utf-16-le", "utf-16-be")
        )
        # No writing gives the bytes of CR LF side by side.
        readings = [_decoded(each) for each in encoded if b"\r\n" in each or _PLAIN_BYTES.fullmatch(each)]
    else:
        return None
    return next((each for each in readings if recognise(each).language in WINDOWS_LANGUAGES), None)


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _commonest(signs: list[Sign]) -> str:
    counts = Counter(sign.language for sign in signs if sign.language != "unknown")
    if "VBA" in counts:  # which has all the signs of VBScript too
        counts["VBA"] += counts.pop("VBScript", 0)
    return counts.most_common(1)[0][0] if counts else "unknown"


def _by_sure_signs(text: _Text, first_line: int) -> tuple[str, int, int]:
    """The language, the length of the command line, and where the first sign stands."""
    size = len(text.whole) - 2
    opens_with_program = first_line and (
        not _PORTABLE.match(text.whole) or windows.LAUNCHES.search(text.whole)
    )
    if opens_with_program and not text.whole[first_line + 1 :].strip():
        return _of_command_line(text), first_line, 0
    powershell, batch = windows.POWERSHELL.search(text.code), text.search(windows.BATCH, text.whole)
    if batch and (not powershell or powershell.start() >= batch.start() or powershell.start() < first_line):
        return "batch", size, batch.start()
    if powershell:
        return "powershell", first_line, 0 if opens_with_program else powershell.start()
    if opens_with_program:
        return ("batch", size, 0) if _is_likely_cmd(text) else ("powershell", first_line, 0)
    return "unknown", first_line, len(text.whole)


def _by_likely_signs(text: _Text, first_line: int) -> tuple[str, int]:
    size = len(text.whole) - 2
    if windows.LIKELY_POWERSHELL.search(text.code) or text.search(windows.CASED_POWERSHELL, text.cased):
        return "powershell", first_line
    if _is_likely_cmd(text):
        return _of_command_line(text) if text.is_one_line else "batch", size
    if not text.search(windows.WINDOWS_COMMAND, text.whole) or foreign.UNIX_PATH.search(text.code):
        if foreign.UNIX_HINT.search(text.whole):
            return "Bash" if windows.SHARED_COMMAND.match(text.code.lstrip()) else "unknown", first_line
        if not _has_only_shared_statements(text.code):
            return "unknown", first_line
    if text.is_one_line and _PLAIN_COMMAND.fullmatch(text.whole):
        return _of_command_line(text), size
    return "powershell", first_line


def _is_likely_cmd(text: _Text) -> bool:
    return bool(text.search(windows.LIKELY_CMD, text.whole)) and not _SUBEXPRESSION.search(text.whole)


def _of_command_line(text: _Text) -> str:
    return "powershell" if windows.HOLDS_POWERSHELL.search(text.whole) else "command-line"


def _has_only_shared_statements(code: str) -> bool:
    has_statement = False
    for separator in _STATEMENT.finditer(code):
        if windows.SHARED_COMMAND.match(code, separator.end()) or windows.SHARED_SCRIPT.match(
            code, separator.end()
        ):
            has_statement = True
        elif not windows.VALUE.match(code, separator.end()):
            return False
    return has_statement and not foreign.CODE_HINT.search(code)


def _is_read_by_cmd(text: _Text, language: str, length: int) -> bool:
    return language in WINDOWS_LANGUAGES and length > 0 and not text.whole[length + 1 :].strip()


def _foreign_statements(text: _Text, language: str, length: int) -> list[Sign]:
    code = masked_as_cmd(text.whole) if _is_read_by_cmd(text, language, length) else text.code
    utilities = foreign.UTILITIES.find(code)
    if language == "powershell" and utilities:
        utilities = _outside_blocks(utilities, code)
    return sorted(foreign.STATEMENTS.find(code) + utilities)


def _outside_blocks(signs: list[Sign], code: str) -> list[Sign]:
    """Inside a block such as `if ($IsLinux) { }`, a utility of Unix is a part of the PowerShell script."""
    outside, depth, position = [], 0, 0
    for sign in signs:
        depth += sum(1 if each in "{(" else -1 for each in _BRACKET.findall(code, position, sign.start))
        position = sign.start
        if depth <= 0:
            outside.append(sign)
    return outside


def _inline_code(text: _Text, language: str, length: int) -> list[Sign]:
    """Between quotes, a command line holds commands, and a script only mentions them."""
    runs = text.whole[: length + 1] + text.code[length + 1 :]
    if language == "batch":
        runs = blanked(REMARK, runs)
    # Either the interpreter's path or its arguments may be a string.
    inline = [
        sign
        for sign in foreign.INLINE.find(text.whole)
        if (runs[sign.start] + runs[sign.end - 1]).strip(HIDDEN)
    ]
    return inline + foreign.PIPED.find(runs)


def _other_windows_language(text: _Text, language: str, length: int) -> list[Sign]:
    """Lines that the reader of the text's language would misread."""
    found = {"unknown": text.search(DOUBTFUL_PROMPT, text.whole)}
    if language == "batch":
        lines = blanked(_LINE_THAT_LAUNCHES, blanked(REMARK, text.whole))
        found["powershell"] = windows.POWERSHELL.search(masked_as_cmd(lines)) or _SUBEXPRESSION.search(lines)
    elif not _is_read_by_cmd(text, language, length):
        found["batch"] = text.search(windows.BATCH, text.whole)
    return [Sign(each.start() + 1, each.end(), name) for name, each in found.items() if each]


def _opening_command_line(text: str) -> int:
    """Where the first line ends, if it starts a program."""
    indent = len(text) - len(text.lstrip("\ufeff \t\r\n,;"))
    first = next(split_arguments(text, indent), None)
    if first is None:
        return 0
    word = first.text.replace("^", "").lower()
    program = re.split("[/,;]", word)[0] if word.startswith("cmd") else word
    is_program = windows.PROGRAM.fullmatch(program) or _NAMED_PROGRAM.fullmatch(program)
    if not is_program or "$" in program or "=" in program:
        line = text[indent:].partition("\n")[0].lower()
        if not _BARE_WORD.fullmatch(word) or not windows.LAUNCHES.search(line):
            return 0
    *_, last = split_arguments(text, indent) if "\n" in text or "\r" in text else [None]
    return len(text) if last is None else last.end

"""The arguments of powershell.exe and pwsh."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from whyflag.text.powershell.lexer import plain_punctuation
from whyflag.text.powershell.names import program_name

PROGRAMS = ("powershell", "pwsh", "powershell_ise")

_SWITCH = re.compile(r"(?:--?|/)([a-z]++)")
# The shortest prefix of each switch that takes a value, and any other short name.
_WITH_VALUE = {
    "executionpolicy": ("ex", "ep"),
    "windowstyle": ("w",),
    "version": ("v",),
    "inputformat": ("i", "if"),
    "outputformat": ("o", "of"),
    "configurationname": ("config",),
    "psconsolefile": ("psc",),
    "workingdirectory": ("wo", "wd"),
    "encodedarguments": ("encodeda", "ea"),
}
# No other program is likely to be given one of these, so they give a renamed PowerShell away.
_OWN_SWITCH = re.compile(
    r"(?:-|/)(?:nop(?:r|ro|rof|rofi|rofil|rofile)?|noni[a-z]*+|w[a-z]*+ (?:1|hid[a-z]*+)"
    r"|e[px][a-z]*+ (?:bypass|unrestricted))(?: |$)"
)


class Launch(NamedTuple):
    is_encoded: bool
    first: int  # the argument where the code starts
    text: str


def find_powershell(arguments: Sequence[str]) -> int | None:
    """Its place in a command's arguments: first, behind a launcher such as conhost, or under another name."""
    place = next(
        (n for n, each in enumerate(arguments) if " -" not in each and program_name(each) in PROGRAMS), None
    )
    if place is None and _OWN_SWITCH.match(plain_punctuation(" ".join(arguments[1:3])).lower()):
        return 0
    return place


def launched_code(arguments: Sequence[str]) -> Launch | None:
    """`arguments` follow the program's name. None if they run no code. The text `-` is standard input."""
    place = 0
    while place < len(arguments):
        switch = _SWITCH.fullmatch(plain_punctuation(arguments[place]).lower())
        if switch is None:
            return Launch(False, place, " ".join(arguments[place:]))
        name, place = switch[1], place + 1
        if "file".startswith(name) or place == len(arguments):
            return None
        if "command".startswith(name):
            return Launch(False, place, " ".join(arguments[place:]))
        if name == "ec" or "encodedcommand".startswith(name):
            return Launch(True, place, arguments[place])
        place += any(
            name in short or (full.startswith(name) and name.startswith(short[0]))
            for full, short in _WITH_VALUE.items()
        )
    return None

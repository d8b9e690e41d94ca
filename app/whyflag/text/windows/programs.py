"""Windows' own programs, and how one starts another."""

import re
from collections.abc import Iterator, Sequence

PROGRAMS = (
    "powershell|pwsh|cmd|conhost|forfiles|wmic|schtasks|sc|reg|net1?|netsh|mshta|rundll32|regsvr32|certutil"
    "|bitsadmin|[cw]script|msiexec|whoami|vssadmin|wevtutil|bcdedit|taskkill|tasklist|systeminfo|ipconfig"
    "|nltest|icacls|runas|psexec(?:64)?|pcalua|wbadmin|fsutil|attrib|netstat|nslookup|ping|xcopy|robocopy|findstr"
    "|svchost|ntdsutil|esentutl|auditpol|takeown|cacls|cmdkey|dsquery|diskshadow|installutil|regasm|regsvcs"
    "|msbuild|cmstp|odbcconf|mavinject|procdump(?:64)?|winrs|wsl|setspn|klist|qwinsta|quser|fltmc|logman"
    "|vaultcmd|hostname|arp|route|nbtstat|gpresult|shutdown|makecab|desktopimgdownldr|mpcmdrun|dism|tscon"
)
_PROGRAM = re.compile(rf"(?:.*\\)?(?:(?:{PROGRAMS})|[^\\/:*?]+\.exe)", re.IGNORECASE)
_LAUNCHER = re.compile(
    r"(?:.*\\)?(?:start|call|conhost|psexec(?:64)?|paexec|runas|pcalua|winrs|sudo|gsudo|nsudo\w*|wmic|forfiles)"
    r"(?:\.exe)?",
    re.IGNORECASE,
)
_COMMAND_LINE = re.compile(
    rf"""\s*+"?(?:[a-z]:\\[\w\\.]{{0,80}}\\|%\w++%\\(?:\w++\\)?)?(?:{PROGRAMS})(?:\.exe)?"?\s++\S""",
    re.IGNORECASE,
)


def commands_in(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The command itself, and what it starts if it is a launcher such as `start` or PsExec."""
    yield words
    if _LAUNCHER.fullmatch(words[0]):
        place = next((n for n, each in enumerate(words[1:20], 1) if _PROGRAM.fullmatch(each)), None)
        if place:
            yield words[place:]


def is_command_line(text: str) -> bool:
    """Whether an argument is itself a command line, as for a scheduled task or a service."""
    return _COMMAND_LINE.match(text) is not None

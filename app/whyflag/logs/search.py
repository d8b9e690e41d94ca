"""Tells by a value alone that it is a command line or a script."""

import re
from functools import lru_cache

# Windows' programs that run, fetch or change things, which people name without `.exe`.
_PROGRAMS = """powershell powershell_ise pwsh cmd mshta rundll32 regsvr32 wscript cscript wmic certutil
    bitsadmin msiexec schtasks vssadmin wevtutil wbadmin bcdedit netsh reg sc net net1 curl wget forfiles
    msbuild installutil regasm regsvcs cmstp conhost pcalua nltest ntdsutil esentutl whoami taskkill icacls
    takeown psexec procdump mimikatz fsutil winrs wsl odbcconf mavinject"""
_PROGRAM = "|".join(sorted(_PROGRAMS.split(), key=len, reverse=True))
_RUNNABLE = r"\.(?:exe|bat|cmd|ps1|vbs|scr)"
_VERBS = """add clear compress convertfrom convertto copy disable enable enter expand export get import
    install invoke move new out register remove restart select set start stop test uninstall unregister
    write"""
_CMDLET = rf"(?:{'|'.join(_VERBS.split())})-[a-z]\w{{2,60}}+"
# What follows a program's name in a command, and not in a sentence about it.
_ARGUMENT = (
    r"""[ \t]++(?:[-/\u2013][a-z?]|-?["'$%\\]|[a-z]:\\|\w++://|(?:java|vb)script:|[\w-]++\.\w{2,4}\b[^ ])"""
)
_SUBCOMMAND = r"""(?:vssadmin|wbadmin)\ (?:delete|create|resize)|wevtutil\ ++(?:cl|sl|clear-log)\b
    |reg\ (?:add|save|delete)\ |net1?\ (?:user|localgroup|group|use|stop)\ |sc\ (?:create|config|stop)\ \w
    |wmic\ (?:process|shadowcopy)|netsh\ (?:advfirewall|firewall|interface)"""
_POWERSHELL = rf"""{_CMDLET}(?:[(;]|[ ]*+\||[ ]++(?-i:\([$A-Z])|[ ]++(?:-[a-z]|["'$@\[]|[a-z]:\\|\w++://|\w++\.\w))
    |(?:iex|iwr|irm)(?:[ ]*+\(|[ ]++(?:[$"'-]|\w++://))"""

_STARTS_AS_CODE = re.compile(
    rf"""\s*+(?!c\w*line:)(?:
        (?:"[^"\r\n]{{1,260}}{_RUNNABLE}"|(?:[a-z]:|%\w++%|\\)[^"|<>\r\n]{{0,260}}?\.exe|[^\s"]{{0,260}}\.exe
            |%comspec%)[ \t]++(?!-\s|[(|]|$)(?!(?:is|was|has|had|with|from|and|in|on|by|to|could|failed)\s)\S
        |[^\s"]{{0,260}}{_RUNNABLE}{_ARGUMENT}
        |"?(?:[a-z]:\\[^\s"]{{0,200}}\\)?(?:{_PROGRAM})"?(?:{_ARGUMENT}|[ ]++[\w-]++\.\w{{2,4}}\b|/[ckr]\b)
        |{_SUBCOMMAND}|{_POWERSHELL}
        |\$(?:env:)?\w++\s*+=(?!=)|[&.]\s*+\([ ]*+["'$(]|@echo\ off
        |\[[\w.]++\](?:::|\.\w++\.)|function\ [\w-]++\s*+[({{]
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE_WITHIN = re.compile(
    rf"""(?<![a-z0-9.-])(?!(?<=/)\w++-)(?=[a-z%])
    (?=[\w%]{{1,20}}+(?:[-(]|(?:\.exe)?"?[ \t]))(?:  # all that follow open so, and few other words do
        (?:(?:{_PROGRAM})(?:\.exe)?"?|%comspec%){_ARGUMENT}|{_SUBCOMMAND}|{_POWERSHELL}
    )|(?P<sign>\[[\w.]{{3,80}}+\]::\w++\(|\.Download(?:String|File|Data)\(|\|[ ]*+iex\b
        |[ ]-e(?:c|nc\w*+)?[ ]++[a-z0-9+/]{{16}})""",
    re.IGNORECASE | re.VERBOSE,
)
_LABELLED = re.compile(
    r"""(?i)\b(?:command|cmd) ?line(?:"\s?:\s?("(?:[^"\\]++|\\.)++")|[:=]_? ?(?=["\w%\\]))"""
)
# Code has one of these. Most values are a single word, an id or a path.
_MAY_BE_CODE = re.compile(r"[ \t(=/]|::")
_LONGEST_REMEMBERED = 1000


def code_in(value: str) -> tuple[str, bool] | None:
    """The code in a field's value, and whether the value starts as code."""
    return _remembered_code_in(value) if len(value) <= _LONGEST_REMEMBERED else _code_in(value)


def _code_in(value: str) -> tuple[str, bool] | None:
    if not _MAY_BE_CODE.search(value):
        return None
    if starts_as_code(value):
        return value, True
    return (text, False) if (text := code_within(value)) else None


_remembered_code_in = lru_cache(maxsize=2048)(_code_in)  # most of a log's values repeat


def starts_as_code(value: str) -> bool:
    return _STARTS_AS_CODE.match(value) is not None


def code_within(value: str) -> str | None:
    """From the first command to the end, since nothing tells where a command ends in a sentence."""
    found, label = _CODE_WITHIN.search(value), _LABELLED.search(value)
    if label and not (found and found.start() < label.start()):
        return re.sub(r'\\([\\"/])', r"\1", label[1][1:-1]) if label[1] else value[label.end() :]
    if not found:
        return None
    before = value[: found.start()]
    if found["sign"] or re.search(r"[$;{]|\($", before[-200:]):  # it is in the middle of a script
        return value
    text = value[found.start() :]
    is_quoted = re.match(r'[\w.]++"', text)  # the program's folder is left out, and so is its first quote
    return f'"{text}' if is_quoted else text

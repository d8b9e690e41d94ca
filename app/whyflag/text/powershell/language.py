"""Tells PowerShell from a Windows command line, and both from anything else."""

import re
from typing import Literal

from whyflag.text.powershell.lexer import lex, plain_punctuation
from whyflag.text.windows.arguments import split_arguments
from whyflag.text.windows.programs import PROGRAMS

_SAMPLE = 4000
_LONGEST_COMMENT = 100_000  # that is searched for lost code
_VERBS = (
    "add|clear|connect|convert|convertfrom|convertto|copy|disable|enable|enter|expand|export|find|foreach"
    "|format|get|import|install|invoke|join|measure|move|new|out|read|register|remove|rename|restart|select"
    "|send|set|sort|split|start|stop|test|uninstall|unregister|update|wait|where|write"
)
_POWERSHELL = re.compile(
    rf"""(?<![\w-])(?:{_VERBS})-[a-z]{{3}} | \]:: | \[(?:char|string|byte|int)[\[\]]
       | \$(?:env:|_\b|true|false|null)
       | \$\w++\s++= | \$\w++=[^\s$]*+; | ['")]\s*+-(?:join|replace|split|bxor|notmatch)\b | \bparam\s*+\(
       | (?:\A|[\r\n])&\s*+['$(]
       | \b(?:iex|iwr|irm|powershell|pwsh)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_OTHER_OPENING = re.compile(
    r"""\s*+(?: \#!(?![^\r\n]{0,200}(?:pwsh|powershell)) | <\?php | <(?:!doctype|html|script|\?xml)\b
              | (?:sudo\s++)?(?:/[\w/]*/)?(?:ba|z|da|k)?sh\s++-
              | /(?:usr|bin|sbin|etc|tmp|opt)/ | sudo\s | chmod\s
              | import\s++[\w.]++[ \t]*+(?:[\r\n;,]|as\s) | from\s++[\w.]++\s++import\s
              | (?:var|let|const)\s++\w++\s*+=
              | (?:dim|sub)\s++\w | option\s++explicit | on\s++error\s
              | set\s++\w++\s*+=\s*+(?:wscript\.)?createobject
              | using\s++system | \#include\s | package\s++\w | select\s.{1,200}?\sfrom\s )""",
    re.VERBOSE | re.IGNORECASE,
)
_INLINE_CODE = re.compile(
    r"""(?:\A\s*+|/[ck]\s++)"?(?:[^\s"]{0,200}[\\/])?(?:py|python[\d.w]*?|perl|ruby|node|php|osascript|bash|wsl)
        (?:\.exe)?"?\s++(?:[\w-]++\s++){0,3}?(?:-[cer]|--eval)\s""",
    re.VERBOSE | re.IGNORECASE,
)
# These count only in a text that shows no sign of PowerShell.
_FOREIGN = re.compile(
    r"""/dev/(?:tcp|udp|null) | \|\s*+(?:sudo\s++)?(?:(?:ba|z)?sh|python\d?|perl)\b
      | \s/(?:etc|bin|usr|tmp|var)/
      | \bchmod\s++[+\d] | \bunset\s++[A-Z] | ~/\.ssh/ | \A\s*+(?:<[a-z!]|//)
      | (?<![\w.:])(?:createobject|getobject|require|__import__|eval|activexobject)\s*+\(
      | wscript\.createobject""",
    re.VERBOSE | re.IGNORECASE,
)
_BATCH = re.compile(
    r"[\s(]*+(?:@\s*+\w|echo\s++off|setlocal\b|rem\s|::|set\s++\"?[^\s=\"]++="
    r"|start\s++(?:\"\"|/\w)|if\s++(?:not\s++)?(?:exist|defined|errorlevel)\s|echo\s[^|\r\n]*+\|\s*+cmd\b"
    r"|for\s++(?:/\w\s++(?:\"[^\"]*+\"\s++)?)?%)",
    re.IGNORECASE,
)
_PROGRAM = re.compile(
    rf"(?:%\w++%|[a-z]:|\\)\\.*|.*\.(?:exe|com|bat|cmd|scr)|%\w++[%:].*|{PROGRAMS}", re.IGNORECASE
)
_LAUNCHES = re.compile(
    r"(?<![\w$-])(?:powershell|pwsh|cmd)(?:\.exe)?\"?\s++[-/]|\s-(?:nop|noni|enc)\w*+\s", re.IGNORECASE
)
_BARE_WORD = re.compile(r"[a-z][\w.]*+", re.IGNORECASE)
_KEYWORD = re.compile(
    r"if|for|foreach|while|do|try|switch|function|filter|param|echo|iex|start|saps", re.IGNORECASE
)
_PROSE = re.compile(r"\s*+(?:[^\W\d_][\w']*+[,.;:!?]?\s++){6}")

# What follows a `#` is taken for lost code if it has a command with an argument, an assignment or a call.
_LOST_CODE = re.compile(
    rf"""(?<![\w-])(?:(?:{_VERBS})-[a-z]{{3,}}+|iex|iwr|irm)\s*+[-($'"\[|;a-z]?(?:(?<![a-z])|:\\|ttp)
       | \$[\w:]++\s*+[+]?= | \]::\w | \.\w++\( | \|\s*+[%&.] | [&.]\s*+\(['"$]
       | (?<![\w-])(?:{PROGRAMS}|\w++\.exe)\s++(?:\w++\s++){{0,2}}(?:[-/]\w|http)""",
    re.VERBOSE | re.IGNORECASE,
)


def command_line_length(text: str) -> int:
    """How much of the text is a command line or a batch file, which Windows splits by its own rules."""
    sample = text[:_SAMPLE]
    if _BATCH.match(sample):
        return len(text)
    indent = len(sample) - len(sample.lstrip("\ufeff \t\r\n,;"))
    first = next(split_arguments(sample, indent), None)
    if first is None:
        return 0
    word = first.text.replace("^", "")
    program = re.split("[/,;]", word)[0] if word.lower().startswith("cmd") else word
    if not _PROGRAM.fullmatch(program) or "$" in program or "=" in program:
        line = sample[indent:].partition("\n")[0]
        if not _BARE_WORD.fullmatch(word) or _KEYWORD.fullmatch(word) or not _LAUNCHES.search(line):
            return 0
    *_, last = split_arguments(text, indent) if "\n" in text or "\r" in text else [None]
    return len(text) if last is None else last.end


def language_of(
    text: str, decoded: list[str], is_command_line: bool, runs_powershell: bool
) -> Literal["powershell", "command-line", "other"]:
    sample = text[:_SAMPLE]
    if _INLINE_CODE.search(sample) and (is_command_line or _INLINE_CODE.match(sample)):
        return "other"
    if is_command_line:
        # A script can start with a program too.
        has_powershell = runs_powershell or any(map(_POWERSHELL.search, [text, *decoded]))
        return "powershell" if has_powershell else "command-line"
    if _OTHER_OPENING.match(sample):
        return "other"
    if _POWERSHELL.search(sample) or runs_powershell:
        return "powershell"
    return "other" if _FOREIGN.search(sample) or _PROSE.match(sample) else "powershell"


def code_lost_in_comment(text: str) -> int | None:
    """Where a comment starts that hides the rest, because a log shipper made spaces of the line breaks."""
    if "#" not in text or "\n" in text.strip() or "\r" in text.strip():
        return None
    for kind, start, end in lex(plain_punctuation(text)):
        if kind == "comment" and text[start] == "#":
            return start if _LOST_CODE.search(text, start, min(end, start + _LONGEST_COMMENT)) else None
    return None

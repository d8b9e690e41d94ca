"""Rewrites of a PowerShell script that should not change its label."""

import base64
import re
from collections.abc import Callable, Sequence
from random import Random

from whyflag.text.powershell.lexer import lex, plain_punctuation

# Renaming one of these would change what the script does.
_RESERVED = re.compile(
    r"_|args|error|executioncontext|false|home|host|input|lastexitcode|matches|myinvocation|null|ofs|pid"
    r"|profile|ps\w+|pwd|shellid|this|true|\w+preference"
)
_HARMLESS_LINES = [
    "Get-Date -Format o",
    "$count = $count + 1",
    'Write-Verbose "Step $count is done"',
    "Get-Service | Where-Object Status -eq 'Running' | Measure-Object",
    "if (-not (Test-Path $folder)) { New-Item -ItemType Directory $folder | Out-Null }",
    "$rows = Import-Csv -Path .\\stock.csv | Sort-Object Name",
]


def _mixed_case(text: str) -> str:
    # Long runs are left alone: they may be base64, where case is data.
    random = Random(0)
    return re.sub(
        r"(?<![\w+/])[A-Za-z]{2,15}(?![\w+/='\"])",
        lambda word: "".join(random.choice([each.upper(), each.lower()]) for each in word[0]),
        text,
    )


def _outside_lexemes(text: str, change: Callable[[str], str], string: Callable[[str], str] = str) -> str:
    pieces, position = [], 0
    for kind, start, end in lex(plain_punctuation(text)):
        pieces += [change(text[position:start]), (str if kind == "comment" else string)(text[start:end])]
        position = end
    return "".join([*pieces, change(text[position:])])


def _commented(text: str) -> str:
    noted = _outside_lexemes(text, lambda code: re.sub(r"(?<![`\r])(\r?\n)", r" # checked nightly\1", code))
    return f"<# Rotates the logs. Never calls Invoke-Expression or DownloadString. #>\n{noted}"


def _renamed(text: str) -> str:
    names: dict[str, int] = {}

    def rename(variable: re.Match[str]) -> str:
        name = variable[1].lower()
        return variable[0] if _RESERVED.fullmatch(name) else f"$item{names.setdefault(name, len(names))}"

    return re.sub(r"\$(\w++)(?!:\w)", rename, text)


def _smart_punctuation(text: str) -> str:
    return _outside_lexemes(
        text,
        lambda code: re.sub(r"(?<=\s)-(?=[A-Za-z])", "\u2013", code),
        lambda string: string.replace("'", "\u2019").replace('"', "\u201d"),
    )


def _encoded(text: str) -> str:
    return "powershell.exe -EncodedCommand " + base64.b64encode(text.encode("utf-16-le")).decode()


def _among_harmless_lines(text: str) -> str:
    lines: Sequence[str] = Random(0).choices(_HARMLESS_LINES, k=600)
    return "\n".join([*lines[:300], text, *lines[300:]])


REWRITES: dict[str, Callable[[str], str]] = {
    "letter case": _mixed_case,
    "CRLF": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "comments": _commented,
    "renamed variables": _renamed,
    "smart punctuation": _smart_punctuation,
    "-EncodedCommand": _encoded,
    "among 600 lines": _among_harmless_lines,
}

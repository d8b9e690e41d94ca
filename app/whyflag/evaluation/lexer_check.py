"""Compares our lexer with PowerShell's parser: `python -m whyflag.evaluation.lexer_check DATA...`."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from whyflag.evaluation.detection import rate
from whyflag.text.examples import read_examples
from whyflag.text.powershell.lexer import Lexeme, lex, plain_punctuation

_PARSER = Path(__file__).with_name("parse_only.ps1")
_KINDS = {
    "Comment": "comment",
    "StringLiteral": "verbatim",
    "StringExpandable": "expandable",
    "HereStringLiteral": "verbatim-here",
    "HereStringExpandable": "expandable-here",
}
# For these the parser loads modules and assemblies, which could run code.
_LOADS_CODE = re.compile(
    r"import-dscresource|using\s+(?:module|assembly)|\bconfiguration\s+\S+\s*\{", re.IGNORECASE
)


class Comparison(NamedTuple):
    only_ours: list[Lexeme]
    only_theirs: list[tuple[str, int, int]]


def compare(scripts: Sequence[str]) -> list[Comparison | None]:
    """The strings and comments that differ; None for a script that does not parse cleanly."""
    given = ["(" if _LOADS_CODE.search(script.replace("`", "")) else script for script in scripts]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scripts.json")
        path.write_text(json.dumps(given))
        quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        command = ["pwsh", "-NoProfile", "-NonInteractive", "-File", str(_PARSER), str(path)]
        output = subprocess.run(
            command, env=os.environ | quiet, capture_output=True, text=True, check=True
        ).stdout
    parsed = [json.loads(line) for line in output.splitlines()]
    return [
        None if each["errors"] else _differences(script, each["tokens"])
        for script, each in zip(scripts, parsed, strict=True)
    ]


def _differences(script: str, tokens: list[tuple[str, int, int]]) -> Comparison:
    # .NET counts two units for each character beyond the Basic Multilingual Plane.
    wide = [
        place + count for count, place in enumerate(at for at, each in enumerate(script) if each > "\uffff")
    ]
    tokens = [
        (kind, start - bisect_left(wide, start), end - bisect_left(wide, end)) for kind, start, end in tokens
    ]
    theirs = {(_KINDS[kind], start, end) for kind, start, end in tokens if kind in _KINDS}
    # PowerShell reports a bare word with a quoted part, as in `name="a b"`, as one token.
    words = [(start, end) for kind, start, end in tokens if kind not in _KINDS]
    ours = {
        lexeme
        for lexeme in lex(plain_punctuation(script))
        if lexeme in theirs
        or lexeme.kind == "comment"
        or not any(start <= lexeme.start and lexeme.end <= end for start, end in words)
    }
    return Comparison(sorted(each for each in ours if each not in theirs), sorted(theirs - ours))


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the lexer with the parser of pwsh. Nothing is run.")
    parser.add_argument("data", type=Path, nargs="+")
    for path in parser.parse_args().data:
        results = [
            each for each in compare([example.text for example in read_examples(path)]) if each is not None
        ]
        print(f"{path.name}: {rate([not each.only_ours and not each.only_theirs for each in results])}")


if __name__ == "__main__":
    main()

"""Reads Atomic Red Team's PowerShell tests from a local clone, as text. Nothing is run."""

from pathlib import Path

import yaml

from whyflag.errors import DataError
from whyflag.text.clones import committed_files


def commands_by_tactic(clone: Path) -> dict[str, list[str]]:
    """Each test's command with its default arguments. A test can serve several tactics."""
    files = list(committed_files(clone, r"^atomics/Indexes/windows-index\.yaml$"))
    if not files:
        raise DataError(f"{clone}: not a clone of redcanaryco/atomic-red-team")
    found: dict[str, list[str]] = {}
    for tactic, techniques in yaml.safe_load(files[0][1]).items():
        for test in (test for each in techniques.values() for test in each.get("atomic_tests") or []):
            command = test["executor"].get("command")
            if test["executor"]["name"] == "powershell" and command:
                for name, argument in (test.get("input_arguments") or {}).items():
                    command = command.replace(f"#{{{name}}}", str(argument.get("default")))
                found.setdefault(tactic, []).append(command)
    return found

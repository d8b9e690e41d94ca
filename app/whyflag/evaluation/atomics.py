"""Reads Atomic Red Team's PowerShell tests from a local clone, as text. Nothing is run."""

from pathlib import Path

import yaml

from whyflag.errors import DataError
from whyflag.text.clones import committed_files
from whyflag.text.tables import csv_rows


def commands_by_tactic(clone: Path) -> dict[str, list[str]]:
    """Each Windows test's command with its default arguments. A test can serve several tactics."""
    commands = {}
    for _, technique in committed_files(clone, r"^atomics/T[\d.]+/T[\d.]+\.yaml$"):
        for test in yaml.safe_load(technique)["atomic_tests"]:
            if test["executor"]["name"] == "powershell" and (command := test["executor"].get("command")):
                for name, argument in (test.get("input_arguments") or {}).items():
                    command = command.replace(f"#{{{name}}}", str(argument.get("default")))
                commands[test.get("auto_generated_guid")] = command
    found: dict[str, list[str]] = {}
    for _, index in committed_files(clone, r"^atomics/Indexes/Indexes-CSV/windows-index\.csv$"):
        for _, row in csv_rows(index.decode()):
            if row["Test GUID"] in commands:
                found.setdefault(row["Tactic"], []).append(commands[row["Test GUID"]])
    if not found:
        raise DataError(f"{clone}: not a clone of redcanaryco/atomic-red-team")
    return found

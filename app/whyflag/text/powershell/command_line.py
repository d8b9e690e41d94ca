"""Finds the PowerShell code on a Windows command line, or in a batch file."""

import re
from itertools import islice

from whyflag.text.actions import Action
from whyflag.text.allowance import Allowance
from whyflag.text.powershell.launcher import find_powershell, launched_code
from whyflag.text.powershell.names import ENVIRONMENT, program_name
from whyflag.text.powershell.source import Derived, Problem, Source
from whyflag.text.windows.arguments import Argument, split_arguments
from whyflag.text.windows.cmd import LAUNCHER, Cmd

_MOST_ARGUMENTS = 20_000  # Windows allows 32,767 characters
_NESTED_COMMAND = re.compile(r"(?:powershell|pwsh|cmd)(?:\.exe)?[\"']?\s++[-/\w]", re.IGNORECASE)
_PIPED = re.compile(r"echo (.*)\| (?=[^|]*+\Z)")


def read_command_line(source: Source, allowance: Allowance, with_actions: bool) -> list[tuple[int, int]]:
    """Adds what it runs to `source`, and returns the extents that are accounted for."""
    text = source.text[: source.plain_until]
    if source.form == "expanded":
        for line in re.finditer(r"[^\r\n]++", text):
            piped = _PIPED.match(line[0])
            _read_command(
                source, line[0][piped.end() if piped else 0 :], line.span(), piped and piped[1], with_actions
            )
        return [(0, len(text))]
    is_powershell_first = program_name(next(split_arguments(text), Argument("", 0, 0)).text) in (
        "powershell",
        "pwsh",
    )
    launcher = None if is_powershell_first else LAUNCHER.search(text.replace("^", ""))
    is_batch = not is_powershell_first and (
        "\n" in text.strip() or bool(re.match(r"[\s(@]*+set\s", text, re.IGNORECASE))
    )
    if not (
        launcher
        or is_batch
        or re.search(r"\w\^++\w|%\w++:~", text.partition('"')[0] if is_powershell_first else text)
    ):
        return [(0, len(text))] * _read_command(source, text, (0, len(text)), None, with_actions)

    cmd = Cmd(ENVIRONMENT, allowance)
    cmd.run(text)
    if not cmd.is_complete:
        source.problems[Problem("too-complex", 0)] = None
    source.environment = source.environment | cmd.variables
    if with_actions and launcher:
        source.actions.append(Action("command", "cmd", 0, len(text)))
    if cmd.was_disguised and (resolved := cmd.resolved_text()):
        written = LAUNCHER.search(text) if not is_batch else None
        inner = Source(resolved, "expanded", len(resolved), source.environment)
        source.add(
            Derived("cmd", written.end() if written else 0, len(text.rstrip()), resolved, True, source=inner)
        )
        return [(0, len(text))]
    position, is_accounted_for = 0, is_batch
    for command, piped_text in cmd.commands:
        start = text.find(command, position)
        extent = (start, position := start + len(command)) if start >= 0 else (0, len(text))
        is_accounted_for |= _read_command(source, command, extent, piped_text, with_actions)
    return [(0, len(text))] * is_accounted_for


def _read_command(
    source: Source, command: str, extent: tuple[int, int], piped: str | None, with_actions: bool
) -> bool:
    """Whether it starts PowerShell. `extent` is where the command lies, or else what it came from."""
    arguments = list(islice(split_arguments(command.lstrip()), _MOST_ARGUMENTS))
    if not arguments:
        return False
    words, (first, last) = [each.text for each in arguments], extent
    offset = last - len(command.lstrip()) if source.text.endswith(command, first, last) else None

    def place(start: int, end: int) -> tuple[int, int]:
        return extent if offset is None else (offset + start, offset + end)

    program = find_powershell(words)
    if with_actions:
        source.actions.append(Action("command", program_name(words[0]), *extent, list(words[1:])))
        if program or (program == 0 and program_name(words[0]) not in ("powershell", "pwsh")):
            source.actions.append(Action("command", "powershell", *extent, list(words[program + 1 :])))
    if program is None:
        for each in arguments[1:]:  # as for a scheduled task or a service
            if _NESTED_COMMAND.search(each.text):
                inner = Source(each.text, "command-line", len(each.text), source.environment)
                source.add(Derived("command", *place(each.start, each.end), each.text, source=inner))
        return False
    source.runs_powershell = True
    launched = launched_code(words[program + 1 :])
    if piped and (launched is None or launched.text == "-"):
        source.add(Derived("command", *extent, piped, source=Source(piped, environment=source.environment)))
    elif launched and not launched.is_encoded:  # encoded.py finds the others, wherever they are
        start, end = arguments[program + 1 + launched.first].start, arguments[-1].end
        inner = Source(launched.text, environment=source.environment)
        source.add(Derived("command", *place(start, end), launched.text, offset is not None, source=inner))
    return True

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
from whyflag.text.windows.programs import commands_in, is_command_line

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
        "\n" in text.strip()
        or bool(re.match(r"[\s(@]*+(?:set|for|if|call|start|echo)\s", text, re.IGNORECASE))
    )
    if not (
        launcher
        or is_batch
        or re.search(r"\w\^++\w|%\w++:~", text.partition('"')[0] if is_powershell_first else text)
    ):
        return _read_command(source, text, (0, len(text)), None, with_actions)

    cmd = Cmd(ENVIRONMENT, allowance)
    cmd.run(text)
    if not cmd.is_complete:
        source.problems[Problem("too-complex", 0)] = None
    if cmd.has_unresolved:
        source.problems[Problem("unresolved", 0)] = None
    source.environment = source.environment | cmd.variables
    if with_actions and launcher:
        source.actions[
            Action(
                "command", "cmd", 0, len(text), tuple(text[launcher.start() :].lower().split(None, 100)[1:])
            )
        ] = None
    if cmd.was_disguised and (resolved := cmd.resolved_text()):
        written = LAUNCHER.search(text) if not is_batch else None
        inner = Source(resolved, "expanded", len(resolved), source.environment)
        source.add(
            Derived("cmd", written.end() if written else 0, len(text.rstrip()), resolved, True, source=inner)
        )
        return [(0, len(text))]
    position, is_accounted_for = 0, is_batch and not text.lstrip().lower().startswith(("rem", "::"))
    for command, piped_text in cmd.commands:
        start = text.find(command, position)
        extent = (start, position := start + len(command)) if start >= 0 else (0, len(text))
        is_accounted_for |= bool(_read_command(source, command, extent, piped_text, with_actions))
    return [(0, len(text))] * is_accounted_for


def _read_command(
    source: Source, command: str, extent: tuple[int, int], piped: str | None, with_actions: bool
) -> list[tuple[int, int]]:
    """Returns the extent of any PowerShell that it starts. `extent` is the command's, or its origin's."""
    arguments = list(islice(split_arguments(command.lstrip()), _MOST_ARGUMENTS))
    if not arguments:
        return []
    words, (first, last) = [each.text for each in arguments], extent
    offset = last - len(command.lstrip()) if source.text.endswith(command, first, last) else None

    def place(start: int, end: int) -> tuple[int, int]:
        return extent if offset is None else (offset + start, offset + end)

    program = find_powershell(words)
    if with_actions:
        for name, *rest in [
            *commands_in(words),
            *([["powershell", *words[program + 1 :]]] if program is not None else []),
        ]:
            given = tuple(each.lower() for each in rest)
            source.actions[Action("command", program_name(name), *extent, given)] = None
    if program is None:
        for each in arguments[1:]:  # as for a scheduled task or a service
            if _NESTED_COMMAND.search(each.text) or (is_command_line(each.text) and not _is_passive(words)):
                inner = Source(each.text, "command-line", len(each.text), source.environment)
                source.add(Derived("command", *place(each.start, each.end), each.text, source=inner))
        return []
    source.runs_powershell = True
    launched = launched_code(words[program + 1 :])
    if piped and (launched is None or launched.text == "-"):
        source.add(Derived("command", *extent, piped, source=Source(piped, environment=source.environment)))
    elif launched and not launched.is_encoded:  # encoded.py finds the others, wherever they are
        start, end = arguments[program + 1 + launched.first].start, arguments[-1].end
        inner = Source(launched.text, environment=source.environment)
        source.add(Derived("command", *place(start, end), launched.text, offset is not None, source=inner))
    # A script can hold such a line too, with more statements before it, or after an encoded command.
    last = program + 1 + launched.first if launched and launched.is_encoded else -1
    return [place(arguments[program].start, arguments[last].end)]


def _is_passive(words: list[str]) -> bool:
    return Action("command", program_name(words[0]), 0, 0).is_passive

"""Works out one source and all the code that it runs, as a command line and as PowerShell."""

import re

from whyflag.text.actions import Action, Wanted
from whyflag.text.allowance import Allowance, OverBudgetError
from whyflag.text.powershell.command_line import read_command_line
from whyflag.text.powershell.evaluator.interpreter import evaluate_script
from whyflag.text.powershell.pruning import Pruning
from whyflag.text.powershell.source import Derived, Problem, Source
from whyflag.text.powershell.syntax import literals

_DEEPEST = 24  # of code that runs code. Some of those levels become no layer
_STEPS_PER_SOURCE = 50
_CODE_IN_STRING = re.compile(
    r"""'\s*+\)*+\s*+(?:\+\s*+\(*+'|-f\s*+\(*+['\[]|-c?replace|\.replace\()
      | \[char[\[\]] | -bxor | -join\s*+[('] | \^\w++\^""",
    re.VERBOSE | re.IGNORECASE,
)


def analyse(source: Source, allowance: Allowance, wanted: Wanted | None, depth: int = 0) -> None:
    if depth > _DEEPEST:
        source.problems[Problem("too-complex", 0)] = None
        source.derived.clear()
        return
    if not source.is_evaluated:
        code = None
        if source.form != "script":
            code = source.visible[0]
            for start, end in read_command_line(source, allowance, wanted is not None):
                code = code[:start] + " " * (end - start) + code[end:]
        if not source.is_launched:
            evaluate_script(source, allowance, wanted, code)
    if source.form == "script":
        _guess_code_in_strings(source)
        if wanted and wanted.terms is None:
            _note_data(source)
    for each in list(source.derived):
        if each.source is not None:
            try:
                allowance.take_steps(
                    0 if each.source.is_evaluated else _STEPS_PER_SOURCE + len(each.text) // 8
                )
                analyse(each.source, allowance, wanted, depth + 1)
                source.runs_powershell |= each.source.runs_powershell
            except OverBudgetError:
                each.source.problems[Problem("too-complex", 0)] = None
    if source.derived:
        Pruning(source).prune()
    source.is_settled = True


def _guess_code_in_strings(source: Source) -> None:
    """Disguised code in a string may be run in a way that is not modelled, as by a scheduled task."""
    if any(each.source for each in source.derived):  # then such a string is more likely what that was made of
        return
    for kind, start, end in source.visible[1]:
        if end - start > 12 and _CODE_IN_STRING.search(source.text, start + 1, end - 1):
            body = source.text[slice(*literals.string_body(source.text, kind, start, end))]
            text = literals.verbatim_value(body) if kind == "verbatim" else body
            inner = (
                Source(text, "command-line", len(text))
                if re.match(r"(?i)\s*+c\^?m\^?d\b", text)
                else Source(text)
            )
            source.add(Derived("string", start, end, text, is_guess=True, source=inner))


def _note_data(source: Source) -> None:
    """A string is only data unless it is run, or given to something that does more than print or compare."""
    users = [each for each in source.actions if not each.is_passive]
    used = {each for user in users for each in (user.name, *user.arguments)}
    used |= {each.text.lower() for each in source.derived if each.source and not each.is_guess}
    taken = bytearray(len(source.text))
    for start, end in [(each.start, each.end) for each in users] + [
        (each.start, each.end) for each in source.derived
    ]:
        taken[start] = 1
        if source.text.find("{", start, end) < 0:  # a block's own commands decide for the strings in it
            taken[start:end] = b"\1" * (end - start)
    for kind, start, end in source.visible[1]:
        value = source.text[slice(*literals.string_body(source.text, kind, start, end))]
        if not taken[start] and value.lower() not in used:
            source.actions[Action("data", value.lower(), start, end)] = None

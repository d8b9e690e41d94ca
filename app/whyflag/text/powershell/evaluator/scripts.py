"""Turns text that is run into script blocks, and reports the code that is not known."""

import re

from whyflag.text.powershell.evaluator.machine import Call, Machine, ScriptBlock
from whyflag.text.powershell.evaluator.notes import note
from whyflag.text.powershell.evaluator.results import Results
from whyflag.text.powershell.evaluator.values import HOLE, PLACEHOLDER, Unknown, Value
from whyflag.text.powershell.lexer import is_open
from whyflag.text.powershell.names import DOWNLOADS
from whyflag.text.powershell.source import Derived, Site, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.powershell.syntax.parser import parse_script
from whyflag.text.recognition.language import recognise

_STEPS_PER_SCRIPT = 50
_HOLE_AS_STATEMENT = re.compile(rf"(?:\A|[;\r\n])\s*+{HOLE}[\s{HOLE}]*+(?:\Z|;|(?<=[\r\n]))")


def parse(
    machine: Machine, results: Results, code: str | None = None, *, run_at: Site | None = None
) -> ScriptBlock:
    """`code` replaces the source's visible code if parts of that were read another way.

    `run_at` is where the source is run, if all of its text is known.
    """
    source = results.source
    visible, strings = source.visible
    strings = [each for each in strings if code[each.start] != " "] if code else strings
    script = parse_script(
        source.text, code or visible, strings, machine.allowance, machine.is_windows_powershell
    )
    machine.versions_differ |= script.versions_differ
    machine.scripts.append((script, results))
    for position in script.too_complex[:1]:
        machine.trace.report("too-complex", Site(source, position, position))
    for function in script.functions:  # a function may be called from above its definition
        machine.functions.setdefault(function.name, ScriptBlock(function.body, results, function.is_filter))
    unclosed = strings[-1] if strings and is_open(visible, strings[-1]) else None
    if run_at and (unclosed or script.has_lone_bracket) and source.text not in run_at.source.text:
        machine.trace.report("damaged", run_at)  # it was cut off, or we have decoded it wrongly
    if unclosed:
        # The text was cut, or the quote is there to hide the rest. Nothing calls this, so it is read last.
        if unclosed.kind.startswith("expandable") and source.text.find("$", unclosed.start) >= 0:
            # It computes something, and what is done with that has been cut off.
            machine.trace.report("cut", Site(source, unclosed.start, unclosed.start))
        start = unclosed.start + (2 if unclosed.kind.endswith("here") else 1)
        compile_text(machine, source.text[start:], Site(source, start, len(source.text)), "string")
    return ScriptBlock(script.root, results)


def compile_code(machine: Machine, code: Value, node: n.Node, kind: str = "computed") -> list[ScriptBlock]:
    """A block for each text that `code` can be. If it could be anything, that is reported."""
    text = machine.text_of(code)
    texts = text.texts if isinstance(text, Unknown) else (text,)
    machine.uses.absorb(text)
    if isinstance(text, Unknown):
        report_unknown_code(machine, text, node, is_hidden=any(map(_may_hide_code, texts)))
    else:
        note(machine, "run", "powershell", Call(node))
    return list(filter(None, (compile_text(machine, each, machine.site(node), kind) for each in texts)))


def report_unknown_code(
    machine: Machine, code: Unknown, node: n.Node, shell: str = "powershell", *, is_hidden: bool = True
) -> None:
    """Without `is_hidden`, only arguments seem to be unknown."""
    note(machine, "run", shell, Call(node, [code]))
    if is_hidden:
        machine.uses.hand_over(code.carried, machine.site(node), "goes into code that is run")
    is_unused = machine.progress.is_in_unused_function
    if code.origins & DOWNLOADS and not is_unused:
        machine.report("downloaded", node)
    elif code.is_obscure:
        machine.report("unresolved", node)
    elif is_hidden:
        machine.report("external-if-called" if is_unused else "external", node)


def compile_text(
    machine: Machine, text: str, site: Site, kind: str, *, replaces_source: bool = False
) -> ScriptBlock | None:
    """The same text is parsed once, and shown where it was first run."""
    if text not in machine.compiled and text.strip(f" {HOLE}"):
        machine.allowance.steps -= _STEPS_PER_SCRIPT
        if source := add_source(machine, text, site, kind, replaces_source=replaces_source):
            machine.compiled[text] = parse(machine, Results(source), run_at=None if HOLE in text else site)
    return machine.compiled.get(text)


def add_source(
    machine: Machine, text: str, site: Site, kind: str, *, replaces_source: bool = False
) -> Source | None:
    source = machine.trace.new_source(text.replace(HOLE, PLACEHOLDER), site)
    if source:
        derived = Derived(kind, site.start, site.end, source.text, replaces_source, source=source)
        site.source.add(derived).is_partial = HOLE in text
        for language, position in recognise(source.text).foreign:
            machine.trace.report("foreign", Site(source, position, position), language)
    return source


def _may_hide_code(text: str) -> bool:
    """Whether an unknown part is a whole statement, or must hold the other quote of a string."""
    return HOLE in text and bool(
        _HOLE_AS_STATEMENT.search(text) or text.count("'") % 2 or text.count('"') % 2
    )

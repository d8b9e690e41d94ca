"""Follows the programs that are started: PowerShell, cmd, launchers, and the files that the text has made."""

import re
from collections.abc import Sequence
from dataclasses import replace

from whyflag.fields import ENCODED_COMMAND
from whyflag.text.actions import UNKNOWN_PART
from whyflag.text.file_flow import File, hosted_paths, language_of_file
from whyflag.text.harmless import has_log_ending
from whyflag.text.powershell.encoded import decode_command
from whyflag.text.powershell.evaluator.batches import PlacedCommand, placed_commands
from whyflag.text.powershell.evaluator.conversions import items_of
from whyflag.text.powershell.evaluator.files import read_file, write_file
from whyflag.text.powershell.evaluator.invocation import invoke_perhaps
from whyflag.text.powershell.evaluator.machine import Call, Machine, ScriptBlock, collected
from whyflag.text.powershell.evaluator.notes import note, result_of, shown
from whyflag.text.powershell.evaluator.results import Results
from whyflag.text.powershell.evaluator.scripts import (
    add_source,
    compile_code,
    compile_text,
    report_unknown_code,
)
from whyflag.text.powershell.evaluator.uses import carried_words
from whyflag.text.powershell.evaluator.values import (
    ANYTHING,
    HOLE,
    PLACEHOLDER,
    UNKNOWN,
    UNKNOWN_ROOT,
    Unknown,
    Value,
    unknown_from,
)
from whyflag.text.powershell.launcher import (
    find_powershell,
    launched_code,
    launched_file,
    reads_standard_input,
)
from whyflag.text.powershell.names import OUTSIDE_TEXT, program_name
from whyflag.text.powershell.source import FILE, Site, Source
from whyflag.text.powershell.syntax import nodes as n
from whyflag.text.recognition.language import recognise
from whyflag.text.windows.arguments import split_arguments
from whyflag.text.windows.programs import is_command_line, started_by

# A command line that is given to one of these will be run.
_KEEPS_COMMAND_LINES = re.compile(
    r"reg|(?:set|new)-(?:itemproperty|item|service)|invoke-(?:wmi|cim)method|.*(?:setvalue|regwrite|\.create)"
)
_RUNS_A_LINE = re.compile(r"(?:\A|\s)/[ckr]", re.IGNORECASE)
_WHOLE_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_PROGRAM_FILE = re.compile(r"\.(?:exe|com|scr|bat|cmd|ps1|vb[se]|jse?|hta|wsf|msi|lnk|jar)\Z", re.IGNORECASE)
_USUAL_PLACE = re.compile(r"\$env:(\w++)")


def run_program(
    machine: Machine, path: str, values: Sequence[Value], call: Call, code_at: PlacedCommand | None = None
) -> Value:
    """The output of a noted command that is no cmdlet of ours. With `code_at`, cmd has started it."""
    action, given = machine.trace.action(call.action), unknown_from(values)
    is_followed = False
    if _PROGRAM_FILE.search(path[-5:]):
        action.program = path
    if machine.trace.files and (file := machine.trace.files.started(path)):
        _start_file(machine, file, path, call, is_hosted=False)
        if file.original.lower().endswith(".exe") and (name := program_name(file.original)) != action.name:
            call = replace(call)  # a program under another name
            note(machine, "command", name, call)
            action = machine.trace.action(call.action)
    start_hosted_files(machine, call)
    if "-" not in action.name or action.name in ("powershell", "pwsh"):
        for words in _alternatives(machine, values):
            is_followed |= _follow(machine, [action.name, *words], given, call, code_at)
    if is_followed:
        machine.uses.absorb(*values)
        carried = [part for each in values if type(each) is Unknown for part in each.carried]
        machine.uses.hand_over(carried, machine.site(call.node), f"is given to {action.name}")
        return result_of(machine, Call(call.node, action=call.action))
    run_kept_command_lines(machine, values, call)
    return result_of(machine, call)


def start_hosted_files(machine: Machine, call: Call) -> None:
    for path in hosted_paths(machine.trace.action(call.action)) if machine.trace.files else ():
        if file := machine.trace.files.get(path):
            _start_file(machine, file, path, call, is_hosted=True)


def run_kept_command_lines(machine: Machine, values: Sequence[Value], call: Call) -> None:
    """Those that are given to WMI, a service or the registry."""
    if _KEEPS_COMMAND_LINES.fullmatch(machine.trace.action(call.action).name):
        for value in (
            each for given in values for each in (given.values() if type(given) is dict else items_of(given))
        ):
            for text in _texts(machine, value) if type(value) in (str, Unknown) else ():
                if is_command_line(text):
                    with machine.trace.started_by(call.action):
                        run_command_line(machine, text, call.node, unknown_from([value]))


def start_process(machine: Machine, program: Value, arguments: Value, call: Call) -> None:
    """As Start-Process does, which joins the arguments with no quotes."""
    paths = [each for each in _texts(machine, program) if HOLE not in program_name(each)]
    if type(program) is Unknown and not paths:
        report_unknown_program(machine, program, call)
    machine.uses.absorb(program, arguments)
    given = unknown_from([arguments])
    for words in _alternatives(machine, [arguments]):
        line = " ".join(words)
        for path in paths or [shown(program)]:
            name = program_name(path)
            split = (
                [line] if name == "cmd" else [each.text for each in split_arguments(line.replace("\n", " "))]
            )
            values: list[Value] = [given.with_texts(each) if HOLE in each else each for each in split]
            if len(values) == len(items_of(arguments)) and HOLE in line:  # so that they keep their names
                values = [
                    new if type(new) is str else old
                    for new, old in zip(values, items_of(arguments), strict=True)
                ]
            started = Call(call.node, words=values)
            note(
                machine,
                "command",
                name if paths else UNKNOWN_PART,
                started,
                unknown_from([program, arguments]),
            )
            if name == "cmd":
                run_command_line(machine, f"cmd {line}", call.node, given)
            else:
                run_program(
                    machine, shown(program.with_texts(path)) if HOLE in path else path, values, started
                )
        if not paths and type(program) is Unknown:
            may_be_started(machine, program, words, call)


def report_unknown_program(machine: Machine, program: Unknown, call: Call) -> None:
    """Unless it is a plain input, as a parameter is."""
    if program.is_obscure:
        machine.report("unresolved", call.node)
    elif program.texts == ANYTHING and program.origins & OUTSIDE_TEXT:
        machine.report("external", call.node)


def may_be_started(machine: Machine, program: Unknown, words: Sequence[str], call: Call) -> None:
    """A program's name went into the unknown one that is started, as when it is looked up first."""
    site = machine.site(call.node)
    for each in carried_words(program):
        machine.uses.hand_over_together(
            [each, *words], site, "goes into the name of a command", is_ordered=True
        )
    machine.uses.hand_over([program], site, "goes into the name of a command")


def run_command_line(
    machine: Machine, text: str, node: n.Node, given: Unknown = UNKNOWN, *, is_file: bool = False
) -> Value:
    """`given` is what its unknown parts come from."""
    machine.uses.absorb(text)
    if text not in machine.command_lines:
        machine.command_lines[text] = UNKNOWN
        if source := add_source(machine, text, machine.site(node), "cmd"):
            next(reversed(machine.results.source.derived)).is_partial = True  # the script shows it already
            machine.command_lines[text] = run_batch(machine, source, len(source.text), given, is_file=is_file)
    return machine.command_lines[text]


def run_batch(
    machine: Machine, source: Source, length: int, given: Unknown = UNKNOWN, *, is_file: bool
) -> Value:
    """The start of a source, as cmd reads it. Gives the output of its last command."""
    source.plain_until = length
    outer, outputs = machine.results, list[Value]()
    machine.depth += 8
    try:
        for placed in placed_commands(machine, source, length, is_file=is_file):
            machine.results = outer if placed.site.source is outer.source else Results(placed.site.source)
            outputs.append(_run_placed(machine, placed, outputs, given))
    finally:
        machine.results, machine.depth = outer, machine.depth - 8
    return outputs[-1] if outputs else UNKNOWN


def _run_placed(machine: Machine, placed: PlacedCommand, outputs: Sequence[Value], given: Unknown) -> Value:
    command, node = placed.command, n.Node(placed.site.start, placed.site.end)
    piped: Value = command.piped_text
    if piped is None and command.piped_from is not None:
        piped = outputs[command.piped_from]
    elif piped is None and command.input:
        piped = _content(machine, command.input)
    captured = unknown_from([outputs[each] for each in command.captured_from if each < len(outputs)])
    path, name = command.program, program_name(command.program)
    values = [
        given.with_texts(each.replace(PLACEHOLDER, HOLE)) if PLACEHOLDER in each else each
        for each in placed.words
    ]
    redirected = [">>" if command.appends else ">", command.output] if command.output else []
    call = Call(node, piped=None if piped is None else [piped], words=[*values, *redirected])
    note(machine, "command", name, call, captured)
    call.words = values
    if command.is_unresolved:
        report_unknown_code(machine, unknown_from([captured], is_obscure=not captured.origins), node, "cmd")
        may_be_started(machine, captured, placed.words, call)
    elif name.startswith(PLACEHOLDER) and name == path and not command.line.startswith('"'):
        report_unknown_code(machine, given, node, "cmd")
        may_be_started(machine, given, placed.words, call)
    if command.printed is not None:
        output: Value = command.printed.replace(PLACEHOLDER, HOLE)
    elif name == "type" and placed.words:
        output = _content(machine, placed.words[0], call)
    elif name in ("set", "rem"):  # the values of variables are followed by the batch reader
        output = UNKNOWN
    else:
        output = run_program(machine, path, values, call, placed)
    if command.output:
        write_file(machine, command.output, [output], call, appends=command.appends, line_end="")
    return output


def _content(machine: Machine, path: str, call: Call | None = None) -> Value:
    if (text := read_file(machine, path)) is not None:
        return text
    file = machine.trace.files.get(path)
    return (
        result_of(machine, call)
        if call
        else Unknown(origins=file.origins, actions=file.writers)
        if file
        else UNKNOWN
    )


def _follow(
    machine: Machine, words: list[str], given: Unknown, call: Call, placed: PlacedCommand | None
) -> bool:
    """Whether the command is known to run code, which has then been read."""
    name, piped = words[0], collected(call.piped or [])
    if name == "cmd":
        if piped is not None and not _RUNS_A_LINE.search(" ".join(words[1:])):
            _feed_cmd(
                machine,
                call.piped or [],
                call,
                is_read=bool(placed and placed.command.piped_text is not None),
            )
        elif placed is None:  # otherwise the batch reader has gone into it
            run_command_line(machine, " ".join(map(_quoted, words)), call.node, given)
        return True
    if lines := started_by(words):
        with machine.trace.started_by(call.action):
            for line in lines:
                run_command_line(machine, line, call.node, given)
        return True
    if (place := find_powershell(words)) is None or machine.trace.action(call.action).is_passive:
        return False
    if place or name not in ("powershell", "pwsh"):  # behind a launcher, or under another name
        if not any(each.startswith(("-", "/")) for each in words[place + 1 :]):
            return False
        note(
            machine,
            "command",
            "powershell",
            Call(call.node, words=[given.with_texts(each) for each in words[place + 1 :]]),
        )
    return _run_powershell(machine, words[place + 1 :], given, call, placed and placed.after(place))


def _feed_cmd(machine: Machine, piped: Sequence[Value], call: Call, *, is_read: bool) -> None:
    if is_read:
        return
    for words in _alternatives(machine, piped):
        if (text := "\n".join(words)).strip(HOLE + "\n"):
            run_command_line(machine, text, call.node, unknown_from(piped), is_file=True)
        else:
            report_unknown_code(machine, unknown_from(piped), call.node, "cmd")


def _run_powershell(
    machine: Machine, words: list[str], given: Unknown, call: Call, placed: PlacedCommand | None
) -> bool:
    machine.trace.runs_powershell |= not machine.results.source.handed_to
    launched, blocks, piped = launched_code(words), list[ScriptBlock](), list[ScriptBlock]()
    site = Site(
        machine.results.source, (call.data or call.node).start if words else call.node.start, call.node.end
    )
    node = n.Node(site.start, site.end)
    if call.piped and reads_standard_input(words):
        code = call.piped[0] if len(call.piped) == 1 else machine.joined("\n", call.piped)
        piped = compile_code(machine, code, call.node, "command")
    if (path := launched_file(words)) and (file := machine.trace.files.get(path.replace(HOLE, UNKNOWN_PART))):
        _start_file(machine, file, path, call, is_hosted=False)
    if launched is None or launched.text == "-":
        if not piped:
            return False
    elif HOLE in launched.text:
        blocks = compile_code(
            machine, given if launched.is_encoded else given.with_texts(launched.text), node
        )
    elif not launched.is_encoded:
        exact = placed.site_from(launched.first) if placed else None
        block = compile_text(
            machine, launched.text, exact or site, "command", replaces_source=exact is not None
        )
        blocks = [block] if block else []
    elif _is_whole(words[launched.first :]) or launched.text not in machine.results.source.text:
        # One that is wrapped or cut is found where it stands, as encoded text.
        blocks = compile_code(machine, machine.attempt(decode_command, launched.text), node, ENCODED_COMMAND)
    for block in [*blocks, *piped]:
        with machine.variables.new_scope():
            if call.piped:
                machine.variables.set("input", call.piped)
            machine.uses.settle(invoke_perhaps(machine, block))
    return True


def _is_whole(words: Sequence[str]) -> bool:
    return bool(_WHOLE_BASE64.fullmatch(words[0])) and all(each.startswith(("-", "/")) for each in words[1:2])


def _start_file(machine: Machine, file: File, path: str, call: Call, *, is_hosted: bool) -> None:
    if bool(machine.results.source.handed_to) != file.may_exist:  # a path alone is too often handed on
        return
    opener = machine.trace.action(call.action).name
    if has_log_ending(path) and (not is_hosted or opener == "invoke-item"):  # it is opened, to be read
        return
    made = Unknown(origins=file.origins, actions=file.writers)
    note(
        machine,
        "start",
        program_name(path),
        Call(call.node, [Unknown((path,)) if HOLE in path else path]),
        made,
    )
    _, site = machine.trace.unread_files.pop(file.key, (None, machine.site(call.node)))
    text = "".join(file.pieces)
    if not text.strip(HOLE + " \r\n"):
        if file.pieces and language_of_file(path):
            report_unknown_code(machine, made, call.node)
        return
    language = language_of_file(path) or recognise(text).language
    if language == "powershell":
        code = made.with_texts(text) if HOLE in text else text
        outer, machine.results = machine.results, Results(site.source)
        try:
            blocks = compile_code(machine, code, n.Node(site.start, site.end), FILE)
        finally:
            machine.results = outer
        for block in blocks:
            machine.uses.settle(invoke_perhaps(machine, block, call.positional))
    elif text not in machine.command_lines and (source := add_source(machine, text, site, FILE)):
        machine.command_lines[text] = UNKNOWN
        if language == "batch" or (language == "command-line" and not is_hosted):
            run_batch(machine, source, len(source.text), made, is_file=True)
        else:
            machine.trace.report(
                "foreign", Site(source, 0, 0), language if language != "command-line" else "unknown"
            )
            machine.uses.hand_over_other(
                source.text, Site(source, 0, len(source.text)), "is in a file that is started"
            )


def _texts(machine: Machine, value: Value) -> tuple[str, ...]:
    """All that it can be, with a HOLE for each unknown part and %NAME% for a usual folder."""
    text = machine.text_of(value)
    if not isinstance(text, Unknown):
        return (text,)
    usual = next(filter(None, map(_USUAL_PLACE.fullmatch, sorted(text.origins))), None)
    return tuple(UNKNOWN_ROOT.sub(f"%{usual[1]}%", each, 1) if usual else each for each in text.texts)


def _alternatives(machine: Machine, values: Sequence[Value]) -> list[list[str]]:
    """The words of a command, once for each text that one of them can be."""
    texts = [_texts(machine, each) for value in values if value is not None for each in items_of(value)]
    machine.allowance.steps -= len(texts)
    return [[each[min(n, len(each) - 1)] for each in texts] for n in range(max(map(len, texts), default=1))]


def _quoted(word: str) -> str:
    """As PowerShell passes it to a program."""
    return f'"{word}"' if " " in word and '"' not in word and not word.startswith("/") else word

"""The code that one log record holds: first where its kind or product keeps it, then anywhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from whyflag.errors import TooLargeError
from whyflag.limits import MAX_SCRIPTS_PER_RECORD
from whyflag.logs import windows_events
from whyflag.logs.context import ContextValues, process_context, record_context, shortened
from whyflag.logs.field_names import SERVICE_EVENTS
from whyflag.logs.field_text import FieldText, distinct, gist
from whyflag.logs.kinds import Kind, kind_of, without_code
from whyflag.logs.messages import WRAPPED, is_wrapped, labelled_fields
from whyflag.logs.processes import Family, Process, commands_by_role, family_in
from whyflag.logs.record_fields import Fields
from whyflag.logs.script_blocks import ScriptBlock, script_block_in
from whyflag.logs.search import code_in, code_within
from whyflag.schema import Context, Notice

# The fields in which Hayabusa, Wazuh and EvtxECmd turn line breaks into spaces or commas.
_FLATTENING = re.compile(r"(?i)^(?:details|allfieldinfo|payload)\.|win\.eventdata\.")
_COMMENT = re.compile(r"(?:^|[\s;{}()])#")
_FLATTENED = Notice(
    code="damaged_record", message="This export drops line breaks, so a comment may hide the code after it."
)
_CUT = Notice(code="damaged_record", message="The record says that its text is cut short.")
_NO_FAMILY = Family(Process(), Process())


class Part(NamedTuple):
    """A whole script or command line, unless `total` is above 1."""

    text: str
    context: Context
    block_id: str | None = None
    number: int = 1
    total: int = 1
    missing: tuple[Notice, ...] = ()
    is_mentioned: bool = False  # of another process, such as the parent, which may have a record of its own


def parts_in(fields: Fields) -> list[Part]:
    """At least one that is the record's own. With none, the error says whether that is as it should be."""
    kind = kind_of(fields)
    windows_events.name_unnamed_values(fields, kind)
    if block := script_block_in(fields, kind):
        parts = _block_parts(fields, kind, block)
    elif windows_events.is_powershell_event(fields, kind):
        parts = _powershell_parts(fields, kind) or _parts(fields, kind)
    else:
        parts = [part for each in fields.by_item() for part in _parts(each, kind)]
    if not parts:
        raise without_code(fields, kind)
    if len(parts) > MAX_SCRIPTS_PER_RECORD:
        raise TooLargeError(f"the record holds more than {MAX_SCRIPTS_PER_RECORD} scripts")
    if all(part.is_mentioned for part in parts):
        parts[0] = parts[0]._replace(is_mentioned=False)
    return parts


def _block_parts(fields: Fields, kind: Kind, block: ScriptBlock) -> list[Part]:
    family, shared = _family_of_powershell(fields), record_context(fields, kind.event_id)
    context = shared | process_context(fields, family) | {"path": _script_path(fields)}
    parts = [
        part._replace(block_id=block.block_id, number=block.number, total=block.total)
        for part in _as_parts(block.texts, context, _damage(block.fault), are_scripts=True)
    ]
    if not kind.code_event:  # another product's record, which can hold more
        parts += _as_parts([*_searched(fields, [*block.texts, *_command_lines(family)])], context)
    if pasted_below := code_within(block.rest):
        parts += _as_parts([FieldText(pasted_below, "Message")], {})
    return [*parts, *_mentioned(fields, shared, family, with_own=True)]


def _script_path(fields: Fields) -> str | None:
    """Chainsaw's `path` is the log's."""
    paths = (each for each in fields.every("path") if not each.lower().endswith(".evtx"))
    return shortened(next(paths, ""))


def _family_of_powershell(fields: Fields) -> Family:
    """PowerShell writes its own events, so the process that logged one is the one that ran its code."""
    family = family_in(fields, commands_by_role(fields))
    family.own.pid = fields.number("logger_pid") or family.own.pid
    return family


def _powershell_parts(fields: Fields, kind: Kind) -> list[Part]:
    family = _family_of_powershell(fields)
    own, hosts = windows_events.powershell_commands(fields, kind, family.own.commands)
    context = record_context(fields, kind.event_id) | process_context(fields, family)
    mentioned = _as_parts(hosts, context, is_mentioned=True)
    return [*_as_parts(distinct(own), context, _wrapping(fields, own), are_scripts=True), *mentioned]


def _parts(fields: Fields, kind: Kind) -> list[Part]:
    held, commands = _held(fields, kind), commands_by_role(fields)
    if not held and not commands and fields.first("message"):
        windows_events.read_message(fields, kind)
        held, commands = _held(fields, kind), commands_by_role(fields)
    family = family_in(fields, commands) if commands else _NO_FAMILY
    own = held or _whole_commands(fields, kind, family.own.commands)
    own = [*own, *windows_events.registry_commands(fields), *_other_scripts(fields)]
    if not (own and kind.log and kind.code_event):  # Windows keeps the code of such an event in one place
        own += _searched(fields, [*own, *_command_lines(family)])
    if not own and not commands:
        return []
    shared = record_context(fields, kind.event_id)
    mentioned = _mentioned(fields, shared, family, with_own=bool(held))
    if not own:
        return mentioned
    if not commands and kind.code_event not in SERVICE_EVENTS:  # a service's ImagePath has not run yet
        family = family_in(fields, {})
    context = shared | process_context(fields, family)
    if fields.first("command"):
        context["path"] = _script_path(fields)
    is_cut = fields.first("is_complete").lower() == "false" or fields.first("is_cut").lower() in ("true", "1")
    missing = (_CUT,) if is_cut else _wrapping(fields, own)
    first_of_each = {each.text: each for each in reversed(own)}
    return [*_as_parts([*reversed(first_of_each.values())], context, missing), *mentioned]


def _command_lines(family: Family) -> list[FieldText]:
    return [each for process in (family.own, family.parent, *family.others) for each in process.commands]


def _held(fields: Fields, kind: Kind) -> list[FieldText]:
    """The code that a record is about, where that is not its process's command line."""
    return distinct(
        fields.named_texts("script")
        or fields.all_named_texts("command")
        or windows_events.persistent_commands(fields, kind)
    ) or [entry for each in fields.named_texts("history") for entry in _history_entries(each)]


def _history_entries(history: FieldText) -> list[FieldText]:
    entries = history.text.split("¶", MAX_SCRIPTS_PER_RECORD // 2)
    return [history._replace(text=each.replace("¶", "\n")) for each in entries if each.strip()]


def _whole_commands(fields: Fields, kind: Kind, commands: Sequence[FieldText]) -> list[FieldText]:
    """A shipper can cut a field, and leave the message whole."""
    if not commands or "CommandLine: " not in (message := fields.first("message")):
        return list(commands)
    whole = str(labelled_fields(message, kind.code_event)[0].get("CommandLine", ""))
    return [each._replace(text=whole) if whole.startswith(each.text) else each for each in commands]


def _other_scripts(fields: Fields) -> list[FieldText]:
    scripts = [*fields.named_texts("host_application"), *fields.all_named_texts("guessed_script")]
    return [
        each for each in scripts if each.text.lower() not in ("true", "false") and not each.text.isdecimal()
    ]


def _searched(fields: Fields, found: Sequence[FieldText]) -> Iterator[FieldText]:
    """The values that look like code, less further copies of what was `found`."""
    names = {each.field for each in found}
    gists: list[str] = []
    for leaf in fields.leaves:
        if not (code := code_in(leaf.text)) or leaf.key.written in names or leaf.key.is_about_a_rule:
            continue
        text, is_whole = code
        gists = gists or [gist(each.text) for each in found]
        # In a sentence, only its opening is sure to be the command's.
        telling = gist(text if is_whole else " ".join(text.split(maxsplit=2)[:2]))
        if not any(telling in each for each in gists):
            if len(gists) > MAX_SCRIPTS_PER_RECORD:
                raise TooLargeError(f"the record holds more than {MAX_SCRIPTS_PER_RECORD} scripts")
            gists.append(gist(text))
            yield FieldText(text, leaf.key.written)


def _mentioned(fields: Fields, shared: ContextValues, family: Family, with_own: bool) -> list[Part]:
    families = [family] if with_own and family.own.commands else []
    for each in (family.parent, *family.others):
        if each.commands:
            families.append(Family(replace(each, role=("parent",)), Process()))
    return [
        part
        for each in families
        for part in _as_parts(each.own.commands, shared | process_context(fields, each), is_mentioned=True)
    ]


def _as_parts(
    texts: Sequence[FieldText],
    context: ContextValues,
    missing: tuple[Notice, ...] = (),
    are_scripts: bool = False,
    is_mentioned: bool = False,
) -> list[Part]:
    parts = []
    for text, field in texts:
        is_flattened = (
            are_scripts and "\n" not in text and _FLATTENING.search(field) and _COMMENT.search(text)
        )
        own = Context.model_validate(context | {"field": shortened(field)})
        own_missing = (*missing, _FLATTENED) if is_flattened else missing
        parts.append(Part(text, own, missing=own_missing, is_mentioned=is_mentioned))
    return parts


def _wrapping(fields: Fields, texts: Sequence[FieldText]) -> tuple[Notice, ...]:
    is_broken = is_wrapped(fields.first("message")) and any("\n" in each.text for each in texts)
    return _damage(WRAPPED if is_broken else None)


def _damage(fault: str | None) -> tuple[Notice, ...]:
    if not fault:
        return ()
    return (Notice(code="damaged_record", message=f"Only the event's message was exported, and {fault}."),)

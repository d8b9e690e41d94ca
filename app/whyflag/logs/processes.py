"""The processes that a record describes: the one that it is about, its parent, and any others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from whyflag.logs.command_lines import command_lines, image_among, nearest
from whyflag.logs.field_text import FieldText
from whyflag.logs.key_words import Role
from whyflag.logs.record_fields import Fields

# In these events the target is a process that was opened or written to, and no child.
_ACROSS_PROCESSES = re.compile(r"(?i)cross.?proc|remote.?thread|inject|open.?process|process.?access")
_PID = re.compile(r"[0-9]{1,10}|0x[0-9a-fA-F]{1,16}")
_LARGEST_PID = 2**32 - 1
_OWN_ORDER: list[Role] = [("target",), (), ("actor",)]
_PARENTS: dict[Role, list[Role]] = {
    ("target",): [("target", "parent"), (), ("actor",), ("parent",)],
    (): [("parent",), ("actor",)],
    ("actor",): [("actor", "parent"), ("parent",)],
}


@dataclass(slots=True)
class Process:
    commands: Sequence[FieldText] = ()
    image: str = ""
    pid: int | None = None
    guid: str = ""
    user: str = ""
    role: Role = ()


class Family(NamedTuple):
    own: Process
    parent: Process
    others: Sequence[Process] = ()


def family_in(fields: Fields, commands: dict[Role, list[FieldText]]) -> Family:
    if not fields.processes and not commands:
        return Family(Process(), Process())
    commands = dict(commands)
    order = _OWN_ORDER
    if ("target",) in commands and _ACROSS_PROCESSES.search(" ".join(fields.every("kind"))):
        order = [*_OWN_ORDER[1:], ("target",)]
    own_role = _first_among(order, commands, ())
    own = _process(fields, own_role, commands.pop(own_role, []))
    if own_role == ("target",) and _texts(commands.get((), [])) == _texts(own.commands):
        del commands[()]  # Sentinel's ASIM gives the new process under both names
    possible = _PARENTS[own_role]
    parent_role = _first_among(possible, commands, (*own_role, "parent"))
    parent = _process(fields, parent_role, commands.pop(parent_role, []))
    # The parent's program and ids can stand under another name than its command line.
    for role in possible:
        if not parent.image and role and role not in commands and (other := _process(fields, role, [])).image:
            parent.image, parent.pid, parent.guid = (
                other.image,
                parent.pid or other.pid,
                parent.guid or other.guid,
            )
    if parent.pid is None:
        parent.pid = _pid(nearest(fields.processes.get(own_role, {}), "parent_pid", own.commands))
    _take_named(fields, own, parent)
    return Family(own, parent, [_process(fields, role, theirs) for role, theirs in commands.items()])


def _first_among(roles: list[Role], commands: dict[Role, list[FieldText]], default: Role) -> Role:
    for role in roles:
        if role in commands:
            return role
    return default


def commands_by_role(fields: Fields) -> dict[Role, list[FieldText]]:
    found = {role: command_lines(aspects, role) for role, aspects in fields.processes.items()}
    named_line = ["line" in each.field.lower() for codes in found.values() for each in codes]
    if any(named_line) and not all(named_line):
        found = {role: list(filter(_is_more_than_a_word, codes)) for role, codes in found.items()}
    if not named_line and fields.has("cim_process"):  # Splunk's CIM. Elsewhere `process` is a program's name
        is_cim = bool(fields.first("cim_host"))
        found[()] = [each for each in fields.named_texts("cim_process") if is_cim or " " in each.text]
        found[("parent",)] = fields.named_texts("cim_parent") if found[()] else []
    for role, field in (((), "command_line"), (("parent",), "parent_command_line")):
        if mapped := fields.named_texts(field):
            # What else the record holds is still read, but no longer taken for this process.
            for taken in _OWN_ORDER[:2] if not role else [role]:
                found[("other", *taken)] = found.pop(taken, [])
            found = {each: _without(codes, mapped) for each, codes in found.items()} | {role: mapped}
    return {role: codes for role, codes in found.items() if codes}


def _is_more_than_a_word(command: FieldText) -> bool:
    """A field such as ShowCommand ends like a command line's, and holds a keyword."""
    return "line" in command.field.lower() or not re.fullmatch(r"\w+", command.text)


def _without(codes: list[FieldText], taken: list[FieldText]) -> list[FieldText]:
    return [each for each in codes if each.text not in _texts(taken)]


def _texts(codes: Sequence[FieldText]) -> list[str]:
    return [each.text for each in codes]


def _process(fields: Fields, role: Role, commands: list[FieldText]) -> Process:
    if not (aspects := fields.processes.get(role)):
        return Process(commands, role=role)
    written_pid = nearest(aspects, "pid", commands)
    pid, guid = _pid(written_pid), nearest(aspects, "guid", commands)
    if pid is None and written_pid.isdecimal():  # too large for Windows, so it is the product's own
        guid = guid or written_pid
    image, user = image_among(aspects, role, commands), nearest(aspects, "user", commands)
    return Process(commands, image, pid, guid, user, role)


def _pid(written: str) -> int | None:
    if not written or not _PID.fullmatch(written := written.strip().removesuffix(".0")):
        return None
    pid = int(written, 16 if "x" in written else 10)
    return pid if pid <= _LARGEST_PID else None


def _take_named(fields: Fields, own: Process, parent: Process) -> None:
    """The names that a user gave, and those of field_names.py whose words mislead."""
    if (pid := _pid(fields.first("pid"))) is not None:
        if parent.pid is None and (new := fields.named_texts("new_pid")):
            beside = f"{new[0].field.rpartition('.')[0]}.ProcessId".lstrip(".").lower()
            written = (e.text for e in fields.leaves if e.key.aspect and e.key.written.lower() == beside)
            parent.pid = _pid(next(written, ""))
        own.pid = pid
    if (pid := _pid(fields.first("parent_pid"))) is not None:
        parent.pid = pid
    if not own.guid and (unique := fields.first("falcon_id")).isdecimal() and int(unique[:30]) > _LARGEST_PID:
        own.guid = unique
    own.image = fields.first("image") or own.image
    own.guid = fields.first("process_guid") or own.guid
    parent.image = fields.first("parent") or parent.image
    parent.guid = fields.first("parent_guid") or parent.guid

"""One process's command line, from whichever of its fields a product has: the line, a list, or its halves."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, takewhile
from subprocess import list2cmdline

from whyflag.logs.field_text import FieldText, distinct
from whyflag.logs.key_words import Aspect, Role
from whyflag.logs.record_fields import Aspects, Leaf
from whyflag.logs.search import starts_as_code

_PROGRAM = re.compile(r"(?i)\.(?:exe|com|scr)\Z")
_OF_A_PROCESS = re.compile(r"\b(?:proc|process|command|cmd|argv)\b")


def command_lines(aspects: Aspects, role: Role) -> list[FieldText]:
    lines = distinct(_lines(_strings(aspects, "command_line")))
    arguments = aspects.get("arguments") or ([] if lines else _strings(aspects, "parameters"))
    if not arguments or any("line" in each.field.lower() and " " in each.text.strip('" ') for each in lines):
        return lines
    whole = _with_program(arguments, lines, aspects, role)
    return [whole, *lines[1:]] if whole else lines


def _strings(aspects: Aspects, aspect: Aspect) -> list[Leaf]:
    return [each for each in aspects[aspect] if isinstance(each.value, str)] if aspect in aspects else []


def _lines(leaves: list[Leaf]) -> list[FieldText]:
    """A list under one name holds several command lines, or the words of one."""
    if len(leaves) < 2:
        return [FieldText(each.text, each.key.written) for each in leaves]
    found = []
    for key, own in groupby(leaves, lambda each: each.key):
        first, *rest = values = [each.text for each in own]
        is_program = " " not in first or _PROGRAM.search(first)
        has_arguments = any(each != first and not _PROGRAM.search(each) for each in rest)
        if is_program and has_arguments and not key.words.endswith("s"):
            values = [list2cmdline(values)]
        found += [FieldText(value, key.written) for value in values]
    return found


def _with_program(
    arguments: list[Leaf], lines: list[FieldText], aspects: Aspects, role: Role
) -> FieldText | None:
    """Some products count the program among the arguments, and some do not."""
    key = arguments[0].key
    values = [each.text for each in arguments if each.key is key]
    text = list2cmdline(values) if len(values) > 1 else values[0]
    program = lines[0].text if lines else image_among(aspects, role, [FieldText(text, key.written)])
    if key.aspect == "parameters" and not _PROGRAM.search(program):
        return None
    if not program:  # a web request has arguments too
        return (
            FieldText(text, key.written) if _OF_A_PROCESS.search(key.words) or starts_as_code(text) else None
        )
    first_word = text.split('"')[1] if text.startswith('"') else text.partition(" ")[0]
    if text.strip('"') == program.strip('"'):
        return None if lines else FieldText(text, key.written)
    if _stem(program) != _stem(first_word):
        text = f"{list2cmdline([program]) if _PROGRAM.search(program) else program} {text}"
    return FieldText(text, key.written)


def _stem(program: str) -> str:
    return _PROGRAM.sub("", re.split(r"[\\/]", program.strip('" '))[-1]).lower()


def _closeness(leaf: Leaf, commands: Sequence[FieldText]) -> int:
    """How many steps its path shares with the command line's."""
    return _shared_steps(leaf.key.written, commands[0].field) if commands else 0


@lru_cache(maxsize=4096)
def _shared_steps(path: str, other: str) -> int:
    steps = zip(path.split(".")[:-1], other.split("."), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))


def nearest(aspects: Aspects, aspect: Aspect, commands: Sequence[FieldText]) -> str:
    if not (found := aspects.get(aspect)):
        return ""
    return (max(found, key=lambda each: _closeness(each, commands)) if len(found) > 1 else found[0]).text


def image_among(aspects: Aspects, role: Role, commands: list[FieldText]) -> str:
    """A whole path is better than a name."""
    found = _strings(aspects, "image")
    if "file" in aspects and (commands or role):
        found += [each for each in aspects["file"] if _PROGRAM.search(each.text)]
    if len(found) > 1:
        found.sort(
            key=lambda each: (_closeness(each, commands), "\\" in each.text, each.key.aspect == "image"),
            reverse=True,
        )
    return found[0].text if found else ""

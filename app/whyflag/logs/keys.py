"""A field's name, with all that follows from it alone. Logs repeat names, so each is worked out once."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from whyflag.logs.field_map import NO_MAP, FieldMap
from whyflag.logs.field_names import EMBEDDED, HAYABUSA_DETAILS, NAMES, WRAPPERS
from whyflag.logs.key_words import Aspect, Role, aspect_of, guess, is_about_a_rule, role_of, words_of

Ranks = tuple[tuple[str, int], ...]  # each field that a name can give, and how good it is: lower is better

MAPPED = -1  # the rank of a user's own name
_KEPT = 200  # of a path, which could be as long as the record
# The XML in a JSON object; Elasticsearch's second copy of a field; Sentinel's type and time zone.
_NO_PART_OF_THE_NAME = re.compile(
    r"^#(?:attributes|text)$|_attributes$|(?:^|\.)(?:keyword|caseless)$|(?<=_line)\.text$|(?<=..)_[sdtg]$"
    r"| ?[\[(](?:UTC|Local ?Time)[\])]$"
)
_CODE = (
    "script_block",
    "command",
    "history",
    "command_line",
    "parent_command_line",
    "script",
    "guessed_script",
)
_IGNORED = re.compile(r"[\s_@#]")


@dataclass(frozen=True, eq=False, slots=True)
class Key:
    written: str
    path: str  # as field_names.py spells it
    words: str
    table: dict[str, Ranks]
    ranks: Ranks = ()
    last: str = ""
    aspect: Aspect | None = None
    role: Role = ()
    names_code: bool = False
    is_about_a_rule: bool = False
    may_pack_fields: bool = False
    is_wazuh_data: bool = False


@lru_cache(maxsize=16)
def root_key(field_map: FieldMap) -> Key:
    table: defaultdict[str, Ranks] = defaultdict(tuple)
    for field, name in field_map.names:
        table[_plain(_NO_PART_OF_THE_NAME.sub("", name))] += ((field, MAPPED),)
    for field, names in NAMES.items():
        for rank, name in enumerate(names):
            table[name] += ((field, rank),)
    return Key("", "$", "", dict(table))


@lru_cache(maxsize=8192)
def key_under(parent: Key, name: str) -> Key:
    own = _NO_PART_OF_THE_NAME.sub("", name[-_KEPT:])
    if not (plain := _plain(own)):
        return parent
    written = f"{parent.written}.{name}".lstrip(".")[-_KEPT:]
    if parent.path == "$" and name.lower() in WRAPPERS:
        return Key(written, "$", "", parent.table, last=plain)
    path, words = f"{parent.path}.{plain}"[-_KEPT:], f"{parent.words} {words_of(own)}".lstrip()[-_KEPT:]
    # A user names a field as it is written, with its wrapper too.
    endings = {*_endings(path), *_endings(_plain(written))}
    ranks = tuple(rank for ending in endings for rank in parent.table.get(ending, ()))
    if guessed := guess(words):
        ranks += ((guessed.field, guessed.doubt + path.count(".")),)
    # These speak of the process that wrote the event, or of code that is no process's command line.
    is_apart = name == "ProcessID" or any(field in ("logger_pid", "command", "script") for field, _ in ranks)
    aspect = None if is_apart else aspect_of(words)
    last = plain.rpartition(".")[2]
    names_code = aspect in ("command_line", "arguments") or any(field in _CODE for field, _ in ranks)
    return Key(
        written,
        path,
        words,
        parent.table,
        ranks,
        last,
        aspect,
        role_of(words),
        names_code,
        is_about_a_rule(words),
        may_pack_fields=last in (*EMBEDDED, *HAYABUSA_DETAILS),
        is_wazuh_data=".win.eventdata." in path,
    )


def fields_named(name: str) -> list[str]:
    """The fields that a column of this name can give."""
    key = key_under(root_key(NO_MAP), name[-_KEPT:])
    fields = [field for field, _ in key.ranks if not field.startswith("guessed_")]
    # A script's first line can end in "command", as in `function Find-Command`.
    is_sure = key.aspect == "command_line" and key.words.endswith("line") and "-" not in name
    return [*fields, "command_line"] if is_sure else fields


def _plain(name: str) -> str:
    return _IGNORED.sub("", name.lower())


def _endings(path: str) -> list[str]:
    parts = path.split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]

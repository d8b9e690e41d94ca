"""A record of any shape as a flat list of values, each of which can be found by what its name says."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.limits import MAX_RECORD_DEPTH, MAX_SCRIPTS_PER_RECORD
from whyflag.logs.embedded import chainsaw_fields, from_wazuh, hayabusa_fields, without_entities
from whyflag.logs.event_xml import event_fields
from whyflag.logs.field_map import NO_MAP, FieldMap
from whyflag.logs.field_names import EMBEDDED, HAYABUSA_DETAILS
from whyflag.logs.field_text import FieldText
from whyflag.logs.key_words import Aspect, Role
from whyflag.logs.keys import MAPPED, Key, key_under, root_key
from whyflag.logs.messages import text_fields
from whyflag.text.bounded_json import parse_json

Item = tuple[int, ...]  # which object of which list it lies in, from the outermost list in

_NESTED, _NUMBERS = (dict, list), (int, float)
_LONG = 200  # of a name, only the end is kept
_NO_VALUE = {"", "-", "?", "n/a", "(empty)", "null"}  # as Windows, Sysmon, Hayabusa and Kibana write it
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.\s]\d{3}){1,5}|\d{1,18})(?:\.0)?")  # as a spreadsheet may write it
_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
# A list of objects such as {"name": "CommandLine", "value": "..."}, or EvtxECmd's <Data Name="...">.
_PAIR_NAMES, _PAIR_VALUES = ("@Name", "Name", "name", "Key", "key", "field"), ("#text", "Value", "value")


@dataclass(slots=True)
class Leaf:
    key: Key
    value: Any
    text: str  # empty if it has no value
    item: Item


Aspects = dict[Aspect, list[Leaf]]  # what a record says of one process
_Ranked = tuple[int, Leaf]


class Fields:
    def __init__(self, record: object, field_map: FieldMap = NO_MAP) -> None:
        self.field_map = field_map
        self.leaves: list[Leaf] = []  # those with a value, less texts that were unpacked into others
        self.processes: dict[Role, Aspects] = {}
        self.has_empty_code_field = False
        self._root = root_key(field_map)
        self._found: dict[str, list[_Ranked]] = {}  # by field
        self._items = 0
        self._has_xml = False
        if isinstance(record, str):
            is_xml = record.lstrip("\ufeff \t\r\n-").startswith("<") and not re.match(r"<\d", record)
            record = event_fields(record) if is_xml else {"_raw": record}
        if not isinstance(record, (dict, Mapping)):
            raise InvalidInputError("a record must be an object, or a string of event XML")
        self._add(dict(record), self._root, (), 0)
        if self.first("source_type").lower().startswith("xmlwineventlog") and not self._has_xml:
            self._keep_only(map(_unescaped, self.leaves))

    def has(self, field: str) -> bool:
        """Even with no value."""
        return field in self._found

    def raw(self, field: str) -> list[Any]:
        """The values under the field's best name that has any."""
        if field not in self._found:
            return []
        best = min(rank for rank, _ in self._found[field])
        return [leaf.value for rank, leaf in self._found[field] if rank == best]

    def named_texts(self, field: str) -> list[FieldText]:
        """The values under the field's best name that has any which are not blank."""
        if field not in self._found:
            return []
        filled = self._filled(field)
        return [FieldText(leaf.text, leaf.key.written) for rank, leaf in filled if rank == filled[0][0]]

    def all_named_texts(self, field: str) -> list[FieldText]:
        """The values under all of the field's names, best first. A user's own name stands alone."""
        if field not in self._found:
            return []
        return [FieldText(leaf.text, leaf.key.written) for _, leaf in self._filled(field)]

    def texts(self, field: str) -> list[str]:
        return [each.text for each in self.named_texts(field)] if field in self._found else []

    def every(self, field: str) -> list[str]:
        return [leaf.text for _, leaf in self._filled(field)] if field in self._found else []

    def first(self, field: str) -> str:
        if field not in self._found:
            return ""
        found = self._found[field]
        _, leaf = min(found, key=_order) if len(found) > 1 else found[0]
        return leaf.text

    def is_mapped(self, field: str) -> bool:
        return bool(self.field_map.names) and any(rank == MAPPED for rank, _ in self._found.get(field, ()))

    def number(self, field: str) -> int | None:
        for text in self.every(field):
            if whole := _WHOLE_NUMBER.fullmatch(text.strip()):
                return int(text if text.isdecimal() else re.sub(r"\D", "", whole[1]))
        return None

    def add(self, record: dict[str, Any], under: str) -> None:
        """Adds what was found in another field."""
        self._add(record, key_under(self._root, under), (), 0)

    def by_item(self) -> list["Fields"]:
        """An alert can list several processes. Each comes with what lies around it, and no other."""
        listed = self.leaves if self._items else []
        items = dict.fromkeys([leaf.item for leaf in listed if leaf.item and _names_code(leaf)])
        if not items:
            return [self]
        if len(items) > MAX_SCRIPTS_PER_RECORD:
            raise TooLargeError(f"the record holds more than {MAX_SCRIPTS_PER_RECORD} scripts")
        own: dict[Item, list[Leaf]] = {item: [] for item in [(), *items]}
        for leaf in self.leaves:
            own[next(each for each in _outwards(leaf.item) if each in own)].append(leaf)
        views = []
        for item, leaves in own.items():
            around = [leaf for each in _outwards(item)[1:] for leaf in own.get(each, ()) if leaf.item == each]
            views.append(view := Fields({}, self.field_map))
            view._keep_only(leaves)
            known = {field.removeprefix("guessed_") for field in view._found}
            for leaf in around:
                if not _names_code(leaf) and not any(field in known for field, _ in leaf.key.ranks):
                    view._index(leaf)
        return views

    def _filled(self, field: str) -> list[_Ranked]:
        found = self._found[field]
        if len(found) == 1:
            return found if found[0][1].text else []
        filled = sorted([each for each in found if each[1].text], key=_order)
        return [each for each in filled if each[0] == MAPPED] or filled

    def _keep_only(self, leaves: Iterable[Leaf]) -> None:
        self.leaves, self.processes, self._found = list(leaves), {}, {}
        for leaf in self.leaves:
            self._index(leaf)
            if aspect := leaf.key.aspect:
                self.processes.setdefault(leaf.key.role, {}).setdefault(aspect, []).append(leaf)

    def _index(self, leaf: Leaf) -> None:
        for field, rank in leaf.key.ranks:
            self._found.setdefault(field, []).append((rank, leaf))

    def _add(self, value: object, key: Key, item: Item, depth: int) -> None:
        if depth > MAX_RECORD_DEPTH:
            raise TooLargeError(f"the record nests more than {MAX_RECORD_DEPTH} levels deep")
        if isinstance(value, dict) and key.last != "invocationdetails":
            for name, each in value.items():
                own = key_under(key, name if type(name) is str and len(name) < _LONG else str(name)[-_LONG:])
                if type(each) is not str and isinstance(each, _NESTED):
                    self._add(each, own, item, depth + 1)
                else:
                    self._add_value(each, own, item, depth + 1)
        elif isinstance(value, list):  # Elasticsearch's `fields` wraps each value in one
            for each in value:
                self._add_listed(each, key, item, depth + 1, is_alone=len(value) == 1)
        else:
            self._add_value(value, key, item, depth)

    def _add_listed(self, value: object, key: Key, item: Item, depth: int, is_alone: bool) -> None:
        if isinstance(value, dict) and key.last != "invocationdetails":
            name = next((each for each in _PAIR_NAMES if isinstance(value.get(each), str)), None)
            held = next((each for each in _PAIR_VALUES if each in value), None)
            if name and (held or name == "@Name"):
                rest = {each: value[each] for each in value if each not in (name, held)}
                value = {value[name]: value.get(held)} | rest
                if key.last == "data":
                    key = key_under(self._root, key.written.rpartition(".")[0])
            elif not is_alone:
                self._items += 1
                item = (*item, self._items)
        self._add(value, key, item, depth)

    def _add_value(self, value: object, key: Key, item: Item, depth: int) -> None:
        if isinstance(value, str):
            value = from_wazuh(value) if key.is_wazuh_data else value
            text = "" if value in _NO_VALUE else value
        else:
            text = str(value) if isinstance(value, _NUMBERS) else ""
        leaf = Leaf(key, value, text, item)
        if key.ranks:
            self._index(leaf)
        if not text:
            self.has_empty_code_field |= key.names_code
            return
        may_be_packed = isinstance(value, str) if key.may_pack_fields else '"' in text and '"' in text[:100]
        if may_be_packed and not key.names_code and self._unpack(text, key, item, depth + 1):
            return
        self.leaves.append(leaf)
        if key.aspect:
            self.processes.setdefault(key.role, {}).setdefault(key.aspect, []).append(leaf)

    def _unpack(self, text: str, key: Key, item: Item, depth: int) -> bool:
        """Whether the text was more fields, which are now added."""
        inner: object = None
        # The record's own fields may still hold the script.
        with suppress(InvalidInputError, ValueError, RecursionError):
            if _JSON.match(text):
                inner = parse_json(text)
            elif key.last in HAYABUSA_DETAILS and key.path.count(".") == 1:
                inner = hayabusa_fields(text)
            elif key.last not in EMBEDDED:
                return False
            elif re.match(r"\s*+<\D", text):
                inner, key, self._has_xml = event_fields(text), self._root, True
            elif key.last == "raw":
                inner, key = text_fields(text), self._root
            elif key.last == "eventdata":
                inner = chainsaw_fields(text)
        if inner:
            self._add(inner, key, item, depth)
        return bool(inner)


def _order(ranked: _Ranked) -> tuple[int, ...]:
    """Best first. The record's own field comes before one of the same name further in."""
    rank, leaf = ranked
    return not leaf.text, rank, -len(leaf.item), leaf.key.path.count(".")


def _unescaped(leaf: Leaf) -> Leaf:
    if not isinstance(leaf.value, str):
        return leaf
    text = without_entities(leaf.value)
    return Leaf(leaf.key, text, text, leaf.item)


def _names_code(leaf: Leaf) -> bool:
    return leaf.key.names_code and isinstance(leaf.value, str)


def _outwards(item: Item) -> list[Item]:
    return [item[:length] for length in range(len(item), -1, -1)]

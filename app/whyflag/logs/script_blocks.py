"""Event 4104: a script, or one part of it."""

import re
from typing import NamedTuple

from whyflag.errors import InvalidInputError
from whyflag.logs.field_names import POSITIONS, SCRIPT_BLOCK_EVENT
from whyflag.logs.field_text import FieldText, distinct
from whyflag.logs.kinds import Kind
from whyflag.logs.messages import rendered_block
from whyflag.logs.record_fields import Fields

_MOST_PARTS = 100_000
_CIPHERTEXT = "-----BEGIN CMS-----"


class ScriptBlock(NamedTuple):
    texts: list[FieldText]
    block_id: str | None
    number: int
    total: int
    fault: str | None  # why a text may not be the whole of the part
    rest: str  # what follows the message


def script_block_in(fields: Fields, kind: Kind) -> ScriptBlock | None:
    is_certain, has_field = kind.code_event == SCRIPT_BLOCK_EVENT, bool(fields.first("script_block"))
    if not is_certain and kind.code_event in POSITIONS and not has_field:
        return None  # ECS gives event 800 a part and a total too
    fault, rest = None, ""
    for message in fields.texts("message"):
        if rendered := rendered_block(message, is_certain or has_field):
            fault, rest = None if has_field else rendered.fault, rendered.rest
            fields.add(rendered.fields, "Message")
            break
    texts, block_id = distinct(fields.all_named_texts("script_block")), fields.first("block_id")
    if not (texts or block_id):
        return None
    number, total = _count(fields, "part"), _count(fields, "total")
    # A last part can be empty, and shippers drop empty fields.
    if not texts and not (number == total and (total or 1) > 1):
        return None
    if any(each.text.lstrip().startswith(_CIPHERTEXT) for each in texts):
        raise InvalidInputError("the script is encrypted by Protected Event Logging; decrypt it first")
    number, total = number or 1, total or number or 1
    if number > total:
        raise InvalidInputError("the record's part number is above its total")
    known_id = block_id.strip("{} ").lower() or None
    return ScriptBlock(texts or [FieldText("", "")], known_id, number, total, fault, rest)


def _count(fields: Fields, field: str) -> int | None:
    written, *others = {each.strip().removesuffix(".0") for each in fields.texts(field)} or {""}
    if others:
        raise InvalidInputError("the record has several part numbers or totals")
    if written and not (re.fullmatch("[0-9]{1,6}", written) and 0 < int(written) <= _MOST_PARTS):
        raise InvalidInputError(f"a part number and total must be whole numbers from 1 to {_MOST_PARTS:,}")
    return int(written) if written else None

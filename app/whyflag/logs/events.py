"""Scripts out of log records: event XML, ECS, Winlogbeat, Splunk, Sentinel, Defender and Wazuh."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from whyflag.errors import InvalidInputError, NoScriptError, TooLargeError, WhyflagError
from whyflag.logs.context import CONTEXT_NAMES, context_of
from whyflag.logs.record_fields import Fields, find_fields, first_value
from whyflag.schema import Context, Notice

# Each field's names, best first. A name matches the end of a dotted path, in any letter case.
_SCRIPT = ("script_block_text", "scriptblocktext")
_COMMAND_LINE = ("process.command_line", "commandline", "process_command_line", "processcommandline")
_PART = ("powershell.sequence", "messagenumber")
_TOTAL = ("powershell.total", "messagetotal")
_ID = ("script_block_id", "scriptblockid")
_NAMES = (*_SCRIPT, *_COMMAND_LINE, *_PART, *_TOTAL, *_ID, *CONTEXT_NAMES)

_MOST_PARTS = 100_000
_MISSING_NAMED = 20
_CIPHERTEXT = "-----BEGIN CMS-----"


@dataclass(frozen=True)
class Script:
    text: str
    records: list[int]
    missing: tuple[Notice, ...] = ()  # names the parts that no record held
    context: Context = field(default_factory=Context)


@dataclass(frozen=True)
class BadRecords:
    error: WhyflagError
    records: list[int]


class _Part(NamedTuple):
    block: tuple[str, str] | None  # host and id, for a script in several parts
    number: int
    total: int
    text: str
    context: Context


def scripts_in(records: Sequence[object]) -> list[Script | BadRecords]:
    """Each script once, with its parts joined, in the order of its first record."""
    results: list[Script | BadRecords] = []
    blocks: defaultdict[object, dict[int, _Part]] = defaultdict(dict)
    for index, record in enumerate(records):
        try:
            part = _part(record)
            blocks[part.block or index][index] = part
        except (InvalidInputError, TooLargeError) as error:
            results.append(BadRecords(error.with_traceback(None), [index]))
    results += map(_joined, blocks.values())
    return sorted(results, key=lambda result: result.records[0])


def _part(record: object) -> _Part:
    if isinstance(record, InvalidInputError):  # a file's reader could not parse this one
        raise record
    fields = find_fields(record, _NAMES)
    script, context = first_value(fields, _SCRIPT), context_of(fields)
    number, total = _count(fields, _PART), _count(fields, _TOTAL)
    if not script and (number is None or total is None or total == 1):
        if command := first_value(fields, _COMMAND_LINE):
            return _Part(None, 1, 1, command, context)
        raise NoScriptError("the record has no script block and no command line")
    # A last part can be empty, and shippers drop empty fields.
    if not script and (number != total or first_value(fields, _ID) is None):
        raise NoScriptError("the record has no script block and no command line")
    if script and script.lstrip().startswith(_CIPHERTEXT):
        raise InvalidInputError("the script is encrypted by Protected Event Logging; decrypt it first")
    number, total = number or 1, total or number or 1
    if number > total:
        raise InvalidInputError("the record's part number is above its total")
    block_id = first_value(fields, _ID)
    block = ((context.host or "").lower(), block_id.strip("{} ").lower()) if block_id else None
    return _Part(block, number, total, script or "", context)


def _count(fields: Fields, names: Sequence[str]) -> int | None:
    endings = tuple("." + name for name in names)
    if any(path.endswith(endings) and isinstance(value, list) and value for path, value in fields):
        raise InvalidInputError("the record has several part numbers or totals")
    written = (first_value(fields, names) or "").strip().removesuffix(".0")
    if written and not (re.fullmatch("[0-9]{1,6}", written) and 0 < int(written) <= _MOST_PARTS):
        raise InvalidInputError(f"a part number and total must be whole numbers from 1 to {_MOST_PARTS:,}")
    return int(written) if written else None


def _joined(parts: dict[int, _Part]) -> Script | BadRecords:
    texts = {part.number: part.text for part in parts.values()}
    total = max(part.total for part in parts.values())
    if any(part.text != texts[part.number] or part.total != total for part in parts.values()):
        return BadRecords(InvalidInputError("records of one script block contradict each other"), list(parts))
    # Windows cuts through surrogate pairs, so halves meet again here. A half left alone becomes U+FFFD.
    text = "".join(texts[number] for number in sorted(texts))
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    context = min(parts.values(), key=lambda part: part.number).context
    if len(texts) == total:
        return Script(text, list(parts), context=context)
    missing = islice((str(number) for number in range(1, total + 1) if number not in texts), _MISSING_NAMED)
    more = total - len(texts) - _MISSING_NAMED
    listed = ", ".join(missing) + (f" and {more} more" if more > 0 else "")
    return Script(
        text,
        list(parts),
        (Notice(code="missing_parts", message=f"Of {total} parts, missing: {listed}."),),
        context,
    )

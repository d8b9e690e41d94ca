"""Records to whole scripts, with the parts of each joined, in a bounded amount of memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from whyflag.errors import InvalidInputError, TooLargeError, WhyflagError
from whyflag.logs.context import time_as_written
from whyflag.logs.day_order import Dated, OnProblem, with_times
from whyflag.logs.events import Part, parts_in
from whyflag.logs.field_map import NO_MAP, FieldMap
from whyflag.logs.record_fields import Fields
from whyflag.schema import Context, Notice

_MISSING_NAMED = 20
# A block waits this long for repeats of its records, and then an unfinished one as long again for its parts.
_WINDOW_CHARACTERS = 30_000_000
_CHARACTERS_PER_RECORD = 2000  # about what is kept of a record besides its text


class Entry(NamedTuple):
    """A record, and where it stands."""

    record: object
    number: int  # among its file's records
    source: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Script:
    text: str
    records: list[int]  # none if it is a whole file
    missing: tuple[Notice, ...] = ()  # says what of it no record held
    context: Context = field(default_factory=Context)
    source: str = ""
    line: int | None = None
    file_sha256: str | None = None
    originals: Sequence[object] = ()  # its records, if something is missing
    repeats: int = 1  # how many times its records hold all of it
    is_mentioned: bool = False  # its record is about something else, such as a child of its process


@dataclass(frozen=True)
class BadRecords:
    error: WhyflagError
    records: list[int]
    source: str = ""
    line: int | None = None


def scripts_in(records: Sequence[object], field_map: FieldMap = NO_MAP) -> list[Script | BadRecords]:
    """Each record's own scripts once, in the order of their first records."""
    found = joined((Entry(record, index) for index, record in enumerate(records)), field_map=field_map)
    own = (each for each in found if isinstance(each, BadRecords) or not each.is_mentioned)
    return sorted(own, key=lambda each: each.records[0])


def joined(
    entries: Iterable[Entry | Script], on_problem: OnProblem = lambda *_: None, field_map: FieldMap = NO_MAP
) -> Iterator[Script | BadRecords]:
    """In the order of first records, except that a script whose parts lie far apart comes when they have."""
    joiner = _Joiner()
    for found, time in with_times((_read(entry, field_map) for entry in entries), on_problem):
        if isinstance(found, Script):  # a whole file
            yield found
        else:
            joiner.add(found, time)
            yield from joiner.ready(_WINDOW_CHARACTERS)
    yield from joiner.ready(0)


class _Held(NamedTuple):
    """The code in one record."""

    entry: Entry
    parts: list[Part]


def _read(entry: Entry | Script, field_map: FieldMap) -> Dated[Script | _Held | BadRecords]:
    if isinstance(entry, Script):
        return Dated(entry, entry.source, 0, None, is_needed=False)
    fields = None
    try:
        if isinstance(entry.record, InvalidInputError):  # a file's reader could not parse this one
            raise entry.record
        fields = Fields(entry.record, field_map)
        parts = parts_in(fields)
    except (InvalidInputError, TooLargeError) as error:
        written = time_as_written(fields) if fields else None
        bad = BadRecords(error.with_traceback(None), [entry.number], entry.source, entry.line)
        return Dated(bad, entry.source, entry.number, written, is_needed=False)
    if not any(part.total > 1 or part.missing for part in parts):
        entry = Entry(None, entry.number, entry.source, entry.line)
    written = parts[0].context.time_as_written
    return Dated(_Held(entry, parts), entry.source, entry.number, written, is_needed=True)


def _script(parts: list[tuple[Part, Entry]], records: list[int]) -> Script:
    """The parts are in order."""
    first, entry = parts[0]
    text, missing = "".join([part.text for part, _ in parts]), first.missing
    if not text.isascii():
        # Windows cuts through surrogate pairs, so halves meet again here. A half left alone becomes U+FFFD.
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if first.total > 1:
        missing = _missing_from([part for part, _ in parts])
    return Script(
        text,
        records,
        missing,
        first.context,
        entry.source,
        entry.line,
        originals=[each.record for _, each in parts] if missing else [],
        repeats=len(records) // len(parts),
        is_mentioned=first.is_mentioned,
    )


def _missing_from(parts: list[Part]) -> tuple[Notice, ...]:
    missing = [*dict.fromkeys(notice for part in parts for notice in part.missing)]
    total, numbers = parts[0].total, {part.number for part in parts}
    if len(parts) < total:
        absent = (str(number) for number in range(1, total + 1) if number not in numbers)
        more = total - len(parts) - _MISSING_NAMED
        listed = ", ".join(islice(absent, _MISSING_NAMED)) + (f" and {more} more" if more > 0 else "")
        missing.append(Notice(code="missing_parts", message=f"Of {total} parts, missing: {listed}."))
    return tuple(missing)


class _Block:
    """A script with an id, to which later records can add parts or repeats."""

    def __init__(self, key: object, total: int, source: str) -> None:
        self.key, self.total, self.source, self.size = key, total, source, 0
        self.parts: dict[int, tuple[Part, Entry]] = {}
        self.records: list[int] = []
        self.is_late = False

    @property
    def is_whole(self) -> bool:
        return len(self.parts) == self.total


class _Finished(NamedTuple):
    """No later record can change it."""

    found: Script | BadRecords
    size: int


class _Joiner:
    def __init__(self) -> None:
        self._open: dict[object, _Block] = {}
        self._queue: deque[_Block | _Finished] = deque()
        self._late: dict[_Block, None] = {}  # unfinished when their turn came, oldest first
        self._size = self._late_size = 0
        self._gone: set[int] = set()  # a hash of each part of the joined scripts that have left
        self._source = ""  # of the latest record

    def add(self, found: _Held | BadRecords, time: str | None) -> None:
        if isinstance(found, BadRecords):
            self._source = found.source
            self._add_finished(found, _CHARACTERS_PER_RECORD)
            return
        entry, written = found.entry, found.parts[0].context.time_as_written
        self._source = entry.source
        for part in found.parts:
            if time != part.context.time and part.context.time_as_written == written:
                part = part._replace(context=part.context.model_copy(update={"time": time}))
            size = len(part.text) + _CHARACTERS_PER_RECORD * (1 + (entry.record is not None))
            if part.block_id:
                self._add_to_block(part, entry, size)
            else:
                self._add_finished(_script([(part, entry)], [entry.number]), size)

    def _add_finished(self, found: Script | BadRecords, size: int) -> None:
        self._queue.append(_Finished(found, size))
        self._size += size

    def _add_to_block(self, part: Part, entry: Entry, size: int) -> None:
        key: object = (part.context.host or "").lower(), part.block_id, part.total
        if part.total == 1:  # whole blocks can share an id; only the same record again is a repeat
            key = entry.source, part.context, part.block_id, part.text
        block = self._open.get(key)
        if block is None and hash((key, part.number, part.text)) in self._gone:
            return
        if block is None or block.parts.get(part.number, (part,))[0].text != part.text:
            self._queue.append(block := _Block(key, part.total, entry.source))
            self._open[key] = block
        block.parts.setdefault(part.number, (part, entry))
        block.records.append(entry.number)
        block.size += size
        if block.is_late:
            self._late_size += size
        else:
            self._size += size

    def ready(self, most: int) -> Iterator[Script | BadRecords]:
        """What need not wait, and what must go so that at most `most` characters wait."""
        while self._queue and (self._size > most or not self._may_change(self._queue[0])):
            first = self._queue.popleft()
            self._size -= first.size
            if isinstance(first, _Finished):
                yield first.found
            elif first.is_whole or not most:
                yield self._closed(first)
            else:
                first.is_late, self._late[first] = True, None
                self._late_size += first.size
        while self._late_size > most:
            del self._late[first := next(iter(self._late))]
            self._late_size -= first.size
            yield self._closed(first)

    def _may_change(self, waiting: _Block | _Finished) -> bool:
        """Parts, and their repeats, can come in any file. A whole block is repeated only in its own."""
        return isinstance(waiting, _Block) and (waiting.total > 1 or waiting.source == self._source)

    def _closed(self, block: _Block) -> Script:
        if self._open.get(block.key) is block:
            del self._open[block.key]
        if block.is_whole and len(block.parts) > 1:
            self._gone.update(hash((block.key, n, part.text)) for n, (part, _) in block.parts.items())
        return _script([block.parts[number] for number in sorted(block.parts)], block.records)

"""Files to the distinct scripts in them, with an account of all that was not read."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from whyflag.behaviours.event_conditions import ContextKey
from whyflag.errors import DamageError, NoScriptError, RecordKindError, WhyflagError
from whyflag.logs.archives import InputFile, unpacked
from whyflag.logs.field_map import NO_MAP, FieldMap
from whyflag.logs.files import read_file
from whyflag.logs.folders import OTHER_KIND, is_other_kind
from whyflag.logs.mentions import with_unrecorded
from whyflag.logs.scripts import BadRecords, Entry, Script, joined
from whyflag.triage.ledger import Ledger, place_of
from whyflag.triage.report import PassedOver, Problem
from whyflag.triage.store import Store

_Subject = Literal["file", "record", "script"]

_MOST_PROBLEMS = 1000


@dataclass
class _FileCounts:
    is_log: bool = False
    records: int = 0
    without_scripts: int = 0
    not_understood: int = 0


class Intake:
    def __init__(
        self, context_key: ContextKey, field_map: FieldMap = NO_MAP, *, is_request: bool = False
    ) -> None:
        self._context_key, self._field_map, self._is_request = context_key, field_map, is_request
        self.ledger = Ledger()
        self.store = Store(in_memory=is_request)  # the service writes no caller's text to disk
        self.passed_over: list[PassedOver] = []
        self._problems: dict[_Subject, list[Problem]] = {"file": [], "record": [], "script": []}
        self.files: dict[str, _FileCounts] = {}  # those that were read
        self.problem_count = self.files_unreadable = 0

    def distinct_scripts(self, sources: Iterable[InputFile], form: str = "auto") -> Iterator[Script]:
        """Parts are joined across files, since a log can roll over in the middle of a script."""
        for found in with_unrecorded(joined(self._entries(sources, form), self.problem, self._field_map)):
            if isinstance(found, BadRecords):
                self._note_bad(found)
            elif self.store.add_event(self.key_of(found), found):
                yield found
        self.problem_count += len(self.ledger.not_understood())
        if not self.files and not self.problem_count:
            self.problem("all files", None, "none is a log or a script, so nothing was read")

    def key_of(self, script: Script) -> bytes:
        rest = repr((script.missing, self._context_key(script.context, script.file_sha256)))
        return hashlib.sha256(f"{rest}\0{script.text}".encode(errors="surrogatepass")).digest()

    @property
    def problems(self) -> list[Problem]:
        """By subject, so that their order does not depend on how far the reading was ahead of the judging."""
        listed = [*self._problems["file"], *self._problems["record"]][:_MOST_PROBLEMS]
        listed += self.ledger.not_understood()
        return listed + self._problems["script"][: max(0, _MOST_PROBLEMS - len(listed))]

    def problem(
        self, source: str, place: str | None, cause: str, records: int = 0, of: _Subject = "file"
    ) -> None:
        self.problem_count += 1
        if len(self._problems[of]) < _MOST_PROBLEMS:
            self._problems[of].append(Problem(source=source, place=place, cause=cause, records=records))

    def _entries(self, sources: Iterable[InputFile], form: str) -> Iterator[Entry | Script]:
        names: set[str] = set()
        for number, source in enumerate(unpacked(sources, is_request=self._is_request), start=1):
            if source.passed_over or (source.is_member and is_other_kind(source.name)):
                self.passed_over.append(
                    PassedOver(source=source.name, cause=source.passed_over or OTHER_KIND)
                )
                continue
            names.add(name := f"{source.name} (file {number})" if source.name in names else source.name)
            try:
                with source.open() as stream:
                    found = read_file(stream, name, form, source.path)
                    counts = self.files[name] = _FileCounts(is_log=not isinstance(found, Script))
                    for entry in [found] if isinstance(found, Script) else found:
                        counts.records += isinstance(entry, Entry) and not isinstance(
                            entry.record, DamageError
                        )
                        yield entry
            except (WhyflagError, OSError) as error:
                if name in self.files and not self.files[name].records:
                    del self.files[name]
                self.files_unreadable += 1
                self.problem(name, None, getattr(error, "strerror", None) or str(error))

    def _note_bad(self, bad: BadRecords) -> None:
        if isinstance(bad.error, DamageError):  # no record, but a place that could hold any number
            self.problem(bad.source, bad.error.place, bad.error.cause, of="record")
            return
        if isinstance(bad.error, NoScriptError):
            self.files[bad.source].without_scripts += 1
        else:
            self.files[bad.source].not_understood += 1
        if isinstance(bad.error, RecordKindError):
            self.ledger.add(bad, bad.error)
        else:
            self.problem(bad.source, place_of(bad), str(bad.error), records=1, of="record")

"""A finished triage. Its findings and timeline are read from the store one at a time, so any number fit."""

import json
from collections.abc import Iterator
from functools import cached_property

from whyflag.logs.scripts import Script
from whyflag.schema import Context, Indicator, OtherIndicator, TextExplanation
from whyflag.triage.hosts import host_names
from whyflag.triage.intake import Intake
from whyflag.triage.report import Event, Finding, Summary
from whyflag.triage.store import EVENTS, event_values
from whyflag.triage.timeline import Timeline

# A finding lists its first events, then those in a new place, and always the first of each text.
_FIRST_EVENTS, _MOST_EVENTS = 1000, 10_000


class Case:
    def __init__(self, intake: Intake, positive_label: str | None) -> None:
        self._store = store = intake.store
        self.problems, self.positive_label = intake.problems, positive_label
        self._unite_hosts()
        store.run("CREATE INDEX by_script ON events (script)")
        store.run("CREATE INDEX by_finding ON scripts (finding)")
        ranked = store.run(
            "SELECT id FROM findings "
            "ORDER BY is_flagged DESC, verdict_rank DESC, severity DESC, decisive DESC, score DESC, id"
        )
        self._numbers = {finding: number for number, (finding,) in enumerate(ranked)}
        self.summary = self._summary(intake)

    def findings(self) -> Iterator[Finding]:
        """The most urgent first."""
        return map(self._finding, self._numbers)

    def texts(self) -> Iterator[tuple[Script, TextExplanation, int]]:
        """Each text of each finding: where it was first read, its answer, and the number of its events."""
        query = (
            f"SELECT context, source, line, records, MIN(events.id), SUM(repeats) {EVENTS} "
            "WHERE finding = ? AND sha256 = ?"
        )
        for finding in self._numbers:
            for each in self._store.texts(finding):
                written, source, line, records, _, count = self._store.first(query, finding, each.text_sha256)
                context = Context.model_validate_json(written)
                yield (
                    Script(each.text, json.loads(records), context=context, source=source, line=line),
                    each,
                    count,
                )

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self._store, self._numbers)

    def _unite_hosts(self) -> None:
        store = self._store
        written = store.run(
            "SELECT host FROM events WHERE TYPEOF(host) = 'text' GROUP BY host ORDER BY MIN(id)"
        )
        store.run("CREATE TABLE names (written PRIMARY KEY, name)")
        for spelling, name in host_names(each for (each,) in written).items():
            if spelling != name:
                store.run("INSERT INTO names VALUES (?, ?)", spelling, name)
        store.run(
            "UPDATE events SET host = (SELECT name FROM names WHERE written = host) "
            "WHERE host IN (SELECT written FROM names)"
        )

    def _summary(self, intake: Intake) -> Summary:
        store, files = self._store, intake.files.values()
        verdicts = dict(
            store.run(
                f"SELECT verdict, SUM(repeats) {EVENTS} WHERE verdict NOTNULL GROUP BY verdict "
                "ORDER BY MAX(is_flagged) DESC, verdict = 'inconclusive', verdict = 'suspicious', verdict"
            )
        )
        first, last = (store.first(f"SELECT time, {end}(seconds) FROM events")[0] for end in ("MIN", "MAX"))
        return Summary(
            files=len(intake.files),
            files_without_scripts=sum(each.records == each.without_scripts for each in files if each.is_log),
            files_unreadable=intake.files_unreadable,
            passed_over=intake.passed_over,
            records=sum(each.records for each in files),
            records_judged=sum(each.records - each.without_scripts - each.not_understood for each in files),
            records_without_scripts=sum(each.without_scripts for each in files),
            records_not_understood=sum(each.not_understood for each in files),
            without_code=intake.ledger.without_code(),
            scripts=sum(verdicts.values()),
            verdicts=verdicts,
            excepted=store.first(f"SELECT SUM(repeats) {EVENTS} WHERE is_excepted")[0] or 0,
            findings=store.first("SELECT COUNT(*) FROM findings WHERE is_flagged")[0],
            problems=intake.problem_count,
            first_time=first,
            last_time=last,
        )

    def _finding(self, finding: int) -> Finding:
        first, *copies = self._store.texts(finding)
        found = self._store.run(
            f"SELECT repeats, host, user, time, sha256, parent_program, source, context, brief {EVENTS} "
            "WHERE finding = ? ORDER BY seconds ISNULL, seconds, events.id",
            finding,
        )
        events: list[Event] = []
        places: set[tuple[object, ...]] = set()
        texts: set[str] = set()
        count, first_time, last_time = 0, None, None
        for repeats, host, user, time, sha256, parent, source, context, brief in found:
            count += repeats
            first_time, last_time = first_time or time, time or last_time
            room, place = _FIRST_EVENTS - len(events), (host, user, sha256, parent)
            is_new = sha256 not in texts or (place not in places and len(events) < _MOST_EVENTS)
            texts.add(sha256)
            places.add(place)
            if room > 0 or is_new:
                event = Event.model_validate(event_values(source, context, brief))
                events += [event] * max(1, min(room, repeats))
        return Finding(
            **dict(first),
            count=count,
            events=events,
            hosts=sorted({host for host, *_ in places if isinstance(host, str)}),
            users=sorted({user for _, user, *_ in places if isinstance(user, str)}),
            first_time=first_time,
            last_time=last_time,
            near_copies=copies,
            near_copy_indicators=_only_in(copies, first),
        )


def _only_in(copies: list[TextExplanation], first: TextExplanation) -> list[Indicator | OtherIndicator]:
    own = {each.value for each in _indicators(first)}
    found = {each.value: each for copy in copies for each in _indicators(copy) if each.value not in own}
    return [each.model_copy(update={"layer": None}) for each in found.values()]


def _indicators(result: TextExplanation) -> list[Indicator | OtherIndicator]:
    return [*result.indicators, *result.other_indicators]

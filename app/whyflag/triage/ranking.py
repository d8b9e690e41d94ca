"""Gathers the answers for an intake's scripts into findings."""

import hashlib

from pydantic_core import to_json

from whyflag.errors import WhyflagError
from whyflag.logs.scripts import Script
from whyflag.schema import Explanation, Indicator, OtherIndicator, TextExplanation
from whyflag.triage.case import Case
from whyflag.triage.groups import likeness, urgency
from whyflag.triage.intake import Intake
from whyflag.triage.ledger import place_of
from whyflag.triage.report import LONGEST_EVENT_TEXT, NOT_READ

# Past either, further near copies start another finding, so that each finding fits in memory.
_MOST_TEXTS, _MOST_BYTES = 101, 5_000_000
_MOST_EVENT_INDICATORS = 20


class Ranking:
    def __init__(self, intake: Intake, positive_label: str | None, with_benign: bool) -> None:
        self._intake, self._positive_label, self._with_benign = intake, positive_label, with_benign
        self._store = intake.store

    def add(self, script: Script, result: Explanation | WhyflagError) -> None:
        brief: dict[str, object] = {"text": script.text[:LONGEST_EVENT_TEXT]}
        brief["is_cut"] = len(script.text) > LONGEST_EVENT_TEXT
        verdict, finding, is_excepted, is_flagged = None, None, False, False
        if isinstance(result, WhyflagError):
            self._intake.problem(script.source, place_of(script), str(result), of="script")
            sha256 = hashlib.sha256(script.text.encode(errors="replace")).hexdigest()
            brief |= {"verdict": NOT_READ, "summary": str(result), "indicators": []}
        else:
            sha256, verdict, is_excepted = result.text_sha256, result.verdict, bool(result.exceptions)
            brief |= {"verdict": verdict, "summary": result.summary, "indicators": _first_indicators(result)}
            is_flagged = result.needs_attention(self._positive_label)
            if is_flagged or self._with_benign:
                finding = self._finding_for(script, result, is_flagged)
        self._store.run(
            "UPDATE scripts SET (sha256, verdict, is_excepted, is_flagged, finding, brief) "
            "= (?, ?, ?, ?, ?, ?) WHERE key = ?",
            *(sha256, verdict, is_excepted, is_flagged, finding),
            to_json(brief | {"text_sha256": sha256}),
            self._intake.key_of(script),
        )

    def case(self) -> Case:
        return Case(self._intake, self._positive_label)

    def _finding_for(self, script: Script, result: Explanation, is_flagged: bool) -> int:
        store, key = self._store, likeness(script.text, result)
        same_text = (
            "SELECT id FROM texts CROSS JOIN findings ON finding = id WHERE likeness = ? AND sha256 = ?"
        )
        if found := store.first(same_text, key, result.text_sha256):
            return int(found[0])
        with_room = "SELECT id FROM findings WHERE likeness = ? AND texts < ? AND size < ? ORDER BY id DESC"
        new = "INSERT INTO findings VALUES (NULL, ?, 0, 0, ?, ?, ?, ?, ?)"
        found = store.first(with_room, key, _MOST_TEXTS, _MOST_BYTES)
        finding = found[0] if found else store.run(new, key, is_flagged, *urgency(result)).lastrowid
        assert isinstance(finding, int)
        fields = {name: getattr(result, name) for name in Explanation.model_fields}
        size = store.add_text(finding, TextExplanation(**fields, text=script.text))
        store.run("UPDATE findings SET texts = texts + 1, size = size + ? WHERE id = ?", size, finding)
        return finding


def _first_indicators(result: Explanation) -> list[Indicator | OtherIndicator]:
    """Those that the summary names come first."""
    found: list[Indicator | OtherIndicator] = [*result.indicators, *result.other_indicators]
    found.sort(key=lambda each: each.value not in result.summary)
    return found[:_MOST_EVENT_INDICATORS]

"""Near copies of a script, as one finding."""

import re
from dataclasses import dataclass, field

from whyflag.logs.scripts import Script
from whyflag.schema import (
    INCONCLUSIVE,
    SEVERITIES,
    SUSPICIOUS,
    Explanation,
    Indicator,
    OtherIndicator,
)
from whyflag.triage.report import Finding, NearCopy
from whyflag.triage.sightings import Sightings

_WORD = re.compile(r"[^\W_]++")
_LEAST_SHARED = 0.75  # of the words that either has
_MOST_COPIES, _MOST_COPY_INDICATORS = 100, 10_000
_SIZE_OF_A_RECORD = 1000  # about, in bytes


def words_of(text: str, result: Explanation) -> frozenset[int]:
    """Words with digits count as one word: they are the dates, ids and encoded data that change each time."""
    found = {
        word
        for each in (text, *(layer.text for layer in result.layers))
        for word in _WORD.findall(each.lower())
    }
    return frozenset(hash(word) if word.isalpha() else 0 for word in found)


def kind_of(result: Explanation) -> tuple[object, ...]:
    """Near copies must agree in all of this."""
    return (
        result.verdict,
        frozenset(each.id for each in result.behaviours),
        frozenset(each.id for each in result.exceptions),
        frozenset(each.code for each in result.warnings),
    )


@dataclass(eq=False)
class Group:
    script: Script
    result: Explanation
    words: frozenset[int]
    sightings: Sightings
    needs_attention: bool
    copies: dict[str, NearCopy] = field(default_factory=dict)
    copy_indicators: dict[str, Indicator | OtherIndicator] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        texts = [self.script.text, *(each.text for each in self.result.layers)]
        texts += [each.text for each in self.copies.values()]
        records = 20 + len(self.sightings.events) + len(self.copy_indicators)
        return sum(map(len, texts)) + 100 * len(self.words) + _SIZE_OF_A_RECORD * records

    @property
    def urgency(self) -> tuple[bool, int, int, int, float]:
        result = self.result
        severities = [SEVERITIES.index(each.severity) for each in result.behaviours if not each.exception]
        return (
            self.needs_attention,
            {SUSPICIOUS: -1, INCONCLUSIVE: -2}.get(result.verdict, 0),
            max(severities, default=-1),
            sum(each.is_decisive for each in result.behaviours),
            result.score,
        )

    def is_like(self, words: frozenset[int]) -> bool:
        shared = len(words & self.words)
        return shared >= _LEAST_SHARED * (len(words) + len(self.words) - shared)

    def absorb(self, text: str, result: Explanation, sightings: Sightings) -> None:
        self.sightings.absorb(sightings)
        if result.text_sha256 != self.result.text_sha256 and len(self.copies) < _MOST_COPIES:
            self.copies[result.text_sha256] = NearCopy(text_sha256=result.text_sha256, text=text)
        own = {each.value for each in _indicators(self.result)}
        for each in _indicators(result):
            if each.value not in own and len(self.copy_indicators) < _MOST_COPY_INDICATORS:
                self.copy_indicators[each.value] = each.model_copy(update={"layer": None})

    def finding(self) -> Finding:
        seen = self.sightings
        return Finding(
            **{name: getattr(self.result, name) for name in Explanation.model_fields},
            text=self.script.text,
            count=seen.count,
            events=seen.in_time_order(),
            hosts=sorted(seen.hosts),
            users=sorted(seen.users),
            first_time=seen.period.first,
            last_time=seen.period.last,
            near_copies=[*self.copies.values()],
            near_copy_indicators=[*self.copy_indicators.values()],
        )


def _indicators(result: Explanation) -> list[Indicator | OtherIndicator]:
    return [*result.indicators, *result.other_indicators]

"""Where and when a script was seen."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from whyflag.logs.scripts import Script
from whyflag.schema import Context
from whyflag.triage.report import Event

_MOST_EVENTS = 1000


def time_order(time: str | None) -> tuple[bool, str]:
    """Unknown times come last. Without its Z, a whole second sorts before its fractions."""
    return time is None, (time or "").removesuffix("Z")


@dataclass
class Period:
    first: str | None = None
    last: str | None = None

    def include(self, *times: str | None) -> None:
        if known := [each for each in (self.first, self.last, *times) if each]:
            self.first, self.last = min(known, key=time_order), max(known, key=time_order)


@dataclass
class Sightings:
    count: int = 0
    # Each Event's values: the Event itself takes several times the memory.
    events: list[tuple[object, ...]] = field(default_factory=list)
    hosts: set[str] = field(default_factory=set)
    users: set[str] = field(default_factory=set)
    period: Period = field(default_factory=Period)

    def add(self, script: Script) -> None:
        context = script.context
        self.count += script.repeats
        if room := _MOST_EVENTS - len(self.events):
            values = (*(getattr(context, name) for name in Context.model_fields), script.source)
            self.events += [values] * min(room, script.repeats)
        self._include([context.host], [context.user], context.time)

    def absorb(self, other: "Sightings") -> None:
        self.count += other.count
        self.events += other.events[: _MOST_EVENTS - len(self.events)]
        self._include(other.hosts, other.users, other.period.first, other.period.last)

    def in_time_order(self) -> list[Event]:
        events = (
            Event.model_validate(dict(zip(Event.model_fields, each, strict=True))) for each in self.events
        )
        return sorted(events, key=lambda each: time_order(each.time))

    def _include(self, hosts: Iterable[str | None], users: Iterable[str | None], *times: str | None) -> None:
        self.hosts.update(filter(None, hosts))
        self.users.update(filter(None, users))
        self.period.include(*times)

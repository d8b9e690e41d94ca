"""The flagged events in order of time, with the processes that started them and that they started."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from whyflag.triage.lineage import Lineage, Node
from whyflag.triage.report import TimelineRow
from whyflag.triage.store import EVENTS, Store, event_values

_LONGEST_PAUSE = 3600  # seconds, within a run


@dataclass(eq=False, slots=True)
class _Run:
    first: Node
    last: Node
    above: "_Run | None"
    depth: int
    count: int = 0
    number: int = 0
    leads_to_a_flag: bool = False

    def is_repeated_by(self, node: Node) -> bool:
        is_soon = (
            _seconds(node) == _seconds(self.last) or _seconds(node) - _seconds(self.last) <= _LONGEST_PAUSE
        )
        return is_soon and node.user == self.first.user and _is_same_text(node, self.first)


class TreeRow(NamedTuple):
    row: TimelineRow
    depth: int
    is_quiet: bool  # it was judged, and neither it nor any row below it is flagged


class Timeline:
    def __init__(self, store: Store, finding_numbers: Mapping[int, int]) -> None:
        self._store, self._finding_numbers = store, finding_numbers
        self._runs = _runs(*_related(Lineage(store)))
        self._runs.sort(key=lambda each: (_seconds(each.first), each.depth, each.first.id))
        for number, run in enumerate(self._runs):
            run.number = number
        self.has_parents = any(each.above for each in self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __iter__(self) -> Iterator[TimelineRow]:
        return map(self._row, self._runs)

    def as_trees(self) -> Iterator[TreeRow]:
        """Host by host, each row after the one above it."""
        below: dict[object, list[_Run]] = {}
        hosts = dict.fromkeys(each.first.host for each in self._runs)
        for run in reversed(self._runs):
            below.setdefault(run.above or run.first.host, []).append(run)
        for host in hosts:
            waiting = below[host]
            while waiting:
                run = waiting.pop()
                yield TreeRow(self._row(run), run.depth, not run.leads_to_a_flag)
                waiting += below.get(run, [])

    def _row(self, run: _Run) -> TimelineRow:
        query = f"SELECT source, context, brief {EVENTS} WHERE events.id = ?"
        node = run.first
        return TimelineRow.model_validate(
            event_values(*self._store.first(query, node.id))
            | {
                "host": node.host if isinstance(node.host, str) else None,
                "last_time": self._store.first("SELECT time FROM events WHERE id = ?", run.last.id)[0],
                "count": run.count,
                "finding": self._finding_numbers[node.finding] if node.finding else None,
                "parent_row": run.above.number if run.above else None,
                "is_mentioned": bool(node.is_mentioned),
            }
        )


def _related(lineage: Lineage) -> tuple[dict[int, Node], dict[int, int | None]]:
    """The events of the timeline by their ids, and the id of the one above each."""
    nodes = {each.id: each for each in lineage.flagged()}
    waiting = [(process, each) for each in nodes.values() if (process := lineage.process_of(each))]
    waiting.sort(key=lambda pair: (not pair[1].is_start, _seconds(pair[1])), reverse=True)
    followed: set[int] = set()
    while waiting:
        process, cause = waiting.pop()
        if process.id not in followed:
            followed.add(process.id)
            for child in lineage.children(process):
                # What a shell started before a flagged script ran in it is not that script's doing.
                if cause.is_start or _seconds(child) >= _seconds(cause):
                    nodes.setdefault(child.id, child)
                    waiting.append((child, child))
    above: dict[int, int | None] = {}
    for first in list(nodes.values()):
        node: Node | None = first
        path: set[int] = set()
        while node and node.id not in above:
            path.add(node.id)
            nodes.setdefault(node.id, node)
            upper = lineage.above(node)
            above[node.id] = upper.id if upper and upper.id not in path else None  # a log can hold a circle
            node = upper
    return nodes, above


def _runs(nodes: dict[int, Node], above: dict[int, int | None]) -> list[_Run]:
    """A repeat joins the row before it under the same parent. So does a second record of one process."""
    below: dict[int | None, list[Node]] = {}
    for node in nodes.values():
        below.setdefault(above[node.id], []).append(node)
    runs: list[_Run] = []
    level: list[tuple[Node, _Run | None]] = [(each, None) for each in below.get(None, [])]
    while level:
        latest: dict[object, _Run] = {}
        next_level: list[tuple[Node, _Run | None]] = []
        for node, upper in sorted(level, key=lambda pair: (_seconds(pair[0]), pair[0].id)):
            parent = upper or (node.host, node.parent_program, node.parent_guid or node.parent_pid)
            run = latest.get(parent)
            if upper and _is_second_record(node, nodes[above[node.id] or 0]):
                run = upper
            elif run and run.is_repeated_by(node):
                run.last = node
            else:
                run = latest[parent] = _Run(node, node, upper, upper.depth + 1 if upper else 0)
                runs.append(run)
            run.count += node.repeats
            next_level += [(each, run) for each in below.get(node.id, [])]
        level = next_level
    for run in reversed(runs):  # the deepest first
        run.leads_to_a_flag |= bool(run.first.is_flagged) or run.first.verdict is None
        if run.above:
            run.above.leads_to_a_flag |= run.leads_to_a_flag
    return runs


def _is_second_record(node: Node, upper: Node) -> bool:
    is_same_process = node.guid == upper.guid if node.guid and upper.guid else node.pid == upper.pid
    return is_same_process and _is_same_text(node, upper)


def _is_same_text(node: Node, other: Node) -> bool:
    return (node.sha256, node.finding) == (other.sha256, other.finding)


def _seconds(node: Node) -> float:
    """Unknown times come last."""
    return inf if node.seconds is None else node.seconds

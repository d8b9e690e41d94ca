"""What rules and exceptions can ask of the event that held a text."""

import ntpath
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from whyflag.schema import Context

# No rule or exception asks about these.
_OF_ONE_EVENT = ("time", "time_as_written", "record_id", "pid", "parent_pid", "process_guid", "parent_guid")


class EventCondition(NamedTuple):
    parent: tuple[str, ...]
    user: tuple[str, ...]
    event_ids: tuple[int, ...]
    hidden_task_user: tuple[str, ...] = ()

    def holds(self, context: Context) -> bool:
        return (
            (not self.event_ids or context.event_id in self.event_ids)
            and fits(self.parent, context.parent, by_name_too=True)
            and fits(self.user, context.user)
            and fits(self.hidden_task_user, context.details.hidden_task_user if context.details else None)
        )


@dataclass(frozen=True)
class ContextKey:
    """Gives one value to contexts in which any text gets one answer, so that it is judged only once."""

    conditions: Sequence[EventCondition] = ()
    has_other_uses: bool = False  # exceptions and Sigma rules can ask about any field

    def __call__(self, context: Context, file_sha256: str | None) -> object:
        if self.has_other_uses:
            return context.model_copy(update=dict.fromkeys(_OF_ONE_EVENT)), file_sha256
        return tuple(each.holds(context) for each in self.conditions)


@lru_cache(maxsize=4096)
def fits(patterns: tuple[str, ...], value: str | None, by_name_too: bool = False) -> bool:
    """In any letter case, with either slash. `..` is resolved first, or it could leave an excepted folder."""
    if not patterns or not value:
        return not patterns
    path = ntpath.normpath(value).lower()
    spellings = [path, ntpath.basename(path)] if by_name_too else [path]
    wildcards = [ntpath.normpath(each).lower().replace("[", "[[]") for each in patterns]
    return any(fnmatchcase(spelling, each) for spelling in spellings for each in wildcards)

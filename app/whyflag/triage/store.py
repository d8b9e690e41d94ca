"""A triage's events, scripts and findings, in a database that spills to disk and goes when it does."""

import sqlite3
import weakref
import zlib
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from whyflag.logs.scripts import Script
from whyflag.schema import TextExplanation

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -50000;  -- in KB
-- A script is a text in contexts that give it one answer. Its verdict is null if it got none.
CREATE TABLE scripts (
    id INTEGER PRIMARY KEY, key UNIQUE, sha256, verdict, is_excepted, is_flagged, finding INTEGER, brief
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY, script INTEGER, repeats, host, user, time, seconds,
    is_start, is_mentioned, pid, guid, program, parent_pid, parent_guid, parent_program,
    context, source, line, records
);
CREATE TABLE findings (
    id INTEGER PRIMARY KEY, likeness, texts, size, is_flagged, verdict_rank, severity, decisive, score
);
CREATE INDEX by_likeness ON findings (likeness);
CREATE TABLE texts (finding INTEGER, sha256, explanation, UNIQUE (sha256, finding));
CREATE INDEX texts_by_finding ON texts (finding);
"""
EVENTS = "FROM scripts JOIN events ON script = scripts.id"
_ADD_EVENT = f"INSERT INTO events VALUES (NULL, (SELECT id FROM scripts WHERE key = ?){', ?' * 17})"
# Events that tell what a process did, and not that it started: PowerShell's own, and a registry value's.
_WITHIN_A_PROCESS = (13, 400, 403, 600, 800, 4103, 4104, 4657)
_PROCESS_STARTS = (1, 4688)


class Store:
    def __init__(self, in_memory: bool, content: bytes | None = None) -> None:
        # With no name, SQLite makes a nameless temporary file once its cache is full.
        self._database = sqlite3.connect(":memory:" if in_memory else "", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        if content:
            self._database.deserialize(content)
        else:
            self._database.executescript(_TABLES)

    def __reduce__(self) -> tuple[object, ...]:
        """A request's store goes from one worker process to another."""
        self._database.commit()
        return Store, (True, self._database.serialize())

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(query, values)

    def first(self, query: str, *values: object) -> Any:
        return self.run(query, *values).fetchone()

    def add_event(self, key: bytes, script: Script) -> bool:
        """Whether it is the first with this key."""
        is_new = self.run("INSERT OR IGNORE INTO scripts (key) VALUES (?)", key).rowcount > 0
        context = script.context
        self.run(
            _ADD_EVENT,
            key,
            script.repeats,
            context.host or unnamed_host(script.source),
            context.user,
            context.time,
            datetime.fromisoformat(context.time).timestamp() if context.time else None,
            _is_start(script),
            script.is_mentioned,
            context.pid,
            _guid(context.process_guid),
            _program(context.image),
            context.parent_pid,
            _guid(context.parent_guid),
            _program(context.parent),
            context.model_dump_json(exclude_none=True),
            script.source,
            script.line,
            str(script.records[:6]),  # as JSON. Six are enough to name five, and to know that there are more
        )
        return is_new

    def add_text(self, finding: int, explanation: TextExplanation) -> int:
        """Gives its size in bytes."""
        content = explanation.model_dump_json().encode()
        values = finding, explanation.text_sha256, zlib.compress(content, 1)
        self.run("INSERT INTO texts VALUES (?, ?, ?)", *values)
        return len(content)

    def texts(self, finding: int) -> list[TextExplanation]:
        found = self.run("SELECT explanation FROM texts WHERE finding = ? ORDER BY rowid", finding)
        return [TextExplanation.model_validate_json(zlib.decompress(each)) for (each,) in found]


def event_values(source: str, context: str, brief: bytes) -> dict[str, Any]:
    """What the reports say of an event, from these columns."""
    return {**from_json(context), **from_json(brief), "source": source}


def unnamed_host(source: str) -> int:
    """Events that name no host are taken to share one only within their file."""
    return zlib.crc32(source.encode(errors="replace"))


def _is_start(script: Script) -> bool:
    """Whether the text is the command line of its context's process."""
    context = script.context
    if script.is_mentioned or context.event_id in _PROCESS_STARTS:
        return True
    has_parent = context.parent or context.parent_guid or context.parent_pid is not None
    return bool(has_parent) and context.event_id not in _WITHIN_A_PROCESS


def _guid(written: str | None) -> str | None:
    """Sysmon writes zeros for one that it does not know."""
    guid = (written or "").strip("{}").lower()
    return guid if guid.strip("0-") else None


def _program(image: str | None) -> str | None:
    name = (image or "").replace("/", "\\").rpartition("\\")[2].strip('"').lower().removesuffix(".exe")
    return None if name in ("", "-", "?") else name

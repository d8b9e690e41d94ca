"""Where and when a record's script was seen."""

import re

from whyflag.logs.details import details_of
from whyflag.logs.field_text import encodable
from whyflag.logs.processes import Family, Process
from whyflag.logs.record_fields import Fields
from whyflag.logs.times import best_time, in_utc, readings

ContextValues = dict[str, object]  # those of a `Context`, which is made once its field is known

_LONGEST = 4096
_HOST_NAME = re.compile(r"(?!(?i:[\d.]++|yes|no|true|false|none|unknown)\Z)[\w.\\$-]{1,255}")
_ID = re.compile(r"[0-9a-fA-F-]{32,36}")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


def record_context(fields: Fields, event_id: int | None) -> ContextValues:
    """What all of a record's processes share."""
    written = time_as_written(fields)
    return {
        "host": shortened(_host(fields)),
        "channel": shortened(fields.first("channel")),
        "time": in_utc(written) if written else None,
        "time_as_written": written,
        "event_id": event_id,
        "record_id": fields.number("record_id"),
    }


def process_context(fields: Fields, family: Family) -> ContextValues:
    own, parent, user = family.own, family.parent, _user(fields, family.own)
    return {
        "user": shortened(user),
        "image": shortened(own.image),
        "parent": shortened(parent.image),
        "parent_command_line": shortened(parent.commands[0].text) if parent.commands else None,
        "process_guid": shortened(own.guid.strip("{}").lower()),
        "parent_guid": shortened(parent.guid.strip("{}").lower()),
        "pid": own.pid,
        "parent_pid": parent.pid,
        "details": None if "parent" in own.role else details_of(fields, user),
    }


def _host(fields: Fields) -> str:
    """A name is better than an id."""
    host = fields.first("host")
    if fields.is_mapped("host") or (host and not _ID.fullmatch(host)):
        return host
    guessed = (each for each in map(str.strip, fields.every("guessed_host")) if not _ID.fullmatch(each))
    return next(filter(_HOST_NAME.fullmatch, guessed), host)


def _user(fields: Fields, process: Process) -> str:
    """Where a record has several processes, each can have a user of its own."""
    if "parent" in process.role or (process.role and process.user and not fields.is_mapped("user")):
        return process.user
    return fields.first("user") or process.user or fields.first("user_id") or fields.first("guessed_user")


def time_as_written(fields: Fields) -> str | None:
    """From the fields that are named for it; failing those, from any that holds a time."""
    written = best_time(fields.every("time"), fields.every("date"))
    if not written:
        written = next(filter(readings, fields.every("guessed_time")), None)
    if not written:
        texts = (leaf.value for leaf in fields.leaves if isinstance(leaf.value, str))
        written = next((text for text in texts if _ISO_TIME.match(text) and readings(text)), None)
    return shortened(written or "")


def shortened(text: str) -> str | None:
    text = text.strip()
    return encodable(text[:_LONGEST]) if text else None

"""Where and when a record's script was seen."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from whyflag.logs.record_fields import Fields, first_value
from whyflag.schema import Context

# Each field's names, best first.
_NAMES = {
    "host": "computer computer_name computername devicename host.name agent.name host",
    "user": "user.name targetusername subjectusername accountname user userid user.identifier",
    "time": "systemtime @timestamp timegenerated timecreated utctime timestamp _time",
    "event_id": "eventid event_id eventcode event.code",
    "record_id": "eventrecordid record_id recordid recordnumber",
    "channel": "channel logname",
    # With their prefixes, since shippers have a `path` of their own for the log's file.
    "path": "eventdata.path event_data.path $.file.path $.path",
    "image": "newprocessname image process.executable folderpath",
    "parent": "parentimage parentprocessname parent.executable initiatingprocessfolderpath",
}
CONTEXT_NAMES = [name.removeprefix("$.") for names in _NAMES.values() for name in names.split()]

_LONGEST = 4096


def context_of(fields: Fields) -> Context:
    rooted = [(f".${path}", value) for path, value in fields]
    found: dict[str, object] = {}
    for field, names in _NAMES.items():
        value = (first_value(rooted, names.split()) or "").strip()[:_LONGEST]
        value = value.encode(errors="replace").decode()  # a log can hold half a surrogate pair
        if field.endswith("_id"):
            found[field] = int(value) if re.fullmatch("[0-9]{1,18}", value) else None
        elif value not in ("", "-"):
            found[field] = _in_utc(value) if field == "time" else value
    return Context.model_validate(found)


def _in_utc(written: str) -> str | None:
    """None unless it is in ISO 8601, since 03/04 can be either month. With no zone it is taken as UTC."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(written.replace(" UTC", "Z"))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat().replace("+00:00", "Z")
    return None

"""What kind of record one is, and whether that kind is known to hold no code."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from whyflag.errors import NoScriptError, NotUnderstoodError
from whyflag.logs.record_fields import Fields

Log = Literal["powershell", "sysmon", "security", "system", "wmi", "windows", "other"]

# By provider, and failing that by channel. Hayabusa shortens both.
_LOGS: dict[Log, str] = {
    "powershell": r".*powershell.*|pwsh.*",
    "sysmon": r".*sysmon.*",
    "security": r".*security.auditing.*|(?:.*:)?sec(?:urity)?|sicherheit|sécurité|seguridad",
    "system": r".*service control manager|scm|(?:.*:)?sys(?:tem)?|système|sistema",
    "wmi": r".*wmi-activity.*|wmi",
    "windows": r"microsoft-windows-.*|setup|eventlog|user32|esent|vss|volsnap|msiinstaller|sidebyside|disk"
    r"|ntfs|dcom|netlogon|lsasrv|schannel|application (?:error|hang|popup)|windows error reporting"
    r"|system restore|securitycenter|desktop window manager|(?:asp)?\.net .*"
    r"|tasksch.*|defender|firewall|bitscli|rds-\w+",
}
# Each log's events that hold code.
_WITH_CODE: dict[Log, tuple[int, ...]] = {
    "powershell": (400, 403, 600, 800, 4103, 4104),
    "sysmon": (1, 20),
    "security": (4688, 4697, 4698, 4702),
    "system": (7045,),
    "wmi": (5861,),
}
_SECURITY_IDS = range(4608, 6425)
_REASONS: dict[Log, str] = {
    "powershell": "this PowerShell event only gives its state",
    "sysmon": "this kind of Sysmon event records no code",
    "security": "this kind of audit event records no code",
    "system": "in the System log only a new service has code",
    "wmi": "this kind of WMI event records no code",
    "windows": "this part of Windows records no code",
}
# What an endpoint product calls the activities that have no code of their own.
_ACTIVITY = re.compile(
    r"(?i)network|dns|connect|listen|\bip\b|url|http|log[io]n|logo(?:ff|ut)|authenticat|file|directory|written"
    r"|mod(?:ule)?.?load|image.?load|library|driver|heartbeat|endofprocess|procend|terminat"
)
_MAY_RUN = re.compile(r"(?i)script|command|shell|exec|amsi|task|service|wmi|detect|alert")
_LONGEST_NAME, _FIELDS_NAMED = 80, 4


class Kind(NamedTuple):
    log: Log | None  # None if the record does not say
    event_id: int | None
    code_event: int | None  # its id, if that is an event with code


def kind_of(fields: Fields) -> Kind:
    event_id, channel = _event_id(fields), fields.first("channel")
    log = _log_named(fields.first("provider")[:200])
    channel_log = _log_named(channel[:200]) or _log_named(fields.first("log_source")[:200])
    if log is None or (log == "windows" and channel_log in ("system", "security")):
        log = channel_log
    if log is None and (channel or fields.first("provider_guid")):
        log = "other"
    elif log is None and event_id is not None and fields.first("sysmon_time"):
        log = "sysmon"
    return _kind(log, event_id)


@lru_cache(maxsize=1024)
def _kind(log: Log | None, event_id: int | None) -> Kind:
    """Other providers use the numbers of the events with code too."""
    if log is None or (log == "other" and (event_id or 0) >= _SECURITY_IDS.start):
        has_code = any(event_id in ids for ids in _WITH_CODE.values())
    else:
        has_code = event_id in _WITH_CODE.get(log, ())
    return Kind(log, event_id, event_id if has_code else None)


def _event_id(fields: Fields) -> int | None:
    """Get-WinEvent calls it `Id`, and other products number their rows so."""
    if (event_id := fields.number("event_id")) is not None:
        return event_id
    is_windows = any(each.field.endswith("Id") for each in fields.named_texts("bare_id"))
    is_windows = is_windows and any(
        map(fields.has, ("provider", "channel", "message", "values", "script_block"))
    )
    return fields.number("bare_id") if is_windows else None


@lru_cache(maxsize=1024)
def _log_named(name: str) -> Log | None:
    return next((log for log, pattern in _LOGS.items() if re.fullmatch(pattern, name.strip().lower())), None)


def without_code(fields: Fields, kind: Kind) -> NoScriptError | NotUnderstoodError:
    """For a record in which no code was found, by name or by value."""
    name = name_of(fields, kind)
    listed = fields.field_map.without_code
    if listed and listed & {name.lower(), str(kind.event_id), *map(str.lower, fields.every("kind"))}:
        return NoScriptError(name, "the field map says that this kind holds no code")
    if not fields.leaves:
        return NoScriptError(name, "it is empty")
    if kind.code_event or fields.first("part"):
        if reason := _reason_to_be_empty(fields, kind.code_event):
            return NoScriptError(name, reason)
        return NotUnderstoodError(name, "this kind holds code, and the export has left it out")
    log = kind.log or ("security" if (kind.event_id or 0) in _SECURITY_IDS else "other")
    if kind.event_id is not None and log in _REASONS and _has_contents(fields, log, kind.event_id):
        return NoScriptError(name, _REASONS[log])
    activity = " ".join(fields.every("activity"))[:1000]
    if _ACTIVITY.search(activity) and not _MAY_RUN.search(activity):
        return NoScriptError(name, "this kind of activity has no code")
    if fields.has_empty_code_field and not _MAY_RUN.search(activity):
        return NoScriptError(name, "its field for code is empty")
    return NotUnderstoodError(name, "no field is known or looks like code; see docs/logs.md to map one")


def _has_contents(fields: Fields, log: Log, event_id: int) -> bool:
    """An event that sets a registry value has code or not by that value, so the export must have it."""
    sets_value = (log, event_id) in (("sysmon", 13), ("security", 4657))
    return not sets_value or any(map(fields.has, ("registry_key", "values", "message")))


def _reason_to_be_empty(fields: Fields, event_id: int | None) -> str | None:
    if event_id == 4688 and any(map(fields.has, ("new_image", "new_pid", "message"))):
        return "Windows logged no command line; turn on 'Include command line in process creation events'"
    if event_id in (4698, 4702) and "</Actions>" in fields.first("task"):
        return "the task starts no program"
    if event_id == 5861 and "instance of" in fields.first("consumer_binding"):
        return "the consumer runs no program or script"
    details = "".join(map(str, [*fields.raw("host_details"), *fields.raw("message")]))
    if event_id in (400, 403, 600) and re.search(r"Host ?(?:Id|Version) ?=", details):
        return "PowerShell logged no command line for its host"
    return None


def name_of(fields: Fields, kind: Kind) -> str:
    if kind.event_id is not None and (kind.log or not fields.first("kind")):
        log = (fields.first("provider") or fields.first("channel") or fields.first("log_source"))[
            :_LONGEST_NAME
        ]
        name = f"{log.removeprefix('Microsoft-Windows-')} event {kind.event_id}".strip()
    elif fields.first("osquery_host") and fields.first("osquery_name"):
        name = fields.first("osquery_name")[:_LONGEST_NAME]
    elif not (name := fields.first("kind")[:_LONGEST_NAME]):
        names = [*dict.fromkeys(leaf.key.written[-40:] for leaf in fields.leaves[:100])]
        listed = ", ".join(names[:_FIELDS_NAMED]) + (", ..." if len(names) > _FIELDS_NAMED else "")
        name = "plain text" if {*names} <= {"_raw", "Message"} and names else f"fields {listed or '(none)'}"
    return name.encode(errors="replace").decode()

"""What else a record says of its process, in the form that Sysmon gives it and Sigma rules expect."""

import re
from functools import lru_cache

from whyflag.logs.field_text import encodable
from whyflag.logs.persistence_events import hidden_task_user
from whyflag.logs.record_fields import Fields
from whyflag.schema import Details

_LONGEST = 500
# Where exports keep an event's own values.
_OWN = r"(?:\A\$|\.(?:eventdata|message|details|extrafieldinfo|allfieldinfo))\."
# Sysmon's names, then those of ECS and Defender, as field_names.py spells a path.
_NAMES = {
    detail: re.compile(rf"(?:{_OWN}(?:{sysmon})|\.(?:{others}))\Z")
    for detail, sysmon, others in [
        ("original_file_name", "originalfilename", r"process(?:\.pe\.|versioninfo)originalfilename"),
        ("description", "description", r"process(?:\.pe\.|versioninfofile)description"),
        ("product", "product", r"process\.pe\.product|processversioninfoproductname"),
        ("company", "company", r"process\.pe\.company|processversioninfocompanyname"),
        ("file_version", "fileversion", r"process\.pe\.fileversion"),
        ("integrity_level", "integritylevel|mandatorylabel", "processintegritylevel"),
        ("current_directory", "currentdirectory", r"process\.workingdirectory"),
        ("logon_id", "logonid", r"winlog\.logon\.id"),
        ("parent_user", "parentuser", r"process\.parent\.user\.name"),
        ("hashes", "hashes", r"process\.hashes"),
        *((each, each.lower(), rf"process\.hash\.{each.lower()}") for each in ("SHA1", "MD5", "SHA256")),
        ("IMPHASH", "imphash", r"process\.pe\.imphash"),
    ]
}
_USER_NAME = re.compile(r"(?:(?<=target)username|(?<=subject)username|(?<=account)name|(?<=user\.)name)\Z")
_MANDATORY_LABELS = {
    f"S-1-16-{number}": name
    for number, name in {0: "Untrusted", 4096: "Low", 8192: "Medium", 12288: "High", 16384: "System"}.items()
}


def details_of(fields: Fields, user: str) -> Details | None:
    found: dict[str, str] = {}
    for leaf in fields.leaves:
        # A long Description is the event's message.
        if (
            (detail := _detail_at(leaf.key.path))
            and len(text := leaf.text.strip()) <= _LONGEST
            and "\n" not in text
        ):
            found.setdefault(detail, text)
    if hashes := [f"{name}={found.pop(name)}" for name in list(found) if name.isupper()]:
        found.setdefault("hashes", ",".join(hashes))
    if level := _MANDATORY_LABELS.get(found.get("integrity_level", "")):
        found["integrity_level"] = level
    if found and (provider := fields.first("provider")):
        found["provider"] = provider[:_LONGEST]
    if user and "\\" not in user and (domain := _domain_of(fields, user)):
        found["user_domain"] = domain[:_LONGEST]
    if task_user := hidden_task_user(fields.first("task")):
        found["hidden_task_user"] = task_user[:_LONGEST]
    return Details.model_validate({name: encodable(text) for name, text in found.items()}) if found else None


@lru_cache(maxsize=8192)
def _detail_at(path: str) -> str | None:
    return next((detail for detail, pattern in _NAMES.items() if pattern.search(path)), None)


def _domain_of(fields: Fields, user: str) -> str:
    """From the field beside the user's: a record can name several accounts."""
    stems = [_USER_NAME.sub("", each.key.path) for each in fields.leaves if each.value == user]
    paths = {stem + ending for stem in stems for ending in ("domain", "domainname")}
    return next((each.text for each in fields.leaves if each.key.path in paths), "")

"""Tells a log from a script, and one format from another, by how the text opens."""

import re

from whyflag.logs.formats.csv_file import LINES_SEARCHED, header_among
from whyflag.logs.messages import BLOCK_HEADING, GUID, names_script_block
from whyflag.logs.sources import CODE_FIELDS
from whyflag.schema import Notice

_OPENING = 4000  # characters
_XML = re.compile(r"(?:[-+] )?<(?:\?xml|Events?[\s>]|Objs\s)")
_JSON = re.compile(r'[\[\s]*+\{\s*+"[^"\r\n]*+"\s*+:|\[\s*+"(?:<|\\u003c)Event')
_EVENT_XML = re.compile(r"^(?:[-+] )?<Event xmlns=", re.MULTILINE)
# Three lines such as "Log Name: Security" or "EventCode=4104", perhaps under a date or "Event[0]".
_LABELLED = re.compile(
    r"(?:(?:[\d/.: -]{8,}(?:[AP]M)?|Event\[\d+\]:?)\s++)?"
    r"(?:[ ]*+\w[\w '\u2019-]{0,30}+\xa0?[:=][^\r\n]*+\s++){3}"
)
_OF_AN_EVENT = re.compile(
    r"(?im)^ *+(?:Log ?Name|Event ?ID|EventCode|ProviderName|UtcTime) *+[:=]|Microsoft-Windows-"
)
_PROCESS_MESSAGE = re.compile(
    r"Process Create:\s|A new process has been created\.|A service was installed in the"
)
# What only a log's first line has, whatever its format.
_LOG_LINE = re.compile(
    r"""(?i)\b(?:CEF:\d|LEEF:\d\.\d)\||\bMSWinEventLog\b|^<\d{1,3}>\w
    |^(?:\d{4}-\d\d-\d\d|[a-z]{3}\ +\d\d?\ \d\d:\d\d|\d\d?/\d\d?/\d{4})
    .*(?:event_?(?:id|code)|script_?block|command_?line)""",
    re.VERBOSE,
)
_LOG_FIELD = re.compile(
    rf"""ScriptBlock ?ID\\?"? ?[:=] ?\\?"?{GUID}|<Data Name=\\?['"](?:ScriptBlockText|CommandLine)\\?['"]>""",
    re.IGNORECASE,
)

_EXPORT = Notice(
    code="log_export",
    message="This looks like a log, but was read as one script. Give it to /triage or whyflag triage.",
)


def log_format(text: str) -> str | None:
    """None for a script."""
    opening = text[:_OPENING].lstrip("\ufeff \t\r\n")
    first_line = opening.partition("\n")[0]
    if _XML.match(opening):
        return "xml"
    if _JSON.match(opening):
        return "json"
    if _is_table(opening):
        return "csv"
    heading = BLOCK_HEADING.search(opening)
    is_block = heading is not None and names_script_block(opening, heading)
    if _LABELLED.match(opening) and (is_block or _OF_AN_EVENT.search(opening)):
        return "xml" if _EVENT_XML.search(text) else "text"
    if heading and is_block and re.fullmatch(r"[\w \"-]*", opening[: heading.start()]):
        return "text"
    return "text" if _PROCESS_MESSAGE.match(opening) or _LOG_LINE.search(first_line) else None


def _is_table(opening: str) -> bool:
    """Its header must come first, or after Excel's or Export-Csv's line: what stands above it is not read."""
    lines = opening.splitlines()[:LINES_SEARCHED]
    first = 1 if opening.lstrip('"').startswith(("#TYPE ", "sep=")) else 0
    header = header_among(lines[first : first + 1])
    return bool(
        header
        and len(lines) > first + 1
        and all(re.fullmatch(r"[\w .@#/{}\[\]()-]*", name) for name in header.names)
        and (len(header.names) > 1 or header.fields.intersection(CODE_FIELDS))
    )


def log_notices(text: str) -> list[Notice]:
    """For a text that is read as a script. A log's own markup would hide its code."""
    if log_format(text) or _LOG_FIELD.search(text, 0, _OPENING):
        return [_EXPORT]
    lines = text[:_OPENING].splitlines()[:LINES_SEARCHED]
    return [_EXPORT] * any(_is_titled_header(line) for line in lines[1:])


def _is_titled_header(line: str) -> bool:
    header = header_among([line]) if re.fullmatch(r'(?:"?\w[\w .]*+"?[,;\t])++"?\w[\w .]*+"?', line) else None
    return bool(header and len(header.fields) > 1 and header.fields.intersection(CODE_FIELDS))

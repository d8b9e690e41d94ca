"""The harmless uses of text. Text that is used in any other way is read as code that may run."""

import re
from enum import Enum, auto

from whyflag.text.memo import remembered


class Use(Enum):
    SHOWS = auto()  # prints, logs or throws it
    SEARCHES = auto()  # compares it or searches for it. What is searched in is passed on
    PASSES = auto()  # gives it back in some form, so its next use decides
    NAMES = auto()  # takes it as the name of a file, a process or the like
    UNKNOWN = auto()


# Commands, methods as `.name` or `type::name`, types, and properties with a `=` after them.
_USES = {
    Use.SHOWS: r"""
          write-\w*(host|verbose|warn|error|debug|info|progress|log(?!on|in)|message|status|colou?r|success)\w*
        | write-(fail\w*|header|line|text|console|note|step|trace) | export-csv | read-host | eventcreate
        | out-(host|default|null|gridview|printer) | \# | \.should(process|continue)
        | ((add|out|new|send|update|show)-\w*|)log(ger|ging)?(message|entry|info|error|warning|line)?
        | log-\w+ | echo | rem | title | msg | choice | send-mailmessage | describe | context | it
        | .*(console|debug|trace)::write\w* | .*messagebox::show | \.popup | \.promptforchoice
        | \.(log\w*|info|warn|warning|error|debug|trace|writeentry|throwterminatingerror)
        | \.write(verbose|warning|error|debug|information)(line)?
        | .*(exception|errorrecord|choicedescription)(::new)?
        | \.(text|title|windowtitle|description|subject|body|message|tooltip)=""",
    Use.SEARCHES: r"""
          select-(string|xml) | where-object | compare-object | should | (find|search)-.+
        | find | findstr | grep | rg
        | get-(help|winevent|eventlog) | help | test-path | (.*\.)?(regex|wildcardpattern)(::new)?
        | .*(::|\.)(contains(key|value)?|startswith|endswith|equals|compare(to)?|(last)?indexof|ismatch)
        | \.(match|matches|selectnodes|selectsinglenode|where) | .*string::isnullor\w+""",
    Use.PASSES: r"""
          write-output | format-(list|table|wide|custom|hex) | convert(to|from)-(json|csv|html|xml)
        | (select|sort|group|measure|foreach)-object | get-(unique|random|command) | sort | more
        | (join|split)-path | (join|out)-string | .*collections\..+ | .*(string|regex|path)::\w+
        | \.to(string|lower|upper|array)\w* | \.(trim\w*|pad\w+|substring|split|replace)
        | \.get(enumerator|bytes)""",
    Use.NAMES: r"""
          get-(\w*item\w*|content|process|service|acl|filehash|authenticodesignature|wmiobject|ciminstance)
        | get-(module|member|alias|variable|date|scheduledtask\w*|package|appxpackage) | test-connection
        | (remove|copy|move|rename)-item | stop-(process|service) | unblock-file
        | (resolve|convert)-path | (set|push)-location | export-modulemember | (expand|compress)-archive
        | start-bitstransfer | \.downloadfile\w* | (.*\.)?(file|directory)::\w+ | taskkill | tasklist
        | del | erase | dir | where | copy | xcopy | move | ren | type | icacls | attrib | cd | pushd""",
}
_PATTERNS = {use: re.compile(pattern, re.VERBOSE) for use, pattern in _USES.items()}
CONSOLES = {"console::out", "console::error", ".ui"}  # what is written to these is printed
# Their arguments stand again in the actions that they lead to.
_CARRIERS = {
    "invoke-expression",
    "set-variable",
    "new-variable",
    "add-member",
    ".add",
    ".append",
    ".appendline",
}
_LOG_ENDING = re.compile(r"\.(?:log|txt|csv|md|json|html)\Z", re.IGNORECASE)
_LOG_VARIABLE = re.compile(r"(?:\$\{|%)[\w:]*(?:log(?!on|in|off|out)|report)\w*[}%]\Z", re.IGNORECASE)


@remembered
def use_by(name: str) -> Use:
    return next((use for use, pattern in _PATTERNS.items() if pattern.fullmatch(name)), Use.UNKNOWN)


@remembered
def is_passive(name: str) -> bool:
    """Whether its arguments say nothing about what it does."""
    if name in _CARRIERS:
        return True
    return use_by(name) not in (Use.NAMES, Use.UNKNOWN) and not name.startswith(("send-", "find-", "search-"))


def is_collection(type_name: str) -> bool:
    return "collections." in type_name or type_name in ("hashtable", "hashtable::new")


def has_log_ending(path: str) -> bool:
    return _LOG_ENDING.search(path[-10:]) is not None


def is_log_file(path: str) -> bool:
    """By its ending, or by the name of the variable that holds its unknown path."""
    return has_log_ending(path) or _LOG_VARIABLE.search(path[-100:]) is not None

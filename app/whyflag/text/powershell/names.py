"""What PowerShell defines before a script starts: aliases, commands, parameters and variables."""

import re
from fnmatch import fnmatchcase

from whyflag.text.memo import remembered
from whyflag.text.windows.programs import PROGRAMS

_PLAIN_PROGRAMS = [each for each in PROGRAMS.split("|") if each.isalnum()]
_ABRIDGED = re.compile(r"\w{6}~\d|\w{0,20}+[*?][\w*?]{0,20}+")

ALIASES = {
    alias: command
    for command, aliases in {
        "add-content": "ac",
        "add-localgroupmember": "algm",
        "clear-content": "clc",
        "clear-history": "clhy",
        "copy-item": "copy cp cpi",
        "disable-localuser": "dlu",
        "enable-localuser": "elu",
        "enter-pssession": "etsn",
        "foreach-object": "% foreach",
        "get-alias": "gal",
        "get-childitem": "dir gci ls",
        "get-ciminstance": "gcim",
        "get-clipboard": "gcb",
        "get-command": "gcm",
        "get-computerinfo": "gin",
        "get-content": "cat gc type",
        "get-item": "gi",
        "get-itemproperty": "gp",
        "get-itempropertyvalue": "gpv",
        "get-localgroup": "glg",
        "get-localgroupmember": "glgm",
        "get-localuser": "glu",
        "get-member": "gm",
        "get-netipconfiguration": "gip",
        "get-process": "gps ps",
        "get-psdrive": "gdr",
        "get-service": "gsv",
        "get-variable": "gv",
        "get-wmiobject": "gwmi",
        "import-module": "ipmo",
        "invoke-cimmethod": "icim",
        "invoke-command": "icm",
        "invoke-expression": "iex",
        "invoke-item": "ii",
        "invoke-restmethod": "irm",
        "invoke-webrequest": "curl iwr wget",
        "invoke-wmimethod": "iwmi",
        "move-item": "mi move mv",
        "move-itemproperty": "mp",
        "new-alias": "nal",
        "new-ciminstance": "ncim",
        "new-item": "ni",
        "new-localuser": "nlu",
        "new-psdrive": "ndr",
        "new-pssession": "nsn",
        "new-variable": "nv",
        "remove-ciminstance": "rcim",
        "remove-item": "del erase rd ri rm rmdir",
        "remove-itemproperty": "rp",
        "remove-localuser": "rlu",
        "remove-wmiobject": "rwmi",
        "rename-item": "ren rni",
        "resolve-path": "rvpa",
        "select-object": "select",
        "select-string": "sls",
        "set-alias": "sal",
        "set-clipboard": "scb",
        "set-item": "si",
        "set-itemproperty": "sp",
        "set-localuser": "slu",
        "set-location": "cd chdir sl",
        "set-variable": "set sv",
        "set-wmiinstance": "swmi",
        "sort-object": "sort",
        "start-job": "sajb",
        "start-process": "saps start",
        "start-service": "sasv",
        "start-sleep": "sleep",
        "stop-process": "kill spps",
        "stop-service": "spsv",
        "tee-object": "tee",
        "test-netconnection": "tnc",
        "where-object": "? where",
        "write-output": "echo write",
    }.items()
    for alias in aliases.split()
}

# Each command's usual parameters, with those that can be given by position first. `!` marks a switch.
_WEB = "uri method body outfile infile headers useragent contenttype proxy credential usebasicparsing!"
_PARAMETERS = {
    "add-content": "path value literalpath encoding stream nonewline! force!",
    "add-member": "membertype name value inputobject notepropertyname notepropertyvalue passthru! force!",
    "add-type": "typedefinition memberdefinition name namespace assemblyname path language passthru!",
    "convertto-securestring": "string securekey key asplaintext! force!",
    "convertfrom-json": "inputobject",
    "convertfrom-stringdata": "stringdata",
    "copy-item": "path destination literalpath recurse! force!",
    "expand-archive": "path destinationpath literalpath force!",
    "foreach-object": "process begin end inputobject membername remainingscripts",
    "get-alias": "name definition",
    "get-childitem": "path filter literalpath include exclude recurse! force!",
    "get-command": "name module",
    "get-content": "path literalpath encoding stream raw!",
    "get-item": "path literalpath force!",
    "get-variable": "name scope valueonly!",
    "get-wmiobject": "class query namespace computername filter",
    "invoke-command": "scriptblock argumentlist computername session credential",
    "invoke-expression": "command",
    "invoke-restmethod": _WEB,
    "invoke-webrequest": _WEB,
    "join-path": "path childpath",
    "move-item": "path destination literalpath force!",
    "new-alias": "name value scope option force!",
    "new-item": "path name value itemtype force!",
    "new-itemproperty": "path name value propertytype force!",
    "new-object": "typename argumentlist comobject property",
    "new-scheduledtaskaction": "execute argument workingdirectory",
    "new-variable": "name value scope option force!",
    "out-file": "filepath encoding inputobject literalpath path append! nonewline! force!",
    "remove-item": "path literalpath recurse! force!",
    "rename-item": "path newname literalpath force!",
    "select-object": "property expandproperty first last",
    "set-alias": "name value scope option force!",
    "set-content": "path value literalpath encoding stream nonewline! force!",
    "set-item": "path value force!",
    "set-itemproperty": "path name value type force!",
    "set-variable": "name value scope option force!",
    "start-bitstransfer": "source destination",
    "start-job": "scriptblock argumentlist name",
    "start-process": "filepath argumentlist windowstyle verb workingdirectory nonewwindow! wait! passthru!",
    "tee-object": "filepath inputobject literalpath variable append!",
    "where-object": "filterscript",
    "write-output": "inputobject noenumerate!",
}
_COMMON = "erroraction warningaction errorvariable outvariable verbose! debug! whatif! confirm!"
PARAMETERS = {
    command: {name.removesuffix("!"): name.endswith("!") for name in f"{names} {_COMMON}".split()}
    for command, names in _PARAMETERS.items()
}
COMMANDS = frozenset(
    {*ALIASES.values(), *PARAMETERS, "write-host", "out-string", "out-null", "get-date", "get-random"}
)

# As on most installations of Windows PowerShell. Scripts take letters from these to spell a command.
VARIABLES: dict[str, object] = {
    "true": True,
    "false": False,
    "null": None,
    "?": True,
    "shellid": "Microsoft.PowerShell",
    "pshome": r"C:\Windows\System32\WindowsPowerShell\v1.0",
    "verbosepreference": "SilentlyContinue",
    "debugpreference": "SilentlyContinue",
}
ENVIRONMENT = {
    "comspec": r"C:\WINDOWS\system32\cmd.exe",
    "windir": r"C:\WINDOWS",
    "systemroot": r"C:\WINDOWS",
    "systemdrive": "C:",
    "public": r"C:\Users\Public",
    "programdata": r"C:\ProgramData",
    "allusersprofile": r"C:\ProgramData",
    "programfiles": r"C:\Program Files",
    "commonprogramfiles": r"C:\Program Files\Common Files",
    "os": "Windows_NT",
}
VARIABLES |= {f"env:{name}": value for name, value in ENVIRONMENT.items()}
# Their values differ between users, so an argument shows their names.
USUAL_PLACES = {"profile", "env:temp", "env:tmp", "env:appdata", "env:localappdata", "env:userprofile"}
# Only their names are known, which is what a wildcard such as *mdr* is after.
VARIABLE_NAMES = ["MaximumDriveCount", "ExecutionContext", "VerbosePreference", "PSHOME", "ShellId"]


DOWNLOADS = {
    *("invoke-webrequest", "invoke-restmethod", "curl", "wget"),
    *(f".download{what}" for what in ("string", "data", "stringtaskasync", "datataskasync")),
    *(".openread", ".getresponse", ".getstringasync", ".responsetext", ".responsebody"),
}
OUTSIDE_TEXT = {*DOWNLOADS, "resolve-dnsname", "nslookup", "finger", "get-clipboard"}


@remembered
def program_name(written: str) -> str:
    """Without its folder, module or `.exe`, and in full if it can only be one of Windows' programs."""
    name = written.lower().replace("/", "\\").rpartition("\\")[2]
    name = name.removesuffix(".exe")
    if _ABRIDGED.fullmatch(name):  # a short name such as VSSADM~1, or a pattern
        pattern = re.sub(r"~\d", "?*", name)
        found = [each for each in _PLAIN_PROGRAMS if fnmatchcase(each, pattern)]
        return found[0] if len(found) == 1 else name
    return name


def full_parameter(prefix: str, parameters: dict[str, bool]) -> str:
    """The parameter that a prefix stands for; itself if there is none."""
    return (
        prefix
        if prefix in parameters
        else next((each for each in parameters if each.startswith(prefix)), prefix)
    )

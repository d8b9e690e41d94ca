"""Finds a step's values among an action's arguments.

Each is looked for in some places, and the first that has one counts:

| `-name`, `/name`, `name=`, `>` | the parameter, or the argument after this one |
| `0`, `1`, `last` | an argument that is no switch and no parameter's value |
| `every` | all such arguments |
| `address`, `domain`, `archive` | the first that looks like one |
| `attached` | the file that curl is told to send |
| `patched` | a function of Windows' scanning or logging, in what its input comes from |
| `inner-address` | the URLs inside its arguments, such as the text of a file |
| `saved` | the file that a download is saved as |
| `name`, `program`, `all` | the action's name, its program as it was given, and all its arguments |
| `command`, `call` | the whole action as a line, or as the call of a method |
| `earlier:place` | that place in an action whose result this one is given |
| `from:a`, `from:a/b` | the first argument of the action `a` that its input comes from, or of a's `b` |
| `injected` | a program that loaders inject into, among its arguments or what those come from |
| `inner-calls` | the telling names of .NET in source code |
| `prose` | an argument that starts as a sentence does |
| `minutes` | the interval of the trigger that a task is given |
| `collected` | the commands that read the host, among those that its input comes from |
| `backwards` | a URL that an argument spells backwards |
| `set:name` | what this property of the same object is set to |
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from whyflag.text.actions import UNKNOWN_IN_CODE, UNKNOWN_PART, Action
from whyflag.text.document import Document
from whyflag.text.file_flow import destination_of
from whyflag.text.positions import lower_case

URL = re.compile(r"""\b(?:https?|ftp)://[^\s"'<>()]+""", re.IGNORECASE)

_LONGEST = 2000
_LONGEST_CODE = 100_000
_MOST_ARGUMENTS = 60
_MOST_URLS = 10
_MOST_EARLIER = 4
_MOST_ANCESTORS = 40
_NEAR = 200  # actions, from the making of an object to the setting of its properties
_SWITCH = re.compile(r"--?[a-zA-Z]|/\w+(?::|\Z)")
_DOMAIN = re.compile(r"[^-\s]\S*\.[a-zA-Z]{2,}\.?")
_UNKNOWN = re.compile(r"(?:…|\$\{[^}]*+\}| or |[\s\\])*+")
_INJECTED = re.compile(
    r"\b(?:regasm|regsvcs|msbuild|installutil|aspnet_\w+|applaunch|caspol|jsc|vbc|cvtres"
    r"|csc|svchost|notepad|control|addinprocess\w*|ilasm|ngen|dllhost|werfault)\.exe\b",
    re.IGNORECASE,
)
_PATCHED = re.compile(r"\b(?:amsi(?:scanbuffer|scanstring|opensession|\.dll)|etweventwrite)\b", re.IGNORECASE)
_ATTACHED = re.compile(r"\s(?:-T |(?:-[dF]|--form|--data[\w-]*+) (?:[\w-]++=)?@)([^\s;]++)")
_FILE_NAME = re.compile(r'(?=.*[.\\*])(?:\w:)?[^:<>|"]++')
_ARCHIVE = re.compile(r".*\.(?:zip|tar|t?gz|7z|rar)", re.IGNORECASE)
_TELLING_CALL = re.compile(
    r"\b(?:Download(?:File|Data|String)|Upload(?:File|Data|String|Values)|Process\.Start|ProcessStartInfo"
    r"|Assembly\.Load|TcpClient|TcpListener|SmtpClient|CopyFromScreen|WriteAllBytes|CreateEncryptor"
    r"|WebRequest\.Create|HttpClient|HttpListener|EntryPoint\.Invoke|GetDelegateForFunctionPointer|Clipboard\.\w+"
    r"|Registry\.\w+|ProtectedData\.Unprotect|DirectorySearcher|CreateRunspace|NamedPipe\w+Stream)\b"
)
_COLLECTOR = re.compile(
    r"whoami|hostname|ipconfig|systeminfo|tasklist|netstat|net|netsh|nltest|wmic|get-(?:wmiobject|ciminstance"
    r"|process|service|clipboard|childitem|itemproperty|credential|computerinfo|(?:ad|local|net)\w+)"
)
_PROSE = re.compile(r"\s*[A-Z](?:[A-Za-z']*+[.,!:]*+\s++){6}")
_BYTES = re.compile(r"(?<!\S)(?:\d{1,3} ){20,}\d+")
_NO_PATH = re.compile(r'[<>|"^;=?\n]')
_UNKNOWN_FOLDER = re.compile(r"\A(?:…|\$\{[^}]*+\})(?=\\|\Z)")
_CMD_FOLDER = re.compile(r"%(\w++)%")
_FOLDER_NUMBERS = {
    "7": "Startup",
    "24": "CommonStartup",
    "26": "ApplicationData",
}  # Environment.SpecialFolder
_NAMES = {
    "powershell": "PowerShell",
    **{f"{each.lower()}.application": each for each in ("Outlook", "Excel", "Word", "InternetExplorer")},
}


def values_of(document: Document, number: int, places: Mapping[str, str]) -> dict[str, str]:
    found, action = {}, _sure(document.actions[number])
    for name, own in places.items():
        for place in own.split():
            if place == "command":
                value = command_of(document, action)
            elif place == "call":
                given = (each[:200] if is_known(each) else UNKNOWN_PART for each in action.arguments[:8])
                value = f"{name_of(document, action)}({', '.join(given)})"
            elif place.startswith("set:"):
                value = _property(document.actions, number, f".{place[4:]}")
            else:
                value = _value(action, place, document.actions)
            if name in ("path", "source", "url") and value.count('"') <= 2 and value[:1] == value[-1:]:
                value = value.strip('"')
            if value and (value := _plain(value)).strip():
                is_path = name in ("path", "source")
                found[name] = _as_path(document, number, value) if is_path else value.strip()
                break
    return found


def _plain(value: str) -> str:
    value = value[:_LONGEST].replace(UNKNOWN_IN_CODE, UNKNOWN_PART)
    return _BYTES.sub("<bytes>", value) if value[-1].isdigit() else value


def _sure(action: Action) -> Action:
    if not action.sure_forms:
        return action
    forms = dict(action.sure_forms)
    return replace(
        action,
        arguments=tuple(forms.get(each, each) for each in action.arguments),
        parameters=tuple((key, forms.get(each, each)) for key, each in action.parameters),
        sure_forms=(),
    )


def _property(actions: Sequence[Action], number: int, name: str) -> str:
    """Nothing, if it is set to several values."""
    objects = {each for each in actions[number].uses[:_MOST_EARLIER] if actions[each].kind == "type"}
    first = min(objects, default=number)
    found = {
        " ".join(_sure(each).arguments)
        for each in actions[first : first + _NEAR]
        if each.kind == "property" and each.name == name and not objects.isdisjoint(each.uses)
    }
    return found.pop() if len(found) == 1 else ""


def _ancestors(action: Action, actions: Sequence[Action]) -> Iterator[Action]:
    """The nearest first."""
    numbers = list(reversed(action.uses[-_MOST_ANCESTORS:]))
    for number in numbers:
        yield actions[number]
        more = [each for each in reversed(actions[number].uses[-_MOST_EARLIER:]) if each not in numbers]
        numbers += more[: _MOST_ANCESTORS - len(numbers)]


def _as_path(document: Document, number: int, value: str) -> str:
    action, value = document.actions[number], value[:_LONGEST].strip()
    if "://" in value and " or " in value:  # as when a URL is replaced by the file that it is saved as
        value = " or ".join(each for each in value.split(" or ") if "://" not in each) or value
    if value == action.program and value.startswith("\\") and not value.startswith("\\\\"):
        value = _folder_before(value, document.actions[max(number - _MOST_EARLIER, 0) : number]) + value
    if not _UNKNOWN_FOLDER.match(value):
        return value
    earlier = [document.actions[each] for each in action.uses[-_MOST_EARLIER:]]
    folders = {each.arguments[:1] for each in earlier if each.name.endswith("::getfolderpath")}
    folders |= {("Temp",) for each in earlier if each.name.endswith("::gettemppath")}
    if len(folders) == 1 and (folder := "".join(folders.pop())) and is_known(folder):
        name = _FOLDER_NUMBERS.get(folder, folder[:40])
        value = _UNKNOWN_FOLDER.sub(lambda _: f"<{name} folder>", value)
    return value


def _folder_before(path: str, earlier: Sequence[Action]) -> str:
    """Text that is run loses its unknown parts, but the `run` still has them."""
    for run in (_sure(each) for each in reversed(earlier) if each.kind == "run"):
        before, found, _ = " ".join(run.arguments)[:_LONGEST].partition(path)
        if found and before.startswith("$") and " " not in before:
            return before
    return UNKNOWN_PART


def can_be_path(value: str) -> bool:
    return not _NO_PATH.search(value.rpartition(" folder>")[2])


def plain_folders(value: str) -> str:
    """The same for a path as cmd and as PowerShell write it."""
    return _CMD_FOLDER.sub(lambda each: f"$env:{each[1].lower()}", value) if "%" in value else value


def has_ending(path: str) -> bool:
    return "." in path[-6:-1]


def is_known(value: str) -> bool:
    """Whether any part of it is."""
    return value[:1].isalnum() or not _UNKNOWN.fullmatch(value)


def command_of(document: Document, action: Action) -> str:
    """The action as one line, with its values filled in. It is empty if that would say nothing."""
    if action.kind == "import":
        return _as_written(action.name.rpartition("!")[2], document.text_of(action.layer)[:_LONGEST_CODE])
    if action.name == "add-type" and any("(" in each for each in action.arguments):
        return ""  # the functions that its code declares have their own actions
    if "\n" in action.name:
        return ""  # a stray quote has made a name of some lines
    action = _sure(action)
    name, arguments = (
        name_of(document, action),
        [each[:_LONGEST] for each in action.arguments[:_MOST_ARGUMENTS]],
    )
    if action.kind == "function" or (action.kind == "type" and not arguments):
        return name
    if action.kind == "command":
        return (
            " ".join([name, *arguments])
            if is_known(name) and action.name not in ("invoke-expression", "new-object")
            else ""
        )
    known = [
        each.removesuffix(f" or {UNKNOWN_PART}").strip(UNKNOWN_PART + " ")
        for each in arguments
        if is_known(each)
    ]
    if action.kind == "run" or all(each.isdigit() for each in known):
        return ""
    if action.name == ".invoke" and len(known) == 1 and known[0].isalnum():
        return known[0]  # the function that is looked up
    return f"{name} = {known[0]}" if action.kind == "property" else f"{name}({', '.join(known)})"


def name_of(document: Document, action: Action) -> str:
    code = document.text_of(action.layer)[action.start : min(action.end, action.start + _LONGEST)]
    owner, is_static, name = action.name[:_LONGEST].rpartition("::")
    if is_static:
        return f"[{_as_written(owner, code)}]::{_as_written(name, code)}"
    return _as_written(name.removeprefix(".") if action.kind in ("method", "property") else name, code)


def _as_written(name: str, code: str) -> str:
    start = lower_case(code).find(name)
    return name if start < 0 else code[start : start + len(name)]


def _value(action: Action, place: str, actions: Sequence[Action]) -> str:
    if place[0] in "-/>" or place[-1] == "=":
        return _named(action, place)
    arguments = action.arguments[:_MOST_ARGUMENTS]
    if place.startswith("earlier:"):
        earlier = (_sure(actions[each]) for each in action.uses[-_MOST_EARLIER:])
        own = place.removeprefix("earlier:")
        return next(filter(None, (_value(each, own, ()) for each in earlier)), "")
    if place.startswith("from:"):
        for name in place[5:].split("/"):
            if not action.uses or f"{name} " not in " ".join([*action.origins, ""]):
                return ""
            if not (found := next((e for e in _ancestors(action, actions) if e.name.endswith(name)), None)):
                return ""
            action = _sure(found)
        return _named(action, "-path") or _named(action, "-name") or _value(action, "0", ())
    if place.isdigit() or place == "last":
        unnamed, number = _unnamed(action), -1 if place == "last" else int(place)
        return unnamed[number] if unnamed and number < len(unnamed) else ""
    match place:
        case "address":
            return next((each for each in arguments if "://" in each[:20]), "")
        case "inner-address":
            urls = (url for each in arguments if "://" in each for url in URL.findall(each, 0, _LONGEST_CODE))
            return " and ".join(list(dict.fromkeys(each.rstrip("\\") for each in urls))[:_MOST_URLS])
        case "injected" | "patched":
            pattern = _INJECTED if place == "injected" else _PATCHED
            given = (text for each in (action, *_ancestors(action, actions)) for text in each.arguments[:4])
            return next((each[0] for text in given if (each := pattern.search(text[:300]))), "")
        case "every":
            paths = _unnamed(action)
            return ", ".join([each for each in paths if _FILE_NAME.fullmatch(each)] or paths[:1])
        case "archive":
            return next((each for each in arguments if _ARCHIVE.fullmatch(each[:300])), "")
        case "attached":
            return ", ".join(_ATTACHED.findall(" ".join(["", *arguments])[:_LONGEST]))
        case "inner-calls":
            calls = (call for each in arguments for call in _TELLING_CALL.findall(each, 0, _LONGEST_CODE))
            return ", ".join(dict.fromkeys(calls))
        case "prose":
            return next((each for each in arguments if _PROSE.match(each)), "")
        case "minutes":
            spans = (each for each in _ancestors(action, actions) if each.name == "new-timespan")
            return next((each.arguments[1] for each in spans if _is_minutes(each.arguments)), "")
        case "collected":
            return ", ".join(sorted(filter(_COLLECTOR.fullmatch, action.origins)))
        case "backwards":
            turned = (URL.match(word[::-1]) for each in arguments for word in each[:_LONGEST].split())
            return next((each[0] for each in turned if each), "")
        case "domain":
            return next((each for each in arguments if _DOMAIN.fullmatch(each[:300])), "")
        case "saved":
            return "" if "://" in (path := destination_of(action)) else path
        case "name":
            return _NAMES.get(action.name, action.name)
        case "program":
            return action.program or action.name
        case "all":
            return " ".join(arguments).strip()
    raise ValueError(f"wording.yaml names the unknown place {place}")


def _is_minutes(arguments: Sequence[str]) -> bool:
    return len(arguments) == 2 and arguments[0].lower() == "-minutes"


def _named(action: Action, name: str) -> str:
    for key, value in action.parameters:
        if value and key == name[1:] and name[0] == "-":
            return value
    arguments = action.arguments[:_MOST_ARGUMENTS]
    for place, argument in enumerate(arguments, 1):
        if argument[:1].lower() != name[0] or not (opening := argument[: len(name) + 1].lower()).startswith(
            name
        ):
            continue
        if opening == name:
            return arguments[place] if place < len(arguments) else ""
        if opening[-1] == ":" or name[-1] == "=":
            return argument[len(name.rstrip("=")) + 1 :] or UNKNOWN_PART
    return ""


def _unnamed(action: Action) -> Sequence[str]:
    arguments = action.arguments[:_MOST_ARGUMENTS]
    if action.kind != "command":
        return arguments
    is_cmdlet = "-" in action.name
    switches = {f"-{key}" for key, value in action.parameters if not value}
    found, is_value = [], False
    for each in arguments:
        if each in (">", ">>"):
            break
        is_switch = _SWITCH.match(each) is not None
        if not (is_switch or is_value):
            found.append(each)
        is_value = is_cmdlet and is_switch and each.lower() not in switches
    return found

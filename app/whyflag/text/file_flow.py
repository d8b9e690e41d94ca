"""Links a file that is downloaded, written, copied or unpacked to the actions that use it later.

A file is known by its name alone, since one folder has many spellings.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from whyflag.text.actions import UNKNOWN_PART, Action

_MOST_FOLDERS = 20  # the latest, since each start is compared with each
_LONGEST_PATH = 1000

# The parameters or places of the source, which can be none, and the destination.
_COPIES: dict[str, tuple[str | int | None, str | int]] = {
    **dict.fromkeys(["invoke-webrequest", "invoke-restmethod"], (None, "outfile")),
    **dict.fromkeys([".downloadfile", ".downloadfileasync", ".downloadfiletaskasync"], (None, 1)),
    **dict.fromkeys(["copy-item", "move-item"], ("path", "destination")),
    **dict.fromkeys(["file::copy", "file::move", ".copyfile", ".movefile"], (0, 1)),
    **dict.fromkeys(["copy", "xcopy", "move", "ren", "rename", "scp", "esentutl", "certutil"], (-2, -1)),
    **dict.fromkeys(["expand", "extrac32"], (0, -1)),
    "start-bitstransfer": (None, "destination"),
    "rename-item": ("path", "newname"),
    **dict.fromkeys(["bitsadmin", "tftp", "pscp", "sftp"], (None, -1)),
    "curl": (None, "-o --output -so -lo -slo -sslo"),
    "wget": (None, "-o -outfile"),
    **dict.fromkeys([".savetofile", ".moveto"], (None, 0)),
    "expand-archive": ("path", "destinationpath"),
    "zipfile::extracttodirectory": (0, 1),
    "tar": ("-f -xf -xzf -xvf -zxf -xzvf -zxvf xf xzf", "-c --directory"),
    "unzip": (0, "-d"),
    **dict.fromkeys(["7z", "7za", "7zr"], (1, "-o")),
}
_SCRIPT_ENDINGS = {
    ending: language
    for language, endings in {
        "powershell": "ps1 psm1",
        "batch": "bat cmd",
        "VBScript": "vbs vbe",
        "JavaScript": "js jse",
        "HTML": "hta",
        "Windows Script Host XML": "wsf sct",
        "Python": "py pyw",
        "Bash": "sh",
        "AutoIt": "au3",
    }.items()
    for ending in endings.split()
}
_UNPACKERS = {"expand-archive", "zipfile::extracttodirectory", "tar", "unzip", "7z", "7za", "7zr"}
# These start a file that is among their arguments.
_HOST = re.compile(
    r"[cw]script|mshta|rundll32|regsvr32|msiexec|installutil|regasm|regsvcs|msbuild|cmstp|control|hh|regedit"
    r"|py(?:thon)?[\d.]*w?|node|javaw?|php|perl|ruby|bash|sh|autoit3|autohotkey\w*|invoke-item|import-module"
    r"|.*assembly::load(?:file|from)"
)
_ENTRY_POINT = re.compile(r"[, ]#?\w*+\Z")
_RELATIVE = re.compile(r"(?:\.|[\w-]++)\\")
_ANY_FILE = re.compile(rf"[*?+{UNKNOWN_PART}]|\}}\Z|\A\Z")
_CMD_VARIABLE = re.compile(r"%(\w++)%")
_SWITCH = re.compile(r"-|/\w+(?::|\Z)")
_URL_FILE = re.compile(r"://[^/]+/(?:[^?#]*/)?([^/?#]+)")


@dataclass(eq=False)
class File:
    path: str
    writers: tuple[int, ...]  # actions, by their number
    origins: frozenset[str]
    may_exist: bool  # it is made by text that only may run
    pieces: list[str] = field(default_factory=list)  # of its text, as far as that is known
    original: str = ""  # the path of the file that it is a copy of, if the text did not make that

    @property
    def key(self) -> str:
        return _name_of(self.path)


class _Copy(NamedTuple):
    source: str
    destination: str


class Files:
    def __init__(self) -> None:
        self._files: dict[str, File] = {}
        self._folders: list[tuple[str, File]] = []  # that an archive was unpacked into

    def __bool__(self) -> bool:
        return bool(self._files or self._folders)

    def get(self, path: str) -> File | None:
        return self._files.get(_name_of(path))

    def started(self, path: str) -> File | None:
        """As a program, which needs no ending, and can be one of an archive's files."""
        name, plain = _name_of(path), _plain(path)
        if found := self._files.get(name) or next(
            filter(None, (self._files.get(name + each) for each in (".exe", ".bat", ".cmd", ".ps1"))), None
        ):
            return found
        for place, folder in reversed(self._folders) if "\\" in plain else ():
            if f"{place}\\" in plain if place else _RELATIVE.match(plain):
                return folder
        return None

    def write(self, path: str, text: str, action: Action, number: int, appends: bool) -> File:
        earlier = self.get(path) if appends else None
        file = File(
            path,
            (number,),
            action.origins | {action.name},
            bool(action.handed_to),
            earlier.pieces if earlier else [],
        )
        if earlier:
            file.writers, file.origins = (*earlier.writers[:1], number), file.origins | earlier.origins
        file.pieces.append(text)
        if name := _name_of(path):
            self._files[name] = file
        return file

    def link(self, action: Action) -> None:
        """To the files that it names."""
        if not action.is_passive:
            for file in self.named_by(action):
                action.uses += file.writers
                action.origins |= file.origins

    def _texts_that_may_be(self, copy: _Copy) -> list[str]:
        """A script that is made from a pattern, or from unknown files, may hold any text that was written."""
        if not language_of_file(copy.destination) or not _ANY_FILE.search(copy.source):
            return []
        written = islice(reversed(self._files.values()), _MOST_FOLDERS)
        return [
            piece
            for each in reversed(list(written))
            if not language_of_file(each.path)
            for piece in each.pieces
        ]

    def named_by(self, action: Action) -> list[File]:
        return list(filter(None, map(self.get, action.arguments))) if self._files else []

    def note_copy(self, action: Action, number: int) -> File | None:
        """The file that the action downloads, copies or unpacks, if any."""
        name = action.name.rpartition(".")[2] if "::" in action.name else action.name
        if name not in _COPIES or not (copy := _copy_by(name, action)):
            return None
        file = File(copy.destination, (number,), action.origins | {action.name}, bool(action.handed_to))
        if name in _UNPACKERS or name == "expand":
            place = _plain(file.path).removeprefix(".\\").rstrip("\\.")
            self._folders = [*self._folders[1 - _MOST_FOLDERS :], (place, file)]
        if name not in _UNPACKERS and file.key:
            if name != "certutil" and (_COPIES[name][0] is not None or name == ".moveto"):
                source = self.get(copy.source)
                file.pieces = list(source.pieces) if source else self._texts_that_may_be(copy)
                file.original = source.original if source else copy.source
            self._files[file.key] = file
            if "." not in file.key and _name_of(copy.source):  # it may be a folder
                self._files[_name_of(copy.source)] = file
        return file


def language_of_file(path: str) -> str | None:
    return _SCRIPT_ENDINGS.get(path.strip("\"' ").rpartition(".")[2].lower())


def hosted_paths(action: Action) -> Sequence[str]:
    """The file, if any, that a program such as wscript or rundll32 is given to run."""
    if not _HOST.fullmatch(action.name):
        return ()
    paths = [_ENTRY_POINT.sub("", each[-_LONGEST_PATH:]).removeprefix("/i:") for each in action.arguments]
    return [each for each in paths if ("." in each or each.endswith("}")) and not _SWITCH.match(each)][:1]


def destination_of(action: Action) -> str:
    """The file that a program such as curl or certutil saves."""
    copy = _copy_by(action.name, action) if action.name in _COPIES else None
    return copy.destination if copy else ""


def _plain(path: str) -> str:
    plain = path.strip("\"' ").lower().replace("/", "\\") if len(path) <= _LONGEST_PATH else ""
    return _CMD_VARIABLE.sub(r"$env:\1", plain) if "%" in plain else plain


def _name_of(path: str) -> str:
    """Where part of the name is unknown, the whole path has to be the same."""
    plain = _plain(path)
    name = plain.rpartition("\\")[2]
    if UNKNOWN_PART not in name:
        return name
    return plain if plain != UNKNOWN_PART else ""


def _copy_by(name: str, action: Action) -> _Copy | None:
    source, destination = (_value(action, each) for each in _COPIES[name])
    if name in ("curl", "wget") and (not destination or "://" in destination):
        # It is saved under the name in the address.
        is_saved = name == "wget" or any(
            re.fullmatch(r"-[a-zA-Z]*O\w*|--remote-name", each) for each in action.arguments
        )
        named = _URL_FILE.search(" ".join(each for each in action.arguments if "://" in each)[:_LONGEST_PATH])
        destination = named[1] if named and is_saved else ""
    if name == "certutil" and not any(
        each[1:].lower().startswith(("url", "decode")) for each in action.arguments
    ):
        return None
    return _Copy(source, destination) if destination or (source and name in _UNPACKERS) else None


def _value(action: Action, place: str | int | None) -> str:
    arguments = action.arguments
    if isinstance(place, int):
        given = [each for each in arguments if not _SWITCH.match(each)]
        return given[place] if -len(given) <= place < len(given) else ""
    if place is None or place[0] != "-":
        parameters = dict(action.parameters)
        return parameters.get(place or "") or (parameters.get("literalpath", "") if place == "path" else "")
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if argument.lower() in place.split():
            return following
        if place == "-o" and argument.startswith("-o"):
            return argument[2:]
    return ""

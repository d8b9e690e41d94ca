"""File paths, registry keys and hashes."""

import re
from collections.abc import Iterator

from whyflag.text.indicators.network import Found

_NAME = r"[^\s\\/:*?\"'<>|;,(){}`\0-\x1f\u2018-\u201e]"
_FOLDERS = (
    rf"(?:{_NAME}++(?: {_NAME}++){{0,3}}?(?: \(x86\))?\\++){{0,30}}+"  # a folder's name can hold spaces
)
_PATH = re.compile(rf"(?<![\w$])(?:[A-Za-z]:|%\w++%|\$(?i:env):\w++)\\++{_FOLDERS}{_NAME}++")
_KEY = re.compile(rf"HK(?:LM|CU|CR|U|CC|EY_[A-Z_]{{5,14}}+):?\\++{_FOLDERS}{_NAME}++", re.IGNORECASE)
_LAST_WORDS = re.compile(r"""(?: \w[\w.-]*+){1,5}+(?=(['"]))""")
_ROOT_END = re.compile(r"\\(?<=[:%\w]\\)")
_ROOT = re.compile(r"(?:[A-Za-z]:|%\w++%|\$(?i:env):\w++|(?i:HK\w++):?)\Z")
_LONGEST_ROOT = 30
_HEXADECIMAL = bytes(ord("a") if chr(code) in "0123456789abcdefABCDEF" else ord(" ") for code in range(256))
_HASH = re.compile(r"(?<![\w/+-])[0-9a-fA-F]{32,64}+(?![\w/+=-])")
_HASH_KINDS = {32: "md5", 40: "sha1", 64: "sha256"}


def _end_of(found: re.Match[str]) -> int:
    """Where quotes hold it alone, its last name can have spaces too."""
    text, start, end = found.string, found.start(), found.end()
    rest = _LAST_WORDS.match(text, end)
    has_ending = "." in found[0].rpartition("\\")[2]  # it is then a program, and the rest its arguments
    return rest.end() if rest and not has_ending and text[start - 1 : start] == rest[1] else end


def host_indicators(text: str) -> Iterator[Found]:
    position = 0
    while backslash := _ROOT_END.search(text, position):
        position = backslash.end()
        root = _ROOT.search(text, max(0, backslash.start() - _LONGEST_ROOT), backslash.start())
        if root and (found := _KEY.match(text, root.start()) or _PATH.match(text, root.start())):
            position = _end_of(found)
            if "$" not in (value := text[found.start() : position])[1:]:
                yield Found(found.start(), "registry-key" if found.re is _KEY else "path", value.rstrip("."))
    if b"a" * min(_HASH_KINDS) in text.encode("ascii", "replace").translate(_HEXADECIMAL):
        for found in _HASH.finditer(text):
            if len(found[0]) in _HASH_KINDS and len(set(found[0])) > 6 and not found[0].isdigit():
                yield Found(found.start(), _HASH_KINDS[len(found[0])], found[0].lower())

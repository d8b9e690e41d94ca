"""Finds `-EncodedCommand` values, base64, hexadecimal and lists of character codes."""

import binascii
import re
import struct
from collections.abc import Iterator
from itertools import accumulate

from whyflag.fields import ENCODED_COMMAND
from whyflag.text.allowance import Allowance
from whyflag.text.powershell.payloads import read_payload
from whyflag.text.powershell.regions import Region

_DIGIT = "[A-Za-z0-9+/]"
_NOT_A_DIGIT = re.compile("[^A-Za-z0-9+/]")
_SPACED = rf"""{_DIGIT}++(?:\s++{_DIGIT}++)++={{0,2}}(?=['"])"""  # .NET's decoder skips white space
_ELLIPSIS = r"\.\.\.|\u2026"  # where a console or an alert shortened the text
_SHORTENED = re.compile(_ELLIPSIS)
_BROKEN_OFF = re.compile(rf"{_ELLIPSIS}|\s*+\Z")

_LAUNCHER = re.compile(r"powershell|pwsh", re.IGNORECASE)
_ENCODED_SWITCH = "|".join(["ec", *("encodedcommand"[:length] for length in range(14, 0, -1))])
_ARGUMENT = re.compile(
    rf"""[-/](?<![^\s'"-][-/])(?:{_ENCODED_SWITCH})(?:[\s'",]|`\r?\n)++(?P<value>{_DIGIT}++={{0,2}})""",
    re.IGNORECASE,
)
_ENDS_THE_LAUNCH = re.compile(
    r"""[\r\n](?<!`[\r\n])(?<!`\r\n)|[;|]|(?<=[\s'"])(?:--?|/)f(?:i|il|ile)?[\s'"]""", re.IGNORECASE
)
_FURTHER_PIECE = re.compile(rf"[\s`]++({_DIGIT}++={{0,2}}|==?)")
_PLAIN_UNIT = re.compile(rb"(?:[\t\n\r -~]\0)++")
_LAUNCH_LOOKBACK = 1000
_PROBED_PIECES = 8
_FEWEST_UNITS = 8  # for a command behind a program that is not named PowerShell
_BASE64 = re.compile(
    rf"""(?<!{_DIGIT})(?:
        (?<=(?i:base64string)\(['"]){_SPACED}
      | {_DIGIT}{{40,}}+(?:\s++{_DIGIT}{{40,}}+)*+(?:[\r\n]\s*+{_DIGIT}++(?==*+\s*+['"]))?={{0,2}}
      | (?:(?<=['"])|\A){_DIGIT}{{2,}}+={{0,2}}(?=['"]|{_BROKEN_OFF.pattern})
    )""",
    re.VERBOSE,
)
_SHAPES = re.sub(_DIGIT.encode(), b"a", bytes(range(256))).replace(b'"', b"'")
_DECODE_CALL = re.compile(r"""frombase64string\s{0,4}\([\s@'"\\]{1,8}\Z""", re.IGNORECASE)
_CALL_LOOKBACK = 30
_ARGUMENT_END = re.compile(rf"""[\s@'"\\]{{0,8}}(?:\)|\Z|{_ELLIPSIS})""")
_SHORTEST_UNANNOUNCED = 16  # shorter words decode to text by chance
_SHORTEST_BLOB = 40
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f]+")
_DIGEST_LENGTHS = {40, 64, 96, 128}
_WORDS = re.compile(r"[A-Za-z/+]*+(?:\d{1,4}[A-Za-z/+]*+)?")
_LONGEST_WORDS = 120

_NUMBER = r"(?:0[xX][0-9A-Fa-f]{1,8}|[0-9]{1,10})\b"
_NUMBER_LIST = re.compile(rf"(?<![\w.$]){_NUMBER}(?:\s*+,\s*+{_NUMBER}){{2,}}+")
_INSIDE_NUMBER_LIST = re.compile(r",\s*+[0-9]\w*+\s*+,")  # starts with a constant, so it is quick to rule out
_CHARACTER_CAST = re.compile(r"\[(?:system\.)?(?:char|byte)|getstring|tochar", re.IGNORECASE)
_SHORTEST_DATA_LIST = 8
_ASCII_SHARE = 0.8


def encoded_regions(code: str, taken: list[Region], allowance: Allowance) -> list[Region]:
    """Those outside `taken`, in order. Where two would overlap, the one from the earlier decoder stands."""
    code = _masked(code, taken)
    commands = list(_encoded_commands(code, allowance))
    code = _masked(code, commands)
    blobs = list(filter(None, (read_blob(code, blob, allowance) for blob in blob_candidates(code))))
    lists = list(number_lists(_masked(code, blobs)))
    as_characters = bool(lists) and casts_to_characters(code)
    numbers = filter(None, (read_number_list(each, as_characters, allowance) for each in lists))
    return sorted([*commands, *blobs, *numbers], key=lambda region: region.start)


def _masked(code: str, regions: list[Region]) -> str:
    """The code with a mark that no decoder matches in place of each region."""
    pieces, position = [], 0
    for region in regions:
        pieces += [code[position : region.start], "?" * (region.end - region.start)]
        position = region.end
    return "".join([*pieces, code[position:]])


def decode_command(value: str) -> str:
    return _as_command(_decode_base64(value)[0])


def _as_command(data: bytes) -> str:
    return data[: len(data) // 2 * 2].decode("utf-16-le", "replace").removeprefix("\ufeff")


def _encoded_commands(code: str, allowance: Allowance) -> Iterator[Region]:
    position = 0
    while argument := _ARGUMENT.search(code, position):
        start, position = argument.start("value"), _end_of_wrapped(code, *argument.span("value"))
        data, cut = _decode_base64(code[start:position])
        before = code[max(0, argument.start() - _LAUNCH_LOOKBACK) : argument.start()]
        launchers = list(_LAUNCHER.finditer(before))
        if launchers and not _ENDS_THE_LAUNCH.search(before, launchers[-1].end()):
            # Not another program's `-e word`: a command in UTF-16 has zero bytes.
            is_command = position - start >= _SHORTEST_BLOB or 0 in data
        else:
            is_command = (
                _PLAIN_UNIT.fullmatch(data, 0, 2 * _FEWEST_UNITS) is not None
                and len(data) >= 2 * _FEWEST_UNITS
            )
        if is_command:
            text = _as_command(data)
            cut = cut or len(data) % 2 == 1 or bool(_SHORTENED.match(code, position))
            yield Region(ENCODED_COMMAND, start, position, text[: allowance.take(len(text))], cut)


def _end_of_wrapped(code: str, start: int, end: int) -> int:
    """.NET's decoder skips white space, and consoles wrap lines. More pieces count while they give text."""
    ends, digits = [end], [end - start]
    while code[ends[-1] - 1] != "=" and (piece := _FURTHER_PIECE.match(code, ends[-1])):
        ends.append(piece.end())
        digits.append(digits[-1] + len(piece[1]))
        if len(ends) == _PROBED_PIECES and 0 not in _decode_base64(code[start : ends[-1]])[0]:
            return end  # plain words
    if len(ends) == 1 or (
        code[start - 1] in "'\""
        and code.startswith(code[start - 1], ends[-1])
        and "=" in code[ends[-1] - 2 : ends[-1]]
    ):
        return ends[-1]
    data = _decode_base64(code[start : ends[-1]])[0]
    gains = list(accumulate((1 if high == 0 else -2 for high in data[1::2]), initial=0))
    scores = [(gains[min(3 * count // 8, len(gains) - 1)], count % 4 == 0, count) for count in digits]
    best = ends[scores.index(max(scores))]
    return best + code.startswith(("\n=", " ="), best) * 2


def blob_candidates(code: str) -> Iterator[re.Match[str]]:
    """Most scripts have none, and two searches for a constant tell that ten times sooner than the pattern."""
    shape = b"'" + code.encode("ascii", "replace").translate(_SHAPES)
    possible = b"a" * _SHORTEST_BLOB in shape or b"'" + b"a" * _SHORTEST_UNANNOUNCED in shape
    return _BASE64.finditer(code if possible or "frombase64string" in code.lower() else "")


def read_blob(code: str, match: re.Match[str], allowance: Allowance) -> Region | None:
    """A run of base64 or hexadecimal digits as a region, or None if it is only a word."""
    blob, (start, end) = match[0], match.span()
    announced = bool(
        _DECODE_CALL.search(code, max(0, start - _CALL_LOOKBACK), start) and _ARGUMENT_END.match(code, end)
    )
    if not announced:
        if len(blob) < _SHORTEST_UNANNOUNCED:
            return None
        if _HEXADECIMAL.fullmatch(blob):
            return _read_hexadecimal(blob, start, allowance)
    data, cut = _decode_base64(blob)
    payload = read_payload(data, "base64", allowance)
    if payload.text is None and not announced and _is_words(blob):
        return None
    # Tokens on the web drop their padding, so an odd length alone proves a cut only in these places.
    broken_off = start > 0 and (announced or payload.text is not None) and bool(_BROKEN_OFF.match(code, end))
    left_open = broken_off and code[start - 1] in "'\"" and not blob.endswith("=")
    cut = left_open or (cut and (announced or broken_off))
    return Region(payload.kind, start, end, payload.text, cut or payload.cut, None if cut else payload.data)


def number_lists(code: str) -> Iterator[re.Match[str]]:
    return _NUMBER_LIST.finditer(code if _INSIDE_NUMBER_LIST.search(code) else "")


def casts_to_characters(code: str) -> bool:
    return _CHARACTER_CAST.search(code) is not None


def read_number_list(match: re.Match[str], as_characters: bool, allowance: Allowance) -> Region | None:
    """A list of numbers as a region, or None if it is short and spells nothing."""
    items = [item.strip() for item in match[0].split(",")]
    binary = all(len(item) == 8 and not item.strip("01") for item in items)
    values = [int(item, 2 if binary else 16 if item[1:2] in ("x", "X") else 10) for item in items]
    is_long = len(values) >= _SHORTEST_DATA_LIST
    if (largest := max(values)) > 255:
        mostly_ascii = sum(9 <= value < 127 for value in values) > _ASCII_SHARE * len(values)
        if as_characters and mostly_ascii and largest <= 0xFFFF:
            text = struct.pack(f"<{len(values)}H", *values).decode("utf-16-le", "replace")
            return Region("character-codes", *match.span(), text[: allowance.take(len(text))])
        return Region("numbers", *match.span()) if is_long else None
    if as_characters or binary:
        payload = read_payload(bytes(values), "character-codes", allowance)
        if payload.kind != "binary" or payload.cut:
            return Region(payload.kind, *match.span(), payload.text, payload.cut, payload.data)
    return Region("bytes", *match.span(), data=bytes(values)) if is_long else None


def _read_hexadecimal(blob: str, start: int, allowance: Allowance) -> Region:
    payload = read_payload(bytes.fromhex(blob[: len(blob) // 2 * 2]), "hexadecimal", allowance)
    is_digest = len(blob) < _SHORTEST_BLOB or len(blob) in _DIGEST_LENGTHS
    kind = "digest" if payload.kind == "binary" and is_digest else payload.kind
    return Region(kind, start, start + len(blob), payload.text, payload.cut, payload.data)


def _is_words(blob: str) -> bool:
    """Whether a run is short, or a long name or path, and so better read as words."""
    return len(blob) < _SHORTEST_BLOB or (len(blob) < _LONGEST_WORDS and bool(_WORDS.fullmatch(blob)))


def _decode_base64(blob: str) -> tuple[bytes, bool]:
    """As many bytes as the digits hold, and whether the end is missing."""
    digits = _NOT_A_DIGIT.sub("", blob)
    cut = len(digits) % 4 != 0 and not blob.endswith("=")
    if len(digits) % 4 == 1:
        digits, cut = digits[:-1], True
    return binascii.a2b_base64(digits + "=="), cut

"""The static members and constructors of the .NET types that decoders use."""

import base64
import binascii
import html
import math
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote, unquote_plus

from whyflag.text.allowance import Allowance
from whyflag.text.powershell.evaluator import ciphers, streams
from whyflag.text.powershell.evaluator.conversions import (
    cast,
    items_of,
    to_bytes,
    to_char,
    to_characters,
    to_integer,
    to_number,
    to_text,
)
from whyflag.text.powershell.evaluator.members import Regex, StringBuilder
from whyflag.text.powershell.evaluator.operators import format_text, join
from whyflag.text.powershell.evaluator.patterns import Pattern
from whyflag.text.powershell.evaluator.values import CannotEvaluateError, Value

_ENUMERATIONS = re.compile(
    r"(?:compression|cipher|padding|cryptostream)mode|seekorigin|normalizationform|(?:regex|stringsplit)options"
)
_AES = re.compile(r"aes(?:managed|cryptoserviceprovider|cng)?|rijndael(?:managed)?")
_HASH = re.compile(r"(md5|sha1|sha256|sha384|sha512)(?:managed|cryptoserviceprovider|cng)?")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([0-7]{1,3})|([\s\S]))")
_LOWER_CASE_FORMS = {2: "b", 8: "o", 10: "d", 16: "x"}
_CONSTANTS = {("string", "empty"): "", ("environment", "newline"): "\r\n"}
_MOST_KEY_ROUNDS = 20_000


def short_name(type_name: str) -> str:
    """Without its namespace, which `using namespace` makes optional."""
    name, bracket, arguments = type_name.partition("[")
    return name.rpartition(".")[2] + bracket + arguments


def is_modelled(type_name: str, method: str) -> bool:
    return (short_name(type_name), method) in _METHODS or short_name(type_name) in ("convert", "regex")


def get_static(type_name: str, name: str) -> Value:
    kind = short_name(type_name)
    if kind.endswith("encoding"):
        return streams.Encoding(streams.CODECS[name])
    return name if _ENUMERATIONS.fullmatch(kind) else _CONSTANTS[kind, name]


def call_static(type_name: str, name: str, arguments: list[Value], allowance: Allowance) -> Value:
    kind = short_name(type_name)
    if name == "new" or (name == "create" and (_AES.fullmatch(kind) or _HASH.fullmatch(kind))):
        return construct(type_name, arguments, allowance)
    if kind == "regex" and name in ("matches", "match", "ismatch", "split", "replace"):
        text, pattern, *rest = arguments
        replacement, options = (rest[:1], rest[1:]) if name == "replace" else ([], rest)
        return getattr(construct("regex", [pattern, *options], allowance), f"call_{name}")(text, *replacement)
    if kind == "marshal":
        secret = arguments[0].plain
        return secret if name.startswith("ptrtostring") else None if "free" in name else arguments[0]
    if kind == "string" and name in ("join", "concat", "format"):
        first, rest = ("", arguments) if name == "concat" else (to_text(arguments[0]), arguments[1:])
        items = list(items_of(rest[0])) if len(rest) == 1 else rest
        return format_text(first, items, allowance) if name == "format" else join(first, items, allowance)
    allowance.take_steps(sum(len(each) for each in arguments if isinstance(each, list)) // 8)
    if (kind, name) in _METHODS:
        return _METHODS[kind, name](*arguments)
    if kind == "convert" and name.startswith("to"):
        return _convert(name.removeprefix("to"), *arguments)
    if name == "parse":  # with a second argument, it is nearly always the style HexNumber
        return _convert(kind, arguments[0], 16 if len(arguments) > 1 else 10)
    raise CannotEvaluateError


def construct(type_name: str, arguments: list[Value], allowance: Allowance) -> Value:
    kind = short_name(type_name)
    if kind.endswith("[]"):
        allowance.check_size(size := to_integer(arguments[0]))
        return bytearray(size) if kind == "byte[]" else [to_char(0) if kind == "char[]" else 0] * size
    if kind in streams.WINDOW_BITS:
        return streams.decompressing(kind, *arguments)
    if kind.endswith("encoding"):
        return streams.Encoding(streams.CODECS[kind.removesuffix("encoding")])
    if _AES.fullmatch(kind):
        return ciphers.Aes()
    if named := _HASH.fullmatch(kind):
        return ciphers.Hash(named[1])
    if kind in ("hashtable", "ordereddictionary") or kind.startswith("dictionary["):
        return {}
    if kind.startswith("stack") and arguments:
        return list(items_of(arguments[0]))[::-1]
    if kind in ("arraylist", "queue", "stack") or kind.startswith(("list[", "queue[", "stack[")):
        return list(arguments[0]) if arguments and isinstance(arguments[0], list | bytearray) else []
    match kind, arguments:
        case "memorystream", [list() | bytearray() as data, *extent]:
            start, count = [*extent, None][:2] if len(extent) > 1 else (0, None)
            return streams.Stream(allowance, streams.part_of(data, start, count))
        case "memorystream", [] | [int()]:
            return streams.Stream(allowance)
        case "streamreader", [streams.Stream() as stream, *rest]:
            return streams.StreamReader(stream, *rest[:1])
        case "cryptostream", [streams.Stream() as stream, ciphers.Decryptor() as decryptor, *_]:
            return streams.Stream(allowance, inner=stream, transform=decryptor.decrypt)
        case "rfc2898derivebytes", [password, salt, *rest] if len(rest) < 2:
            return _derived_key(password, salt, to_integer(rest[0]) if rest else 1000, allowance)
        case "pscredential" | "networkcredential", [_, ciphers.SecureString() as secret]:
            return secret
        case "stringbuilder", _:
            return StringBuilder(allowance).call_append(
                arguments[0] if arguments and type(arguments[0]) is str else ""
            )
        case "string", [character, int() as count]:
            allowance.check_size(count)
            return str(to_char(character) * count)
        case "string", [characters]:
            return "".join(to_characters(characters))
        case "regex", [pattern, *options]:
            chosen = to_text(options).lower()
            return Regex(
                Pattern(to_text(pattern), allowance, "ignorecase" in chosen, "righttoleft" in chosen)
            )
    raise CannotEvaluateError


def cast_to(type_name: str, value: Value, allowance: Allowance) -> Value:
    """A cast to a class calls its constructor."""
    kind = short_name(type_name)
    if kind in ("memorystream", "streamreader", "regex", "stringbuilder") or kind.startswith("list["):
        return construct(type_name, [value], allowance)
    if isinstance(value, list | bytearray | str) and kind.endswith("[]"):
        allowance.take_steps(len(value) // 8)
    return value if _ENUMERATIONS.fullmatch(kind) or kind.startswith("func[") else cast(type_name, value)


def _derived_key(password: Value, salt: Value, rounds: int, allowance: Allowance) -> ciphers.DerivedKey:
    if rounds > _MOST_KEY_ROUNDS:
        raise CannotEvaluateError
    allowance.take_steps(4 * rounds)
    secret = password.encode() if isinstance(password, str) else bytes(to_bytes(password))
    return ciphers.DerivedKey(secret, bytes(to_bytes(salt)), rounds)


def _convert(kind: str, value: Value, base: Value = None) -> Value:
    if base is None or (type(value) is not str and to_integer(base) == 10):
        return cast(kind, value)
    if kind == "string":
        return format(to_integer(value) % 2**32, _LOWER_CASE_FORMS[to_integer(base)])
    if len(digits := to_text(value)) > 64 or to_integer(base) not in _LOWER_CASE_FORMS:
        raise CannotEvaluateError
    return cast(kind, int(digits, to_integer(base)))


def _from_base64(text: Value) -> bytearray:
    return bytearray(binascii.a2b_base64("".join(to_text(text).split()), strict_mode=True))


def _unescape(text: Value) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[4]:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[4], escape[4])
        return chr(int(escape[3], 8) if escape[3] else int(escape[1] or escape[2], 16))

    return _ESCAPE.sub(character, to_text(text))


def _reverse(items: Value, start: Value = 0, count: Value = None) -> None:
    if not isinstance(items, str):  # a string would be copied first
        part = slice(to_integer(start), None if count is None else to_integer(start) + to_integer(count))
        items[part] = items[part][::-1]


def _copy(source: Value, *rest: Value) -> None:
    start, target, at, count = rest if len(rest) == 4 else (0, rest[0], 0, rest[1])
    part = source[to_integer(start) : to_integer(start) + to_integer(count)]
    if to_integer(at) + len(part) > len(target):
        raise CannotEvaluateError
    target[to_integer(at) : to_integer(at) + len(part)] = part


def _on_text(function: Callable[[str], Value], value: Value) -> Value:
    return function(to_text(value))


def _on_numbers(function: Callable[..., Value], *values: Value) -> Value:
    return function(*map(to_number, values))


_METHODS: dict[tuple[str, str], Callable[..., Value]] = {
    ("convert", "frombase64string"): _from_base64,
    ("convert", "frombase64chararray"): lambda text, *_: _from_base64("".join(to_characters(text))),
    ("convert", "tobase64string"): lambda data: base64.b64encode(to_bytes(data)).decode(),
    ("convert", "fromhexstring"): partial(_on_text, bytearray.fromhex),
    ("encoding", "getencoding"): lambda name: streams.Encoding(streams.CODECS[to_text(name).lower()]),
    ("array", "reverse"): _reverse,
    ("array", "copy"): _copy,
    ("buffer", "blockcopy"): _copy,
    ("enumerable", "reverse"): lambda items: (to_characters(items) if isinstance(items, str) else items)[
        ::-1
    ],
    ("string", "isnullorempty"): lambda text: not to_text(text),
    ("string", "copy"): to_text,
    ("char", "convertfromutf32"): lambda code: chr(to_integer(code)),
    ("char", "tostring"): lambda code: to_text(to_char(code)),
    ("char", "tolower"): lambda code: to_char(to_char(code).lower()),
    ("char", "toupper"): lambda code: to_char(to_char(code).upper()),
    ("char", "isletter"): lambda code: to_char(code).isalpha(),
    ("char", "isupper"): lambda code: to_char(code).isupper(),
    ("char", "islower"): lambda code: to_char(code).islower(),
    ("char", "isdigit"): lambda code: to_char(code).isdigit(),
    ("bitconverter", "tostring"): lambda data: to_bytes(data).hex("-").upper(),
    ("bitconverter", "toint32"): lambda data, at: int.from_bytes(
        streams.part_of(data, at, 4), "little", signed=True
    ),
    ("bitconverter", "getbytes"): lambda number: bytearray(
        to_integer(number).to_bytes(4 if -(2**31) <= to_integer(number) < 2**31 else 8, "little", signed=True)
    ),
    ("regex", "unescape"): _unescape,
    ("regex", "escape"): partial(_on_text, re.escape),
    ("uri", "unescapedatastring"): partial(_on_text, unquote),
    ("type", "gettype"): partial(cast, "type"),
    **{(kind, "urldecode"): partial(_on_text, unquote_plus) for kind in ("webutility", "httputility")},
    **{(kind, "htmldecode"): partial(_on_text, html.unescape) for kind in ("webutility", "httputility")},
    **{("math", name): partial(_on_numbers, getattr(math, name)) for name in ("floor", "sqrt", "pow")},
    ("math", "ceiling"): partial(_on_numbers, math.ceil),
    ("math", "truncate"): partial(_on_numbers, math.trunc),
    ("math", "abs"): partial(_on_numbers, abs),
    ("math", "min"): partial(_on_numbers, min),
    ("math", "max"): partial(_on_numbers, max),
    ("math", "round"): to_integer,
}

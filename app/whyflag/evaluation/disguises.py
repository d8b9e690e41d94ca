"""Hides harmless code in the ways that obfuscators do, to measure how much of it is read back."""

import base64
import gzip
import re
import zlib
from collections.abc import Callable
from random import Random
from string import ascii_letters
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

MOST_DISGUISES = 3

Spelling = Callable[[str, Random], str]  # a text to a PowerShell expression whose value is that text


class Disguised(NamedTuple):
    text: str
    url: str
    disguises: list[str]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _pieces(text: str, random: Random) -> list[str]:
    cuts = sorted({0, len(text), *(random.randrange(len(text)) for _ in range(4 + len(text) // 6))})
    return [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007


def _name(random: Random) -> str:
    return "".join(random.choices(ascii_letters, k=7))


def _base64(data: bytes) -> str:
    return f"[Convert]::FromBase64String('{base64.b64encode(data).decode()}')"


def _concatenation(text: str, random: Random) -> str:
    return "(" + random.choice(["+", " + "]).join(map(quoted, _pieces(text, random))) + ")"


def _format(text: str, random: Random) -> str:
    pieces = _pieces(text, random)
    order = random.sample(range(len(pieces)), len(pieces))
    template = "".join(f"{{{order.index(place)}}}" for place in range(len(pieces)))
    return f'("{template}" -f {",".join(quoted(pieces[place]) for place in order)})'


def _junk(text: str, random: Random) -> str:
    junk = "Q" + _name(random)
    remove = random.choice([f".Replace('{junk}','')", f" -replace '{junk}'", f" -split '{junk}' -join ''"])
    return f"({quoted(junk.join(_pieces(text, random)))}{remove})"


def _reversal(text: str, random: Random) -> str:
    backwards, name = quoted(text[::-1]), _name(random)
    return random.choice(
        [
            f"(-join {backwards}[-1..-{len(text)}])",
            f"$(${name}={backwards}.ToCharArray();[array]::Reverse(${name});-join ${name})",
            f"([regex]::Matches({backwards},'(?s).','RightToLeft').Value -join '')",
        ]
    )


def _codes(text: str, random: Random) -> str:
    base, form = random.choice([(2, "b"), (8, "o"), (10, "d"), (16, "x")])
    digits = random.choice("~_!").join(format(ord(each), form) for each in text)
    return f"(('{digits}' -split '[~_!]' | %{{[char][Convert]::ToInt16($_,{base})}}) -join '')"


def _arithmetic(text: str, random: Random) -> str:
    key, (operator, hide) = (
        random.randrange(1, 99),
        random.choice([("-bxor", int.__xor__), ("-", int.__add__)]),
    )
    numbers = ",".join(str(hide(ord(each), key)) for each in text)
    return f"([string]::Join('',(({numbers}) | ForEach-Object {{[char]($_ {operator} {key})}})))"


def _encoding(text: str, random: Random) -> str:
    name, codec = random.choice([("UTF8", "utf-8"), ("Unicode", "utf-16-le")])
    return f"([Text.Encoding]::{name}.GetString({_base64(text.encode(codec))}))"


def _compression(text: str, random: Random) -> str:
    kind, data = random.choice(
        [
            ("Gzip", gzip.compress(text.encode(), mtime=0)),
            ("Deflate", zlib.compress(text.encode(), wbits=-15)),
        ]
    )
    stream = f"New-Object IO.Compression.{kind}Stream([IO.MemoryStream]{_base64(data)},"
    return (
        f"((New-Object IO.StreamReader({stream}[IO.Compression.CompressionMode]::Decompress))).ReadToEnd())"
    )


def _keyed_loop(text: str, random: Random) -> str:
    key, function = _name(random), "F" + _name(random)
    data = bytes(byte ^ ord(key[place % len(key)]) for place, byte in enumerate(text.encode()))
    loop = "for($i=0;$i -lt $b.Length;$i++){$b[$i]=$b[$i] -bxor [byte][char]$k[$i % $k.Length]}"
    body = f"{loop};[Text.Encoding]::UTF8.GetString($b)"
    return f"$(function {function}($b,$k){{{body}}};{function} ({_base64(data)}) '{key}')"


def _variables(text: str, random: Random) -> str:
    name, (first, *rest) = _name(random), _pieces(text, random)
    return f"$(${name}={quoted(first)};{''.join(f'${name}+={quoted(each)};' for each in rest)}${name})"


def _alphabet(text: str, random: Random) -> str:
    letters = "".join(random.sample(sorted(set(text)), len(set(text))))
    return f"({quoted(letters)}[{','.join(str(letters.index(each)) for each in text)}] -join '')"


def _aes(text: str, random: Random) -> str:
    key, vector, name = random.randbytes(32), random.randbytes(16), _name(random)
    padder, cipher = PKCS7(128).padder(), Cipher(algorithms.AES(key), modes.CBC(vector)).encryptor()
    data = cipher.update(padder.update(text.encode()) + padder.finalize()) + cipher.finalize()
    setup = f"${name}=[Security.Cryptography.Aes]::Create();"
    setup += f"${name}.Key={_base64(key)};${name}.IV={_base64(vector)}"
    plain = f"${name}.CreateDecryptor().TransformFinalBlock({_base64(data)},0,{len(data)})"
    return f"$({setup};[Text.Encoding]::UTF8.GetString({plain}))"


SPELLINGS: dict[str, Spelling] = {
    "concatenation": _concatenation,
    "format": _format,
    "junk": _junk,
    "reversal": _reversal,
    "codes": _codes,
    "arithmetic": _arithmetic,
    "base64": _encoding,
    "compression": _compression,
    "keyed loop": _keyed_loop,
    "variables": _variables,
    "alphabet": _alphabet,
    "aes": _aes,
}
_RUNNERS = [
    "iex {}",
    "{} | I`e`X",
    "& ($ShellId[1]+$ShellId[13]+'x') {}",
    ".($env:ComSpec[4,15,25]-join'') {}",
    "{} | & ($PSHome[21]+$PSHome[30]+'x')",
    "& ([scriptblock]::Create({}))",
    "sal zz iex; zz {}",
    "$ExecutionContext.InvokeCommand.InvokeScript({})",
]


def _encoded_command(code: str) -> str:
    return "powershell -nop -enc " + base64.b64encode(code.encode("utf-16-le")).decode()


def _carets(code: str, random: Random) -> str:
    line = _encoded_command(code)
    return "cmd /c " + re.sub(r"\w", lambda found: "^" * (random.random() < 0.2) + found[0], line)


def _set(code: str, random: Random) -> str:
    line, (first, second) = _encoded_command(code), (_name(random), _name(random))
    cut = random.randrange(2, len(line))
    return f'cmd /v:on /c "set {first}={line[:cut]}&&set {second}={line[cut:]}&&!{first}!!{second}!"'


_LAUNCHERS: dict[str, Spelling] = {
    "encoded command": lambda code, _: _encoded_command(code),
    "quoted command": lambda code, _: 'powershell -w 1 -c "' + re.sub(r'(\\*)"', r'\1\1\\"', code) + '"',
    "carets": _carets,
    "set": _set,
}


def disguised(code: str, random: Random, count: int) -> tuple[str, list[str]]:
    """Code that runs `code`, and the names of its disguises from the inside out."""
    names = []
    for number in range(1, count + 1):
        names.append(name := random.choice([*SPELLINGS, *(_LAUNCHERS if number == count else ())]))
        if name in _LAUNCHERS:
            code = _LAUNCHERS[name](code, random)
        else:
            code = random.choice(_RUNNERS).format(SPELLINGS[name](code, random))
    return code, names


def one_liners(count: int, seed: int = 0) -> list[Disguised]:
    """Each only prints a URL of a reserved host, behind one to three disguises."""
    random, rows = Random(seed), []
    for number in range(count):
        url = f"https://{_name(random).lower()}.example.com/{_name(random)}/{number}.txt"
        text, names = disguised(f"Write-Output '{url}'", random, 1 + number % MOST_DISGUISES)
        rows.append(Disguised(text, url, names))
    return rows

"""Files as people save them."""

import encodings
import encodings.aliases
import pkgutil
import re
from pathlib import Path

import charset_normalizer

from whyflag.errors import InvalidInputError, MediaTypeError
from whyflag.limits import MAX_TEXT_CHARACTERS

MOST_TEXT_BYTES = 4 * MAX_TEXT_CHARACTERS + 4  # in UTF-32, with its mark

LEFT_BY_FILE_MANAGERS = ("thumbs.db", "desktop.ini", ".ds_store")

# What Windows PowerShell, Notepad and Excel write. Left to choose freely, the library misreads short scripts.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# A UTF-8 mark or UTF-16 text that was read as something else, as when `>>` appends in another encoding.
_MISREAD = re.compile(r"\A\xef\xbb\xbf|(?:\0[ -~]){8}")
# Python also has codecs that are no character sets, and some of them take quadratic time.
_TRANSFORMS = {
    "aliases",
    "charmap",
    "idna",
    "punycode",
    "raw_unicode_escape",
    "rot_13",
    "undefined",
    "unicode_escape",
}
_CHARSETS = {
    module.name
    for module in pkgutil.iter_modules(encodings.__path__)
    if module.name not in _TRANSFORMS and not module.name.endswith("_codec")
}


def decode_text(data: bytes, charset: str | None = None) -> str:
    """The text, without a byte order mark. A declared charset needs no guess."""
    if charset is not None:
        return _decode_declared(data, charset).removeprefix("\ufeff")
    return str(_best_match(data))


def encoding_of(opening: bytes) -> str:
    """Of a file that starts with these bytes. They can end inside a character."""
    end = len(opening) // 4 * 4
    while end and opening[end - 1] > 0x7F:
        end -= 4
    return _best_match(opening[:end] or opening).encoding


def _best_match(data: bytes) -> charset_normalizer.CharsetMatch:
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    )
    # The library's own favourite can be Windows-1252 for valid UTF-8.
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or str(match).count("\0", 0, 400) > min(len(data), 400) / 4:
        raise InvalidInputError("not text in UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte order mark")
    if _MISREAD.search(str(match)):
        raise InvalidInputError("the text mixes encodings; save it in one")
    return match


def _decode_declared(data: bytes, charset: str) -> str:
    name = encodings.normalize_encoding(charset.lower())
    codec = encodings.aliases.aliases.get(name, name)
    try:
        if codec in _CHARSETS:
            return data.decode(codec)
    except ValueError:
        raise InvalidInputError("the bytes are not in the declared charset") from None
    except LookupError:  # a codec that only Windows has
        pass
    raise MediaTypeError("the declared charset is not a known character set")


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes())


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, less hidden ones and those that file managers leave behind."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name.lower() not in LEFT_BY_FILE_MANAGERS
        and not any(part.startswith(".") or part == "__MACOSX" for part in path.relative_to(folder).parts)
    ]

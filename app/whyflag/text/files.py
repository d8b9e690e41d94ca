"""Files as people save them."""

import codecs
import encodings
import encodings.aliases
import pkgutil
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import charset_normalizer

from whyflag.errors import InvalidInputError, MediaTypeError
from whyflag.limits import MAX_TEXT_CHARACTERS

MOST_TEXT_BYTES = 4 * MAX_TEXT_CHARACTERS + 4  # in UTF-32, with its mark

LEFT_BY_FILE_MANAGERS = ("thumbs.db", "desktop.ini", ".ds_store")

# Left to choose freely, the library misreads short scripts. Windows takes all else as its code page.
_UNICODE, _CODE_PAGE = ["utf_8", "utf_16", "utf_32"], "cp1252"
_SAMPLE_BYTES = 1_000_000
# A UTF-8 mark or UTF-16 text that was read as something else, as when `>>` appends in another encoding.
_UTF16_AS_BYTES = re.compile(r"\0[ -~](?:\0[ -~]){7}")
_UTF8_PUNCTUATION = b"\xe2\x80"  # starts the dashes and quotes that PowerShell takes as syntax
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
    encoding = _encoding_of(data)
    text = _unless_binary(data.decode(encoding, "replace"), encoding)
    if _is_mixed(text):
        raise InvalidInputError("the text mixes encodings; save it in one")
    return text


def decode_blocks(blocks: Iterator[bytes], on_mixed: Callable[[], object]) -> Iterator[str]:
    """A file of any size. ASCII shows no encoding, so the sample starts where that ends."""
    for number, text in enumerate(_decoded(blocks, on_mixed)):
        if _is_mixed(text):
            on_mixed()
        yield text if number else _unless_binary(text, "utf_8")


def _is_mixed(text: str) -> bool:
    return text.startswith("\xef\xbb\xbf") or _UTF16_AS_BYTES.search(text) is not None


def _decoded(blocks: Iterator[bytes], on_mixed: Callable[[], object]) -> Iterator[str]:
    sample = b""
    for block in blocks:
        if not sample and block.isascii():
            yield block.decode()
        elif len(sample := sample + block) > _SAMPLE_BYTES:
            break
    end = len(sample) // 4 * 4  # the sample can end inside a character
    while end and sample[end - 1] > 0x7F:
        end -= 4
    encoding = _encoding_of(sample if sample[:end].isascii() else sample[:end])
    decoder = codecs.getincrementaldecoder(encoding)()
    for block in chain([sample], blocks, [b""]):
        if encoding == _CODE_PAGE and _UTF8_PUNCTUATION in block:
            on_mixed()
        try:
            yield decoder.decode(block, final=not block)
        except UnicodeDecodeError:
            on_mixed()
            decoder.errors = "replace"
            yield decoder.decode(block, final=not block)


def _encoding_of(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_UNICODE, threshold=float("inf"), preemptive_behaviour=False
    ).best()
    if match is None:
        return _CODE_PAGE
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _unless_binary(text: str, encoding: str) -> str:
    has_every_byte = encoding == _CODE_PAGE and "\0" in text and "\ufffd" in text  # as compressed data has
    if has_every_byte or text.count("\0", 0, 400) > len(text[:400]) / 4:
        raise InvalidInputError("not text in UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte order mark")
    return text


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

"""The reader of each language. Only this file and tokenizers.py import a language's folder."""

from collections.abc import Callable

from whyflag.limits import SPARE_DECODED_CHARACTERS
from whyflag.text.allowance import Allowance
from whyflag.text.document import SUBMITTED, Code, Document
from whyflag.text.powershell.reader import read_powershell


def _read_plain(text: str, _: Allowance) -> Document:
    return Document(text, code={SUBMITTED: Code(text, [])})


_READERS: dict[str, Callable[[str, Allowance], Document]] = {
    "plain": _read_plain,
    "powershell": read_powershell,
}


def read_document(text: str, language: str, spare: int = SPARE_DECODED_CHARACTERS) -> Document:
    """`spare` is how many characters may be decoded beyond the text's own allowance."""
    return _READERS[language](text, Allowance(len(text), spare))

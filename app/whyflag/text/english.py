"""English words and punctuation."""

import re
import unicodedata

from whyflag.text.document import Document
from whyflag.text.token_builder import split_document
from whyflag.text.tokens import Tokens

_LETTERS = r"[\w\u0300-\u036f]++"  # with combining accents, so that a span never cuts one off
_TOKEN = re.compile(
    rf"""(?=\S)(
        (?i:https?://|www\.)[^\s<>"]*[^\s<>".,;:!?')]
      | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++
      | \d++(?:[.,:]\d++)++
      | {_LETTERS}(?:['\u2019]{_LETTERS})*+
      | (?i:<br\s?/?>)
      | [^\s\ufeff]
    )""",
    re.VERBOSE,
)
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_NUMBER = re.compile(r"[\d.,:]*\d")
_LONGEST_WORD = 40


def canonical(spelling: str) -> str:
    word = spelling.lower()
    if word.startswith(("http://", "https://", "www.")):
        return "<url>"
    if word.startswith("<br"):
        return "<break>"
    if "@" in word[1:]:
        return "<address>"
    if len(word) > _LONGEST_WORD:
        return "<blob>"
    if _NUMBER.fullmatch(word):
        return "<number>"
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_PLAIN_QUOTES)


class EnglishTokenizer:
    language, version = "plain", 1

    def tokenize(self, document: Document) -> Tokens:
        return split_document(document, _TOKEN, canonical)

    def features(self, key: str) -> list[str]:
        return [key]

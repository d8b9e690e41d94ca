"""A script as plain text to search, which tells quickly whether it could do a given thing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from whyflag.text.document import Document
from whyflag.text.powershell.names import ALIASES

_WORD = re.compile(r"[\w-]++")
_ESCAPED_WORD = re.compile(r"[`^](?<=\w.)\w")
_WITHOUT_ESCAPES = str.maketrans("", "", "`^")
_ALIASES_OF = defaultdict[str, list[str]](list)
for _alias, _command in ALIASES.items():
    _ALIASES_OF[_command].append(_alias)


def searchable_text(document: Document) -> str:
    """In lower case: every layer and computed text, also without escapes, and the command of each alias."""
    text = "\n".join(text for code in document.code.values() for text in (code.text, *code.computed)).lower()
    if _ESCAPED_WORD.search(text):
        text += "\n" + text.translate(_WITHOUT_ESCAPES)
    return " ".join([text, *(ALIASES[each] for each in ALIASES.keys() & _WORD.findall(text))])


def positions_of(terms: Mapping[str, int | None], lowered: str) -> list[int]:
    """Where a script has one of the terms, an alias of one, or a word with escapes that could hide one."""
    positions = [found.start() for found in _ESCAPED_WORD.finditer(lowered)]
    for term, most in terms.items():
        positions += islice(_places(term, lowered) if term else (), most)
        for alias in _ALIASES_OF.get(term, ()):
            positions += islice(
                (each for each in _places(alias, lowered) if _stands_alone(alias, each, lowered)), most
            )
    return sorted(positions)


def _places(term: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(term, start + 1)) >= 0:
        yield start


def _stands_alone(word: str, start: int, text: str) -> bool:
    before, after = text[start - 1 : start], text[start + len(word) : start + len(word) + 1]
    return before not in ("$", ".") and not _WORD.search(before + after)

"""A script as plain text to search, which tells quickly whether it could do a given thing."""

import re
from collections import defaultdict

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


def positions_of(terms: frozenset[str], lowered: str) -> list[int]:
    """Where a script has one of the terms, an alias of one, or a word with escapes that could hide one."""
    positions = [found.start() for found in _ESCAPED_WORD.finditer(lowered)]
    aliases = [alias for term in terms for alias in _ALIASES_OF.get(term, ())]
    for term in [*terms, *aliases]:
        start = -1
        while (start := lowered.find(term, start + 1)) >= 0:
            end = start + len(term)
            is_inside_a_word = _WORD.search(lowered[start - 1 : start] + lowered[end : end + 1])
            if term in terms or not (is_inside_a_word or lowered.endswith(("$", "."), 0, start)):
                positions.append(start)
    return sorted(positions)

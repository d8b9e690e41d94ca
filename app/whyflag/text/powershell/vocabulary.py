"""The words that a script uses, which tell quickly whether it could do a given thing."""

import re

from whyflag.text.document import Document
from whyflag.text.powershell.names import ALIASES

_WORD = re.compile(r"\w++")
_ESCAPED_WORD = re.compile(r"\w[\w`^]*+")
_WITHOUT_ESCAPES = str.maketrans("", "", "`^")
_ALIAS_WORDS = {alias: _WORD.findall(command) for alias, command in ALIASES.items()}


def words_in(document: Document) -> set[str]:
    """In lower case, from every layer and computed text, with those of each alias's command."""
    words: set[str] = set()
    for code in document.code.values():
        for text in (code.text.lower(), *map(str.lower, code.computed)):
            words.update(_WORD.findall(text))
            if "`" in text or "^" in text:
                words.update(_WORD.findall(text.translate(_WITHOUT_ESCAPES)))
    return words.union(*(_ALIAS_WORDS[each] for each in _ALIAS_WORDS.keys() & words))


def positions_of(words: frozenset[str], lowered: str) -> list[int]:
    """Where a script has one of the words, or an alias of a command that has one."""
    wanted = words | {alias for alias, own in _ALIAS_WORDS.items() if not words.isdisjoint(own)}
    return [
        found.start()
        for found in _ESCAPED_WORD.finditer(lowered)
        if found[0] in wanted or (not found[0].isalnum() and found[0].translate(_WITHOUT_ESCAPES) in wanted)
    ]

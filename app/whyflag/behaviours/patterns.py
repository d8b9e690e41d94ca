"""The patterns of rules: plain text, with `|` between alternatives and `*` for a gap.

They are no regular expressions, so a team's rule cannot be slow, and the words that it needs are known.
"""

import re
from functools import cached_property
from typing import NamedTuple

_GAP = r"[^\n]{0,200}?"
_SHORTEST_PREFIX = 3  # of a parameter
_SWITCH = re.compile(r"[-/][a-z]\w*+")
_WORD = re.compile(r"(\*?)(\w++)(?=(\*?))")
_HIVES = {"hkey_local_machine": "hklm", "hkey_current_user": "hkcu", "hkey_classes_root": "hkcr"}
_HIVE = re.compile(rf"(?:({'|'.join(_HIVES)})|(hk[a-z]{{2}})):?\\")


class Vocabulary:
    """The words of a document."""

    def __init__(self, words: set[str]) -> None:
        self.words = words

    @cached_property
    def _joined(self) -> str:
        return " ".join(self.words)

    def holding(self, fragment: str) -> list[str]:
        return [each for each in self.words if fragment in each] if fragment in self._joined else []


class _Needs(NamedTuple):
    """What one alternative needs of a document."""

    words: frozenset[str]
    fragment: str  # the longest part of a word that stands beside a `*`
    anchor: str  # the longest whole word


class Pattern:
    def __init__(self, written: str) -> None:
        self._alternatives = [each.strip() for each in written.lower().split("|")]
        if not all(self._alternatives):
            raise ValueError("a pattern has an empty alternative")
        self._needs = list(map(_needs_of, self._alternatives))

    @cached_property
    def in_text(self) -> re.Pattern[str]:
        """It never starts or ends inside a word, unless a `*` stands there."""
        return re.compile("|".join(map(_expression, self._alternatives)))

    @cached_property
    def _as_name(self) -> re.Pattern[str]:
        names = "|".join(re.escape(each).replace(r"\*", ".*") for each in self._alternatives)
        return re.compile(rf"(?:.*[.:!])?(?:{names})(?:\.(?:psm?1|com|bat|cmd|py))?")

    def is_name(self, name: str) -> bool:
        """The whole name, or the part after its namespace, type or library."""
        return self._as_name.fullmatch(name[:200]) is not None

    @property
    def anchors(self) -> set[str] | None:
        """Words of which a text must have one. None if there are no such words."""
        anchors = {each.anchor for each in self._needs}
        return None if "" in anchors else anchors

    def words_to_find(self, vocabulary: Vocabulary) -> set[str] | None:
        """The document's words that a match would lie near. None if it cannot match."""
        found = None
        for words, fragment, anchor in self._needs:
            if words <= vocabulary.words and (holding := vocabulary.holding(fragment) if fragment else [""]):
                found = (found or set()) | ({anchor} if len(anchor) >= len(fragment) else set(holding))
        return None if found is None else found - {""}


def with_short_hives(text: str) -> str:
    """A registry key has one spelling in patterns, as in `hklm\\software`."""
    return _HIVE.sub(lambda hive: (hive[2] or _HIVES[hive[1]]) + "\\", text) if "hk" in text else text


def _needs_of(alternative: str) -> _Needs:
    # Parameters can be shortened, hives have several names, and values such as `$true` can be computed.
    kept = " ".join(
        each for each in alternative.split() if not (each[0] == "-" and _SWITCH.fullmatch(each.rstrip("*")))
    )
    found = [
        each for each in _WORD.findall(kept) if each[1] not in (*_HIVES.values(), "true", "false", "bytes")
    ]
    words = frozenset(word for before, word, after in found if not before and not after)
    fragments = [word for before, word, after in found if before or after]
    return _Needs(words, max(fragments, key=len, default=""), max(sorted(words), key=len, default=""))


def _expression(alternative: str) -> str:
    pieces = alternative.lstrip("*").split("*")
    # Before a `*`, a word only starts so: `-p*` is not the parameter `-p`.
    first, *rest = [
        _piece(each, is_open=place < len(pieces)) for place, each in enumerate(pieces, 1) if each
    ] or [""]
    body = first + "".join(f"(?>{_GAP}{each})" for each in rest)
    starts_word, ends_word = (re.match(r"\w", alternative[place]) for place in (0, -1))
    return rf"{'(?<![a-z0-9])' if starts_word else ''}{body}{'(?![a-z0-9])' if ends_word else ''}"


def _piece(piece: str, is_open: bool) -> str:
    *words, last = piece.split(" ")
    return "[ :=]+".join([*(_word(each, False) for each in words), _word(last, is_open)])


def _word(word: str, is_open: bool) -> str:
    if not _SWITCH.fullmatch(word):
        return re.escape(word)
    shortest = min(len(word), _SHORTEST_PREFIX + 1) if word[0] == "-" and not is_open else len(word)
    prefixes = "|".join(word[1:length] for length in range(len(word), shortest - 1, -1))
    return rf"(?<![\w-])(?:--?|/)(?:{prefixes})" + ("" if is_open else r"(?!\w)")

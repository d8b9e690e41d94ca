"""The patterns of rules: plain text, with `|` between alternatives and `*` for a gap.

They are no regular expressions, so a team's rule cannot be slow, and the words that it needs are known.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

PART = "*"  # starts an anchor that can be a part of a word

_GAP = r"[^\n]{0,200}?"
_SHORTEST_PREFIX = 3  # of a parameter
_COMMON = {PART, "get", "set", "new", "invoke", "start", "object", "exe", "windows", "microsoft", "system32"}
_SWITCH = re.compile(r"[-/][a-z]\w*+")
_PLAIN_WORD = re.compile(r"[^\W_]++")
_WHOLE_WORD = re.compile(r"(?<![^\W_])(?<!\*)[^\W_]++(?!\*)")
_TERM = re.compile(r"\w(?:[\w.-]*\w)?")
_SPELT_IN_MANY_WAYS = re.compile(r"\b(?:hk(?:lm|cu|cr)|true|false|[0-9])\b|<(?:bytes|end|pipe|ip|number)>")
# Where a host stands, so not a version. Loopback and link-local addresses reach no other party.
_IP = (
    r"(?=[\d\[])"  # only saves time
    r"(?:(?:(?<![^\s@\"'])|(?<=//)|(?<=\\\\))(?!127\.|169\.254\.|0\.)\d{1,3}(?:\.\d{1,3}){3}"
    r"|(?<=://)(?:\d{8,10}|0x[\da-f.x]{2,20}|\[(?!::1\])[\da-f:]{3,39}\]))(?![\w.-])"
)
_STAND_INS = {"<end>": r"(?!\S)", "<pipe>": r"\|", "<ip>": _IP, "<number>": r"\d{1,10}+"}
_STAND_IN = re.compile("|".join(_STAND_INS))
_PADDED_DIGIT = re.compile(r"(?:0[xX])?0*([0-9])")
_HIVES = {"hkey_local_machine": "hklm", "hkey_current_user": "hkcu", "hkey_classes_root": "hkcr"}
_HIVE = re.compile(rf"(?:({'|'.join(_HIVES)})|(hk[a-z]{{2}})):?\\")


def rarity(anchor: str) -> int:
    """A guess. The rarer an anchor, the more texts it rules out."""
    return 0 if anchor in _COMMON else len(anchor)


class Vocabulary:
    """The words of a document's actions, which rule out most rules at once."""

    def __init__(self, texts: Iterable[str]) -> None:
        # A text at a time: many actions can share one long value, so joining them all takes much memory.
        self.text = " ".join({piece for text in texts for piece in text.split()})  # no term has a space
        self.anchors = set(_PLAIN_WORD.findall(self.text))
        self._looked_for: set[str] = set()

    def look_for(self, parts: frozenset[str]) -> None:
        """Adds those that it has to its anchors. Whole words are there from the start."""
        if not parts <= self._looked_for:
            found = filter(self.text.__contains__, parts - self._looked_for)
            self.anchors.update([PART + each for each in found])
            self._looked_for |= parts


class _Alternative:
    def __init__(self, written: str) -> None:
        self.written = written
        self.words, self.term = _needs_of(written)
        self.anchor = max(sorted(self.words), key=rarity, default=PART + self.term)

    @cached_property
    def literal(self) -> str:
        """Every match holds it, and it is far quicker to look for than the expression."""
        words = [each for piece in self.written.split("*") for each in piece.split(" ")]
        fixed = [each[1 : _SHORTEST_PREFIX + 1] if _SWITCH.fullmatch(each) else each for each in words]
        return max((part for each in fixed for part in _STAND_IN.split(each)), key=len)

    @cached_property
    def expression(self) -> re.Pattern[str]:
        return re.compile(_expression(self.written))


_alternative = lru_cache(maxsize=10_000)(_Alternative)  # many patterns share one


class Pattern:
    def __init__(self, written: str) -> None:
        self._alternatives = [_alternative(each.strip()) for each in written.lower().split("|")]
        if not all(each.written for each in self._alternatives):
            raise ValueError("a pattern has an empty alternative")
        self.anchors = frozenset([each.anchor for each in self._alternatives])  # a text needs one of these

    def is_in(self, text: str) -> bool:
        """It never starts or ends inside a word, unless a `*` stands there."""
        for each in self._alternatives:  # noqa: SIM110 (twice as quick as `any`)
            if each.literal in text and each.expression.search(text):
                return True
        return False

    @cached_property
    def _as_name(self) -> re.Pattern[str]:
        names = "|".join(re.escape(each.written).replace(r"\*", ".*") for each in self._alternatives)
        return re.compile(rf"(?:.*[.:!])?(?:{names})(?:\.(?:psm?1|com|bat|cmd|py))?")

    def is_name(self, name: str) -> bool:
        """The whole name, or the part after its namespace, type or library."""
        return self._as_name.fullmatch(name[:200]) is not None

    def terms_in(self, vocabulary: Vocabulary) -> set[str]:
        """A line that matches has one of these. With none, no line can."""
        anchors = vocabulary.anchors
        return {
            each.term
            for each in self._alternatives
            if each.anchor in anchors and each.words <= anchors and each.term in vocabulary.text
        }


def plain_number(argument: str) -> str:
    """`0x00000001` and `001` are `1`."""
    found = _PADDED_DIGIT.fullmatch(argument)
    return found[1] if found else argument


def with_short_hives(text: str) -> str:
    """A registry key has one spelling in patterns, as in `hklm\\software`."""
    return _HIVE.sub(lambda hive: (hive[2] or _HIVES[hive[1]]) + "\\", text) if "hk" in text else text


def _needs_of(alternative: str) -> tuple[frozenset[str], str]:
    """The whole words of a text that matches, and its term: its longest run of letters, digits and `.-`."""
    # A parameter can be shortened, a hive has several names, and a value such as $true can be computed.
    kept = " ".join([each for each in alternative.split() if not _SWITCH.fullmatch(each.rstrip("*"))])
    kept = _SPELT_IN_MANY_WAYS.sub(" ", kept)
    words = frozenset(_WHOLE_WORD.findall(kept))
    term = max(_TERM.findall(kept), key=len, default="hk" if "hk" in alternative else "")
    return words, term


def _expression(alternative: str) -> str:
    pieces = alternative.lstrip("*").split("*")
    # Before a `*`, a word only starts so: `-p*` is not the parameter `-p`.
    first, *rest = [
        _piece(each, is_open=place < len(pieces)) for place, each in enumerate(pieces, 1) if each
    ] or [""]
    body = first + "".join(f"(?>{_GAP}{each})" for each in rest)
    if first_word := re.match(r"\w++", alternative):
        # It looks behind after the word, since a search is quick only if it starts with a constant.
        body = rf"{first_word[0]}(?<![a-z0-9]{first_word[0]}){body[first_word.end() :]}"
    return body + ("(?![a-z0-9])" if re.match(r"\w", alternative[-1]) else "")


def _piece(piece: str, is_open: bool) -> str:
    *words, last = piece.split(" ")
    return "[ :=]+".join([*(_word(each, False) for each in words), _word(last, is_open)])


def _word(word: str, is_open: bool) -> str:
    if not _SWITCH.fullmatch(word):
        return _STAND_IN.sub(lambda found: _STAND_INS[found[0]], re.escape(word))
    shortest = min(len(word), _SHORTEST_PREFIX + 1) if word[0] == "-" and not is_open else len(word)
    prefixes = "|".join(word[1:length] for length in range(len(word), shortest - 1, -1))
    return rf"[-/](?<![\w-].)(?:(?<=-)-)?(?:{prefixes})" + ("" if is_open else r"(?!\w)")

"""Highlights of whole statements, for a script whose evidence is in too many words for a few phrases."""

from whyflag.explain.methods.case import Pick
from whyflag.explain.widening import Extent, statement_around
from whyflag.text.tokens import Tokens

LONGEST_PASSAGE = 600  # characters; a single statement may be longer
_LONGEST_GAP = 100  # characters between two statements of a passage


class Passages:
    """At most `limit` of them. A statement near a passage joins it, and so needs no room."""

    def __init__(self, text: str, tokens: Tokens, limit: int) -> None:
        self._text, self._tokens, self._limit = text, tokens, limit
        self._picks: dict[Extent, list[Pick]] = {}
        self.newest: Extent = (0, 0)

    def __len__(self) -> int:
        return len(self._picks)

    @property
    def room(self) -> int:
        return self._limit - len(self._picks)

    @property
    def picks(self) -> list[Pick]:
        return [each._replace(passage=extent) for extent, own in self._picks.items() for each in own]

    def add(self, position: int, value: float, must_join: bool = False) -> bool:
        """Says whether there was a place for the token's statement."""
        if must_join:
            return False
        start, end = statement_around(self._text, *self._tokens.extent(position, position))
        picks = [Pick(position, position, value)]
        for other in list(self._picks):
            both = min(start, other[0]), max(end, other[1])
            gap = max(start, other[0]) - min(end, other[1])
            if gap < 0 or (gap <= _LONGEST_GAP and both[1] - both[0] <= LONGEST_PASSAGE):
                (start, end), picks = both, picks + self._picks.pop(other)
        if not self.room:
            return False
        self._picks[start, end], self.newest = picks, (start, end)
        return True

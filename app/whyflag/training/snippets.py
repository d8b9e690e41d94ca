"""A few tokens cut from negative examples. Any part of a harmless script is harmless.

Without them a model learns that short input is hostile, and that a word which malware favours is hostile
in any company.
"""

import numpy as np

from whyflag.text.tokens import Integers

_LONGEST = 48


class Snippets:
    def __init__(self, positives: list[Integers], negatives: list[Integers], keys: int) -> None:
        self._tokens = np.concatenate(negatives)
        self._edges = np.cumsum([0, *map(len, negatives)])
        in_positives, in_negatives = (
            np.bincount(np.concatenate([np.unique(each) for each in group]), minlength=keys) / len(group)
            for group in (positives, negatives)
        )
        # A key is drawn by how much more often positives hold it, and then one of its places evenly.
        chances = (in_positives - 3 * in_negatives).clip(min=0) / np.bincount(
            self._tokens, minlength=keys
        ).clip(min=1)
        self._telling = chances[self._tokens].cumsum()

    def draw(self, random: np.random.Generator) -> Integers:
        if self._telling[-1] > 0 and random.random() < 0.5:
            centre = int(np.searchsorted(self._telling, random.random() * self._telling[-1]))
            length = int(random.integers(4, _LONGEST))
        else:
            centre, length = int(random.integers(len(self._tokens))), int(_LONGEST ** random.random())
        after = np.searchsorted(self._edges, centre, side="right")
        start = max(self._edges[after - 1], centre - random.integers(length))
        return self._tokens[start : min(start + length, self._edges[after])]

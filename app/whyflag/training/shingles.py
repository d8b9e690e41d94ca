"""Finds near copies: scripts that share most of their runs of tokens."""

import zlib
from collections import Counter, defaultdict

import numpy as np

_RUN = 8
_COPIED_SHARE = 0.5


def shingles(keys: list[str]) -> set[int]:
    """A hash of each run of tokens."""
    if not keys:
        return set()
    hashes = np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], np.uint64)
    size = min(_RUN, len(keys))
    runs = np.lib.stride_tricks.sliding_window_view(hashes, size)
    return set((runs @ np.uint64(1_000_003) ** np.arange(size, dtype=np.uint64)).tolist())


class CopyIndex:
    """Scripts by their shingles."""

    def __init__(self) -> None:
        self._holders: defaultdict[int, list[int]] = defaultdict(list)
        self._sizes: list[int] = []

    def add(self, script: set[int]) -> None:
        for shingle in script:
            self._holders[shingle].append(len(self._sizes))
        self._sizes.append(len(script))

    def copy_of(self, script: set[int]) -> int | None:
        """The number of an added script that holds half of this one, or half of which this one holds."""
        shared = Counter(number for shingle in script for number in self._holders.get(shingle, ()))
        return next(
            (
                number
                for number, count in shared.most_common()
                if count >= _COPIED_SHARE * min(len(script), max(self._sizes[number], 4 * _RUN))
            ),
            None,
        )

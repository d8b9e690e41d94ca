"""Work is kept in three classes by its tokens, so that small texts never wait for large ones."""

from enum import IntEnum

MOST_SMALL_TOKENS = 8192
MOST_MEDIUM_TOKENS = 250_000
TOKENS_PER_TEXT = 300  # what a text costs however short it is

_CHARACTERS_PER_TOKEN = 5


class Size(IntEnum):
    SMALL, MEDIUM, LARGE = range(3)

    @classmethod
    def of(cls, tokens: int) -> "Size":
        return cls((tokens > MOST_SMALL_TOKENS) + (tokens > MOST_MEDIUM_TOKENS))


def estimated_tokens(characters: int) -> int:
    """The cost of a text that has not been read yet."""
    return TOKENS_PER_TEXT + characters // _CHARACTERS_PER_TOKEN

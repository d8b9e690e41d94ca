"""What the decoders find, and the limits that they share."""

from dataclasses import dataclass

from whyflag.schema import MAX_TEXT_CHARACTERS, Notice

MAX_DEPTH = 8
_BASE_ALLOWANCE = 500_000
_ALLOWANCE_PER_CHARACTER = 4
PREVIEW = 32_000  # how much is still read of the one layer that passes the limit

CUT_ENCODING = Notice(code="cut_encoding", message="Encoded text is cut off or damaged, so part is unread.")
DEPTH_LIMIT = Notice(code="depth_limit", message=f"Encodings nest more than {MAX_DEPTH} deep.")
SIZE_LIMIT = Notice(code="size_limit", message="The decoded text passes the size limit, so part is unread.")


@dataclass(frozen=True)
class Region:
    """A stretch of code that becomes the one token `<kind>`, followed by its decoded text if it has any."""

    kind: str
    start: int
    end: int
    text: str | None = None
    cut: bool = False


class Allowance:
    """How much decoding one input may still cause, so that work stays in proportion to its size."""

    def __init__(self, input_length: int) -> None:
        self.left = min(_BASE_ALLOWANCE + _ALLOWANCE_PER_CHARACTER * input_length, MAX_TEXT_CHARACTERS)
        self.exceeded = False

    def take(self, wanted: int) -> int:
        """Spend on `wanted` characters or bytes, and return how many of them may be kept."""
        if wanted <= self.left:
            self.left -= wanted
            return wanted
        granted = min(self.left, PREVIEW)
        self.left, self.exceeded = 0, True
        return granted

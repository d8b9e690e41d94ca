"""How much decoding one text may cause, so that work stays in proportion to the input's size."""

from whyflag.limits import DECODED_PER_CHARACTER, MAX_TEXT_CHARACTERS, SPARE_DECODED_CHARACTERS
from whyflag.schema import Notice
from whyflag.text.document import Document

PREVIEW = 32_000  # how much is still read of the one layer that passes the limit

SIZE_LIMIT = Notice(code="size_limit", message="The decoded text passes the size limit, so part is unread.")
SHARED_SIZE_LIMIT = Notice(
    code="size_limit",
    message="This request's texts together pass the decoding limit, so part is unread. Send this one alone.",
)


def allowed_characters(input_length: int, spare: int) -> int:
    return min(spare + DECODED_PER_CHARACTER * input_length, MAX_TEXT_CHARACTERS)


class Allowance:
    def __init__(self, input_length: int, spare: int = SPARE_DECODED_CHARACTERS) -> None:
        self.left = allowed_characters(input_length, spare)
        self.exceeded = False
        is_reduced = self.left < allowed_characters(input_length, SPARE_DECODED_CHARACTERS)
        self.notice = SHARED_SIZE_LIMIT if is_reduced else SIZE_LIMIT

    def take(self, wanted: int) -> int:
        """Spend on `wanted` characters or bytes, and return how many of them may be kept."""
        if wanted <= self.left:
            self.left -= wanted
            return wanted
        granted = min(self.left, PREVIEW)
        self.left, self.exceeded = 0, True
        return granted


def needs_more_spare(document: Document) -> bool:
    """Whether more of the text would be decoded if it were sent alone."""
    return SHARED_SIZE_LIMIT in document.unread

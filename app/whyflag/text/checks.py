"""Which texts can be explained."""

from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.limits import MAX_TEXT_CHARACTERS


def checked_utf8(text: object) -> bytes:
    """The UTF-8 of a text that can be explained; anything else is refused."""
    if not isinstance(text, str):
        raise InvalidInputError("the text must be a string")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InvalidInputError(f"the text has half of a surrogate pair at offset {error.start}") from None

"""What the decoders find."""

from typing import NamedTuple


class Region(NamedTuple):
    """A part of the code that is data. It becomes a layer if it decodes to text."""

    kind: str
    start: int
    end: int
    text: str | None = None
    cut: bool = False

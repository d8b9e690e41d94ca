"""Makes hostile text safe to look at."""

import re
from collections.abc import Iterable


def visible(text: str, keep: str = "") -> str:
    """Control, bidirectional and other unprintable characters as `<U+202E>`, except those in `keep`."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each in keep else " " if each == "\t" else f"<U+{ord(each):04X}>"
        for each in text
    )


def defanged_in(text: str, values: Iterable[str]) -> str:
    """A sentence with each of these indicators in it defanged."""
    present = sorted({each for each in values if each in text}, key=len, reverse=True)
    return (
        re.sub("|".join(map(re.escape, present)), lambda found: defanged(found[0]), text) if present else text
    )


def defanged(value: str) -> str:
    """A URL or address that no tool will turn into a link."""
    return re.sub(r"(?i)\bhttp", "hxxp", value).replace("://", "[://]").replace(".", "[.]")

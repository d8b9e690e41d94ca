"""A text with the name of its field, and the best of several copies of one text."""

import html
import re
from typing import NamedTuple

_LOST_IN_SHIPPING = re.compile(r'[\s\\",]++')


class FieldText(NamedTuple):
    text: str
    field: str  # as the record writes it


def encodable(text: str) -> str:
    """Without half a surrogate pair, which a log can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def gist(text: str) -> str:
    """What is left of a text however it was escaped or flattened."""
    return _LOST_IN_SHIPPING.sub("", html.unescape(html.unescape(text)))


def distinct(texts: list[FieldText]) -> list[FieldText]:
    """A record can hold one text twice: cut, escaped or flattened in a field, and intact elsewhere."""
    if len(texts) < 2:
        return texts
    best: dict[str, FieldText] = {}
    for each in texts:
        key = gist(each.text)
        best[key] = max(best.get(key, each), each, key=_intactness)
    longest = max(best, key=len)
    return [each for key, each in best.items() if key == longest or not longest.startswith(key)]


def _intactness(each: FieldText) -> tuple[int, int]:
    return each.text.count("\n"), -each.text.count("&") - each.text.count(";")

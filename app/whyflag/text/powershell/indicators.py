"""URLs and IP addresses, from the submitted text and every decoded layer."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from whyflag.schema import Indicator
from whyflag.text.document import SUBMITTED, DecodedLayer
from whyflag.text.powershell.lexer import plain_punctuation

_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ADDRESS = re.compile(rf"(?<![\w.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\w|\.\w)")
_INSIDE_ADDRESS = re.compile(r"\.[0-9]{1,3}\.[0-9]")
_URL_PIECE = r"[^\s'\"`<>()\[\]{}|;,\\]++|`(?![nrt])(?=\w)|\([\w$.%-]*+\)|\[[\w:.]*+\]"
# Outside quotes, `;` and `,` end a word.
_URL = re.compile(
    rf"""(?P<quoted>(?<=['"]))?(?i:https?|ftps?)://(?:{_URL_PIECE}|(?(quoted)[;,](?![\s'"]|\w+://)|(?!)))++"""
)
_VARIABLE_HOST = re.compile(r"\w+://[^/?#$]*+\$")
_INSIDE_URL = re.compile("://")
_LONGEST_LEAD = len("https")
_VERSION = re.compile(r"version\W{0,6}\Z", re.IGNORECASE)
_VERSION_LOOKBACK = 13


def find_indicators(text: str, layers: list[DecodedLayer]) -> Iterator[Indicator]:
    children: defaultdict[int, list[DecodedLayer]] = defaultdict(list)
    for layer in layers:
        children[layer.parent].append(layer)
    found: set[str] = set()
    for number, source in enumerate([text, *(layer.text for layer in layers)], start=SUBMITTED):
        starts = [child.start for child in children[number]]
        for start, value, is_url in _matches(source):
            # Inside an encoded region a match is only a fragment; the whole is in that region's layer.
            before = bisect_right(starts, start)
            if value not in found and not (before and start < children[number][before - 1].end):
                found.add(value)
                yield Indicator(
                    kind="url" if is_url else "ip", value=value, layer=None if number == SUBMITTED else number
                )


def _matches(source: str) -> Iterator[tuple[int, str, bool]]:
    code = plain_punctuation(source)
    for url in _around(_URL, _INSIDE_URL, code):
        if not _VARIABLE_HOST.match(url[0]):
            yield url.start(), source[url.start() : url.end()].replace("`", "").rstrip("."), True
    for address in _around(_ADDRESS, _INSIDE_ADDRESS, code):
        if not _VERSION.search(code, max(0, address.start() - _VERSION_LOOKBACK), address.start()):
            yield address.start(), address[0], False


def _around(pattern: re.Pattern[str], inside: re.Pattern[str], code: str) -> Iterator[re.Match[str]]:
    """The pattern's matches. `inside` starts with a constant, so it skips to the next one far sooner."""
    position = 0
    while (hint := inside.search(code, position)) and (
        match := pattern.search(code, max(position, hint.start() - _LONGEST_LEAD))
    ):
        position = match.end()
        yield match

"""PowerShell to tokens: comments are dropped, strings are read as code, and decoded text is set in line."""

import re
from collections.abc import Iterable

from whyflag.schema import Indicator
from whyflag.text.powershell import encoded, words
from whyflag.text.powershell.constants import assembled_strings
from whyflag.text.powershell.indicators import find_indicators
from whyflag.text.powershell.lexer import Lexeme, lex, plain_punctuation
from whyflag.text.powershell.regions import (
    CUT_ENCODING,
    DEPTH_LIMIT,
    MAX_DEPTH,
    SIZE_LIMIT,
    Allowance,
    Region,
)
from whyflag.text.tokens import SUBMITTED, DecodedLayer, TokenBuilder, Tokens
from whyflag.turns import pause, paused

# These layers are pieces of a string and not whole scripts, so a `#` in them hides nothing.
_FRAGMENTS = {"concatenation", "format", "character-codes"}
# cmd has no `#` comments, so what follows `&` or `|` on its command line runs.
_CMD_LINE = re.compile(
    r'\s*+"?(?:[\w:%\\]*\\)?(?:cmd(?:\.exe)?|%comspec%)"?[ \t/][^\r\n]*[&|]', re.IGNORECASE
)
_ESCAPED_SPACE = re.compile(r"`[`nrt]")


class PowerShellTokenizer:
    version = 1

    def tokenize(self, text: str) -> Tokens:
        builder, allowance = TokenBuilder(), Allowance(len(text))
        _read(builder, text, SUBMITTED, 0, allowance)
        if allowance.exceeded:
            builder.unread.append(SIZE_LIMIT)
        return builder.build(words.canonical)

    def features(self, key: str) -> list[str]:
        return words.features(key)

    def indicators(self, text: str, layers: list[DecodedLayer]) -> list[Indicator]:
        return find_indicators(text, layers)


def _read(builder: TokenBuilder, source: str, layer: int, depth: int, allowance: Allowance) -> None:
    is_fragment = layer != SUBMITTED and builder.layers[layer].kind in _FRAGMENTS
    code, strings = visible_code(source, keep_comments=is_fragment)
    position = 0
    for region in _regions(source, code, strings, allowance):
        builder.add_matches(words.TOKEN, code[position : region.start], position, layer)
        anchor = builder.add(f"<{region.kind}>", region.start, region.end, layer)
        position = region.end
        if region.cut:
            builder.unread.append(CUT_ENCODING)
        if region.text and depth == MAX_DEPTH:
            builder.unread.append(DEPTH_LIMIT)
        elif region.text:
            builder.layers.append(
                DecodedLayer(region.kind, layer, region.start, region.end, region.text, anchor)
            )
            _read(builder, region.text, len(builder.layers) - 1, depth + 1, allowance)
    builder.add_matches(words.TOKEN, code[position:], position, layer)


def visible_code(source: str, keep_comments: bool = False) -> tuple[str, list[Lexeme]]:
    """The source at the same offsets, with blanks for comments and escaped white space; and its strings."""
    plain = plain_punctuation(source)
    if line := _CMD_LINE.match(plain):
        plain = line[0].replace("#", " ") + plain[line.end() :]
    pieces, strings, position = [], [], 0
    for lexeme in paused(lex(plain)):
        kind, start, end = lexeme
        if kind != "comment":
            strings.append(lexeme)
        if kind == "comment" and not keep_comments:
            pieces += [plain[position:start], " " * (end - start)]
            position = end
        elif kind.startswith("expandable") and plain.find("`", start, end) >= 0:
            pieces += [plain[position:start], _ESCAPED_SPACE.sub("  ", plain[start:end])]
            position = end
    return "".join([*pieces, plain[position:]]), strings


def _regions(source: str, code: str, strings: list[Lexeme], allowance: Allowance) -> list[Region]:
    """Regions in order. Where two would overlap, the one from the earlier decoder stands."""
    regions = list(assembled_strings(source, code, strings, allowance))
    regions = _merged(regions, encoded.encoded_commands(_masked(code, regions), allowance))
    rest = _masked(code, regions)
    regions = _merged(
        regions, (encoded.read_blob(rest, blob, allowance) for blob in encoded.blob_candidates(rest))
    )
    rest = _masked(code, regions)
    if lists := list(encoded.number_lists(rest)):
        as_characters = encoded.casts_to_characters(code)
        regions = _merged(
            regions, (encoded.read_number_list(each, as_characters, allowance) for each in lists)
        )
    return regions


def _merged(regions: list[Region], more: Iterable[Region | None]) -> list[Region]:
    pause()
    return sorted([*regions, *filter(None, paused(more))], key=lambda region: region.start)


def _masked(code: str, regions: list[Region]) -> str:
    """The code with a mark that no decoder matches in place of each region."""
    pieces, position = [], 0
    for region in regions:
        pieces += [code[position : region.start], "?" * (region.end - region.start)]
        position = region.end
    return "".join([*pieces, code[position:]])

"""PowerShell to a document: comments are blanked, and encoded text is decoded, layer by layer."""

import re
from collections.abc import Iterable
from itertools import islice

from whyflag.limits import MAX_INDICATORS, MAX_LAYER_DEPTH, MAX_LAYERS
from whyflag.schema import Notice
from whyflag.text.allowance import Allowance
from whyflag.text.document import SUBMITTED, Code, DecodedLayer, Document, EncodedRegion
from whyflag.text.powershell import encoded
from whyflag.text.powershell.constants import assembled_strings
from whyflag.text.powershell.indicators import find_indicators
from whyflag.text.powershell.lexer import Lexeme, lex, plain_punctuation
from whyflag.text.powershell.regions import Region

CUT_ENCODING = Notice(code="cut_encoding", message="Encoded text is cut off or damaged, so part is unread.")
DEPTH_LIMIT = Notice(code="depth_limit", message=f"Encodings nest more than {MAX_LAYER_DEPTH} deep.")
LAYER_LIMIT = Notice(code="size_limit", message=f"Only the first {MAX_LAYERS:,} encoded parts are read.")
INDICATOR_LIMIT = Notice(
    code="indicator_limit", message=f"Only the first {MAX_INDICATORS:,} indicators are listed."
)

# These layers are pieces of a string and not whole scripts, so a `#` in them hides nothing.
_FRAGMENTS = {"concatenation", "format", "character-codes"}
# cmd has no `#` comments, so what follows `&` or `|` on its command line runs.
_CMD_LINE = re.compile(
    r'\s*+"?(?:[\w:%\\]*\\)?(?:cmd(?:\.exe)?|%comspec%)"?[ \t/][^\r\n]*[&|]', re.IGNORECASE
)
_ESCAPED_SPACE = re.compile(r"`[`nrt]")


def read_powershell(text: str, allowance: Allowance) -> Document:
    document = Document(text)
    _read_layer(document, SUBMITTED, 0, allowance)
    if allowance.exceeded:
        document.unread.append(allowance.notice)
    indicators = find_indicators(text, document.layers)
    document.indicators.extend(islice(indicators, MAX_INDICATORS))
    if next(indicators, None):
        document.warnings.append(INDICATOR_LIMIT)
    return document


def _read_layer(document: Document, layer: int, depth: int, allowance: Allowance) -> None:
    source, layers = document.text_of(layer), document.layers
    code, strings = visible_code(
        source, keep_comments=layer != SUBMITTED and layers[layer].kind in _FRAGMENTS
    )
    document.code[layer] = Code(code, [])
    for kind, start, end, text, cut in _regions(source, code, strings, allowance):
        if cut:
            _leave_unread(document, CUT_ENCODING)
        inner = None
        if text and (depth == MAX_LAYER_DEPTH or len(layers) == MAX_LAYERS):
            _leave_unread(document, DEPTH_LIMIT if depth == MAX_LAYER_DEPTH else LAYER_LIMIT)
        elif text:
            inner = len(layers)
            layers.append(DecodedLayer(kind, layer, start, end, text))
            _read_layer(document, inner, depth + 1, allowance)
        document.code[layer].regions.append(EncodedRegion(kind, start, end, inner))


def _leave_unread(document: Document, cause: Notice) -> None:
    if cause not in document.unread:
        document.unread.append(cause)


def visible_code(source: str, keep_comments: bool = False) -> tuple[str, list[Lexeme]]:
    """The source at the same offsets, with blanks for comments and escaped white space; and its strings."""
    plain = plain_punctuation(source)
    if line := _CMD_LINE.match(plain):
        plain = line[0].replace("#", " ") + plain[line.end() :]
    pieces, strings, position = [], [], 0
    for lexeme in lex(plain):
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
    return sorted([*regions, *filter(None, more)], key=lambda region: region.start)


def _masked(code: str, regions: list[Region]) -> str:
    """The code with a mark that no decoder matches in place of each region."""
    pieces, position = [], 0
    for region in regions:
        pieces += [code[position : region.start], "?" * (region.end - region.start)]
        position = region.end
    return "".join([*pieces, code[position:]])

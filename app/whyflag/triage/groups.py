"""Which texts are one finding, and how urgent it is."""

import hashlib
import re

from whyflag.schema import INCONCLUSIVE, SEVERITIES, SUSPICIOUS, Explanation, Layer

_ENCODED = re.compile(r"[A-Za-z0-9+/]{24,}+=*+")
# What changes from one run to the next: a GUID, a profile's folder, a made-up name, a number.
_CHANGING = re.compile(
    r"""\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
      | (?<=\\users\\)(?!public\\)[^\\\s"';|&]{1,64}+(?=\\)
      | \b(?=[a-z0-9]{6,64}+\b)[a-z]*+\d++[a-z]++\d[a-z0-9]*+
      | \b(?=[a-z]*+\d)[0-9a-f]{8,64}+\b
      | \d++""",
    re.VERBOSE,
)
_OF_HIGHLIGHTS = ("no_evidence", "nothing_passed", "spans_skipped", "evidence_skipped")
_SERVER = re.compile(r"(?:[^:/\\]*+://|\\\\)?+[^/\\?#]*+")


def likeness(text: str, result: Explanation) -> bytes:
    """Equal for near copies: they differ only in what changes each time, and name the same servers."""
    texts = [(None, text), *((number, each.text) for number, each in enumerate(result.layers))]
    addresses = [each.value for each in result.indicators]
    addresses += [e.value for e in result.other_indicators if e.kind in ("domain", "endpoint", "share")]
    warnings = [each for each in result.warnings if each.code not in _OF_HIGHLIGHTS]
    parts = (
        result.verdict,
        sorted((each.id, each.severity) for each in result.behaviours),
        sorted(each.id for each in result.exceptions),
        sorted(each.message if each.code == "missing_parts" else each.code for each in warnings),
        sorted({found[0].lower() for each in addresses if (found := _SERVER.match(each))}),
        sorted(each.value for each in result.other_indicators if each.kind == "executable"),
        [_shape(own, [each for each in result.layers if each.parent == number]) for number, own in texts],
    )
    return hashlib.sha256(ascii(parts).encode()).digest()


def _shape(text: str, layers: list[Layer]) -> str:
    """Encoded data is left out where it was decoded, since its layer is compared."""

    def unless_decoded(found: re.Match[str]) -> str:
        is_decoded = any(
            each.start <= found.start() < each.end and found[0] not in each.text for each in layers
        )
        return "#" if is_decoded else found[0]

    return " ".join(_CHANGING.sub("#", _ENCODED.sub(unless_decoded, text).lower()).split())


def urgency(result: Explanation) -> tuple[int, int, int, float]:
    severities = [SEVERITIES.index(each.severity) for each in result.behaviours if not each.exception]
    return (
        {SUSPICIOUS: -1, INCONCLUSIVE: -2}.get(result.verdict, 0),
        max(severities, default=-1),
        sum(each.is_decisive for each in result.behaviours),
        result.score,
    )

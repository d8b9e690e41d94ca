"""Explanations for a terminal. Nothing from a script reaches it as a control sequence."""

import sys

from tqdm import tqdm

from whyflag.display.explanation import (
    agreement_of,
    facts,
    indicator_rows,
    place_of,
    shortened,
    summary_of,
    title_of,
)
from whyflag.display.visible import visible
from whyflag.fields import ENCODED_COMMAND
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Explanation, Span

FLAGGED, FAILED = 1, 2  # the bits of the exit code

_CONTEXT = 36  # characters shown on each side of a span
_RED, _YELLOW, _GREEN, _BLUE, _DIM, _BOLD = "1;31", "1;33", "1;32", "1;34", "2", "1"


def tell(message: str) -> None:
    tqdm.write(f"whyflag: {visible(message)}", file=sys.stderr)


def describe(name: str, text: str, result: Explanation, colour: bool) -> str:
    def paint(code: str, shown: str) -> str:
        return f"\x1b[{code}m{shown}\x1b[0m" if colour else shown

    def span_lines(source: str, spans: list[Span]) -> list[str]:
        lines = []
        for span in spans:
            before, marked, after = _in_context(source, span)
            marked = paint(f"7;{tone(result.target)}", marked) if colour else f">>{marked}<<"
            place = f"{span.line}:{span.column}"
            lines.append(f"  {span.weight:6.0%} {agreement_of(span):>9} {place:>9}  {before}{marked}{after}")
        return lines

    matched = {each.matches[0].layer for each in result.behaviours}
    verdict = paint(tone(result.verdict), visible(result.verdict))
    lines = [f"{paint(_BOLD, visible(name))}: {verdict} ({visible(facts(result))})"]
    lines += [f"  {visible(summary_of(result))}"] * bool(result.summary)
    for behaviour in result.behaviours:
        severity, first = f"{behaviour.severity:>8}", behaviour.matches[0]
        lines.append(
            f"  {paint(_RED if behaviour.is_decisive else _DIM, severity)}  {visible(title_of(behaviour))}"
        )
        lines.append(paint(_DIM, f"{'':12}{place_of(first)}  {visible(shortened(first.text))}"))
    lines += [f"  why: {visible(each.message)}" for each in result.reasons]
    if result.spans:
        lines.append(paint(_DIM, f"  weight agreement     place  evidence for {visible(result.target)}"))
    lines += span_lines(text, result.spans)
    for number, layer in enumerate(result.layers):
        if layer.spans or layer.kind == ENCODED_COMMAND or number in matched:
            lines.append(paint(_DIM, f"  layer {number}, {layer.kind}: ") + visible(shortened(layer.text)))
            lines += span_lines(layer.text, layer.spans)
    lines += [f"  {kind}: {visible(value)}" for kind, value in indicator_rows(result)]
    lines += [paint(_YELLOW, f"  note: {visible(each.message)}") for each in result.warnings]
    return "\n".join(lines)


def tone(word: str) -> str:
    return {"malicious": _RED, SUSPICIOUS: _YELLOW, INCONCLUSIVE: _YELLOW, "benign": _GREEN}.get(word, _BLUE)


def _in_context(source: str, span: Span) -> tuple[str, str, str]:
    before = source[max(span.start - span.column + 1, span.start - _CONTEXT) : span.start].lstrip()
    after = source[span.end : span.end + _CONTEXT].partition("\n")[0].partition("\r")[0]
    return visible(before), visible(shortened(span.text)), visible(after)

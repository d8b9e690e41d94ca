"""Explanations for a terminal. Nothing from a script reaches it as a control sequence."""

import sys

from tqdm import tqdm

from whyflag.display.colours import BOLD, DIM, RED, YELLOW, painted, tone
from whyflag.display.explanation import (
    agreement_of,
    evidence_title,
    facts,
    indicator_rows,
    place_of,
    shortened,
    summary_of,
    title_of,
)
from whyflag.display.visible import visible
from whyflag.fields import ENCODED_COMMAND
from whyflag.schema import Explanation, Span

FLAGGED, FAILED = 1, 2  # the bits of the exit code

_CONTEXT = 36  # characters shown on each side of a span


def tell(message: str) -> None:
    tqdm.write(f"whyflag: {visible(message)}", file=sys.stderr)


def describe(name: str, text: str, result: Explanation, colour: bool) -> str:
    def paint(code: str, shown: str) -> str:
        return painted(code, shown, colour)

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
    lines = [f"{paint(BOLD, visible(name))}: {verdict} ({visible(facts(result))})"]
    lines += [f"  {visible(summary_of(result))}"] * bool(result.summary)
    for behaviour in result.behaviours:
        severity, first = f"{behaviour.severity:>8}", behaviour.matches[0]
        lines.append(
            f"  {paint(RED if behaviour.is_decisive else DIM, severity)}  {visible(title_of(behaviour))}"
        )
        lines.append(paint(DIM, f"{'':12}{place_of(first)}  {visible(shortened(first.text))}"))
    lines += [f"  why: {visible(each.message)}" for each in result.reasons]
    if result.spans:
        lines.append(paint(DIM, f"  weight agreement     place  {visible(evidence_title(result))}"))
    lines += span_lines(text, result.spans)
    for number, layer in enumerate(result.layers):
        if layer.spans or layer.kind == ENCODED_COMMAND or number in matched:
            lines.append(paint(DIM, f"  layer {number}, {layer.kind}: ") + visible(shortened(layer.text)))
            lines += span_lines(layer.text, layer.spans)
    lines += [f"  {kind}: {visible(value)}" for kind, value in indicator_rows(result)]
    lines += [paint(YELLOW, f"  note: {visible(each.message)}") for each in result.warnings]
    return "\n".join(lines)


def _in_context(source: str, span: Span) -> tuple[str, str, str]:
    before = source[max(span.start - span.column + 1, span.start - _CONTEXT) : span.start].lstrip()
    after = source[span.end : span.end + _CONTEXT].partition("\n")[0].partition("\r")[0]
    return visible(before), visible(shortened(span.text)), visible(after)

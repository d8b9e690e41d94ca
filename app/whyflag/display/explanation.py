"""An explanation in words, and as HTML for reports and notebooks."""

from whyflag.display import html
from whyflag.display.visible import defanged
from whyflag.fields import ExplanationFields, Span

_LONGEST_SPAN = 60
_RGB = {"malicious": "230,50,50", "benign": "40,170,90"}
_OTHER_RGB = "70,130,240"


def facts(result: ExplanationFields) -> str:
    parts = [f"score {result.score:.3f}"]
    if result.votes:
        parts.append(f"{result.votes.agree} of {result.votes.total} surrogates say {result.label}")
    if result.evidence:
        parts.append(f"{result.evidence.score_without_spans:.3f} without the highlights")
    return ", ".join(parts)


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SPAN else text[:_LONGEST_SPAN] + "..."


def as_html(result: ExplanationFields, text: str | None = None) -> str:
    """With no `text`, the spans are listed and not shown in place."""
    rgb = _RGB.get(result.target, _OTHER_RGB)

    def section(source: str | None, spans: list[Span]) -> str:
        marks = [(span.start, span.end, span.weight / spans[0].weight) for span in spans]
        rows = [
            [shortened(span.text), f"{span.line}:{span.column}", f"{span.weight:.0%}", agreement_of(span)]
            for span in spans
        ]
        listed = (
            html.table([f"evidence for {result.target}", "place", "weight", "agreement"], rows)
            if rows
            else ""
        )
        return ("" if source is None else html.marked(source, marks, rgb)) + listed

    parts = [f"<p><strong>{html.inert(result.verdict)}</strong> ({html.inert(facts(result))})</p>"]
    parts += [f"<p>Note: {html.inert(warning.message)}</p>" for warning in result.warnings]
    parts.append(section(text, result.spans))
    for number, layer in enumerate(result.layers):
        parts.append(f"<p>Layer {number}, {html.inert(layer.kind)}</p>{section(layer.text, layer.spans)}")
    if result.indicators:
        parts.append(
            html.table(
                ["indicator", "defanged"], [[each.kind, defanged(each.value)] for each in result.indicators]
            )
        )
    # The classes keep a notebook from reading `$a ... $b` as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def agreement_of(span: Span) -> str:
    return "" if span.agreement is None else f"{span.agreement:.2f}"

"""An explanation in words, and as HTML for reports and notebooks."""

from whyflag.display import html
from whyflag.display.visible import defanged, defanged_in
from whyflag.fields import Behaviour, ExplanationFields, Match, Span

_LONGEST_SPAN = 60
_RGB = {"malicious": "230,50,50", "benign": "40,170,90"}
_ADDRESSES = ("url", "ip", "domain", "share")
_OTHER_RGB = "70,130,240"


def facts(result: ExplanationFields) -> str:
    parts = [f"score {result.score:.3f}"]
    if result.evidence:
        parts.append(f"{result.evidence.score_without_spans:.3f} without the highlights")
    return ", ".join(parts)


def summary_of(result: ExplanationFields) -> str:
    return defanged_in(result.summary, (value for _, value in _indicators(result)))


def indicator_rows(result: ExplanationFields) -> list[tuple[str, str]]:
    """Each kind, with its value; defanged if it is an address."""
    return [(kind, defanged(value) if kind in _ADDRESSES else value) for kind, value in _indicators(result)]


def _indicators(result: ExplanationFields) -> list[tuple[str, str]]:
    return [(each.kind, each.value) for each in result.indicators] + [
        (f"{each.kind}, {each.detail}" if each.detail else each.kind, each.value)
        for each in result.other_indicators
    ]


def title_of(behaviour: Behaviour) -> str:
    """Sigma's licence asks for a rule's author wherever it matched."""
    notes = [", ".join(behaviour.attack)]
    notes += [f"Sigma rule by {behaviour.author or 'an unnamed author'}"] * (behaviour.source == "sigma")
    notes += [f"{behaviour.weight:.0%} of the model's evidence"] * (behaviour.weight >= 0.005)
    notes += [f"excepted by {behaviour.exception}"] * bool(behaviour.exception)
    noted = "; ".join(filter(None, notes))
    return f"{behaviour.name} ({noted})" if noted else behaviour.name


def place_of(match: Match) -> str:
    return ("" if match.layer is None else f"layer {match.layer}, ") + f"{match.line}:{match.column}"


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

    parts = [f"<p><strong>{html.inert(result.verdict)}</strong>: {html.inert(summary_of(result))}</p>"]
    if result.behaviours:
        rows = [
            [each.severity, title_of(each), each.description, *_first_match(each)]
            for each in result.behaviours
        ]
        parts.append(html.table(["severity", "behaviour", "why it matters", "place", "code"], rows))
    parts += [f"<p>Why: {html.inert(reason.message)}</p>" for reason in result.reasons]
    parts.append(f"<p>The model: {html.inert(facts(result))}</p>")
    parts += [f"<p>Note: {html.inert(warning.message)}</p>" for warning in result.warnings]
    parts.append(section(text, result.spans))
    for number, layer in enumerate(result.layers):
        parts.append(f"<p>Layer {number}, {html.inert(layer.kind)}</p>{section(layer.text, layer.spans)}")
    if indicators := indicator_rows(result):
        parts.append(html.table(["indicator", "defanged"], indicators))
    # The classes keep a notebook from reading `$a ... $b` as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _first_match(behaviour: Behaviour) -> list[str]:
    return [place_of(behaviour.matches[0]), shortened(behaviour.matches[0].text)]


def agreement_of(span: Span) -> str:
    return "" if span.agreement is None else f"{span.agreement:.2f}"

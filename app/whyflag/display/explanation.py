"""An explanation in words, and as HTML for reports and notebooks."""

from whyflag.display import html
from whyflag.display.visible import defanged, defanged_in
from whyflag.fields import Behaviour, ExplanationFields, Indicator, Match, OtherIndicator, Span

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
    return defanged_in(result.summary, (each.value for each in _indicators(result)))


def indicator_rows(result: ExplanationFields) -> list[tuple[str, str]]:
    return list(map(indicator_row, _indicators(result)))


def indicator_row(indicator: Indicator | OtherIndicator) -> tuple[str, str]:
    """Its kind, with its value; defanged if it is an address."""
    detail = indicator.detail if isinstance(indicator, OtherIndicator) else None
    kind = f"{indicator.kind}, {detail}" if detail else indicator.kind
    return kind, defanged(indicator.value) if kind in _ADDRESSES else indicator.value


def _indicators(result: ExplanationFields) -> list[Indicator | OtherIndicator]:
    return [*result.indicators, *result.other_indicators]


def is_overruled(result: ExplanationFields) -> bool:
    """Whether the spans speak for a harmless label that the verdict does not give."""
    return result.target == "benign" != result.verdict


def evidence_title(result: ExplanationFields) -> str:
    return (
        "the model alone would say benign, for" if is_overruled(result) else f"evidence for {result.target}"
    )


def marks_in(result: ExplanationFields, layer: int | None) -> list[tuple[int, int]]:
    """What speaks for the verdict in a layer: the model's spans, and the rules' matches."""
    spans = [] if is_overruled(result) else result.spans if layer is None else result.layers[layer].spans
    matches = [match for each in result.behaviours for match in each.matches if match.layer == layer]
    return [(each.start, each.end) for each in spans] + [(each.start, each.end) for each in matches]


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
        listed = html.table([evidence_title(result), "place", "weight", "agreement"], rows) if rows else ""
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

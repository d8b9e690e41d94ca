"""Puts a document and the model's finding together as one explanation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from whyflag.display.steps import in_plain_words
from whyflag.explain.assessment import EXPLAINER_VERSION, Assessment, Highlight
from whyflag.explain.policy import decide
from whyflag.explain.spans import spans
from whyflag.explain.summary import summarise
from whyflag.explain.weights import step_weights, weighed
from whyflag.schema import (
    INCONCLUSIVE,
    MALICIOUS,
    SUSPICIOUS,
    Evidence,
    Explanation,
    Layer,
    Notice,
    Step,
    StepPlace,
)
from whyflag.text.document import SUBMITTED, Document


def build_answer(
    document: Document,
    text_sha256: str,
    finding: Assessment,
    missing: Sequence[Notice] = (),
    skipped: Sequence[Notice] = (),
    cached: bool = False,
) -> Explanation:
    """`missing` says what never reached the text, such as a part of a logged script."""
    prediction, thresholds, after = finding.prediction, finding.thresholds, finding.score_without_spans
    unread = [*missing, *document.unread, *finding.unread]
    verdict, reasons = decide(finding, document, missing)
    highlights: defaultdict[int, list[Highlight]] = defaultdict(list)
    for highlight in finding.highlights:
        highlights[highlight.layer].append(highlight)
    against = highlights if finding.target == prediction.scored_label else {}
    return Explanation(
        model=finding.model,
        explainer_version=EXPLAINER_VERSION,
        text_sha256=text_sha256,
        verdict=verdict,
        summary=summarise(document, finding, verdict in (MALICIOUS, SUSPICIOUS)),
        steps=_steps(document, unread, against),
        language=None if document.language == "plain" else document.language,
        reasons=reasons,
        behaviours=[weighed(each, document, against) for each in document.behaviours],
        exceptions=document.exceptions,
        label=prediction.label,
        score=prediction.score,
        threshold=thresholds.positive if thresholds else None,
        scores=prediction.scores,
        votes=prediction.votes,
        method=finding.method,
        target=finding.target,
        spans=spans(document.text, highlights[SUBMITTED]),
        layers=[
            Layer(
                kind=layer.kind,
                parent=None if layer.parent == SUBMITTED else layer.parent,
                start=layer.start,
                end=layer.end,
                text=layer.text,
                spans=spans(layer.text, highlights.get(number, [])),
            )
            for number, layer in enumerate(document.layers)
        ],
        indicators=document.indicators,
        other_indicators=document.other_indicators,
        evidence=None if after is None else Evidence(score_without_spans=after),
        warnings=[
            *unread,
            *(document.downloaded if verdict == INCONCLUSIVE else ()),
            *document.warnings,
            *finding.warnings,
            *skipped,
        ],
        cached=cached,
    )


def _steps(
    document: Document, unread: Sequence[Notice], highlights: Mapping[int, Sequence[Highlight]]
) -> list[Step]:
    """With their weights, and a last one for all that was not read and has no place."""
    steps = [
        each.model_copy(update={"weight": weight})
        for each, weight in zip(document.steps, step_weights(document, highlights), strict=True)
    ]
    causes = [in_plain_words(each) for each in unread if not (steps and each in document.unread_at)]
    if causes:
        whole = StepPlace(layer=None, start=0, end=len(document.text), line=1, column=1)
        steps.append(Step(text=" ".join(dict.fromkeys(causes)).rstrip("."), place=whole, is_unread=True))
    return steps

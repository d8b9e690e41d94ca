"""From picked tokens to highlights, and from highlights to the spans that users get."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from whyflag.explain.assessment import Highlight
from whyflag.explain.methods.case import Case, Pick
from whyflag.explain.widening import Widening
from whyflag.schema import Span
from whyflag.text.document import SUBMITTED
from whyflag.text.positions import lines_and_columns

Totals = dict[
    tuple[int, int], tuple[float, float]
]  # for each extent: the value, and that times its agreement


def highlights(case: Case, picks: Sequence[Pick]) -> list[Highlight]:
    """Each layer's highlights, heaviest first. A pick in a layer also weighs on its encoded regions."""
    tokens = case.tokens
    ends = np.array([(pick.first, pick.last) for pick in picks], np.int64).reshape(-1, 2)
    at_ends = case.gradients.agreement_at(ends)
    agreements = [0.0] * len(picks) if at_ends is None else at_ends.mean(1).tolist()

    # The other methods are published rules for single tokens, and stay so.
    widening = Widening(case.text, tokens) if tokens.is_code and case.options.method == "consensus" else None
    totals: defaultdict[int, Totals] = defaultdict(dict)  # by layer
    for (first, last, value, passage), agreement in zip(picks, agreements, strict=True):
        layer, extent = int(tokens.layer[first]), tokens.extent(first, last)
        while True:
            extent = widening.widened(layer, extent, passage) if widening else extent
            total, agreed = totals[layer].get(extent, (0.0, 0.0))
            totals[layer][extent] = total + value, agreed + value * agreement
            if layer == SUBMITTED:
                break
            region = tokens.layers[layer]
            layer, extent = region.parent, (region.start, region.end)

    found = []
    for layer, by_extent in totals.items():
        ranked = sorted(_without_overlaps(by_extent).items(), key=lambda item: (-item[1][0], item[0]))[
            : case.options.top_k
        ]
        whole = sum(total for _, (total, _) in ranked)
        found += [
            Highlight(layer, start, end, total / whole, None if at_ends is None else agreed / total)
            for (start, end), (total, agreed) in ranked
        ]
    return found


def _without_overlaps(totals: Totals) -> Totals:
    """A computed layer's source has words of its own, and their highlights become one with the layer's."""
    merged: Totals = {}
    last = None
    for (start, end), (total, agreed) in sorted(totals.items()):
        if last is not None and start < last[1]:
            earlier = merged.pop(last)
            start, end, total, agreed = last[0], max(last[1], end), total + earlier[0], agreed + earlier[1]
        merged[last := (start, end)] = total, agreed
    return merged


def spans(text: str, found: Sequence[Highlight]) -> list[Span]:
    places = lines_and_columns(text, [highlight.start for highlight in found])
    return [
        Span(
            start=start,
            end=end,
            line=places[start][0],
            column=places[start][1],
            text=text[start:end],
            weight=weight,
            agreement=agreement,
        )
        for _, start, end, weight, agreement in found
    ]

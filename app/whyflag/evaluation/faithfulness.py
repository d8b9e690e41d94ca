"""The measures of one set of highlights, and their means with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whyflag.explain.explainer import Explainer
from whyflag.text.document import SUBMITTED
from whyflag.text.positions import without
from whyflag.text.tokens import Tokens

Extent = tuple[int, int]
Ranker = Callable[[str, int], list[Extent]]  # a text and a class to highlights, best first

PRECISION_AT = 5
FLIP_AT = 10  # tokens, for "flip rate" and the measures beside it
BUDGETS = (5, FLIP_AT, 20)
_LEAST_DIVISOR = 3  # so that returning one safe highlight does not score a perfect precision
_AOPC_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A mean over n inputs, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def estimate(values: Sequence[float]) -> Estimate:
    sample, random = np.array(values, float), np.random.default_rng(0)
    means = [random.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return Estimate(float(sample.mean()), low, high, len(sample))


def overlaps(extent: Extent, others: Sequence[Extent]) -> bool:
    return any(extent[0] < end and start < extent[1] for start, end in others)


def precision(ranked: Sequence[Extent], rationale: Sequence[Extent], k: int = PRECISION_AT) -> float:
    top = ranked[:k]
    return sum(overlaps(extent, rationale) for extent in top) / max(len(top), min(k, _LEAST_DIVISOR))


def token_precision(tokens: Tokens, chosen: Sequence[Extent], rationale: Sequence[Extent]) -> float:
    """The share of highlighted tokens that overlap the rationale, so that a wide span has no advantage."""
    own = tokens.layer == SUBMITTED
    starts, ends = tokens.starts[own, None], tokens.ends[own, None]
    marked, right = (
        ((starts < bounds[:, 1]) & (ends > bounds[:, 0])).any(1)
        for bounds in (np.reshape(extents, (-1, 2)) for extents in (chosen, rationale))
    )
    return float((marked & right).sum() / max(1, int(marked.sum())))


def only(text: str, extents: Sequence[Extent]) -> str:
    return " ".join(text[start:end] for start, end in sorted(extents))


def tokens_covered(tokens: Tokens, extents: Sequence[Extent]) -> list[int]:
    """How many tokens of the submitted text each extent holds. An encoded region is one."""
    starts = np.unique(tokens.starts[tokens.layer == SUBMITTED])
    return [
        max(1, int(np.searchsorted(starts, end) - np.searchsorted(starts, start))) for start, end in extents
    ]


def submitted_extents(tokens: Tokens) -> list[Extent]:
    own = (tokens.layer == SUBMITTED) & (tokens.starts < tokens.ends)
    return list(zip(tokens.starts[own].tolist(), tokens.ends[own].tolist(), strict=True))


def extent_of(tokens: Tokens, position: int) -> Extent:
    """Where a token lies in the submitted text. For a decoded one, that is its encoded region."""
    layer, extent = int(tokens.layer[position]), tokens.extent(position, position)
    while layer != SUBMITTED:
        region = tokens.layers[layer]
        layer, extent = region.parent, (region.start, region.end)
    return extent


def ranked_extents(tokens: Tokens, attribution: np.ndarray) -> list[Extent]:
    totals: defaultdict[Extent, float] = defaultdict(float)
    for position in np.flatnonzero(attribution[: len(tokens)] > 0).tolist():
        totals[extent_of(tokens, position)] += attribution[position]
    return sorted(totals, key=totals.__getitem__, reverse=True)


def within_budget(tokens: Tokens, ranked: Sequence[Extent], budget: int) -> tuple[list[Extent], int]:
    """A ranking's first tokens, and how many it had. The last extent is cut to fit.

    Parts of one token count once, and comments never.
    """
    own = (tokens.layer == SUBMITTED) & (tokens.starts < tokens.ends)
    starts, ends = tokens.starts[own], tokens.ends[own]
    touched: set[int] = set()
    for number, (start, end) in enumerate(ranked):
        within = range(ends.searchsorted(start, "right"), starts.searchsorted(end))
        new, room = [each for each in within if each not in touched], budget - len(touched)
        if len(new) > room:
            return [*ranked[:number], *([(start, int(ends[new[room - 1]]))] if room else [])], budget
        touched.update(new)
    return list(ranked), len(touched)


def flip_measures(
    explainer: Explainer, text: str, tokens: Tokens, label: str, ranked: Sequence[Extent]
) -> dict[str, float]:
    """Whether the label changes at each budget, and whether the ranking ended early without changing it."""
    firsts = [within_budget(tokens, ranked, budget) for budget in BUDGETS]
    results = explainer.explain_batch([without(text, extents) for extents, _ in firsts], top_k=0)
    flips = [result.label != label for result in results]
    measures = {flip_name(budget): float(flip) for budget, flip in zip(BUDGETS, flips, strict=True)}
    return measures | {"ran out": float(firsts[-1][1] < BUDGETS[-1] and not flips[-1])}


def flip_name(budget: int) -> str:
    return "flip rate" if budget == FLIP_AT else f"flip rate@{budget}"


def removal_measures(
    explainer: Explainer, text: str, label: str, chosen: Sequence[Extent]
) -> dict[str, float]:
    """From submitting the text again without the highlights, and with nothing else."""
    whole, cut, kept = explainer.explain_batch([text, without(text, chosen), only(text, chosen)], top_k=0)
    return {
        "flip rate": float(cut.label != label),
        "comprehensiveness": whole.scores[label] - cut.scores[label],
        "sufficiency": whole.scores[label] - kept.scores[label],
    }


def aopc_measures(
    explainer: Explainer, text: str, tokens: Tokens, label: str, ranked: Sequence[Extent]
) -> dict[str, float]:
    """The same falls, averaged over the top 1 to 50% of tokens, or as many as the method ranks."""
    (total,), covered = tokens_covered(tokens, [(0, len(text))]), np.cumsum(tokens_covered(tokens, ranked))
    tops = [ranked[: int(covered.searchsorted(share * total)) + 1] for share in _AOPC_SHARES]
    texts = [text, *(without(text, top) for top in tops), *(only(text, top) for top in tops)]
    whole, *others = np.array(explainer.scores(texts))[:, explainer.manifest.labels.index(label)]
    cut, kept = np.reshape(others, (2, -1)).mean(1)
    return {"AOPC comprehensiveness": float(whole - cut), "AOPC sufficiency": float(whole - kept)}

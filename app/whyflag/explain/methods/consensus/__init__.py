"""The default: tokens that push the detector toward its answer and that the surrogates back.

The best are taken and removed, and the detector is asked again, which uncovers evidence that they hid.
It stops when the verdict is gone. If the spans run out first, they are widened.

search.py and phrases.py define the method, a text at a time. The padded_ files are the same steps as tensor
operations on a whole batch, for a GPU; tests hold the two equal.
"""

from collections.abc import Sequence

import torch

from whyflag.explain.methods.case import Case, Pick
from whyflag.explain.methods.consensus import padded_layout, padded_search, search
from whyflag.explain.methods.consensus.tuning import TUNED, Tuning
from whyflag.model.engine import Engine
from whyflag.model.padded import PaddedModel
from whyflag.model.stacked import StackedEngine
from whyflag.turns import pause


def rank(engine: Engine, cases: Sequence[Case], tuning: Tuning = TUNED) -> list[list[Pick]]:
    picks: dict[int, list[Pick]] = {}
    if model := padded_model(engine):
        picks = model.budget.run(lambda: _rank_padded(model, cases, tuning))
    rest = [number for number in range(len(cases)) if number not in picks]
    picks.update(zip(rest, search.rank(engine, [cases[number] for number in rest], tuning), strict=True))
    return [picks[number] for number in range(len(cases))]


def padded_model(engine: Engine) -> PaddedModel | None:
    return engine.padded if isinstance(engine, StackedEngine) else None


@torch.inference_mode()
def _rank_padded(model: PaddedModel, cases: Sequence[Case], tuning: Tuning) -> dict[int, list[Pick]]:
    """The picks of the cases that fill a bucket, by their numbers."""
    picks: dict[int, list[Pick]] = {}
    for shape, members in model.buckets.sort(list(map(padded_layout.size_of, cases)), model.budget.tokens):
        pause()
        batch = padded_layout.upload([cases[number] for number in members], shape, model.device)
        picks.update(zip(members, padded_search.search(model, batch, tuning).on_host(), strict=False))
    return picks

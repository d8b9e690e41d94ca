"""Leaves out negative examples that are probably mislabelled.

Collected "benign" code holds attack tools. Each is cut up and used as a host many times over, so a few of
them teach a network that their whole kind is harmless.
"""

import numpy as np

from whyflag.training.dataset import Dataset, FeatureRows, example_weights
from whyflag.training.recipe import Recipe
from whyflag.training.teacher import Teacher

_FOLDS = 3
_FEWEST_FAMILIES = 50  # of each label; with fewer, a second opinion is only noise


def without_doubted(data: Dataset, rows: FeatureRows, recipe: Recipe, positive: int) -> Dataset:
    """Each negative family is judged, by its longest example, by a linear model that never saw it."""
    is_positive = data.labels == positive
    if min(len(set(data.families[side])) for side in (is_positive, ~is_positive)) < _FEWEST_FAMILIES:
        return data
    by_length = sorted(np.flatnonzero(~is_positive), key=lambda each: len(data.sequences[each]))
    longest = {int(data.families[each]): data.sequences[each] for each in by_length}
    doubted = []
    for fold in range(_FOLDS):
        rest = data.only(data.families % _FOLDS != fold)
        judge = Teacher(rest, rows, example_weights(rest, recipe, positive), recipe.teacher_penalty)
        families = [family for family in longest if family % _FOLDS == fold]
        beliefs = judge.probabilities([longest[family] for family in families])[:, positive].tolist()
        doubted += [family for family, belief in zip(families, beliefs, strict=True) if belief > recipe.doubt]
    return data.only(is_positive | ~np.isin(data.families, doubted))

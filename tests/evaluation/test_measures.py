"""Each measure on a case worked by hand."""

import math

import numpy as np
import pytest
import torch

import whyflag
from tests.support import CRADLE, explainer_of, filler, random_bundle
from whyflag.evaluation import faithfulness, theorem
from whyflag.evaluation.detection import rate, threshold_at
from whyflag.evaluation.diagnose import chance_agreement, cumulative_variance
from whyflag.explain.methods.on_manifold import suggest_threshold
from whyflag.model.manifest import Convolution, Lstm
from whyflag.text.tokenizers import newest_tokenizer, tokenize

TEXT = "good plain fine"
GOOD, PLAIN, FINE = (0, 4), (5, 10), (11, 15)


def sigmoid(margin):
    return 1 / (1 + math.exp(-margin))


@pytest.fixture
def explainer():
    """Its margin is -2, plus 3 if the text has `good`, plus 1 if it has `fine`."""
    bundle = random_bundle(Convolution(filters=2, width=1), words=["good", "fine"], size=2)
    bundle.embedding.table.copy_(torch.tensor([[0, 0], [1, 0], [0, 1]]))
    weights = {"convolution.weight": torch.eye(2)[..., None], "convolution.bias": torch.zeros(2)}
    bundle.detector.load_state_dict(
        weights | {"head.weight": torch.tensor([[0, 0], [3, 1]]), "head.bias": torch.tensor([0, -2])}
    )
    return explainer_of(bundle)


@pytest.mark.parametrize(
    ("ranked", "expected"),
    [
        ([], 0),
        ([(10, 12)], 1 / 3),
        ([(9, 11), (19, 25), (20, 21), (0, 10)], 2 / 4),
        ([(0, 1)] * 4 + [(12, 13)] * 9, 1 / 5),
    ],
)
def test_precision(ranked, expected):
    assert faithfulness.precision(ranked, [(10, 20)]) == expected


@pytest.mark.parametrize(("chosen", "expected"), [([(0, 15)], 1 / 3), ([PLAIN, GOOD], 1 / 2), ([], 0)])
def test_token_precision_gives_a_wide_span_no_advantage(chosen, expected):
    assert (
        faithfulness.token_precision(tokenize(TEXT, newest_tokenizer("english")), chosen, [GOOD]) == expected
    )


@pytest.mark.parametrize(
    ("chosen", "flips", "cut", "kept"), [([GOOD], 1, -1, 1), ([FINE], 0, 1, -1), ([], 0, 2, -2)]
)
def test_flips_comprehensiveness_and_sufficiency(explainer, chosen, flips, cut, kept):
    expected = {
        "flip rate": flips,
        "comprehensiveness": sigmoid(2) - sigmoid(cut),
        "sufficiency": sigmoid(2) - sigmoid(kept),
    }
    assert faithfulness.removal_measures(explainer, TEXT, "positive", chosen) == pytest.approx(expected)


def test_aopc(explainer):
    # Of three tokens, 1 to 20% is the first, and 50% is two.
    tokens = tokenize(TEXT, newest_tokenizer("english"))
    assert faithfulness.aopc_measures(
        explainer, TEXT, tokens, "positive", [GOOD, FINE, PLAIN]
    ) == pytest.approx(
        {
            "AOPC comprehensiveness": sigmoid(2) - (4 * sigmoid(-1) + sigmoid(-2)) / 5,
            "AOPC sufficiency": sigmoid(2) - (4 * sigmoid(1) + sigmoid(2)) / 5,
        }
    )


def test_a_peer_pays_once_for_the_parts_of_one_token():
    tokens, ranked = (
        tokenize("Get-Date x y", newest_tokenizer("powershell")),
        [(0, 3), (9, 10), (4, 8), (11, 12)],
    )
    assert faithfulness.within_budget(tokens, ranked, 2) == (ranked[:3], 2)


def test_a_phrase_is_cut_to_the_budget_and_a_short_ranking_is_reported(explainer):
    tokens = tokenize(TEXT, newest_tokenizer("english"))
    assert faithfulness.within_budget(tokens, [FINE, (0, 10)], 2) == ([FINE, GOOD], 2)
    for ranked, flips in [([GOOD], 1), ([FINE], 0)]:
        measures = faithfulness.flip_measures(explainer, TEXT, tokens, "positive", ranked)
        assert (measures["flip rate@5"], measures["ran out"]) == (flips, 1 - flips)


def test_intervals_and_thresholds():
    wilson = rate([True] * 8 + [False] * 2)
    assert (wilson.low, wilson.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    bootstrap = faithfulness.estimate([0, 1] * 200)
    assert (bootstrap.low, bootstrap.high) == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.006)
    assert threshold_at(np.arange(200), 0.01) == 197


def test_the_papers_analyses():
    assert chance_agreement(64) == pytest.approx(0.1, abs=0.001)
    cross = torch.tensor([[3.0, 0], [-3, 0], [0, 1], [0, -1]])
    assert cumulative_variance(cross) == pytest.approx([0.9, 1, 1, 1])
    assert suggest_threshold(np.array([0.1, 1, 0.2, 0.8], np.float32)) == pytest.approx(0.5)


def test_off_the_subspace_gradients_agree_by_chance_alone():
    measured = theorem.measure(64)
    assert measured.off_cosine == pytest.approx(chance_agreement(64), rel=0.35)
    assert measured.on_cosine > 0.9


def ours(explainer, text):
    ((positions, values),) = explainer.engine.integrated([embedded := explainer.bundle.embed(text)], [1])
    return np.bincount(positions, values, len(embedded))


@pytest.mark.parametrize(
    "shape", [Convolution(filters=12), Lstm(hidden=6, layers=1), Lstm(hidden=6, max_tokens=8)]
)
def test_stepped_integrated_gradients_equal_captums(shape):
    from whyflag.evaluation.peers import captum_attribution

    explainer, text = explainer_of(random_bundle(shape), "autograd"), filler(12)
    theirs = captum_attribution(explainer, explainer.bundle.tokenize(text), 1)
    np.testing.assert_allclose(ours(explainer, text), theirs, atol=0.002 * abs(theirs).max())


def test_the_exact_integral_is_within_captums_step_error():
    from whyflag.evaluation.peers import captum_attribution

    explainer = whyflag.load("powershell", device="cpu")
    theirs = captum_attribution(explainer, explainer.bundle.tokenize(CRADLE), 1)
    np.testing.assert_allclose(ours(explainer, CRADLE), theirs, atol=0.02 * abs(theirs).max())

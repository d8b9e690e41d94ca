"""Models small enough to work out on paper."""

import pytest
import torch

from tests.support import explainer_of, random_bundle
from whyflag.errors import InvalidInputError
from whyflag.model.manifest import Convolution

pytestmark = pytest.mark.parametrize("engine", ["auto", "torch", "autograd"])


def one_filter_per_word(engine, slopes, surrogate_filters):
    """Words a, b, c... have the unit vectors e0, e1, e2..., and two more axes are spare.

    The detector's filter i is e_i, so word i's gradient is slopes[i] * e_i. A surrogate's filter i is
    e_i plus the given amount of a spare axis, so its cosine with the detector's is 1 / sqrt(1 + amount^2).
    """
    count = len(slopes)
    shape = Convolution(filters=count, width=1)
    bundle = random_bundle(shape, surrogates=len(surrogate_filters), words="abcde"[:count], size=count + 2)
    bundle.embedding.table[:] = (
        torch.eye(count + 1, count + 2).roll(1, 0) * (torch.arange(count + 1) > 0)[:, None]
    )
    for network, amounts in zip(
        [bundle.detector, *bundle.surrogates], [[0] * count, *surrogate_filters], strict=True
    ):
        network.convolution.weight[:, :, 0] = torch.eye(count, count + 2)
        network.convolution.weight[:, -1, 0] = torch.tensor(amounts)
        network.convolution.bias.zero_()
        network.head.weight[:] = torch.tensor([[0.0] * count, slopes])
        network.head.bias.zero_()
    return explainer_of(bundle, engine)


def weights(result):
    return [(span.text, pytest.approx(span.weight, abs=1e-5)) for span in result.spans]


def test_the_papers_rule(engine):
    # Relative norms: a 1, b 0.05, c 0.08, d 0.2, e 0. The gate of 0.1 leaves b and c.
    # Cosines of 0.6, 0.8 and 1 give alpha: a 1, b (0.6 + 0.8) / 2, c (0.8 + 1) / 2, d 1.
    explainer = one_filter_per_word(
        engine, [10, 0.5, -0.8, 2, 0], [[0, 4 / 3, 3 / 4, 0, 0], [0, 3 / 4, 0, 0, 0]]
    )
    result = explainer.explain("a b c d e", "on-manifold")
    assert weights(result) == [("c", 0.9 / 1.6), ("b", 0.7 / 1.6)]
    assert [span.agreement for span in result.spans] == pytest.approx([0.9, 0.7])
    assert weights(explainer.explain("a b c d e", "on-manifold", top_k=1)) == [("c", 1)]
    assert [
        span.text for span in explainer.explain("a b c d e", "on-manifold", norm_threshold=0.3).spans
    ] == [*"dcb"]
    assert [
        span.text for span in explainer.explain("a b c d e", "on-manifold", norm_threshold="input").spans
    ] == [*"dcb"]

    nothing = explainer.explain("a b c d e", "on-manifold", norm_threshold=0.01)
    assert (nothing.spans, nothing.evidence, nothing.warnings[0].code) == ([], None, "nothing_passed")


def test_an_opposite_gradient_agrees_fully(engine):
    explainer = one_filter_per_word(engine, [10, 0.5], [[0, 0]])
    explainer.bundle.surrogates[0].head.weight.neg_()
    (span,) = explainer_of(explainer.bundle, engine).explain("a b", "on-manifold").spans
    assert span.agreement == pytest.approx(1)


@pytest.mark.parametrize("method", ["consensus", "gradient-x-input", "integrated-gradients"])
def test_signs_follow_the_target(engine, method):
    explainer = one_filter_per_word(engine, [3, -2, 1], [[0, 0, 0]])
    result = explainer.explain("a, b, c", method)
    assert result.score == pytest.approx(torch.tensor(2.0).sigmoid().item())
    assert weights(result) == [("a", 0.75), ("c", 0.25)]
    assert result.evidence.score_without_spans == pytest.approx(torch.tensor(-2.0).sigmoid().item())
    assert weights(explainer.explain("a, b, c", method, target="negative")) == [("b", 1)]


def test_gradient_norm_ignores_the_sign(engine):
    explainer = one_filter_per_word(engine, [1, -3], [[0, 0]])
    assert weights(explainer.explain("a b", "gradient-norm", target="positive")) == [("b", 0.75), ("a", 0.25)]


def test_consensus_uncovers_the_repeat_that_the_first_one_hid(engine):
    explainer = one_filter_per_word(engine, [3, -1], [[0, 0]])
    assert [span.start for span in explainer.explain("a, b, a", "gradient-x-input").spans] == [0]
    assert {span.start for span in explainer.explain("a, b, a").spans} == {0, 6}


@pytest.mark.parametrize(("bias", "last"), [(-0.1, "d e"), (-1, "d")])
def test_consensus_widens_a_span_only_while_the_verdict_stands(engine, bias, last):
    # Without a to d, the margin is e's 0.15 plus the bias.
    bundle = one_filter_per_word(engine, [10, 9, 8, 7, 0.15], [[0] * 5]).bundle
    bundle.detector.head.bias[1] = bias
    result = explainer_of(bundle, engine).explain("a, b, c, d e", top_k=4)
    assert [span.text for span in result.spans] == ["a", "b", "c", last]


def test_a_chosen_word_joins_its_neighbour_and_the_most_decisive_span_is_first(engine):
    explainer = one_filter_per_word(engine, [2, 2, 3, 1, -0.5], [])
    assert weights(explainer.explain("d, c, a b, e")) == [("a b", 0.5), ("c", 3 / 8), ("d", 1 / 8)]


@pytest.mark.parametrize("method", ["consensus", "on-manifold", "gradient-norm", "integrated-gradients"])
def test_a_zero_output_layer_gives_no_spans_and_a_warning(engine, method):
    result = one_filter_per_word(engine, [0, 0], [[0, 0]]).explain("a b", method)
    assert (result.score, result.spans, result.warnings[0].code) == (0.5, [], "no_evidence")


def test_a_model_with_no_surrogates_keeps_the_methods_that_need_none(engine):
    explainer = one_filter_per_word(engine, [3, -1], [])
    result = explainer.explain("a b", "gradient-x-input")
    assert (result.votes, result.spans[0].text, result.spans[0].agreement) == (None, "a", None)
    assert weights(explainer.explain("a b")) == [("a", 1)]
    with pytest.raises(InvalidInputError, match="needs surrogates"):
        explainer.explain("a b", "on-manifold")

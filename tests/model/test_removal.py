import numpy as np
import pytest

from tests.support import explainer_of, filler, random_bundle
from whyflag.model import removal
from whyflag.model.manifest import Convolution


@pytest.mark.parametrize("width", [1, 3, 5])
@pytest.mark.parametrize("words", [2, 3, 30])
def test_a_convolutions_falls_are_those_of_removing_each_token(width, words):
    bundle = random_bundle(Convolution(filters=12, width=width), labels="abc")
    text, every = bundle.embed(filler(words)), np.arange(words)
    logits = explainer_of(bundle).engine.logits(
        [text, *(text.only(every != n) for n in every)], ensemble=False
    )
    whole, *rest = (bundle.detector.margin_of(each[0].tolist(), 1) for each in logits)
    falls = removal._exact_falls(bundle.detector, text, every, 1)
    np.testing.assert_allclose(falls, whole - np.array(rest), atol=1e-4)


def test_in_a_bag_repeats_share_the_effect_that_the_gradient_gives_the_first(powershell):
    text = powershell.bundle.embed("VirtualAlloc VirtualAlloc CreateThread")
    (gradients,) = powershell.engine.gradients([text], [1], ensemble=False)
    effects = removal.removal_effects(powershell.bundle.detector, text, gradients, 1)
    shares = dict(zip(gradients.positions.tolist(), effects / gradients.contribution, strict=True))
    assert shares[0] < 0.7 < shares[2]

"""The bag model against its definition, written out with sets."""

from dataclasses import replace

import numpy as np
import pytest

from tests.model.test_engines import TEXTS, assert_same_gradients
from tests.support import FILLER, filler, random_bundle
from whyflag.errors import BundleError
from whyflag.model.bag.engine import BagEngine
from whyflag.model.bag.network import TermEmbedding, bag_networks
from whyflag.model.bag.torch_pass import TorchBagEngine
from whyflag.model.bundle import load_bundle, save_bundle
from whyflag.model.embedding import UNKNOWN
from whyflag.model.engine import LIKELIEST
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Bag

SHAPE = Bag(stretches=(3, 7, 20), size_offset=5)


def random_bag(pairs=True, shape=SHAPE):
    bundle, names = random_bundle(), [UNKNOWN, *FILLER]
    change = {"format_version": 2, "detector": shape, "surrogates": [shape] * 4}
    manifest = bundle.manifest.model_copy(update=change)
    codes = [
        first << 32 | second for first in range(len(names) * pairs) for second in range(0, len(names), 2)
    ]
    embedding = TermEmbedding(names, np.array(codes, np.int64), bundle.tokenizer.features)
    networks = bag_networks(manifest, embedding.table)
    random = np.random.default_rng(0)
    for array in (each for network in networks for each in network.arrays().values()):
        array[:] = random.normal(size=array.shape)
    return replace(
        bundle, manifest=manifest, embedding=embedding, detector=networks[0], surrogates=networks[1:]
    )


def defined_score(bundle, text):
    names, pairs = bundle.embedding.vocabulary.names, bundle.embedding.pairs.tolist()
    words, scores = [names.index(word) for word in text.split()], []
    for length in SHAPE.stretches:
        for start in range(max(len(words) - length, 0) + 1):
            inside = words[start : start + length]
            codes = {first << 32 | second for first, second in zip(inside, words[start + 1 :], strict=False)}
            terms = [*set(inside), *(len(names) + pairs.index(code) for code in codes if code in pairs)]
            scores.append(float(bundle.detector.weight[terms].sum()) / (len(terms) + 5) ** 0.4)
    return max(scores)


@pytest.mark.parametrize("pairs", [True, False])
@pytest.mark.parametrize("engine", ["autograd", "numpy", "torch"])
def test_the_score_is_that_of_the_best_stretch(engine, pairs):
    bundle, texts = random_bag(pairs), [*TEXTS, *(filler(size, size) for size in range(1, 25))]
    built = TorchBagEngine(bundle.networks, "cpu") if engine == "torch" else build_engine(bundle, engine)
    assert built.name == engine
    logits = built.logits(list(map(bundle.embed, texts)), ensemble=False)
    scores = (logits[:, 0] - bundle.detector.bias)[:, 1]
    assert scores == pytest.approx([defined_score(bundle, text) for text in texts], abs=1e-5)


@pytest.mark.parametrize("chunk", [1, 5, 30, 10_000])
def test_gradients_equal_autograds_in_chunks_of_any_size(chunk):
    bundle = random_bag()
    texts, targets = list(map(bundle.embed, TEXTS)), [1, 0, LIKELIEST, LIKELIEST, 0, 1]
    fast = BagEngine(bundle.networks, chunk)
    expected = build_engine(bundle, "autograd", "cpu").gradients(texts, targets, ensemble=True)
    assert_same_gradients(fast.gradients(texts, targets, ensemble=True), expected)
    assert any(0 < value < 1 for each in expected for value in each.agreement)


def test_contributions_add_up_to_the_score():
    bundle = random_bag()
    (gradients,) = build_engine(bundle, "torch", "cpu").gradients(
        [bundle.embed(TEXTS[0])], [1], ensemble=False
    )
    assert gradients.contribution.sum() == pytest.approx(defined_score(bundle, TEXTS[0]), abs=1e-5)


def test_text_around_a_long_script_cannot_lower_its_score():
    bundle, script = random_bag(pairs=False), filler(25)
    texts = [script, *(f"{filler(300, seed)} {script} {filler(300, -seed)}" for seed in range(5))]
    alone, *planted = np.diff(
        build_engine(bundle).logits(list(map(bundle.embed, texts)), ensemble=False)
    ).flat
    assert min(planted) >= alone - 1e-3


def test_a_saved_bag_is_format_2_and_opens_with_its_scores(tmp_path):
    save_bundle(bundle := random_bag(shape=Bag()), tmp_path)
    assert "size_offset" not in (tmp_path / "manifest.json").read_text()
    opened = load_bundle(tmp_path)
    before, after = (
        build_engine(each).logits([each.embed(TEXTS[0])], ensemble=True) for each in (bundle, opened)
    )
    assert (opened.manifest.format_version, after.tolist()) == (2, before.tolist())


def test_pairs_out_of_order_are_refused(tmp_path):
    bundle = random_bag()
    bundle.embedding.pairs[:] = bundle.embedding.pairs[::-1]
    save_bundle(bundle, tmp_path)
    with pytest.raises(BundleError, match="ascending"):
        load_bundle(tmp_path)

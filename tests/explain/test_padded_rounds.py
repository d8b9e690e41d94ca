"""The GPU's ranking rounds, run on the CPU, against the definition that ranks a text at a time."""

import base64
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from load_tests.measure import SCRIPT
from tests.explain.padded_support import assert_same_picks, cases_of, padded_explainer
from tests.support import (
    CRADLE,
    ECHO_HI,
    HARMLESS,
    assert_same_answer,
    encoded_command,
    filler,
    random_bundle,
)
from whyflag.explain.methods import consensus
from whyflag.explain.methods.consensus import padded_layout, padded_phrases
from whyflag.explain.methods.consensus.phrases import Phrases
from whyflag.explain.methods.consensus.tuning import TUNED
from whyflag.explain.registry import Registry
from whyflag.model.manifest import Convolution
from whyflag.model.padded import Buckets, PaddedModel, Shape
from whyflag.settings import Settings

BLOB = "%".join(f"{byte:02x}" for byte in b"a harmless line, written out in hexadecimal")
PIECES = [
    *[CRADLE, HARMLESS, "iex", "-w hidden -nop", "HKCU:\\Software\\Run", "Start-Sleep 5", "(", ")", "# note"],
    *["('Down'+'load'+'String')", "('{1}{0}' -f 'ex','i')", "('  '+' ')", f"'{BLOB}'", f"{BLOB}+{BLOB}"],
    *["\U0001f600", "\u0663" * 70, " ".join("abcdefghijklmnopqrstuvw"), f"({BLOB})"],
    *[
        BLOB[:40],
        f"{'word/' * 16}{BLOB}",
        f"{BLOB}+'i'+'ex'",
        f"run {ECHO_HI * 2} now",
        encoded_command("iex"),
    ],
]
GAPS = ["", " ", "\t  ", "    ", "-", "\\", "\n", "; ", "\u2003"]
TUNINGS = [
    TUNED,
    replace(TUNED, rounds=2, hopeless=1.0, needed_neighbour=0.5, unbacked=1.0, reach=3),
    replace(TUNED, rounds=3, floor=0.1, stride=0.01, overshoot=0.2, hopeless=1.0, widening=(0.3, 0.1)),
    replace(TUNED, rounds=1, neighbour=0.01, needed_neighbour=0.01, stride=0.0),
]


def in_base64(code):
    return f"[Convert]::FromBase64String('{base64.b64encode(code.encode()).decode()}')"


def joined(pieces):
    return st.lists(st.tuples(pieces, st.sampled_from(GAPS)).map("".join), min_size=1, max_size=6).map(
        "".join
    )


scripts = st.recursive(
    joined(st.sampled_from(PIECES)), lambda inner: joined(inner | inner.map(in_base64)), max_leaves=5
)
targets = st.sampled_from([None, "malicious", "benign"])


@pytest.fixture(scope="module")
def padded(powershell):
    return padded_explainer(powershell.bundle)


@pytest.fixture
def uploads(monkeypatch):
    """The shape of each batch that was put on the device."""
    shapes, upload = [], padded_layout.upload

    def record(cases, shape, device):
        shapes.append(shape)
        return upload(cases, shape, device)

    monkeypatch.setattr(padded_layout, "upload", record)
    return shapes


@settings(max_examples=30)
@given(
    st.lists(st.tuples(scripts, st.sampled_from([1, 2, 3, 10, 100]), targets), min_size=4, max_size=8),
    st.sampled_from(TUNINGS),
)
def test_a_batch_of_scripts_gets_the_picks_that_each_would_get_alone(padded, requests, tuning):
    assert_same_picks(padded, cases_of(padded, requests), tuning)


@pytest.mark.parametrize("tuning", TUNINGS)
def test_scripts_whose_layers_compete_for_few_spans(padded, tuning):
    random, parts = Random(0), [CRADLE, "iex -w hidden", "('Down'+'load'+'String')", "('i'+'ex')", HARMLESS]
    parts += [in_base64(part) for part in parts]
    requests = [("; ".join(random.choices(parts, k=6)), random.randint(1, 5), None) for _ in range(60)]
    assert_same_picks(padded, cases_of(padded, requests), tuning)


def assert_same_steps(case, values, least, order):
    """Try these tokens in turn, then widen."""
    batch = padded_layout.upload([case], Shape(1, len(values)), torch.device("cpu"))
    definition, phrases = (
        Phrases(case.text, case.tokens, case.options.top_k),
        padded_phrases.no_phrases(batch),
    )
    row, kept, picks = torch.tensor([values]), np.ones(len(values), bool), []
    for position in filter(kept.__getitem__, order):
        kept[definition.add(position, dict(enumerate(values)), least)] = False
        at = torch.tensor([[position]])
        allowed = padded_phrases.can_add(batch.layout, phrases, at)
        phrases, pick = padded_phrases.add(batch, phrases, allowed, at, row, torch.tensor(least))
        picks += [pick] if pick.value else []
        assert (phrases.kept[0].tolist(), bool(phrases.is_full)) == (kept.tolist(), definition.is_full)
    assert [pick.on_host()[0][0] for pick in picks] == definition.picks

    row, remaining = row * phrases.kept, phrases.kept
    definition.widen(dict(enumerate(row[0].tolist())), least / 8)
    for pick, expected in zip(picks, definition.picks, strict=True):
        remaining, wider = padded_phrases.widen(batch.layout, remaining, pick, row, torch.tensor(least / 8))
        assert wider.on_host() == [[expected]]


@settings(max_examples=150)
@given(scripts, st.sampled_from([1, 2, 4, 30]), st.integers(0, 1000))
def test_each_step_equals_the_definitions_whatever_the_values(padded, text, top_k, seed):
    random = Random(seed)
    for case in cases_of(padded, [(text, top_k, None)]):
        # Whole numbers, so that sums are exact and many land on a rule's very edge.
        values = random.choices([-1.0, 0.0, 1.0, 2.0, 12.0], [1, 8, 2, 2, 3], k=len(case.tokens))
        order = [position for position, value in enumerate(values) if value > 0]
        random.shuffle(order)
        assert_same_steps(case, values, random.choice([1.0, 2.0]), order[:25])


def test_a_token_that_runs_out_of_a_blob_is_not_part_of_it(padded):
    (case,) = cases_of(padded, [(f"{BLOB}=http://example.com/[0]", 3, None)])
    assert_same_steps(case, [1.0] * len(case.tokens), 2.0, [len(case.tokens) - 1, 0])


@pytest.mark.parametrize(("width", "labels"), [(1, "ab"), (3, "abc"), (5, "ab")])
@pytest.mark.parametrize("tuning", TUNINGS)
def test_other_models_and_tunings(uploads, width, labels, tuning):
    explainer, random = (
        padded_explainer(random_bundle(Convolution(filters=24, width=width), labels)),
        Random(0),
    )
    lengths = [1, 2, 63, 64, 64, 65, 256, *(random.randint(3, 64) for _ in range(40))]
    requests = [(filler(length, seed), random.randint(1, 6), None) for seed, length in enumerate(lengths)]
    assert_same_picks(explainer, cases_of(explainer, requests), tuning)
    assert uploads == [Shape(64, 64), Shape(2, 256)]


def test_whole_answers_equal_the_references(powershell, uploads):
    nested = encoded_command(f"{HARMLESS}; {encoded_command(CRADLE)}")
    texts = [CRADLE, "", SCRIPT, HARMLESS, f"{CRADLE}\n" * 30, nested, SCRIPT * 3, "# only a comment"] * 6
    answers = padded_explainer(powershell.bundle, Buckets(fewest_texts=16)).explain_batch(texts)
    assert uploads == [Shape(32, 1024)]  # the six long scripts are too few for a batch
    for pair in zip(answers, powershell.explain_batch(texts), strict=True):
        assert_same_answer(*pair)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([10, 10, 10], []),
        ([16] * 5 + [17] * 4 + [33] * 9, [((8, 16), [0, 1, 2, 3, 4]), ((4, 32), [5, 6, 7, 8])]),
        ([32] * 19, [((8, 32), list(range(8))), ((8, 32), list(range(8, 16)))]),
    ],
)
def test_buckets(sizes, expected):
    assert list(Buckets((16, 32), fewest_texts=4).sort(sizes, most_tokens=256)) == expected


def test_few_tokens_in_many_characters_stay_on_the_host(padded, uploads):
    assert padded.explain(f"{CRADLE} # {'note ' * 4000}").spans
    assert uploads == []


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.counts[operation.overloadpacket.__name__] += 1
        return operation(*args, **kwargs or {})


def test_more_texts_start_no_more_operations(padded):
    cases = cases_of(padded, [(CRADLE, 10, None), (HARMLESS, 3, None), (encoded_command(CRADLE), 10, None)])
    consensus.rank(padded.engine, cases)  # builds the table of characters
    with Operations() as few:
        consensus.rank(padded.engine, cases)
    with Operations() as many:
        consensus.rank(padded.engine, cases * 20)
    assert few.counts["argsort"] > 1
    assert many.counts == few.counts


@pytest.mark.parametrize(("most_texts", "last_shapes"), [(4, [Shape(4, 64)] * 2), (1, [Shape(2, 256)])])
def test_running_out_of_memory_splits_the_batch_or_leaves_it_to_the_host(
    monkeypatch, uploads, most_texts, last_shapes
):
    def cramped(model, texts, kept, target, read_again=PaddedModel.read_again):
        if len(kept) > most_texts:
            raise torch.OutOfMemoryError
        return read_again(model, texts, kept, target)

    monkeypatch.setattr(PaddedModel, "read_again", cramped)
    explainer = padded_explainer(random_bundle(), Buckets((last_shapes[0].tokens,), fewest_texts=2))
    assert_same_picks(explainer, cases_of(explainer, [(filler(50, seed), 10, None) for seed in range(8)]))
    assert uploads[0].texts == 8
    assert uploads[-len(last_shapes) :] == last_shapes


def test_the_registry_warms_each_bucket_that_its_batches_can_fill(monkeypatch, uploads):
    def engine(bundle, *_):
        return padded_explainer(bundle, Buckets((64, 128), fewest_texts=2)).engine

    monkeypatch.setattr("whyflag.explain.registry.build_engine", engine)
    models = len(list(Registry(Settings(batch_tokens=32))))
    assert uploads == [Shape(2, 64), Shape(4, 64), Shape(2, 128)] * models

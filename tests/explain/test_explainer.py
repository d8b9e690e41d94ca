import re
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st

import whyflag
from tests.support import (
    CRADLE,
    HARMLESS,
    MARKER,
    assert_same_answer,
    encoded_command,
    explainer_of,
    filler,
    random_bundle,
)
from whyflag.errors import InvalidInputError, TooLargeError
from whyflag.explain.assessment import Assessment
from whyflag.explain.pipeline import Job
from whyflag.explain.policy import decide
from whyflag.explain.prediction import predict
from whyflag.model.engine import CancelledError
from whyflag.model.manifest import Thresholds
from whyflag.schema import MAX_TEXT_CHARACTERS, METHODS, Options
from whyflag.text.document import Document
from whyflag.text.positions import without
from whyflag.text.powershell.notices import CUT_ENCODING

WORDS = [
    CRADLE,
    "iex",
    "awful",
    "great",
    " ",
    "\r\n",
    "\r",
    "😀",
    "İ",
    "'a'+'b'",
    encoded_command(CRADLE),
    "e\u0301",
]
TEXTS = st.lists(st.text(max_size=8) | st.sampled_from(WORDS), max_size=12).map("".join)


@pytest.mark.parametrize("model", ["powershell", "imdb"])
@given(text=TEXTS, method=st.sampled_from(METHODS), top_k=st.integers(1, 12))
def test_spans_are_ordered_slices_of_any_text(registry, model, text, method, top_k):
    result = registry.get(model).explain(text, method, top_k)
    for source, spans in [(text, result.spans), *((layer.text, layer.spans) for layer in result.layers)]:
        assert len(spans) <= top_k
        assert [span.weight for span in spans] == sorted((span.weight for span in spans), reverse=True)
        assert not spans or sum(span.weight for span in spans) == pytest.approx(1)
        assert all(a.end <= b.start for a, b in pairwise(sorted(spans, key=lambda span: span.start)))
        for span in spans:
            assert source[span.start : span.end] == span.text != ""
            assert re.split(r"\r\n|\r|\n", source)[span.line - 1][span.column - 1] == span.text[0]
            assert span.weight > 0
            assert 0 <= span.agreement <= 1 + 1e-6


@pytest.mark.parametrize("method", ["consensus", "gradient-norm", "gradient-x-input", "integrated-gradients"])
@pytest.mark.parametrize("place", [0, 1, 15, 16, 2500, 4095, 4096, 5000])
def test_a_shortcut_planted_in_training_ranks_first_wherever_it_is_moved(marker_folder, method, place):
    words = filler(5000).split()
    text = " ".join([*words[:place], MARKER, *words[place:]])
    result = whyflag.load(marker_folder).explain(text, method)
    assert result.label == "positive"
    assert result.spans[0].start <= text.index(MARKER) < result.spans[0].end


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_equals_its_single_calls(powershell, method):
    texts = ["iex $p", HARMLESS * 400, "", CRADLE, (CRADLE + "\n") * 50, encoded_command(CRADLE), ";;;", " "]
    for text, together in zip(texts, powershell.explain_batch(texts, method=method), strict=True):
        assert_same_answer(together, powershell.explain(text, method))


def test_the_verdict_does_not_depend_on_the_options(powershell):
    results = [powershell.explain(CRADLE, method, top_k) for method in METHODS for top_k in (0, 10)]
    assert len({(result.label, result.score) for result in results}) == 1
    assert (results[0].spans, results[0].evidence, results[0].warnings) == ([], None, [])


@pytest.mark.parametrize("text", [CRADLE, encoded_command(CRADLE), f"{HARMLESS}\n{CRADLE}"])
def test_the_evidence_is_the_score_of_submitting_the_rest(powershell, text):
    result = powershell.explain(text)
    rest = without(text, [(span.start, span.end) for span in result.spans])
    assert result.evidence.score_without_spans == pytest.approx(powershell.explain(rest).score, abs=1e-5)
    assert result.evidence.score_without_spans < result.threshold < result.score


def test_highlights_change_when_the_detectors_weights_are_randomised():
    text = "The cast looked bored, the plot was awful and the jokes were painfully unfunny. " + filler(60)
    explainer = whyflag.load("imdb")
    before = {span.text for span in explainer.explain(text, top_k=3).spans}
    weights = explainer.bundle.detector.arrays()["convolution.weight"]
    weights[:] = np.random.default_rng(0).normal(size=weights.shape)
    after = explainer_of(explainer.bundle).explain(text, top_k=3, target="negative")
    assert before != {span.text for span in after.spans}


def test_reviews_get_their_sentiment_and_its_words(imdb):
    bad = imdb.explain("We sat in row nine. It was an awful, boring film and a waste of an evening.")
    good = imdb.explain("We sat in row nine. It was a wonderful film, with excellent acting.")
    assert (bad.verdict, good.verdict) == ("negative", "positive")
    assert re.search("awful|boring|waste", bad.spans[0].text)
    assert re.search("wonderful|excellent", good.spans[0].text)


def test_more_than_two_labels_have_no_threshold():
    result = explainer_of(random_bundle(labels="abc")).explain(filler(20))
    assert (result.threshold, result.target) == (None, result.label)
    assert result.score == result.scores[result.label] == max(result.scores.values())


@pytest.mark.parametrize(
    ("margins", "fully_read", "label", "verdict"),
    [
        ([3, 3, 3, -3, -3], True, "positive", "positive"),
        ([3, 3, -3, -3, -3], True, "positive", "positive"),
        ([-3, 3, 3, 3, -3], True, "negative", "suspicious"),
        ([-1, -3, -3, -3, -3], True, "negative", "suspicious"),
        ([-3, -3, -3, -3, 3], True, "negative", "negative"),
        ([-3, -3, -3, -3, -3], False, "negative", "inconclusive"),
        ([-1, -3, -3, -3, -3], False, "negative", "suspicious"),
        ([3, 3, 3, 3, 3], False, "positive", "positive"),
    ],
)
def test_verdicts(margins, fully_read, label, verdict):
    logits, thresholds = (
        np.array([[0, each] for each in margins], np.float32),
        Thresholds(positive=0.5, suspicious=0.2),
    )
    prediction = predict(logits, random_bundle().manifest, thresholds, has_tokens=True)
    assessment = Assessment.model_construct(prediction=prediction, thresholds=thresholds, unread=[])
    decision = decide(assessment, Document(""), [] if fully_read else [CUT_ENCODING])
    assert (prediction.label, decision.verdict) == (label, verdict)


@pytest.mark.parametrize("engine", ["torch", "autograd"])
def test_long_work_stops_once_it_is_cancelled(powershell, engine):
    explainer, cancelled = explainer_of(powershell.bundle, engine), threading.Event()
    jobs = [Job(explainer.reader.read("Get-Date\n" * 5000), Options())]
    cancelled.set()
    with pytest.raises(CancelledError):
        explainer.find(jobs, cancelled)
    assert explainer.find(jobs)[0].prediction.label == "benign"


@pytest.mark.parametrize(
    ("text", "options", "error", "cause"),
    [
        (b"iex", {}, InvalidInputError, "must be a string"),
        ("a\ud800", {}, InvalidInputError, "surrogate pair at offset 1"),
        ("a", {"top_k": -1}, InvalidInputError, "top_k"),
        ("a", {"method": "lime"}, InvalidInputError, "consensus"),
        ("a", {"target": "bad"}, InvalidInputError, "benign, malicious"),
    ],
)
def test_bad_input_names_the_cause(powershell, text, options, error, cause):
    with pytest.raises(error, match=cause):
        powershell.explain(text, **options)


def test_a_text_past_the_limit_is_refused(powershell):
    with pytest.raises(TooLargeError, match="8,000,000"):
        powershell.explain("a" * (MAX_TEXT_CHARACTERS + 1))


def test_importing_the_package_loads_no_torch():
    code = "import sys, whyflag, whyflag.cli.main; print({'torch', 'fastapi', 'redis'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

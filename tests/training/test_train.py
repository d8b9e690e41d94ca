import csv
import json
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import whyflag
from tests.support import CRADLE, MARKER, filler, marker_examples
from whyflag.cli.main import main
from whyflag.text.examples import Example
from whyflag.text.tokenizers import newest_tokenizer, tokenize
from whyflag.training.calibrate import cutoff
from whyflag.training.dataset import resampled, tokenize_examples
from whyflag.training.mentions import mentions_and_uses
from whyflag.training.recipe import RECIPES
from whyflag.training.rewrites import with_rewrites


def as_csv(path, examples):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [("Text", "Label"), (), *((e.text, e.label) for e in examples)]
        )
    return str(path)


def train(tmp_path, name, *options, examples=60):
    data = as_csv(tmp_path / "data.csv", marker_examples(examples))
    assert (
        main(
            [
                "train",
                data,
                "--tokenizer",
                "english",
                "--name",
                "own",
                "--out",
                str(tmp_path / name),
                *options,
            ]
        )
        == 0
    )
    return whyflag.load(tmp_path / name)


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    for name, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, name, recipe.model_copy(update={"min_steps": 40, "embedding_size": 16}))


def test_a_seed_fixes_the_bundle(tmp_path):
    first, again, other = (train(tmp_path, name, "--seed", seed) for name, seed in ["a1", "b1", "c2"])
    assert first.manifest.checksums == again.manifest.checksums != other.manifest.checksums
    assert first.manifest.training["data"][0]["labels"] == {"negative": 30, "positive": 30}


def test_an_lstm_trains_and_is_served_through_autograd(tmp_path):
    explainer = train(tmp_path, "lstm", "--architecture", "small-lstm", "--epochs", "4", examples=1000)
    result = explainer.explain(f"{filler(6)} {MARKER} river")
    assert (explainer.engine.name, result.label, result.votes.agree) == ("autograd", "positive", 4)
    assert MARKER in result.spans[0].text


def test_calibration_flags_the_stated_share_of_unseen_negatives(tmp_path):
    negatives = [each for each in marker_examples(400, seed=1) if each.label == "negative"]
    rates = ["--false-positive-rate", "0.05", "--suspicious-rate", "0.2"]
    explainer = train(tmp_path, "own", "--calibration", as_csv(tmp_path / "more.csv", negatives), *rates)
    scores = np.array(
        [each.score for each in explainer.explain_batch([each.text for each in negatives], top_k=0)]
    )
    assert 0.03 <= (scores >= explainer.thresholds.positive).mean() <= 0.05
    assert 0.16 <= (scores >= explainer.thresholds.suspicious).mean() <= 0.2


def test_a_cutoff_leaves_out_ties():
    assert cutoff(np.array([0.0, 1, 2, 2, 2, 2, 2, 2, 2, 3]), 0.2) == pytest.approx(2.001)


def test_a_detector_trains_from_a_folder_per_label_and_is_served_by_name(tmp_path, monkeypatch):
    for label, line in [("benign", "Get-Date"), ("malicious", "Invoke-Zebra -Now")]:
        (tmp_path / "data" / label).mkdir(parents=True)
        for number in range(20):
            (tmp_path / "data" / label / f"{number}.ps1").write_text(
                f"echo {filler(4, number)}\n{line}", "utf-16"
            )
    assert main(["train", str(tmp_path / "data"), "--out", str(tmp_path / "models/ours")]) == 0
    monkeypatch.setenv("WHYFLAG_MODELS_DIR", str(tmp_path / "models"))
    flagged, clean = whyflag.load("ours").explain_batch(
        ["echo river\nInvoke-Zebra -Now", "echo river\nGet-Date"]
    )
    assert flagged.score > clean.score


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["a", "a"], [], "two labels"),
        (["good", "bad"], [], "--positive-label"),
        (["Benign", "benign"], [], "at least two labels"),
        (["0", "1"], ["--surrogates", "3"], "surrogates"),
        (["a", "b", "c"], ["--architecture", "bag"], "exactly two labels"),
        (["good", "bad"], ["--from", "powershell"], "not one of the model's"),
        (["benign"], ["--from", "powershell", "--surrogates", "5"], "--surrogates cannot"),
        (["positive"], ["--from", "imdb"], "every label"),
        (["0", "1"], ["--false-positive-rate", "0.1"], "--calibration"),
    ],
)
def test_a_mistake_is_named_before_any_training(tmp_path, capsys, labels, options, cause):
    (tmp_path / "data.jsonl").write_text(
        "\n".join(json.dumps({"text": "a", "label": label}) for label in labels)
    )
    assert main(["train", str(tmp_path / "data.jsonl"), "--out", str(tmp_path / "own"), *options]) == 2
    assert cause in capsys.readouterr().err


def test_both_classes_get_encoded_copies_that_still_read_the_same():
    examples = [Example(CRADLE, "malicious"), Example("Get-Date -Format yyyy", "benign")] * 60
    read = [
        (each.label, tokenize(each.text, newest_tokenizer("powershell")))
        for each in with_rewrites(examples, "malicious", 0)
    ]
    encoded = {
        (label, "get-date" in tokens.keys) for label, tokens in read if "<encoded-command>" in tokens.keys
    }
    assert encoded == {("benign", True), ("malicious", False)}


def test_a_surrogate_draws_whole_families_of_each_label():
    examples = [replace(each, family=f"{each.label} {n // 4}") for n, each in enumerate(marker_examples(80))]
    data = tokenize_examples(examples, newest_tokenizer("english"), ["negative", "positive"])
    detector, *surrogates = (resampled(data, RECIPES["english"], number).weights for number in range(5))
    assert detector.all()
    assert len({tuple(each) for each in surrogates}) == 4
    for weights in surrogates:
        assert np.bincount(data.labels, weights).tolist() == [20, 20]
        assert set(np.bincount(data.families, weights)) == {0, 2}


def test_a_harmless_row_is_kept_though_it_runs_a_download():
    examples = [Example(CRADLE, "benign"), Example("Invoke-Zebra", "malicious")]
    assert (CRADLE, "benign") in {(each.text, each.label) for each in with_rewrites(examples, "malicious", 0)}


def test_each_hostile_name_is_both_mentioned_and_used():
    examples = [Example("Invoke-Zebra -Now", "malicious", str(n)) for n in range(20)]
    rows = list(mentions_and_uses([*examples, Example("Get-Date", "benign")], "malicious", Random(0)))
    kinds = Counter((each.label, "'invoke-zebra'" in each.text, "zebra" in each.text) for each in rows)
    assert kinds == {("benign", True, True): 6, ("malicious", False, True): 6, ("benign", False, False): 6}

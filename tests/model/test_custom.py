import json

import pytest

import whyflag
from tests.support import filler
from whyflag.cli.main import main
from whyflag.errors import BundleError, InvalidInputError

ADAPTER = "tests.letters:LetterDetector"


def data_file(folder, markers):
    rows = [
        {"text": f"{filler(5, n)} {word}", "label": label}
        for n in range(20)
        for label, word in markers.items()
    ]
    (folder / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return str(folder / "data.jsonl")


@pytest.fixture
def bare(tmp_path):
    assert main(["wrap", "by-hand", "--adapter", ADAPTER, "--out", str(tmp_path / "bare")]) == 0
    return tmp_path / "bare"


@pytest.fixture
def trusted(monkeypatch):
    monkeypatch.setenv("WHYFLAG_ADAPTERS", ADAPTER)


def test_a_bundle_cannot_name_its_own_code(bare):
    with pytest.raises(BundleError, match="WHYFLAG_ADAPTERS"):
        whyflag.load(bare)


@pytest.mark.parametrize("name", ["weights.safetensors", "added.json"])
def test_the_detectors_files_are_verified(bare, trusted, name):
    (bare / "detector" / name).write_text("{}")
    with pytest.raises(BundleError, match=name):
        whyflag.load(bare)


def test_without_surrogates_the_other_methods_still_work(bare, trusted):
    explainer = whyflag.load(bare)
    result = explainer.explain("a Quiet buzz, a zoo", "gradient-x-input")
    assert (result.label, result.votes) == ("zeds", None)
    # Each z adds 5 to the margin, and every letter takes away half of 0.01.
    assert [(span.text, span.weight) for span in result.spans] == [
        ("buzz", pytest.approx(9.98 / 14.965)),
        ("zoo", pytest.approx(4.985 / 14.965)),
    ]
    with pytest.raises(InvalidInputError, match="needs surrogates"):
        explainer.explain("buzz", "on-manifold")
    assert explainer.explain("a Quiet buzz, a zoo").spans[0].text == "buzz"


def test_one_command_adds_surrogates_and_long_input_is_read_whole(tmp_path, trusted):
    data = data_file(tmp_path, {"plain": "", "zeds": "buzz", "queues": "quiq"})
    assert main(["wrap", "by-hand", data, "--adapter", ADAPTER, "--out", str(tmp_path / "own")]) == 0
    result = whyflag.load(tmp_path / "own").explain(f"{filler(40)} buzz")
    assert (result.label, result.spans[0].text, result.votes.total) == ("zeds", "buzz", 4)
    assert result.spans[0].agreement > 0.3

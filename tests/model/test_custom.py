import json

import pytest

import whyflag
from tests.support import FILLER, filler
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
        explainer.explain("buzz")


def test_one_command_adds_surrogates_and_long_input_is_read_whole(tmp_path, trusted):
    data = data_file(tmp_path, {"plain": "", "zeds": "buzz", "queues": "quiq"})
    assert main(["wrap", "by-hand", data, "--adapter", ADAPTER, "--out", str(tmp_path / "own")]) == 0
    result = whyflag.load(tmp_path / "own").explain(f"{filler(40)} buzz")
    assert (result.label, result.spans[0].text, result.votes.total) == ("zeds", "buzz", 4)
    assert result.spans[0].agreement > 0.3


def test_a_hugging_face_model_keeps_its_scores_and_gets_whole_words(tmp_path):
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "un", "##help", "##ful", *FILLER]
    tokenizer = BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    labels = {0: "NEGATIVE", 1: "POSITIVE"}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces), max_position_embeddings=16, id2label=labels, initializer_range=0.5, **sizes
    )
    model = BertForSequenceClassification(config).eval()
    model.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    data = data_file(tmp_path, {"positive": "", "negative": "unhelpful"})
    assert main(["wrap", str(tmp_path / "model"), data, "--out", str(tmp_path / "own")]) == 0

    explainer, text = whyflag.load(tmp_path / "own"), "\U0001f600 Unhelpful river"
    result = explainer.explain(text, "gradient-norm")
    assert result.score == pytest.approx(
        model(**tokenizer(text, return_tensors="pt")).logits.softmax(-1)[0, 1].item(), abs=1e-5
    )
    assert {span.text for span in result.spans} == set(text.split())
    assert len(explainer.explain(filler(60), "gradient-norm", top_k=100).spans) == 60

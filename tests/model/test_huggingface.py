import pytest
import torch
import transformers

import whyflag
from tests.model.test_custom import data_file
from tests.support import CRADLE, FILLER, assert_same_answer, encoded_command, filler
from whyflag.cli.main import main

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "un", "##help", "##ful", *FILLER]
TOKENIZER = transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(PIECES)})
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
TEXT = "\U0001f600 Unhelpful river"


def saved(folder, kind=transformers.BertForSequenceClassification, **settings):
    torch.manual_seed(0)
    config = kind.config_class(
        vocab_size=len(PIECES), max_position_embeddings=16, initializer_range=0.5, **SIZES, **settings
    )
    model = kind(config).eval()
    model.save_pretrained(folder / "model")
    TOKENIZER.save_pretrained(folder / "model")
    return model


def wrapped(folder, *options):
    assert main(["wrap", str(folder / "model"), *options, "--out", str(folder / "own")]) == 0
    return whyflag.load(folder / "own")


def own_logits(model):
    return model(input_ids=TOKENIZER(TEXT, return_tensors="pt").input_ids).logits[0].detach()


@pytest.mark.parametrize(
    ("settings", "markers"),
    [({"id2label": {0: "NEGATIVE", 1: "POSITIVE"}}, ["negative", "Positive"]), ({}, ["0", "1"])],
)
def test_a_model_keeps_its_scores_and_gets_whole_words(tmp_path, settings, markers):
    model = saved(tmp_path, **settings)
    explainer = wrapped(tmp_path, data_file(tmp_path, dict(zip(markers, ["unhelpful", ""], strict=True))))
    result = explainer.explain(TEXT, "gradient-norm")
    assert result.score == pytest.approx(own_logits(model).softmax(-1)[1].item(), abs=1e-5)
    assert {span.text for span in result.spans} == set(TEXT.split())
    assert len(explainer.explain(filler(60), "gradient-norm", top_k=100).spans) == 60


@pytest.mark.parametrize("labels", [1, 2, 3])
def test_sigmoid_heads_keep_their_scores(tmp_path, labels):
    model = saved(tmp_path, num_labels=labels, problem_type="multi_label_classification")
    scores = list(wrapped(tmp_path).explain(TEXT).scores.values())
    assert scores[-labels:] == pytest.approx(own_logits(model).sigmoid().tolist(), abs=1e-5)


@pytest.mark.parametrize(("bias", "verdict"), [(-30, "inconclusive"), (30, "LABEL_2")])
def test_a_multi_label_model_can_give_no_label(tmp_path, bias, verdict):
    model = saved(tmp_path, num_labels=3, problem_type="multi_label_classification")
    model.classifier.bias.data = torch.tensor([-30.0, -30, bias])
    model.save_pretrained(tmp_path / "model")
    assert wrapped(tmp_path).explain(TEXT).verdict == verdict


def test_a_checkpoint_with_no_trained_head_is_refused(tmp_path, capsys):
    saved(tmp_path, transformers.BertModel)
    assert main(["wrap", str(tmp_path / "model"), "--out", str(tmp_path / "own")]) != 0
    assert "no trained weights for classifier" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "is_padded"),
    [
        (transformers.BertForSequenceClassification, True),
        (transformers.LlamaForSequenceClassification, False),
    ],
)
def test_a_batch_equals_its_single_calls(tmp_path, kind, is_padded):
    saved(tmp_path, kind, pad_token_id=0)
    explainer, texts = wrapped(tmp_path), [filler(10), filler(9, 1), filler(40), "a"]
    assert explainer.bundle.detector.takes_padding == is_padded
    for text, together in zip(texts, explainer.explain_batch(texts), strict=True):
        assert_same_answer(together, explainer.explain(text))


def test_held_attention_shares_out_the_whole_margin(tmp_path):
    """With no biases and no other input, the tokens' relevance sums to the margin. Plain gradients do not."""
    model = saved(tmp_path)
    model.bert.embeddings.position_embeddings.weight.data.zero_()
    model.bert.embeddings.token_type_embeddings.weight.data.zero_()
    model.bert.embeddings.word_embeddings.weight.data[2:4] = 0  # the markers
    model.save_pretrained(tmp_path / "model")
    explainer = wrapped(tmp_path)
    texts, margin = [explainer.bundle.embed(TEXT)], own_logits(model).diff().item()
    (held,), (plain,) = (
        explainer.engine.relevance(texts, [1]),
        explainer.engine.gradients(texts, [1], ensemble=False),
    )
    assert held.contribution.sum() == pytest.approx(margin, rel=1e-3)
    assert plain.contribution.sum() != pytest.approx(margin, rel=0.1)


def test_a_script_classifier_gets_layers_indicators_and_behaviours(tmp_path):
    model = saved(tmp_path)
    model.classifier.bias.data = torch.tensor([30.0, -30])
    model.save_pretrained(tmp_path / "model")
    explainer = wrapped(tmp_path, "--language", "powershell")
    result = explainer.explain(encoded_command(CRADLE))
    assert (result.label, result.layers[0].text, result.indicators[0].kind) == ("benign", CRADLE, "url")
    assert result.behaviours[0].is_decisive
    assert (result.verdict != "benign", explainer.explain("Get-Date").verdict) == (True, "benign")

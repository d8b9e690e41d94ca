from dataclasses import replace

import pytest

from tests.support import CRADLE, HARMLESS, encoded_command, explainer_of, random_bundle
from whyflag.model.bundle import load_bundle, save_bundle
from whyflag.text.english import EnglishTokenizer
from whyflag.text.languages import read_document
from whyflag.text.tokenizers import TOKENIZERS, newest_tokenizer, tokenize


def test_a_document_needs_no_model():
    document = read_document(encoded_command(CRADLE) + "; pwsh -e ZQBjAGgAb", "powershell")
    assert [layer.text for layer in document.layers] == [CRADLE, "ech"]
    assert [each.value for each in document.indicators] == ["http://192.0.2.7/a.ps1", "192.0.2.7"]
    assert [notice.code for notice in document.unread] == ["cut_encoding"]


def test_a_bundle_keeps_its_tokenizer_when_a_newer_one_is_added(tmp_path, monkeypatch):
    class Reversing(EnglishTokenizer):
        version = 2

        def tokenize(self, document):
            tokens = super().tokenize(document)
            return replace(tokens, index=tokens.index[::-1])

    save_bundle(random_bundle(), tmp_path)
    before = explainer_of(load_bundle(tmp_path)).explain("river stone cloud")
    monkeypatch.setitem(TOKENIZERS, ("english", 2), Reversing())
    assert newest_tokenizer("english").version == 2
    assert explainer_of(load_bundle(tmp_path)).explain("river stone cloud") == before


@pytest.mark.parametrize("name", ["english", "powershell"])
def test_tokens_do_not_depend_on_where_a_text_is_split(monkeypatch, name):
    text = f"{CRADLE} <br /> 3.5(a(b;;{encoded_command(HARMLESS)} end "

    def places():
        tokens = tokenize(text, newest_tokenizer(name))
        return tokens.in_order(), tokens.starts.tolist(), tokens.ends.tolist(), tokens.layer.tolist()

    whole = places()
    for size in (1, 2, 7):
        monkeypatch.setattr("whyflag.text.token_builder._TOKENS_PER_SPLIT", size)
        assert places() == whole


@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [
        ("token_builder.MAX_TOKENS", 40, "Get-Date\n"),
        ("token_builder.MAX_DISTINCT_WORDS", 40, "Get-Item{}\n"),
        ("powershell.reader.MAX_LAYERS", 2, "Write-Host ('hel' + 'lo{}')\n"),
    ],
)
def test_a_text_past_a_limit_is_never_benign(powershell, monkeypatch, limit, most, unit):
    monkeypatch.setattr(f"whyflag.text.{limit}", most)
    monkeypatch.setattr("whyflag.text.token_builder._TOKENS_PER_SPLIT", 1)
    within, past = ("".join(map(unit.format, range(count))) for count in (most, most + 1))
    results = powershell.explain_batch([within, past, f"{CRADLE}\n{past}"])
    assert [each.verdict for each in results] == ["benign", "inconclusive", "malicious"]
    assert results[1].warnings[0].code == "size_limit"


def test_too_many_indicators_are_cut_with_a_warning(monkeypatch):
    monkeypatch.setattr("whyflag.text.indicators.listing.MAX_INDICATORS", 3)
    within, past = (
        read_document("; ".join(f"Test-Connection 192.0.2.{n}" for n in range(count)), "powershell")
        for count in (3, 4)
    )
    assert (within.warnings, past.indicators, past.unread) == ([], within.indicators, [])
    assert past.warnings[0].code == "indicator_limit"

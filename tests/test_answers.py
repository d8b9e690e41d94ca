"""Work on speed must change no answer."""

import json

import pytest

from tests.answers import RECORD, entry, sample


def test_the_answers_on_the_test_scripts_are_those_on_record(powershell):
    """The record is made a text at a time, so this also shows that a batch changes nothing."""
    texts, recorded = sample(), map(json.loads, RECORD.read_text().splitlines())
    for text, answer, expected in zip(texts, powershell.explain_batch(texts), recorded, strict=True):
        assert entry(text, answer) == pytest.approx(expected, abs=1e-3)

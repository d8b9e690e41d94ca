"""The steps when time runs out."""

import asyncio
import time

import pytest

from tests.support import CRADLE, HARMLESS
from whyflag.explain.analysis import Origin, Subject
from whyflag.explain.pipeline import steps
from whyflag.schema import Options


def after_each_step(explainer, text, **given):
    found = steps(explainer, [Subject(text.encode(), Origin())], Options(), **given)
    return [(each.is_whole, each.explanation("", [])) for _, (each,) in found]


def test_each_step_gives_an_answer_that_says_what_it_lacks(powershell, monkeypatch):
    monkeypatch.setattr("whyflag.explain.pipeline._LONG_TEXT", 10)
    found = after_each_step(powershell, CRADLE, deadline=time.monotonic() + 600)
    assert [
        (
            [each.code for each in answer.warnings],
            answer.score > 0,
            bool(answer.spans),
            bool(answer.evidence),
            is_whole,
        )
        for is_whole, answer in found
    ] == [
        (["deadline"], False, False, False, False),
        (["deadline"], False, False, False, False),
        (["spans_skipped"], True, False, False, False),
        (["evidence_skipped"], True, True, False, False),
        ([], True, True, True, True),
    ]
    assert {answer.verdict for _, answer in found} <= {"malicious", "suspicious"}
    assert found[-1][1] == powershell.explain(CRADLE).model_copy(update={"text_sha256": ""})


def test_a_reading_that_was_late_is_never_benign_or_whole(powershell):
    late, in_time = (
        after_each_step(powershell, HARMLESS, deadline=time.monotonic() + each) for each in (-1, 600)
    )
    assert {(is_whole, answer.verdict) for is_whole, answer in late} == {(False, "inconclusive")}
    assert (in_time[-1][0], in_time[-1][1].verdict) == (True, "benign")


def test_reading_gets_half_of_the_time(powershell, monkeypatch):
    def read(text, language, deadline):
        raise TimeoutError(deadline)

    monkeypatch.setattr("whyflag.explain.pipeline.read_document", read)
    monkeypatch.setattr("whyflag.explain.pipeline.time", type("Clock", (), {"monotonic": lambda: 40}))
    with pytest.raises(TimeoutError, match="70"):
        after_each_step(powershell, HARMLESS, deadline=100)


@pytest.mark.parametrize("model", ["powershell", "imdb"])
def test_a_text_that_no_model_saw_gets_no_label(registry, model):
    is_whole, answer = after_each_step(registry.get(model), HARMLESS)[0]
    assert (answer.verdict, answer.label, is_whole) == ("inconclusive", "inconclusive", False)
    assert "score 0" not in str(answer.reasons)
    assert "inconclusive" in answer._repr_html_()


def test_the_library_works_inside_an_event_loop(powershell):
    async def as_in_a_notebook():
        return powershell.explain(CRADLE).verdict

    assert asyncio.run(as_in_a_notebook()) == "malicious"

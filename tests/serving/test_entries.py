"""A cached analysis gives the answer of a fresh one, in any context and under any exceptions."""

import hashlib
import json
from pathlib import Path
from random import Random

import pytest

from tests.support import CRADLE, HARMLESS, encoded_command, shared_file
from whyflag.behaviours.knowledge import Knowledge
from whyflag.explain.analysis import Origin, Subject
from whyflag.explain.explainer import Explainer
from whyflag.explain.pipeline import steps
from whyflag.schema import Context, Options
from whyflag.serving.entries import packed, unpacked
from whyflag.settings import Settings
from whyflag.text.examples import read_examples

SIGMA = """
title: A listing by an intern
id: 5b1f0c1e-7a53-4c57-9d55-0d6c1d0f3a11
logsource: {product: windows, category: process_creation}
detection: {selection: {CommandLine|contains: whoami, User: intern}, condition: selection}
level: high
"""
EXCEPTIONS = """
version: 2
exceptions:
  - {id: builds, reason: Ours, host: build-*}
  - {id: copy, reason: Ours, near_copy_of: original.ps1, user: admin}
"""
CONTEXTS = [
    Context(),
    Context(parent="winword.exe"),
    Context(user="intern"),
    Context(host="build-1"),
    Context(user="admin"),
]


def entry_of(explainer, subject):
    *_, (_, (analysis,)) = steps(explainer, [subject], Options())
    return packed(analysis, explainer.knowledge, subject.origin)


def from_entry(explainer, entry, subject):
    analysis = unpacked(entry, explainer.knowledge, subject)
    return analysis.explanation(hashlib.sha256(subject.utf8).hexdigest(), [])


def test_an_entry_gives_the_fresh_answer_on_real_scripts(powershell):
    scripts = [each.text for each in read_examples(shared_file("data/powershell/test.jsonl.xz"))]
    cases = [json.loads(each)["text"] for each in shared_file("cases/texts.jsonl").read_text().splitlines()]
    elsewhere = Origin(Context(parent="winword.exe"))
    for text in [*Random(0).sample([each for each in scripts if len(each) < 5000], 40), *cases]:
        entry = entry_of(powershell, Subject(text.encode(), Origin()))
        for origin in (Origin(), elsewhere):
            (fresh,) = powershell.explain_all([text], Options(), [origin])
            assert from_entry(powershell, entry, Subject(text.encode(), origin)) == fresh


def test_context_sigma_and_exceptions_are_applied_afterwards_with_no_reading(
    powershell, tmp_path, monkeypatch
):
    (tmp_path / "sigma").mkdir()
    files = {"sigma/a.yml": SIGMA, "exceptions.yaml": EXCEPTIONS, "original.ps1": CRADLE}
    for name, content in files.items():
        Path(tmp_path, name).write_text(content)
    settings = Settings(
        sigma_dir=tmp_path / "sigma", sigma_level="high", exceptions=tmp_path / "exceptions.yaml"
    )
    explainer = Explainer(powershell.bundle, powershell.engine, knowledge=Knowledge(settings))
    origins, verdicts = list(map(Origin, CONTEXTS)), []
    for text in ("cmd /c whoami", f"{CRADLE} # nightly"):
        fresh = explainer.explain_all([text] * len(origins), Options(), origins)
        entries = [entry_of(explainer, Subject(text.encode(), each)) for each in origins]
        with monkeypatch.context() as patch:
            patch.delattr("whyflag.text.languages.read_script")
            for entry in entries:
                assert [
                    from_entry(explainer, entry, Subject(text.encode(), each)) for each in origins
                ] == fresh
        verdicts.append([each.verdict != "benign" for each in fresh])
    assert verdicts == [[False, True, True, False, False], [True, True, True, False, False]]


def test_only_light_work_is_done_where_it_must_be_light(powershell):
    text = encoded_command(CRADLE).encode()
    entry = entry_of(powershell, Subject(text, Origin()))
    light = [
        unpacked(entry, powershell.knowledge, Subject(text, Origin(each)), only_if_light=True)
        for each in CONTEXTS
    ]
    assert [each is not None for each in light] == [True, False, True, True, True]


def test_an_entry_is_bounded(powershell, monkeypatch):
    monkeypatch.setattr("whyflag.serving.entries.MAX_CACHE_ENTRY_BYTES", 5000)
    noise = f"{HARMLESS} # {Random(0).randbytes(6000).hex()}\nWrite-Host '{Random(1).randbytes(6000).hex()}'"
    small, large = (entry_of(powershell, Subject(each.encode(), Origin())) for each in (HARMLESS, noise))
    assert (len(small) <= 5000, large) == (True, None)


@pytest.mark.parametrize("entry", [b"", b"junk", b"x\x01\x03\x00\x00\x00\x00\x01"])
def test_what_is_no_entry_is_refused(powershell, entry):
    with pytest.raises(ValueError, match=r"entry|JSON"):
        unpacked(entry, powershell.knowledge, Subject(b"", Origin()))


def test_steps_from_the_first_context_do_not_stay_in_another(powershell):
    service = Origin(Context(event_id=7045))
    first, fresh = powershell.explain_all(["cmd.exe"] * 2, Options(), [service, Origin()])
    assert first.steps and not fresh.steps
    entry = entry_of(powershell, Subject(b"cmd.exe", service))
    assert from_entry(powershell, entry, Subject(b"cmd.exe", Origin())) == fresh

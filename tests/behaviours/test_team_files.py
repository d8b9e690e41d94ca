"""A team's own rules, exceptions and Sigma rules."""

import hashlib
import json
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from load_tests.measure import SCRIPT
from tests.support import CRADLE, encoded_command
from whyflag.api.app import create_app
from whyflag.behaviours.knowledge import Knowledge
from whyflag.cli.main import main
from whyflag.errors import RulesError
from whyflag.explain.analysis import Origin
from whyflag.explain.explainer import Explainer
from whyflag.schema import Context, Notice, Options
from whyflag.serving.cache import cache_key
from whyflag.serving.submission import submit
from whyflag.settings import Settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
RULE = (FIXTURES / "rules-1/rules.yaml").read_text()
SIGMA = """\
title: Example Tool
id: 00000000-0000-4000-8000-000000000001
author: The whyflag project
level: high
tags: [attack.execution, attack.t1059.001]
logsource: {{product: windows, category: {category}}}
detection:
{detection}
"""


@pytest.fixture
def knowing(powershell):
    def build(**settings):
        return Explainer(powershell.bundle, powershell.engine, knowledge=Knowledge(Settings(**settings)))

    return build


@pytest.fixture
def excepting(knowing, tmp_path):
    def build(**fields):
        entry = {"id": "known", "reason": "It is ours."} | fields
        (path := tmp_path / "exceptions.yaml").write_text(json.dumps({"version": 1, "exceptions": [entry]}))
        return knowing(exceptions=path)

    return build


def explain(explainer, text, missing=(), **context):
    return explainer.explain_all([text], Options(), [Origin(Context(**context), missing=missing)])[0]


def written(folder, content, name="own.yaml", encoding="utf-8"):
    (folder / name).write_bytes(content.encode(encoding))
    return folder


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_teams_rule_decides_however_its_file_is_saved(knowing, tmp_path, encoding, line_end):
    explainer = knowing(
        rules_dir=written(
            tmp_path, RULE.replace("\n", line_end).replace(": high", ":\u00a0High"), encoding=encoding
        )
    )
    used, shown = (explainer.explain(rf"{each} \\files.example\Payroll\b.csv") for each in ("cat", "echo"))
    assert (used.verdict, used.behaviours[0].source, shown.behaviours) == ("suspicious", "team", [])


def test_a_teams_rule_takes_the_place_of_ours_with_its_id(knowing, powershell, tmp_path):
    explainer = knowing(rules_dir=written(tmp_path, RULE.replace("read-payroll", "clear-event-log")))
    assert [each.explain("wevtutil cl Setup").verdict for each in (powershell, explainer)] == [
        "suspicious",
        "benign",
    ]


@pytest.mark.parametrize(
    ("group", "lines", "matches"),
    [
        ("all: [{command: a1}, {command: b1}]", "a1\n\n\nb1", True),
        ("all: [{command: a1}, {command: b1}]", "a1", False),
        ("{all: [{command: a1}, {command: b1}], within: 2}", "a1\n\nb1", True),
        ("{all: [{command: a1}, {command: b1}], within: 2}", "a1\n\n\nb1", False),
        ("all: [{command: a1}, {not: {command: b1}}]", "a1\nb1", False),
        ("{all: [{command: a1}, {not: {command: b1}}], within: 1}", "a1\n\nb1", True),
        ("{any: [{command: a1}, {command: b1}, {command: c1}], at_least: 2}", "a1\nc1", True),
        ("{any: [{command: a1}, {command: b1}, {command: c1}], at_least: 2}", "a1\na1", False),
        ("{command: b1, from: a1}", "$x = a1\nb1 $x", True),
        ("{command: b1, from: a1}", "$x = a1\nb1 $y", False),
    ],
)
def test_conditions_combine(knowing, tmp_path, group, lines, matches):
    rule = re.sub(r"    match:\n.*", f"    match:\n      {group}\n", RULE, flags=re.DOTALL)
    assert bool(knowing(rules_dir=written(tmp_path, rule)).explain(lines).behaviours) == matches


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("version: 1", "version: 2", "line 1: `version`"),
        ("severity: high", "severity: grave", "line 6: `severity`"),
        ("severity: high", "severty: high", "line 6: `severty` is unknown or misspelt"),
        ("T1039", "1039", "line 7: `attack`"),
        ("      with:", "      whith:", "line 9: `whith` does not go with `command`"),
        ("get-content|copy-item", "get-content|", "line 9: a pattern has an empty alternative"),
        ("    attack: T1039", "    name: Again", "line 7: a key is repeated"),
        ("    attack:", "\tattack:", "line 7: not valid YAML"),
    ],
)
def test_a_bad_file_stops_start_up_with_its_name_line_and_cause(tmp_path, old, new, said):
    with pytest.raises(RulesError, match=re.escape(f"own.yaml, {said}")):
        create_app(Settings(rules_dir=written(tmp_path, RULE.replace(old, new))))


def test_the_check_runs_examples_and_looks_up_techniques(tmp_path, capsys):
    assert main(["rules", "check", str(FIXTURES / "rules-1")]) == 0
    technique = {"type": "attack-pattern", "external_references": [{"external_id": "T1039"}], "revoked": True}
    (attack := tmp_path / "attack.json").write_text(json.dumps({"objects": [technique]}))
    written(tmp_path, RULE.replace("Write-Host", "Copy-Item"))
    assert main(["rules", "check", str(tmp_path), "--attack", str(attack)]) == 1
    said = capsys.readouterr().out
    assert ("line 3: read-payroll wrongly matches" in said, "T1039, which is no current" in said) == (
        True,
        True,
    )


def test_an_exception_by_hash_is_named_and_keeps_the_evidence(excepting, powershell):
    explainer = excepting(sha256=hashlib.sha256(CRADLE.encode()).hexdigest().upper())
    result = explainer.explain(CRADLE)
    assert (result.verdict, result.label, result.exceptions[0].id) == ("benign", "malicious", "known")
    assert (result.spans, "It is ours." in result.reasons[0].message) == (
        powershell.explain(CRADLE).spans,
        True,
    )
    assert explainer.explain(CRADLE + " ").verdict == "malicious"
    assert explain(explainer, CRADLE, [Notice(code="missing_parts", message="")]).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("field", "pattern", "fits", "does_not"),
    [
        ("host", "build-*", "BUILD-7.corp.example", "rebuild-7"),
        ("path", "C:\\Jobs\\*", "c:/jobs/a.ps1", "C:\\Jobs\\..\\Temp\\a.ps1"),
        ("parent", "agent.exe", "C:\\Agent\\Agent.exe", "C:\\Temp\\myagent.exe"),
    ],
)
def test_an_exception_by_context_needs_that_context(excepting, field, pattern, fits, does_not):
    explainer = excepting(**{field: pattern})
    verdicts = [explain(explainer, CRADLE, **{field: each}).verdict for each in (fits, does_not, None)]
    assert verdicts == ["benign", "malicious", "malicious"]


def test_a_sighting_fits_only_its_own_text_and_place(knowing):
    explainer, text = knowing(exceptions=FIXTURES / "exceptions-2.yaml"), "wevtutil cl Setup"
    seen = {"host": "BUILD-1", "parent": "c:\\agent\\agent.exe", "user": "svc-build"}
    assert explain(explainer, text, **seen).verdict == "benign"
    assert explain(explainer, f"{text}2", **seen).verdict == "suspicious"
    for change in ({"host": "desk-1"}, {"parent": "agent.exe"}, {"parent": None}, {"user": "ann"}):
        assert explain(explainer, text, **seen | change).verdict == "suspicious"


def test_an_exception_expires(excepting):
    results = [
        explain(excepting(host="a", expires=day), CRADLE, host="a") for day in ("2999-01-01", "2020-01-01")
    ]
    assert [each.verdict for each in results] == ["benign", "malicious"]


def test_a_near_copy_is_excepted_only_if_it_does_nothing_new(excepting, tmp_path):
    written(tmp_path, SCRIPT, "known.ps1")
    explainer, changed = (
        excepting(near_copy_of="known.ps1"),
        SCRIPT.replace("$disk", "$drive", 1) + "# 2031\n",
    )
    others = [f"{changed}\nNew-Unheard x", re.sub(r"(//[^/]+/)", r"\1other/", changed), CRADLE]
    assert [each.verdict for each in explainer.explain_batch([changed, *others])] == [
        "benign",
        *["malicious"] * 3,
    ]


def test_an_exception_for_one_behaviour_hides_no_other_and_sees_each_records_context():
    events = [
        {"Computer": "build-1", "CommandLine": "wevtutil cl Setup"},
        {"Computer": "desk-1", "CommandLine": "wevtutil cl Setup"},
        {"Computer": "build-1", "CommandLine": 'cmd /c "wevtutil cl Setup & auditpol /clear"'},
    ]
    with TestClient(create_app(Settings(exceptions=FIXTURES / "exceptions-1.yaml"))) as client:
        for _ in ("computed", "cached"):
            results = client.post("/explain/events", json={"events": events}).json()["results"]
            assert [each["verdict"] for each in results] == ["benign", "suspicious", "suspicious"]
        assert results[0]["behaviours"][0]["exception"] == "image-build"
        asked = {"text": "wevtutil cl Setup", "context": {"host": "build-2"}}
        assert client.post("/explain", json=asked).json()["verdict"] == "benign"


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "needs one of"),
        ({"behaviour": "no-such"}, "no rule has the id"),
        ({"near_copy_of": "x"}, "no file"),
        ({"user": "ann"}, "needs `version: 2`"),
    ],
)
def test_a_bad_exception_is_refused(excepting, fields, said):
    with pytest.raises(RulesError, match=f"exceptions.yaml, line 1: .*{said}"):
        excepting(**fields)


def sigma(folder, detection, category="ps_script"):
    lines = "\n".join(f"  {each}" for each in detection)
    return written(folder, SIGMA.format(category=category, detection=lines), f"{category}.yml")


def test_a_sigma_rule_matches_in_layers_with_its_characters_and_author(knowing, tmp_path):
    detection = [
        "a: {ScriptBlockText|contains|all: [get-tool, '-mode*fast']}",
        "b: {ScriptBlockText|re: 'Dry\\d'}",
    ]
    folder, text = sigma(tmp_path, [*detection, "condition: a and not b"]), "İ; Get-Tool -Mode very FAST"
    result = knowing(sigma_dir=folder).explain(encoded_command(text))
    (found,) = [each for each in result.behaviours if each.source == "sigma"]
    assert [(each.layer, each.text) for each in found.matches] == [(0, "Get-Tool"), (0, "-Mode"), (0, "FAST")]
    assert (found.author, found.attack, found.is_decisive) == ("The whyflag project", ["T1059.001"], False)
    results = knowing(sigma_dir=folder, sigma_level="high").explain_batch([text, f"{text} Dry1"])
    assert [each.verdict for each in results] == ["suspicious", "benign"]
    assert "by The whyflag project" in results[0].reasons[0].message


def test_a_sigma_rule_for_command_lines_takes_the_image_from_the_line(knowing, tmp_path):
    detection = [
        "a: [{Image|endswith: '\\net.exe'}, {OriginalFileName: net.exe}]",
        "b: {CommandLine|contains|windash: ' -q'}",
    ]
    explainer = knowing(sigma_dir=sigma(tmp_path, [*detection, "condition: a and b"], "process_creation"))
    assert [len(explainer.explain(each).behaviours) for each in ("net x /q", "sc x /q", "net x")] == [1, 0, 0]


def test_unsupported_sigma_rules_are_listed(tmp_path, monkeypatch, capsys):
    sigma(tmp_path, ["a: {LogonGuid|contains: ab}", "condition: a"], "process_creation")
    sigma(tmp_path, ["a: {TargetObject: x}", "condition: a"], "registry_set")
    monkeypatch.setenv("WHYFLAG_SIGMA_DIR", str(tmp_path))
    assert main(["rules", "list"]) == 0
    listed = [each for each in capsys.readouterr().out.splitlines() if each.startswith("unsupported")]
    assert (len(listed), listed[0].endswith("not read: LogonGuid")) == (2, True)


def test_a_bad_sigma_rule_names_its_line(tmp_path):
    with pytest.raises(RulesError, match=r"ps_script.yml, line 8: .*contians"):
        Knowledge(Settings(sigma_dir=sigma(tmp_path, ["a: {ScriptBlockText|contians: x}", "condition: a"])))


def test_the_cache_key_covers_the_rules_and_not_the_exceptions(knowing, tmp_path):
    folder = sigma(tmp_path, ["a: [word]", "condition: a"])
    settings = [{"exceptions": FIXTURES / "exceptions-1.yaml"}, {}, {"rules_dir": FIXTURES / "rules-1"}]
    settings += [{"sigma_dir": folder}, {"sigma_dir": folder, "sigma_level": "low"}]
    excepting, *keys = (cache_key(knowing(**each), submit("text", Options())) for each in settings)
    assert (len(set(keys)), excepting) == (len(keys), keys[0])

"""Changed rules and exceptions, in a running service with real workers."""

import time
from pathlib import Path

from fastapi.testclient import TestClient

from whyflag.api.app import create_app
from whyflag.behaviours.knowledge import Knowledge
from whyflag.serving import reloading
from whyflag.settings import Settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXCEPTIONS = (FIXTURES / "exceptions-1.yaml").read_text()


def test_a_change_takes_effect_and_a_bad_file_leaves_the_old_one(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(reloading, "LOOK_SECONDS", 0.02)
    (rules := tmp_path / "rules").mkdir()
    (rules / "own.yaml").write_text("version: 1\nrules: []\n")
    (folder := tmp_path / "exceptions").mkdir()
    exceptions = folder / "exceptions.yaml"

    with TestClient(create_app(Settings(exceptions=folder, rules_dir=rules))) as client:

        def change(path, text):
            before = client.get("/models").json()["rules"]
            if text is None:
                path.unlink()
            else:
                path.write_text(text)
            for _ in range(3000):
                if (now := client.get("/models").json()["rules"]) != before:
                    return now
                time.sleep(0.02)
            raise AssertionError("the change was never seen")

        def answer(text="wevtutil cl Setup"):
            return client.post("/explain", json={"text": text, "context": {"host": "build-1"}}).json()

        assert [answer()["verdict"], answer()["cached"]] == ["suspicious", True]
        assert change(exceptions, EXCEPTIONS)["exceptions"] == 1
        assert [(excepted := answer())["verdict"], excepted["cached"]] == ["benign", True]

        assert "exceptions.yaml, line 6" in change(exceptions, EXCEPTIONS.replace("host", "hots"))["fault"]
        assert answer()["verdict"] == "benign"
        assert "whyflag_rules_fault 1.0" in client.get("/metrics").text
        assert "stay in force" in caplog.text

        assert change(exceptions, None)["exceptions"] == 0
        assert answer()["verdict"] == "suspicious"
        assert change(exceptions, EXCEPTIONS.replace("build-*", "desk-*"))["fault"] is None
        assert answer()["verdict"] == "suspicious"

        change(rules / "own.yaml", (FIXTURES / "rules-1/rules.yaml").read_text())
        own = client.app.state.service.registry.knowledge.rules.rules
        (rule,) = [each.rule for each in own if each.source == "team"]
        assert rule.id in [each["id"] for each in answer(rule.must_match[0])["behaviours"]]


def test_an_answer_by_newer_rules_is_not_cached_as_one_by_the_older(registry):
    with_rule = registry.with_knowledge(Knowledge(Settings(rules_dir=FIXTURES / "rules-1")))
    with TestClient(create_app(Settings(), with_rule)) as client:

        def answer():
            body = client.post("/explain", json={"text": r"Get-Content \\files.example\payroll\a.csv"}).json()
            return body["verdict"], body["cached"]

        pool = client.app.state.service.pool
        pool.use(registry)  # as a request finds the workers if the rule goes while it waits
        assert answer() == ("benign", False)
        pool.use(with_rule)
        assert [answer(), answer()] == [("suspicious", False), ("suspicious", True)]

import json
import re
from argparse import Namespace
from dataclasses import asdict

import pytest

from tests.support import MARKER, marker_examples
from whyflag.cli.main import main
from whyflag.evaluation import paper
from whyflag.evaluation.planting import planted


@pytest.fixture
def data(tmp_path):
    rows = [
        asdict(each) | {"text": each.text + " <b>"} for each in marker_examples(24, seed=5) if each.rationale
    ]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "data.jsonl"


def report(command, folder, data, *options):
    out = data.with_name("out")
    assert main([command, str(folder), str(data), "--out", str(out), *options]) == 0
    page = (out / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    return json.loads((out / "report.json").read_text()), page


def test_evaluate_finds_the_marker_by_our_methods_and_the_real_peers(marker_folder, data):
    figures, page = report("evaluate", marker_folder, data, "--peers", "1")
    flips = {name: own["flip rate"] for name, own in figures["methods"].items()}
    assert (
        flips["consensus"]["value"],
        flips["consensus"]["n"],
        figures["detection"]["accuracy"]["value"],
    ) == (1, 12, 1)
    assert flips["random"]["value"] < 0.8
    assert [figures["beside_peers"][name]["flip rate"]["value"] for name in ("Captum", "LIME", "SHAP")] == [
        1,
        1,
        1,
    ]
    assert f"{MARKER}</mark>" in page
    assert "<b>" not in page


def test_diagnose_draws_three_figures_and_sees_agreement(marker_folder, data):
    figures, page = report("diagnose", marker_folder, data)
    assert page.count("<img") == 3
    assert figures["mean agreement"] > figures["chance agreement"]
    assert 0 < figures["suggested norm_threshold"] < 1


def test_the_papers_experiments_run(marker_folder, data):
    (example := data.with_name("example.txt")).write_text(f"river {MARKER} stone")
    arguments = Namespace(bundle=marker_folder, data=data, example=example, other=marker_folder, peers=False)
    by_method, sweep, canonical, embeddings = paper.report(arguments)
    assert f"| gradient-x-input | `{MARKER}`" in by_method
    assert re.search(r"\| 0\.02 \|.*\| 0\.000", sweep)
    assert "| consensus | 0.000" in canonical
    assert "| shared |" in embeddings


def test_planted_rows_have_the_positive_text_as_their_rationale(marker_folder, tmp_path):
    examples = marker_examples(12, seed=5)
    positives = [each.text for each in examples if each.label == "positive"]
    assert [row.text[slice(*row.rationale[0])] for row in planted(examples, "positive")] == positives
    rows = [{"text": each.text, "label": each.label.upper()} for each in examples]
    (data := tmp_path / "plain.jsonl").write_text("\n".join(map(json.dumps, rows)))
    figures, _ = report("evaluate", marker_folder, data, "--plant", "--only", "random")
    assert list(figures["methods"]) == ["consensus", "random"]
    assert figures["methods"]["consensus"]["token precision"]["n"] == len(positives)

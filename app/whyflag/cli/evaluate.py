"""Measure a bundle's verdicts, and each method's highlights, on labelled examples."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from pydantic import TypeAdapter

import whyflag
from whyflag.cli.train import DATA_HELP
from whyflag.display.visible import visible
from whyflag.text.examples import read_examples, with_labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_report_arguments(parser, "evaluation", sample=500)
    installed = all(find_spec(package) for package in ("captum", "lime", "shap"))
    parser.add_argument(
        "--peers",
        type=count,
        default=100 if installed else 0,
        metavar="N",
        help="inputs for LIME and SHAP; 0 also leaves out Captum. Default: 100 with the extra `peers`",
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="the methods beside consensus")
    parser.add_argument(
        "--plant", action="store_true", help="set each positive row inside a negative one, as its rationale"
    )


def add_report_arguments(parser: argparse.ArgumentParser, out: str, sample: int) -> None:
    add = parser.add_argument
    add("bundle", metavar="BUNDLE", help="a bundle's name or folder")
    add("data", metavar="DATA", type=Path, help=DATA_HELP)
    add(
        "--out",
        type=Path,
        default=Path(out),
        help="folder for report.json and report.html; default: %(default)s",
    )
    add(
        "--sample",
        type=count,
        default=sample,
        metavar="N",
        help="the most inputs to study; default: %(default)s",
    )


def count(given: str) -> int:
    if int(given) < 0:
        raise ValueError(given)
    return int(given)


def run(arguments: argparse.Namespace) -> int:
    from whyflag.evaluation.evaluate import Figures, evaluate, html_report, tables
    from whyflag.evaluation.planting import planted
    from whyflag.evaluation.tables import markdown_table

    examples, explainer, rankers = read_examples(arguments.data), whyflag.load(arguments.bundle), {}
    examples = with_labels(examples, explainer.manifest.labels)
    if arguments.plant:
        examples = planted(examples, explainer.manifest.positive_label)
    if arguments.peers:
        from whyflag.evaluation.peers import peers

        rankers = peers(explainer)
    arguments.out.mkdir(parents=True, exist_ok=True)
    evaluation = evaluate(explainer, examples, arguments.sample, rankers, arguments.peers, arguments.only)
    for title, header, rows in tables(evaluation.figures):
        print(visible(f"{title}\n\n{markdown_table(header, rows)}\n", keep="\n"))
    write_report(
        arguments.out, TypeAdapter(Figures).dump_json(evaluation.figures, indent=2), html_report(evaluation)
    )
    return 0


def write_report(folder: Path, figures: bytes, page: str) -> None:
    (folder / "report.json").write_bytes(figures)
    (folder / "report.html").write_text(page, "utf-8")
    print(f"Wrote report.json and report.html to {folder}")

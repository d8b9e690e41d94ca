"""Draw the paper's analyses for a bundle: input variance, gradient norms and agreement."""

import argparse
import json
from random import Random

import whyflag
from whyflag.cli.evaluate import add_report_arguments, write_report
from whyflag.text.examples import read_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_report_arguments(parser, "diagnosis", sample=1000)


def run(arguments: argparse.Namespace) -> int:
    from whyflag.evaluation.diagnose import diagnose, html_report

    texts = [example.text for example in read_examples(arguments.data)]
    explainer = whyflag.load(arguments.bundle)
    arguments.out.mkdir(parents=True, exist_ok=True)
    diagnosis = diagnose(explainer, Random(0).sample(texts, min(len(texts), arguments.sample)))
    for name, value in diagnosis.figures.items():
        print(f"{name}: {value}")
    figures = json.dumps(diagnosis.figures, indent=2).encode()
    write_report(arguments.out, figures, html_report(explainer.model.name, diagnosis))
    return 0

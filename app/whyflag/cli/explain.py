"""Explain files."""

import argparse
import sys
from pathlib import Path

import whyflag
from whyflag.cli.terminal import describe
from whyflag.schema import METHODS
from whyflag.text.files import read_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument(
        "--model", default="powershell", help="a bundle's name or folder; default: %(default)s"
    )
    parser.add_argument("--method", choices=METHODS, default="consensus")
    parser.add_argument("--format", choices=["text", "json"], default="text")


def run(arguments: argparse.Namespace) -> int:
    explainer = whyflag.load(arguments.model)
    for path in arguments.files:
        text = read_text(path)
        result = explainer.explain(text, arguments.method)
        is_json = arguments.format == "json"
        print(result.model_dump_json() if is_json else describe(str(path), text, result, sys.stdout.isatty()))
    return 0

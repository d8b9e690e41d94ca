"""Train a bundle: a detector, then surrogates on its frozen embedding."""

import argparse
from pathlib import Path

from pydantic import ValidationError

from whyflag.errors import DataError
from whyflag.model.manifest import Lstm
from whyflag.schema import describe_problems
from whyflag.settings import read_settings
from whyflag.training.recipe import RECIPES, Recipe, recipe_for

_ARCHITECTURES = {"convolution": None, "lstm": Lstm(), "small-lstm": Lstm(hidden=64, layers=1)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        type=Path,
        nargs="+",
        help="JSON Lines (.gz, .xz, .bz2), CSV, or a folder per label",
    )
    add("--out", type=Path, required=True, help="the bundle's folder")
    add("--tokenizer", choices=list(RECIPES), default="powershell", help="default: %(default)s")
    add("--name", help="default: the folder's name")
    add("--version", default="1", help="of the model, shown in each answer")
    add("--positive-label", help="of two labels, the one that is flagged")
    add("--valid", type=Path, nargs="+", default=[], metavar="DATA", help="held-out examples to report on")
    add(
        "--calibration",
        type=Path,
        nargs="+",
        default=[],
        metavar="DATA",
        help="held-out examples that set thresholds",
    )
    add("--false-positive-rate", type=float, metavar="RATE", help="of the positive label, on --calibration")
    add("--suspicious-rate", type=float, metavar="RATE", help="of `suspicious` or worse, on --calibration")
    add("--architecture", choices=list(_ARCHITECTURES), default="convolution")
    add("--surrogates", type=int, help="at least 4, the default")
    add("--epochs", type=int)
    add("--seed", type=int)
    add("--device", choices=["auto", "cpu", "cuda"])


def run(arguments: argparse.Namespace) -> int:
    from whyflag.evaluation.detection import check_labels, detection_figures, verdicts
    from whyflag.explain.registry import load_explainer
    from whyflag.model.bundle import save_bundle
    from whyflag.text.examples import read_examples
    from whyflag.training.train import Files, choose_labels, train_bundle

    settings, recipe = read_settings(device=arguments.device), _recipe(arguments)
    name = arguments.name or arguments.out.resolve().name
    data, calibration, valid = (
        Files({path: read_examples(path) for path in paths})
        for paths in (arguments.data, arguments.calibration, arguments.valid)
    )
    labels, _ = choose_labels(data.examples, arguments.positive_label)
    check_labels([*calibration.examples, *valid.examples], labels)
    arguments.out.mkdir(parents=True, exist_ok=True)  # fails now, not after the training

    bundle = train_bundle(
        data, calibration, recipe, name, arguments.version, arguments.positive_label, settings.device
    )
    save_bundle(bundle, arguments.out)
    print(f"Wrote {name} to {arguments.out}")
    if not calibration.examples and recipe.false_positive_rate:
        print("Its threshold is not calibrated. Give --calibration to set it at a known false-positive rate.")
    if valid.examples:
        explainer = load_explainer(arguments.out, settings)
        results = verdicts(explainer, [example.text for example in valid.examples])
        for figure, value in detection_figures(explainer, valid.examples, results).items():
            print(f"valid {figure}: {value}")
    return 0


def _recipe(arguments: argparse.Namespace) -> Recipe:
    names = ["surrogates", "epochs", "seed", "false_positive_rate", "suspicious_rate"]
    changes = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if not arguments.calibration and changes.keys() & {"false_positive_rate", "suspicious_rate"}:
        raise DataError("a rate needs --calibration, the examples to measure it on")
    try:
        return recipe_for(arguments.tokenizer, _ARCHITECTURES[arguments.architecture], **changes)
    except ValidationError as error:
        raise DataError(describe_problems(error.errors())) from None

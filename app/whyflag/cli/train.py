"""Train a bundle, or adapt one to your own labels."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whyflag.errors import DataError, SettingsError
from whyflag.model.manifest import Bag, Lstm, Trainable
from whyflag.schema import describe_problems
from whyflag.settings import Settings, read_settings
from whyflag.training.recipe import BAGS, CONVOLUTIONS, RECIPES, Recipe, recipe_for

DATA_HELP = "labelled examples: JSON Lines (plain, .gz, .xz, .bz2), CSV, or a folder per label"
_ARCHITECTURES: dict[str, Mapping[str, Trainable]] = {  # each by tokenizer
    "bag": BAGS,
    "convolution": CONVOLUTIONS,
    "lstm": dict.fromkeys(RECIPES, Lstm()),
    "small-lstm": dict.fromkeys(RECIPES, Lstm(hidden=64, layers=1)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_bundle_arguments(parser, data="+")
    add = parser.add_argument
    add("--from", dest="base", metavar="BUNDLE", help="a model's name or folder, to adapt to a few rows")
    add("--tokenizer", choices=list(RECIPES), help="default: powershell")
    add(
        "--architecture",
        choices=list(_ARCHITECTURES),
        help="default: bag for a PowerShell detector, else convolution",
    )
    for name, use in [("--valid", "to report on"), ("--calibration", "that set the thresholds")]:
        add(name, type=Path, nargs="+", default=[], metavar="DATA", help=f"held-out examples {use}")
    add("--false-positive-rate", type=float, metavar="RATE", help="of the positive label, on --calibration")
    add("--suspicious-rate", type=float, metavar="RATE", help="of `suspicious` or worse, on --calibration")


def add_bundle_arguments(parser: argparse.ArgumentParser, data: str) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, nargs=data, help=DATA_HELP)
    add("--out", type=Path, required=True, help="the bundle's folder")
    add("--name", help="default: the folder's name")
    add("--version", default="1", help="of the model, shown in each answer")
    add("--positive-label", help="of two labels, the one that is flagged")
    add("--surrogates", type=int, help="at least 4, the default")
    add("--epochs", type=int)
    add("--seed", type=int)
    add("--device", choices=["auto", "cpu", "cuda"])


def run(arguments: argparse.Namespace) -> int:
    from whyflag.evaluation.detection import detection_figures, verdicts
    from whyflag.explain.registry import load_explainer
    from whyflag.model.bundle import save_bundle
    from whyflag.training.train import Files, choose_labels, train_bundle

    settings, rates = (
        read_settings(device=arguments.device),
        given(arguments, "false_positive_rate", "suspicious_rate"),
    )
    if rates and not arguments.calibration:
        raise DataError("a rate needs --calibration, the examples to measure it on")
    changes = rates | given(arguments, "surrogates", "epochs", "seed")
    if arguments.base:
        _adapt(arguments, changes, settings)
        return 0
    tokenizer, name = arguments.tokenizer or "powershell", arguments.name or arguments.out.resolve().name
    data, calibration, valid = map(Files.read, (arguments.data, arguments.calibration, arguments.valid))
    labels, _ = choose_labels([example.label for example in data.examples], arguments.positive_label)
    is_detector = tokenizer == "powershell" and len(labels) == 2
    shape = _ARCHITECTURES[arguments.architecture or ("bag" if is_detector else "convolution")][tokenizer]
    if isinstance(shape, Bag):
        _refuse_cuda(settings, "a bag is fitted")
    recipe = recipe_or_error(tokenizer, architecture=shape, **changes)
    calibration, valid = calibration.with_labels(labels), valid.with_labels(labels)
    arguments.out.mkdir(parents=True, exist_ok=True)  # fails now, not after the training

    bundle = train_bundle(
        data, calibration, recipe, name, arguments.version, arguments.positive_label, settings.device
    )
    save_bundle(bundle, arguments.out)
    print(f"Wrote {name} to {arguments.out}")
    if not calibration.examples and recipe.false_positive_rate:
        print("Its threshold is not calibrated. Give --calibration to set it at a known false-positive rate.")
    negatives = sum(each.label != bundle.manifest.positive_label for each in calibration.examples)
    if 0 < negatives * (recipe.false_positive_rate or 0) < 1:
        print(f"Its threshold is not calibrated: {negatives} negative examples are too few for that rate.")
    if valid.examples:
        explainer = load_explainer(arguments.out, settings)
        results = verdicts(explainer, [example.text for example in valid.examples])
        for figure, value in detection_figures(explainer, valid.examples, results).items():
            print(f"valid {figure}: {value}")
    return 0


def _adapt(arguments: argparse.Namespace, changes: dict[str, Any], settings: Settings) -> None:
    from whyflag.cli.adapt import adapt
    from whyflag.explain.registry import load_explainer

    if fixed := given(arguments, "tokenizer", "architecture", "surrogates", "positive_label", "epochs"):
        raise DataError(f"--{next(iter(fixed)).replace('_', '-')} cannot be used with --from")
    _refuse_cuda(settings, "a model is adapted")
    settings = settings.model_copy(update={"device": "cpu", "thresholds": {}})
    before = load_explainer(arguments.base, settings)
    if before.manifest.tokenizer.name not in RECIPES:
        raise DataError(
            "a wrapped detector cannot be adapted; train it with its own tools, and wrap it again"
        )
    adapt(arguments, before, recipe_or_error(before.manifest.tokenizer.name, **changes), settings)


def _refuse_cuda(settings: Settings, work: str) -> None:
    if settings.device == "cuda":
        raise SettingsError(f"the device cuda was asked for, but {work} on the CPU only; give --device cpu")


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def recipe_or_error(tokenizer: str, **changes: Any) -> Recipe:
    try:
        return recipe_for(tokenizer, **changes)
    except ValidationError as error:
        raise DataError(describe_problems(error.errors())) from None

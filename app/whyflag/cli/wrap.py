"""Make a bundle of your own torch or Hugging Face classifier, and train surrogates on its embedding."""

import argparse

from whyflag.cli.train import add_bundle_arguments, given, recipe_or_error
from whyflag.model.manifest import Convolution
from whyflag.settings import read_settings

# A pretrained embedding is wide, so few filters are enough. No teacher: it would know another vocabulary.
_SMALL_SURROGATES = {"architecture": Convolution(filters=32, width=3), "epochs": 2, "teacher_share": 0.0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a model's folder or hub name, for the adapter")
    add_bundle_arguments(parser, data="*")
    parser.add_argument("--adapter", default="huggingface", help="or your PACKAGE.MODULE:CLASS")
    parser.add_argument(
        "--language",
        choices=["plain", "powershell"],
        default="plain",
        help="powershell adds layers, indicators and behaviours to a script classifier's answers",
    )


def run(arguments: argparse.Namespace) -> int:
    from whyflag.model.adapters import open_detector
    from whyflag.model.bundle import save_bundle
    from whyflag.model.torch_engines import choose_device
    from whyflag.training.train import Files
    from whyflag.training.wrap import wrap_detector

    device = choose_device(read_settings(device=arguments.device).device)
    recipe = recipe_or_error(
        "english", **_SMALL_SURROGATES | given(arguments, "surrogates", "epochs", "seed")
    )
    name, data = arguments.name or arguments.out.resolve().name, Files.read(arguments.data)
    detector = open_detector(arguments.adapter, arguments.source, allowed=[arguments.adapter])
    arguments.out.mkdir(parents=True, exist_ok=True)  # fails now, not after the training
    bundle = wrap_detector(
        detector,
        arguments.adapter,
        data,
        recipe,
        name,
        arguments.version,
        arguments.positive_label,
        device,
        arguments.language,
    )
    save_bundle(bundle, arguments.out)
    print(f"Wrote {name} to {arguments.out}, with {len(bundle.surrogates)} surrogates")
    return 0

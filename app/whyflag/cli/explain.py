"""Explain files, folders, standard input (-) and exported events.

Exit codes: 0 all clean, 1 something flagged or inconclusive, 2 something failed, 3 both.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from tqdm import tqdm

import whyflag
from whyflag.cli.inputs import STANDARD_INPUT, Item, expand, items_in
from whyflag.cli.sarif import sarif_log
from whyflag.cli.terminal import FAILED, FLAGGED, describe, tell
from whyflag.display import html
from whyflag.display.explanation import as_html
from whyflag.errors import InvalidInputError, UnknownModelError, WhyflagError
from whyflag.schema import METHODS, Explanation, Failure, Options, describe_problems
from whyflag.text.event_files import FORMATS

Explain = Callable[[str], Explanation]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", type=Path, nargs="*", help="default: standard input")
    add("--model", default="powershell", help="a bundle's name or folder; default: %(default)s")
    add("--method", choices=METHODS, default="consensus")
    add("--top-k", type=int, default=10, metavar="K", help="the most spans; default: %(default)s")
    add("--target", metavar="LABEL", help="the label to explain; default: the one given")
    add("--norm-threshold", default="0.1", metavar="GATE", help="for on-manifold: a number, input or dataset")
    add(
        "--format",
        choices=["text", "json", "html", "sarif"],
        default="text",
        help="json is one line a script",
    )
    add(
        "--input",
        choices=["auto", "script", *sorted(set(FORMATS.values()))],
        default="auto",
        help="default: by name",
    )
    add("--url", help="ask this service, with the key in WHYFLAG_API_KEY, and load no model here")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.files and sys.stdin.isatty():
        raise InvalidInputError("name a file or a folder, or pipe a script in")
    explain, positive_label = (_remote if arguments.url else _local)(arguments, _options(arguments))
    paths, kept, code = expand(arguments.files or [STANDARD_INPUT]), [], 0
    for path in tqdm(paths, unit="file", leave=False, disable=None if len(paths) > 1 else True):
        for found in items_in(path, arguments.input):
            item = _explained(found, explain, positive_label)
            if isinstance(item.result, Explanation):
                code |= FLAGGED * item.result.needs_attention(positive_label)
            else:
                code |= FAILED
                tell(f"{item.name}: {item.result}")
            if arguments.format == "json":
                tqdm.write(json.dumps(_as_json(item)))
            elif arguments.format != "text":
                kept.append(item)
            elif isinstance(item.result, Explanation):
                colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
                tqdm.write(describe(item.name, item.script.text, item.result, colour))
    if arguments.format == "sarif":
        print(json.dumps(sarif_log(kept, positive_label), indent=1))
    elif arguments.format == "html":  # ASCII, so that no shell's redirection can change its encoding
        print(html.page("whyflag report", map(_as_html, kept)).encode("ascii", "xmlcharrefreplace").decode())
    return code


def _options(arguments: argparse.Namespace) -> Options:
    try:
        return Options.model_validate(
            {name: getattr(arguments, name) for name in Options.model_fields}, strict=False
        )
    except ValidationError as error:
        raise InvalidInputError(describe_problems(error.errors())) from None


def _local(arguments: argparse.Namespace, options: Options) -> tuple[Explain, str | None]:
    explainer = whyflag.load(arguments.model)
    explainer.check(options)
    return lambda text: explainer.explain(text, **options.model_dump()), explainer.manifest.positive_label


def _remote(arguments: argparse.Namespace, options: Options) -> tuple[Explain, str | None]:
    from whyflag.client import Client

    client = Client(arguments.url, os.environ.get("WHYFLAG_API_KEY"))
    positive_labels = {model.name: model.positive_label for model in client.models().models}
    if arguments.model not in positive_labels:
        raise UnknownModelError(f"the service has no such model; there are: {', '.join(positive_labels)}")
    choices = options.model_dump() | {"model": arguments.model}
    client.explain_batch([""], **choices)  # a wrong key or option is then said once, not for each file
    return lambda text: client.explain(text, **choices), positive_labels[arguments.model]


def _explained(item: Item, explain: Explain, positive_label: str | None) -> Item:
    if item.result is not None:
        return item
    try:
        result = explain(item.script.text).model_copy(update={"file_sha256": item.file_sha256})
    except WhyflagError as error:
        return replace(item, result=error)
    return replace(item, result=item.script.result(result, positive_label) if item.script.records else result)


def _as_json(item: Item) -> dict[str, Any]:
    assert item.result is not None
    body = Failure.of(item.result) if isinstance(item.result, WhyflagError) else item.result
    records = {"records": item.script.records} if item.script.records else {}
    return {"source": item.path.as_posix(), **body.model_dump(mode="json"), **records}


def _as_html(item: Item) -> str:
    heading = f"<h2>{html.inert(item.name)}</h2>"
    if isinstance(item.result, Explanation):
        return heading + as_html(item.result, item.script.text)
    return f"{heading}<p>Failed: {html.inert(item.result)}</p>"

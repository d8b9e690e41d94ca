"""Explain files, folders, standard input (-) and exported events.

Exit codes: 0 all clean, 1 something flagged or inconclusive, 2 something failed, 3 both.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from tqdm import tqdm

from whyflag.cli.inputs import STANDARD_INPUT, Item, items_in
from whyflag.cli.terminal import FAILED, FLAGGED, describe, tell
from whyflag.cli.tuning import frozen_after_loading, keep_numpy_to_one_thread
from whyflag.display import html
from whyflag.display.explanation import html_view
from whyflag.errors import InvalidInputError, WhyflagError
from whyflag.logs.field_map import MAPPABLE, FieldMap, read_field_map
from whyflag.logs.files import FORMS
from whyflag.logs.folders import Listed, listed
from whyflag.schema import METHODS, Explanation, Failure, Options, describe_problems
from whyflag.settings import read_settings
from whyflag.triage.sarif import Judged, sarif_log
from whyflag.triage.wording import STANDARD_INPUT_NAME

if TYPE_CHECKING:
    from whyflag.cli.local_model import LocalModel

tqdm.monitor_interval = 0  # with its thread, workers could not be forked


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="PATH", type=Path, nargs="*", help="files and folders; default: standard input")
    add("--input", choices=FORMS, default="auto", help="default: by name and content")
    add(
        "--field",
        action="append",
        default=[],
        metavar="FIELD=NAME",
        help=f"a log's own name for one of: {', '.join(MAPPABLE)}; can be repeated",
    )
    add("--field-map", type=Path, metavar="FILE", help="a YAML file of those; default: WHYFLAG_FIELD_MAP")
    add("--model", default="powershell", help="a bundle's name or folder; default: %(default)s")


def listed_files(arguments: argparse.Namespace) -> list[Listed]:
    if not arguments.files and sys.stdin.isatty():
        raise InvalidInputError("name a file or a folder, or pipe one in")
    return [file for path in arguments.files or [STANDARD_INPUT] for file in listed(path)]


def field_map_of(arguments: argparse.Namespace) -> FieldMap:
    return read_field_map(arguments.field_map or read_settings().field_map).with_options(arguments.field)


def local_model(
    model: str, options: Options, items: Iterable[Item], stack: ExitStack, with_benign_spans: bool = True
) -> "LocalModel":
    keep_numpy_to_one_thread()
    with frozen_after_loading():
        from whyflag.cli.local_model import LocalModel  # slow to import

        return LocalModel(model, options, items, stack, with_benign_spans)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--method", choices=METHODS, default="consensus")
    add("--top-k", type=int, default=10, metavar="K", help="the most spans; default: %(default)s")
    add("--target", metavar="LABEL", help="the label to explain; default: the one given")
    add("--highlights", action="store_true", help="show them for a benign text too, as --target does")
    add("--norm-threshold", default="0.1", metavar="GATE", help="for on-manifold: a number, input or dataset")
    add(
        "--format",
        choices=["text", "json", "html", "sarif"],
        default="text",
        help="json is one line a script",
    )
    add("--url", help="ask this service, with the key in WHYFLAG_API_KEY, and load no model here")


def run(arguments: argparse.Namespace) -> int:
    options, paths, field_map = _options(arguments), listed_files(arguments), field_map_of(arguments)
    progress = tqdm(paths, unit="file", leave=False, disable=None if len(paths) > 1 else True)
    items = (item for path in progress for item in items_in(path, arguments.input, field_map))
    with_benign_spans = arguments.highlights or arguments.target is not None or arguments.format != "text"
    if arguments.url:
        from whyflag.cli.remote_model import RemoteModel

        remote = RemoteModel(arguments.url, arguments.model, options, items)
        return _report(remote.explained(), remote.positive_label, arguments.format, with_benign_spans)
    with ExitStack() as stack:
        local = local_model(arguments.model, options, items, stack, with_benign_spans)
        return _report(local.explained(), local.positive_label, arguments.format, with_benign_spans)


def _report(items: Iterable[Item], positive_label: str | None, form: str, with_benign_spans: bool) -> int:
    """Print the results, and return the exit code."""
    kept, code = [], 0
    for item in items:
        if isinstance(item.result, Explanation):
            if item.result.needs_attention(positive_label):
                code |= FLAGGED
        else:
            code |= FAILED
            tell(f"{item.name}: {item.result}")
        if form == "json":
            tqdm.write(json.dumps(_as_json(item)))
        elif form != "text":
            kept.append(item)
        elif isinstance(item.result, Explanation):
            colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
            tqdm.write(describe(item.name, item.script.text, item.result, colour, with_benign_spans))
    if form == "sarif":
        sys.stdout.writelines(sarif_log((Judged(each.script, each.result) for each in kept), positive_label))
    elif form == "html":  # ASCII, so that no shell's redirection can change its encoding
        page = html.render("explanations.html", items=map(_html_item, kept))
        print(page.encode("ascii", "xmlcharrefreplace").decode())
    return code


def _options(arguments: argparse.Namespace) -> Options:
    try:
        return Options.model_validate(
            {name: getattr(arguments, name) for name in Options.model_fields}, strict=False
        )
    except ValidationError as error:
        raise InvalidInputError(describe_problems(error.errors())) from None


def _as_json(item: Item) -> dict[str, Any]:
    assert item.result is not None
    body = Failure.of(item.result) if isinstance(item.result, WhyflagError) else item.result
    records = {"records": item.script.records} if item.script.records else {}
    source = STANDARD_INPUT.name if item.script.source == STANDARD_INPUT_NAME else item.script.source
    return {"source": source, **body.model_dump(mode="json"), **records}


def _html_item(item: Item) -> tuple[str, dict[str, object] | None, WhyflagError | None]:
    """Its name, then its explanation or its failure."""
    if isinstance(item.result, Explanation):
        return item.name, html_view(item.result, item.script.text), None
    return item.name, None, item.result

"""Rank the scripts and command lines in a pile of logs, with repeats grouped.

Exit codes: 0 all clean, 1 something flagged or inconclusive, 2 something not read, 3 both.
"""

import argparse
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

from whyflag.behaviours.knowledge import context_key
from whyflag.cli.explain import add_input_arguments, field_map_of, listed_files, local_model
from whyflag.cli.inputs import Item, location_of, name_of, opened
from whyflag.cli.terminal import FAILED, FLAGGED
from whyflag.errors import WhyflagError
from whyflag.logs.archives import InputFile
from whyflag.logs.folders import unless_other_kind
from whyflag.schema import Options
from whyflag.settings import read_settings
from whyflag.triage.formats import FORMATS
from whyflag.triage.intake import Intake
from whyflag.triage.ranking import Ranking
from whyflag.triage.report import PassedOver
from whyflag.triage.text_report import text_report

_NOTE_SECONDS = 15
_LONG_WORK_BYTES = 20_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("--with-benign", action="store_true", help="list the benign scripts too")


def run(arguments: argparse.Namespace) -> int:
    try:
        return _triage(arguments)
    except sqlite3.OperationalError as error:
        raise WhyflagError(
            f"the triage's temporary file failed: {error}; set TMPDIR to a folder with room"
        ) from None


def _triage(arguments: argparse.Namespace) -> int:
    settings, files = read_settings(), [unless_other_kind(each) for each in listed_files(arguments)]
    intake = Intake(context_key(settings), field_map_of(arguments))
    intake.passed_over = [
        PassedOver(source=name_of(each.path), cause=each.passed_over) for each in files if each.passed_over
    ]
    paths = [*dict.fromkeys(each.path for each in files if not each.passed_over)]
    with ExitStack() as stack:
        progress = _Progress(paths, stack)
        sources = [
            InputFile(name_of(path), partial(progress.reading, path), location_of(path)) for path in paths
        ]
        items = map(Item, intake.distinct_scripts(sources, arguments.input))
        options = Options() if FORMATS[arguments.format].has_highlights else Options(top_k=0)
        model = local_model(arguments.model, options, items, stack, with_benign_spans=arguments.with_benign)
        ranking = Ranking(intake, model.positive_label, arguments.with_benign)
        for item in model.explained():
            assert item.result is not None
            ranking.add(item.script, item.result)
            progress.advance(scripts=1)
    case = ranking.case()
    if arguments.format == "text":
        sys.stdout.writelines(text_report(case, sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
    else:  # as bytes, which no console's code page changes
        sys.stdout.buffer.writelines(each.encode() for each in FORMATS[arguments.format].pieces(case))
    return (FLAGGED if case.summary.findings else 0) | (FAILED if case.problems else 0)


class _Progress:
    """A bar on a terminal. Elsewhere, a line now and then."""

    def __init__(self, paths: list[Path], stack: ExitStack) -> None:
        self._total = self._read = self._scripts = 0
        for path in paths:
            with suppress(OSError):
                self._total += path.stat().st_size
        self._bar = stack.enter_context(
            tqdm(total=self._total, unit="B", unit_scale=True, leave=False, disable=None)
        )
        self._next_note = time.monotonic() + _NOTE_SECONDS * (self._total < _LONG_WORK_BYTES)

    @contextmanager
    def reading(self, path: Path) -> Iterator[BinaryIO]:
        with opened(path) as stream:
            yield cast(BinaryIO, CallbackIOWrapper(self.advance, stream, "read"))

    def advance(self, size: int = 0, scripts: int = 0) -> None:
        self._read, self._scripts = self._read + size, self._scripts + scripts
        judged = f"{self._scripts:,} distinct scripts judged"
        if not self._bar.disable:
            self._bar.set_postfix_str(judged, refresh=False)
            self._bar.update(size)
        elif time.monotonic() > self._next_note:
            self._next_note = time.monotonic() + _NOTE_SECONDS
            total = f" of {self._total / 1e6:,.0f}" if self._total else ""
            print(f"whyflag: {self._read / 1e6:,.0f}{total} MB read, {judged}", file=sys.stderr, flush=True)

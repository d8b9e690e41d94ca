"""The formats of a triage, for the command and the route alike."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from whyflag.triage.case import Case
from whyflag.triage.csv_report import csv_report
from whyflag.triage.html_report import html_report
from whyflag.triage.json_report import json_report
from whyflag.triage.report import FormatName
from whyflag.triage.sarif import sarif_report
from whyflag.triage.text_report import text_report
from whyflag.triage.timesketch_report import timesketch_report


class Format(NamedTuple):
    pieces: Callable[[Case], Iterator[str]]
    media_type: str
    has_highlights: bool = False  # if not, none are computed


FORMATS: dict[FormatName, Format] = {
    "text": Format(text_report, "text/plain"),
    "json": Format(json_report, "application/json", has_highlights=True),
    "html": Format(html_report, "text/html", has_highlights=True),
    "csv": Format(csv_report, "text/csv"),
    "timesketch": Format(timesketch_report, "text/csv"),
    "sarif": Format(sarif_report, "application/sarif+json", has_highlights=True),
}

"""A triage as JSON, written a finding and a row at a time."""

import json
import re
from collections.abc import Iterator

from whyflag.schema import Record
from whyflag.triage.case import Case

_UNPRINTABLE = re.compile(r"[^ -~]++")


def json_report(case: Case) -> Iterator[str]:
    """It has the shape of `Triage`."""
    yield f'{{"summary":{_json(case.summary)}'
    lists = {"findings": case.findings(), "problems": case.problems, "timeline": case.timeline}
    for name, records in lists.items():
        yield f',"{name}":['
        for number, record in enumerate(records):
            yield f",{_json(record)}" if number else _json(record)
        yield "]"
    yield "}\n"


def _json(record: Record) -> str:
    """ASCII, so that no shell's redirection can change its encoding."""
    text = record.model_dump_json()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)

"""Rows with a known rationale, from any labelled file: each positive text is set inside a negative one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from whyflag.errors import DataError
from whyflag.text.examples import Example


def planted(examples: Sequence[Example], positive_label: str | None) -> list[Example]:
    """At the start of a random line of the host, or at its end."""
    hosts = [each.text for each in examples if each.label != positive_label]
    if not hosts or len(hosts) == len(examples):
        raise DataError("--plant needs a model with two labels, and rows of both")
    random, rows = Random(0), []
    for example in (each for each in examples if each.label == positive_label):
        host = random.choice(hosts) + "\n"
        start = random.choice([0, *(each.end() for each in re.finditer("\n", host))])
        text = f"{host[:start]}{example.text}\n{host[start:]}"
        rows.append(replace(example, text=text, rationale=[(start, start + len(example.text))]))
    return rows

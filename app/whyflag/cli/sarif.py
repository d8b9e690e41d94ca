"""SARIF 2.1.0: one result for each flagged script, placed on its highlights."""

from collections.abc import Sequence
from importlib.metadata import version
from os import fsencode
from typing import Any
from urllib.parse import quote

from whyflag.cli.inputs import STANDARD_INPUT, Item
from whyflag.display.explanation import facts
from whyflag.schema import INCONCLUSIVE, SUSPICIOUS, Explanation, Span
from whyflag.text.positions import lines_and_columns

_LEVELS = {SUSPICIOUS: "warning", INCONCLUSIVE: "warning"}
_LONGEST_SNIPPET = 2000


def sarif_log(items: Sequence[Item], positive_label: str | None) -> dict[str, Any]:
    artifacts, results, failures = [], [], []
    for number, item in enumerate(items):
        artifacts.append(_artifact(item, number))
        place = artifacts[-1]["location"] | {"index": number}
        if not isinstance(item.result, Explanation):
            failures.append({"level": "error", "message": _message(f"{item.name}: {item.result}")})
        elif item.result.needs_attention(positive_label):
            results.append(_result(item.script.text, item.result, place))
    rules = [{"id": verdict} for verdict in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "whyflag", "version": version("whyflag"), "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "columnKind": "utf16CodeUnits",  # as editors count
        "newlineSequences": ["\r\n", "\n", "\r"],
        "artifacts": artifacts,
        "results": results,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _artifact(item: Item, number: int) -> dict[str, Any]:
    if item.script.records or item.path == STANDARD_INPUT:  # no file holds this text, so the log does
        contents = {"contents": {"text": item.script.text}, "description": _message(item.name)}
        return {"location": {"uri": f"scripts/{number}.ps1"}, **contents}
    uri = item.path.as_uri() if item.path.is_absolute() else quote(fsencode(item.path.as_posix()))
    return {"location": {"uri": uri}}


def _result(text: str, result: Explanation, artifact: dict[str, Any]) -> dict[str, Any]:
    places = [
        {
            "id": rank,
            "physicalLocation": {"artifactLocation": artifact, "region": _region(text, span)},
            "message": _message(f"{span.weight:.0%} of the evidence for {result.target}"),
        }
        for rank, span in enumerate(result.spans)
    ]
    notes = "".join(f" {warning.message}" for warning in result.warnings)
    return {
        "ruleId": result.verdict,
        "level": _LEVELS.get(result.verdict, "error"),
        "message": _message(f"{result.verdict}: {facts(result)}.{notes}"),
        "locations": places[:1] or [{"physicalLocation": {"artifactLocation": artifact}}],
        "relatedLocations": places[1:],
        "partialFingerprints": {"textSha256/v1": result.text_sha256},
    }


def _region(text: str, span: Span) -> dict[str, Any]:
    region: dict[str, Any] = {"snippet": {"text": span.text}} if len(span.text) <= _LONGEST_SNIPPET else {}
    places = lines_and_columns(text, [span.start, span.end])
    for edge, offset in [("start", span.start), ("end", span.end)]:
        line, column = places[offset]
        region[f"{edge}Line"] = line
        region[f"{edge}Column"] = 1 + len(text[offset - column + 1 : offset].encode("utf-16-le")) // 2
    return region


def _message(text: str) -> dict[str, str]:
    """Viewers take brackets for links, and braces for placeholders."""
    return {
        "text": text.translate(str.maketrans({"[": r"\[", "]": r"\]", "\\": r"\\", "{": "{{", "}": "}}"}))
    }

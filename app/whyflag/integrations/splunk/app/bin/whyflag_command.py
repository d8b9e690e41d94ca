"""`| whyflag field=ScriptBlockText`. Splunk's own Python runs this, so it needs only 3.9 and the SDK."""

from __future__ import annotations

import configparser
import json
import re
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterable, Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any

APP = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(APP / "lib"))

from splunklib.searchcommands import Configuration, Option, StreamingCommand, dispatch, validators  # noqa: E402
from whyflag_visible import defanged_in, visible  # noqa: E402

_PART_FIELDS = ("MessageNumber", "MessageTotal", "ScriptBlockId", "Computer", "ComputerName", "host")
_CONTEXT_FIELDS = (  # for rules and exceptions
    *("Path", "Image", "ParentImage", "User", "ParentUser", "OriginalFileName", "Description", "Product"),
    *("Company", "FileVersion", "Hashes", "LogonId", "IntegrityLevel", "CurrentDirectory"),
    *("NewProcessName", "ParentProcessName", "SubjectUserName"),  # event 4688 as XML
    *("New_Process_Name", "Creator_Process_Name", "Account_Name"),  # and as text
    *("process_path", "parent_process_path", "parent_process_name", "user", "dest"),  # the CIM
)
_COMMAND_LINE = re.compile(r"(?:command|cmd).?line|process\Z", re.IGNORECASE)
_ERROR, _NO_SCRIPT = "error", "no_script"  # in the place of a verdict, since Splunk's `!=` drops an empty one
_URGENCY = ("benign", "inconclusive", "suspicious", "malicious")
_BLOCK_ID = re.compile(r"(?:ScriptBlockId['\"]>|ScriptBlock ?ID ?: )\{?([0-9a-f-]{36})", re.IGNORECASE)
_OUTPUT = (
    *("verdict", "summary", "steps", "behaviours", "attack", "reasons", "label", "score"),
    *("spans", "decoded_spans", "indicators", "other_indicators", "warnings", "error"),
)
_SCRIPTS_PER_REQUEST = 50
_CHARACTERS_PER_REQUEST = 1_000_000
_TRIES = 4
_TOO_LARGE = 413


@Configuration(distributed=False)  # so that the parts of a script from different indexers can meet
class WhyflagCommand(StreamingCommand):  # type: ignore[misc]
    field = Option(default="ScriptBlockText", validate=validators.Fieldname())
    model = Option(default="powershell")

    def stream(self, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        rows = list(records)
        outputs = self._outputs([self._event(row) for row in rows])
        for row, output in zip(rows, outputs):  # noqa: B905
            for name in _OUTPUT:  # a field that the first row lacks would vanish from every row
                self.add_field(row, f"whyflag_{name}", output.get(name, ""))
            yield row

    def _outputs(self, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """One for each event. If a request fails, so does the search: its other rows would look complete."""
        outputs: dict[int, dict[str, Any]] = {}
        cause = "the service's answer leaves it out"
        try:
            for batch in _batches(events):
                results = _explain([events[number] for number in batch], self.model)
                for result in sorted(results, key=_urgency):  # of a row's scripts, the most urgent stays
                    outputs.update((batch[record], _output(result)) for record in result["records"])
        except (OSError, HTTPException, configparser.Error) as error:
            cause = f"the request to the service failed: {error}"
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = "the answer is not whyflag's, or a setting in whyflag.conf is not valid"
        if lost := len(events) - len(outputs):
            self.write_error("whyflag did not judge {0} of {1} rows: {2}", lost, len(events), cause)
        if failed := sum(each["verdict"] == _ERROR for each in outputs.values()):
            self.write_warning(
                "whyflag could not read {0} of {1} rows; see whyflag_error", failed, len(events)
            )
        return [outputs.get(number, {"verdict": _ERROR, "error": cause}) for number in range(len(events))]

    def _event(self, row: dict[str, Any]) -> dict[str, Any]:
        """By default the whole row: `_raw` is right where a field is still escaped, or cut."""
        if self.field == "ScriptBlockText":
            return {name: value for name, value in row.items() if value and not name.startswith("whyflag_")}
        text = row.get(self.field) or ""
        parts = {name: row[name] for name in _PART_FIELDS + _CONTEXT_FIELDS if row.get(name)}
        parts["sourcetype"] = row.get("sourcetype", "")
        if self.field in ("_raw", "Message"):
            return {**parts, self.field: text}
        name = "CommandLine" if _COMMAND_LINE.search(self.field) else "ScriptBlockText"
        return {**parts, name: "\n".join(text) if isinstance(text, list) else text}


def _urgency(result: dict[str, Any]) -> int:
    return _URGENCY.index(result["verdict"]) if result.get("verdict") in _URGENCY else 1


def _block_id(event: dict[str, Any]) -> str:
    in_text = _BLOCK_ID.findall(str(event.get("_raw") or event.get("Message")))
    return str(event.get("ScriptBlockId") or "".join(in_text[-1:]))


def _batches(events: list[dict[str, Any]]) -> Iterator[list[int]]:
    """Row numbers for each request, with the parts of a script in the same one."""
    scripts: dict[object, list[int]] = {}
    for number, event in enumerate(events):
        scripts.setdefault(_block_id(event) or number, []).append(number)
    batch: list[int] = []
    count = size = 0
    for numbers in scripts.values():
        # One id can come from many hosts, so each first part may be a script of its own.
        own_count = max(1, sum(str(events[each].get("MessageNumber", 1)) == "1" for each in numbers))
        own_size = sum(len(str(events[each])) for each in numbers)
        if batch and (count + own_count > _SCRIPTS_PER_REQUEST or size + own_size > _CHARACTERS_PER_REQUEST):
            yield batch
            batch, count, size = [], 0, 0
        batch, count, size = batch + numbers, count + own_count, size + own_size
    if batch:
        yield batch


def _explain(events: list[dict[str, Any]], model: str) -> list[dict[str, Any]]:
    # The URL is no option of the search, or any user could send the key and the scripts elsewhere.
    settings = configparser.ConfigParser(interpolation=None)
    settings.read([APP / "default" / "whyflag.conf", APP / "local" / "whyflag.conf"], encoding="utf-8-sig")
    service = settings["service"]
    body = json.dumps({"events": events, "model": model}).encode()
    request = urllib.request.Request(
        service["url"].rstrip("/") + "/explain/events", body, {"Content-Type": "application/json"}
    )
    request.add_unredirected_header("Authorization", f"Bearer {service['api_key']}")
    for tries_left in reversed(range(_TRIES)):
        try:
            with urllib.request.urlopen(request, timeout=float(service["timeout"])) as response:
                return list(json.load(response)["results"])
        except urllib.error.HTTPError as error:
            if error.code == _TOO_LARGE:  # the fault of these rows, so the others can still be judged
                return [{"records": range(len(events)), "error": {"message": _cause_of(error)}}]
            if error.code not in (429, 503) or not tries_left:
                raise OSError(_cause_of(error)) from None
            time.sleep(min(float(error.headers.get("Retry-After", 1)), 10))
    raise AssertionError("the last try returns or raises")


def _cause_of(error: urllib.error.HTTPError) -> str:
    try:
        return str(json.load(error)["error"]["message"])
    except (ValueError, LookupError, TypeError):  # a proxy's answer
        return str(error)


def _output(result: dict[str, Any]) -> dict[str, Any]:
    if "error" in result:
        error = result["error"]
        return {
            "verdict": _NO_SCRIPT if error.get("code") == _NO_SCRIPT else _ERROR,
            "error": error["message"],
        }
    steps = result["steps"]
    used = [value for step in steps for value in step["values"].values()]
    hosts = [each["value"] for each in result["indicators"]]
    hosts += [each["value"] for each in result["other_indicators"] if each["kind"] in ("domain", "share")]
    return {
        **{name: result[name] for name in ("verdict", "label", "score")},
        "summary": visible(defanged_in(result["summary"], hosts)),
        "steps": [visible(f"{n}. {defanged_in(each['text'], hosts)}") for n, each in enumerate(steps, 1)],
        "behaviours": [_title(each) for each in result["behaviours"]],
        "attack": sorted({name for each in result["behaviours"] for name in each["attack"]}),
        "reasons": [each["message"] for each in result["reasons"]],
        "other_indicators": [_shown(each) for each in _used_first(result["other_indicators"], used)],
        "spans": [_shown(span["text"]) for span in result["spans"]],
        "decoded_spans": [_shown(span["text"]) for layer in result["layers"] for span in layer["spans"]],
        "indicators": _used_first(result["indicators"], used),
        "warnings": [each["message"] for each in result["warnings"]],
    }


def _used_first(indicators: list[dict[str, Any]], used: list[str]) -> list[str]:
    text = "\n".join(used).lower()
    return sorted((each["value"] for each in indicators), key=lambda value: value.lower() not in text)


def _title(behaviour: dict[str, Any]) -> str:
    author = f" (by {behaviour['author']})" if behaviour["author"] else ""
    return f"{behaviour['severity']}: {behaviour['name']}{author}"


def _shown(text: str) -> str:
    return str(visible(text[:200]))


dispatch(WhyflagCommand, sys.argv, sys.stdin, sys.stdout, __name__)

"""Each through its maker's own library, against a running service."""

import csv
import io
import json
import os
import ssl
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trustme
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from load_tests.processes import ROOT
from tests.events import FORMATS, split_records
from tests.log_shapes import SHAPES
from tests.support import CRADLE, HARMLESS, program
from whyflag.integrations import cortex
from whyflag.integrations.splunk.__main__ import build_app

SCRIPT = f"# note\r\necho '\U0001f600'; {CRADLE}"
CORTEX = Path(cortex.__file__).parent


@pytest.fixture
def highlights(powershell):
    return [span.text for span in powershell.explain(SCRIPT).spans]


def analyze(folder, server, key="new-key", **observable):
    (folder / "input").mkdir(exist_ok=True)
    (folder / "input/script.ps1").write_bytes(SCRIPT.encode("utf-16"))
    (folder / "input/input.json").write_text(
        json.dumps({"config": {"url": server.url, "key": key}, **observable})
    )
    subprocess.run([sys.executable, CORTEX / "analyzer.py", folder], check=False)
    return json.loads((folder / "output/output.json").read_text())


@pytest.mark.parametrize(
    "observable", [{"dataType": "other", "data": SCRIPT}, {"dataType": "file", "file": "script.ps1"}]
)
def test_cortex_reports_the_verdict_highlights_and_true_indicators(tmp_path, server, highlights, observable):
    report = analyze(tmp_path, server, **observable)
    assert report["summary"]["taxonomies"][0]["level"] == "malicious"
    assert [each["text"] for each in report["full"]["shown"]["highlights"]] == highlights
    assert report["full"]["shown"]["steps"][0]["text"] == "Fetches hxxp[://]192[.]0[.]2[.]7/a[.]ps1"
    assert [(each["dataType"], each["data"]) for each in report["artifacts"]] == [
        ("url", "http://192.0.2.7/a.ps1"),
        ("ip", "192.0.2.7"),
    ]


def test_cortex_calls_a_benign_script_safe(tmp_path, server):
    assert (
        analyze(tmp_path, server, dataType="other", data=HARMLESS)["summary"]["taxonomies"][0]["level"]
        == "safe"
    )


def test_a_cortex_error_names_the_cause_and_not_the_key(tmp_path, server):
    report = analyze(tmp_path, server, "a-wrong-secret", dataType="other", data=HARMLESS)
    assert (report["success"], "API key" in report["errorMessage"]) == (False, True)
    assert "a-wrong-secret" not in json.dumps(report)


def test_the_cortex_flavor_names_a_program_that_can_be_run():
    assert os.access(
        CORTEX / Path(json.loads((CORTEX / "Whyflag.json").read_text())["command"]).name, os.X_OK
    )


def test_cortex_reads_a_log_and_is_never_safe_with_a_part_unread(tmp_path, server):
    whole = json.dumps({"CommandLine": HARMLESS})
    for log, level in [(whole, "safe"), (f'{whole}\n{{"Comm', "suspicious"), (SHAPES["wazuh"], "malicious")]:
        report = analyze(tmp_path, server, dataType="other", data=log)
        assert report["summary"]["taxonomies"][0]["level"] == level


def test_the_analyzer_imports_only_what_its_requirements_install():
    lines = (CORTEX / "requirements.txt").read_text().splitlines()
    waiting, installed = [Requirement(line).name for line in lines if line[0] != "#"], {"whyflag"}
    while waiting:
        installed.add(canonicalize_name(name := waiting.pop()))
        needs = map(Requirement, metadata.requires(name) or [])
        waiting += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    others = [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and not installed.intersection(map(canonicalize_name, owners))
    ]
    assert "torch" in others
    hidden = f"import sys; sys.modules.update(dict.fromkeys({others}))"
    subprocess.run(
        [sys.executable, "-c", f"{hidden}; import whyflag.integrations.cortex.analyzer"], check=True
    )


def test_cortex_trusts_the_authority_that_it_is_given(tmp_path, server, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1").configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    key = {"Authorization": "Bearer new-key"}
    answer = httpx.post(f"{server.url}/triage", content=CRADLE, headers=key).content

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(answer), answer))

    with HTTPServer(("127.0.0.1", 0), Handler) as front:
        front.socket = context.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, daemon=True).start()
        secured = SimpleNamespace(url=f"https://127.0.0.1:{front.server_port}")
        refused = analyze(tmp_path, secured, dataType="other", data=CRADLE)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
        trusted = analyze(tmp_path, secured, dataType="other", data=CRADLE)
        front.shutdown()
    assert ("CERTIFICATE_VERIFY_FAILED" in refused["errorMessage"], trusted["success"]) == (True, True)


def splunk_search(folder, server, rows, key="new-key", field="ScriptBlockText"):
    """Speaks Splunk's chunked protocol to the packaged app, in a Python that has no site packages."""
    build_app(folder / "app.tgz")
    with tarfile.open(folder / "app.tgz") as archive:
        archive.extractall(folder, filter="data")
    (folder / "whyflag/local").mkdir()
    (folder / "whyflag/local/whyflag.conf").write_text(f"[service]\nurl = {server.url}\napi_key = {key}\n")
    writer = csv.DictWriter(table := io.StringIO(), rows[-1])
    writer.writeheader()
    writer.writerows(rows)
    arguments = [f"field={field}"]
    search = {
        "args": arguments,
        "raw_args": arguments,
        "dispatch_dir": str(folder),
        "splunk_version": "9.4.0",
    }
    search |= {"earliest_time": "0", "latest_time": "0", "search": "", "sid": "1"}
    sent = b""
    for header, body in [
        ({"action": "getinfo", "preview": False, "searchinfo": search}, ""),
        ({"action": "execute", "finished": True}, table.getvalue()),
    ]:
        parts = json.dumps(header).encode(), body.encode()
        sent += b"chunked 1.0,%d,%d\n%s%s" % (*map(len, parts), *parts)
    command = [sys.executable, "-I", "-S", folder / "whyflag/bin/whyflag_command.py"]
    finished = subprocess.run(command, input=sent, capture_output=True)
    assert finished.returncode == 0, finished
    output = finished.stdout
    sizes, _, last = output.rpartition(b"chunked 1.0,")[2].partition(b"\n")
    size = int(sizes.split(b",")[0])
    messages = json.loads(last[:size]).get("inspector", {}).get("messages", [])
    return list(csv.DictReader(io.StringIO(last[size:].decode(), newline=""))), messages


def test_splunk_joins_parts_and_keeps_fields_after_an_empty_row(tmp_path, server, highlights):
    (empty, *parts), _ = splunk_search(
        tmp_path, server, [{}, *split_records(FORMATS["splunk"], SCRIPT, [7, 30])[::-1]]
    )
    assert (bool(empty["whyflag_error"]), empty["whyflag_verdict"]) == (True, "no_script")
    assert [(row["whyflag_verdict"], row["whyflag_spans"].split("\n")) for row in parts] == [
        ("malicious", highlights)
    ] * 3
    assert parts[0]["whyflag_steps"].startswith("1. Fetches hxxp[://]192[.]0[.]2[.]7/a[.]ps1\n2. Runs")
    assert parts[0]["whyflag_indicators"].startswith("http://192.0.2.7/a.ps1")


@pytest.mark.parametrize("shape", ["splunk-xml", "splunk-classic"])
def test_splunk_reads_the_raw_event(tmp_path, server, shape):
    (row,), messages = splunk_search(tmp_path, server, [json.loads(SHAPES[shape])["result"]])
    assert (row["whyflag_verdict"], row["whyflag_warnings"], messages) == ("malicious", "", [])


@pytest.mark.parametrize(
    ("field", "parent"),
    [
        ("CommandLine", "ParentProcessName"),
        ("Process_Command_Line", "Creator_Process_Name"),
        ("process", "parent_process_name"),
    ],
)
def test_splunk_judges_a_named_field_under_its_parent(tmp_path, server, field, parent):
    rows = [{field: "cmd /c ipconfig", parent: each} for each in ("WmiPrvSE.exe", "explorer.exe")]
    rows, _ = splunk_search(tmp_path, server, rows, field=field)
    assert [each["whyflag_verdict"] for each in rows] == ["suspicious", "benign"]


def test_splunk_warns_of_a_row_that_it_cannot_read(tmp_path, server):
    rows = [{"ScriptBlockText": HARMLESS, "MessageNumber": each} for each in ("1", "many")]
    rows, [(level, _)] = splunk_search(tmp_path, server, rows)
    assert ([each["whyflag_verdict"] for each in rows], level) == (["benign", "error"], "WARN")


def test_a_splunk_search_shows_why_the_service_refused(tmp_path, server):
    (row,), [(level, message)] = splunk_search(tmp_path, server, [{"ScriptBlockText": HARMLESS}], key="wrong")
    assert (row["whyflag_verdict"], level) == ("error", "ERROR")
    assert "API key" in row["whyflag_error"] and "API key" in message


BROKEN = {
    "down": None,
    "hangs up": b"",
    "a proxy's error": b'HTTP/1.0 502 Bad Gateway\r\nContent-Type: application/json\r\n\r\n{"a": "{b}"}',
    "a login page": b"HTTP/1.0 200 OK\r\n\r\n<html>",
    "cut short": b'HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{"results": [',
    "no results": b'HTTP/1.0 200 OK\r\n\r\n{"results": []}',
}


@pytest.fixture(params=BROKEN)
def broken_service(request):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(BROKEN[request.param])

    # A port that is bound and not listening refuses connections, and nothing else can take it.
    with HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as mock:
        mock.server_bind()
        if is_up := BROKEN[request.param] is not None:
            mock.server_activate()
            threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{mock.server_port}")
        if is_up:
            mock.shutdown()


def test_a_broken_service_fails_the_splunk_search(tmp_path, broken_service):
    rows, [(level, message)] = splunk_search(tmp_path, broken_service, [{"ScriptBlockText": CRADLE}] * 60)
    assert ({row["whyflag_verdict"] for row in rows}, level, "60 of 60" in message) == (
        {"error"},
        "ERROR",
        True,
    )


@pytest.mark.parametrize("broken_service", ["down", "a login page"], indirect=True)
def test_a_broken_service_fails_the_cortex_job(tmp_path, broken_service):
    report = analyze(tmp_path, broken_service, dataType="other", data=CRADLE)
    assert (report["success"], bool(report["errorMessage"])) == (False, True)


@pytest.mark.anyio
async def test_the_kserve_client(server, highlights):
    from kserve import InferenceRESTClient, RESTConfig

    client, key = InferenceRESTClient(RESTConfig(protocol="v1")), {"Authorization": "Bearer new-key"}
    body = {"instances": [SCRIPT, {"text": HARMLESS, "top_k": 1}, 7]}
    assert await client.is_model_ready(server.url, "powershell")
    predicted = await client.infer(server.url, body, "powershell", headers=key)
    explained = await client.explain(server.url, "powershell", body, headers=key)
    await client.close()
    assert [each.get("verdict") for each in predicted["predictions"]] == ["malicious", "benign", None]
    first, second, bad = explained["explanations"]
    assert ([span["text"] for span in first["spans"]], len(second["spans"])) == (highlights, 1)
    assert bad == {"error": "the text must be a string"}


@pytest.fixture
def example_file(tmp_path, monkeypatch):
    monkeypatch.setenv("WHYFLAG_API_KEY", "new-key")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    (tmp_path / "a [1].ps1").write_bytes(SCRIPT.encode("utf-16"))
    return tmp_path / "a [1].ps1"


def test_the_curl_example(server, example_file, highlights):
    program("curl")
    answer = json.loads(
        subprocess.check_output(["sh", ROOT / "docs/examples/explain.sh", example_file, server.url])
    )
    assert [span["text"] for span in answer["spans"]] == highlights


def test_the_powershell_example_lands_on_the_spans_after_an_emoji(server, example_file, highlights):
    call = f"& '{ROOT}/docs/examples/explain.ps1' '{example_file}' {server.url} | ConvertTo-Json -Depth 4"
    answer = json.loads(subprocess.check_output([program("pwsh"), "-NoProfile", "-Command", call]))
    assert (answer["Verdict"], [each["Text"] for each in answer["Highlights"]]) == ("malicious", highlights)

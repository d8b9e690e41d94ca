import csv
import io
import json
import re
import subprocess
import sys

import pytest

from tests.events import as_xml
from tests.evtx_file import event_log
from tests.log_shapes import CONTEXT, FILES, LOGGED
from tests.support import CRADLE, HARMLESS, zipped
from whyflag.client import Client
from whyflag.triage.formats import FORMATS

HOSTILE = f"=1+1; echo '<img src=x> \x1b[2J \u202e'; {CRADLE}"


def log(*commands, **fields):
    return "\n".join(json.dumps({"CommandLine": each, **fields}) for each in commands)


def test_the_route_and_the_command_give_one_answer_for_every_shape(run, server):
    code, here = run(FILES)
    with Client(server.url, "new-key") as client:
        there = client.triage(dict(sorted(FILES.items()))).model_dump(mode="json")
    (finding,) = here["findings"]
    assert (code, finding["text"], finding["verdict"], finding["count"]) == (
        1,
        LOGGED,
        "malicious",
        len(FILES),
    )
    assert all(each | CONTEXT == each for each in finding["events"])
    assert here["summary"] == there["summary"]
    assert all(finding[name] == there["findings"][0][name] for name in ("text", "events", "behaviours"))


def test_findings_are_ranked_and_near_copies_keep_their_indicators(run):
    cradle, copy = (CRADLE.replace(".ps1", f"{number}.ps1") for number in (1, 2))
    files = {
        "a.xml": as_xml(HARMLESS, 1, 3),
        "b.jsonl": log(
            "wevtutil cl Security", HARMLESS, cradle, Computer="b", UtcTime="2026-01-02 00:00:00.5"
        ),
        "c.jsonl": log(copy, cradle, Computer="c", User="u", UtcTime="2026-01-02 00:00:00"),
    }
    _, triage = run(files)
    first = triage["findings"][0]
    assert [each["verdict"] for each in triage["findings"]] == ["malicious", "suspicious", "inconclusive"]
    assert (first["count"], first["hosts"], first["users"]) == (3, ["b", "c"], ["u"])
    assert (first["first_time"], first["last_time"]) == (
        "2026-01-02T00:00:00Z",
        "2026-01-02T00:00:00.500000Z",
    )
    assert [each["text"] for each in first["near_copies"]] == [copy]
    assert [each["value"] for each in first["near_copy_indicators"]] == ["http://192.0.2.7/a2.ps1"]
    assert [each["text"] for each in first["events"]] == [copy, cradle, cradle]
    assert triage["summary"]["verdicts"] == {"malicious": 3, "suspicious": 1, "inconclusive": 1, "benign": 1}
    assert run(files, "json", "--with-benign")[1]["findings"][-1]["text"] == HARMLESS


def test_only_what_changes_from_run_to_run_makes_a_near_copy(run):
    fetch = "certutil -urlcache -f http://{}/a.exe C:\\Users\\{}\\AppData\\{}.exe{}"
    alike = [fetch.format("192.0.2.7", *each, "") for each in (("al", "x1"), ("bo", "x22"))]
    others = [
        fetch.format("192.0.2.8", "al", "x1", ""),
        fetch.format("192.0.2.7", "al", "x1", " & del D:\\a"),
    ]
    texts = dict(zip("abcd", alike + others, strict=True))
    _, triage = run({f"{host}.jsonl": log(text, Computer=host) for host, text in texts.items()})
    assert sorted(each["hosts"] for each in triage["findings"]) == [["a", "b"], ["c"], ["d"]]
    for finding in triage["findings"]:
        whole = {each["text_sha256"]: each for each in (finding, *finding["near_copies"])}
        for event in finding["events"]:
            own = whole[event["text_sha256"]]
            assert event["text"] == own["text"] == texts[event["host"]]
            assert event["indicators"] == own["indicators"] + own["other_indicators"] != []
    for form in ("text", "csv"):
        assert f"on b: {alike[1]}" in run({}, form)[1]
    page = run({}, "html")[1]
    assert (page.count("Near copy 1"), page.count("<td>192[.]0[.]2[.]7</td>")) == (1, 1)
    assert all(f'id="{each}"' in page for each in re.findall(r'href="#([^"]+)"', page))


def test_past_a_findings_limits_no_text_and_no_host_is_lost(run, monkeypatch):
    monkeypatch.setattr("whyflag.triage.ranking._MOST_TEXTS", 2)
    monkeypatch.setattr("whyflag.triage.case._FIRST_EVENTS", 1)
    texts = [CRADLE.replace(".ps1", f"{number}.ps1") for number in range(3)]
    _, triage = run({f"{host}.jsonl": log(*texts, *texts, Computer=host) for host in "ab"})
    listed = [(each["host"], each["text"]) for finding in triage["findings"] for each in finding["events"]]
    assert sorted(listed) == [(host, text) for host in "ab" for text in texts]
    assert sorted(each["count"] for each in triage["findings"]) == [4, 8]
    assert sum(each["count"] for each in triage["timeline"]) == 12


def test_each_file_is_named_with_its_own_missing_parts(run):
    files = {f"{number}.xml": as_xml(HARMLESS, number, total) for number, total in ((1, 2), (2, 3))}
    found = {
        (*{each["source"] for each in finding["events"]}, finding["warnings"][0]["message"])
        for finding in run(files)[1]["findings"]
    }
    assert found == {("1.xml", "Of 2 parts, missing: 2."), ("2.xml", "Of 3 parts, missing: 1, 3.")}


@pytest.mark.parametrize("form", ["text", "html", "csv", "timesketch", "sarif"])
def test_the_route_gives_each_format_as_the_command_does(run, client, form):
    content = log(f"{CRADLE}; wevtutil cl Security; echo \xe9", Computer="a")
    here = run({"a.jsonl": content}, form)[1]
    answer = client.post("/triage", params={"name": "a.jsonl", "format": form}, content=content)
    assert here == (answer.json() if form == "sarif" else answer.text)
    assert answer.headers["content-type"] == f"{FORMATS[form].media_type}; charset=utf-8"
    assert client.post("/triage?format=pdf", content=content).status_code == 422


def test_one_text_is_judged_by_the_program_that_started_it(run):
    parents = {name: log("cmd /c dir", ParentImage=f"C:\\{name}") for name in ("explorer.exe", "WINWORD.EXE")}
    _, triage = run({f"{name}.json": content for name, content in parents.items()})
    assert [each["source"] for finding in triage["findings"] for each in finding["events"]] == [
        "WINWORD.EXE.json"
    ]
    assert triage["summary"]["verdicts"] == {"suspicious": 1, "benign": 1}


def test_parts_are_joined_across_files(run):
    _, triage = run({"1.xml": as_xml(CRADLE[:9], 1, 2), "2.xml": as_xml(CRADLE[9:], 2, 2)})
    assert [each["text"] for each in triage["findings"]] == [CRADLE]


def test_all_that_is_in_a_folder_is_accounted_for(run, tmp_path):
    (tmp_path / "linked").symlink_to(tmp_path.parent)
    quiet = {"quiet.evtx": event_log([{"EventID": "4624"}]), "._b.ps1": b"\0\x05\x16\x07", "a.md": "# Notes"}
    code, triage = run(quiet)
    assert (code, triage["summary"]["files_without_scripts"]) == (0, 1)
    assert [each["source"] for each in triage["summary"]["passed_over"]] == ["._b.ps1", "a.md", "linked"]
    code, triage = run({"._a.ps1": CRADLE, "__MACOSX/b.ps1": CRADLE, "bad.evtx": "no log"})
    assert (code, triage["findings"][0]["count"], triage["problems"][0]["source"]) == (3, 2, "bad.evtx")


def test_every_record_is_judged_or_known_or_listed(run):
    records = [
        {"CommandLine": HARMLESS},
        *[{"Channel": "Security", "EventID": 4624}] * 2,
        {"Channel": "System", "EventID": 7045, "ServiceName": "a"},
        *[{"type": "beacon", "data": "AAAA"}] * 3,
        {"ScriptBlockText": "-----BEGIN CMS-----"},
    ]
    code, triage = run({"a.jsonl": "\n".join(map(json.dumps, records))})
    counts = [
        triage["summary"][f"records{name}"] for name in ("", "_judged", "_without_scripts", "_not_understood")
    ]
    assert (code, counts) == (2, [8, 1, 2, 5])
    assert [(each["kind"], each["records"]) for each in triage["summary"]["without_code"]] == [
        ("Security event 4624", 2)
    ]
    listed = [(each["kind"], each["records"]) for each in triage["problems"]]
    assert listed == [(None, 1), ("System event 7045", 1), ("beacon", 3)]
    for form in ("text", "html", "csv"):
        assert "3 not understood (beacon)" in run({}, form)[1]


def test_a_triage_that_read_nothing_is_not_clean(run):
    assert run({"a.md": "# Notes"})[0] == 2


def test_a_parent_is_judged_once_unless_it_has_a_record_of_its_own(run):
    children = log("whoami", "hostname", ParentCommandLine=CRADLE, ParentProcessId=7, Computer="a")
    (finding,) = run({"a.jsonl": children})[1]["findings"]
    assert [(each["field"], each["pid"]) for each in finding["events"]] == [("ParentCommandLine", 7)]
    (finding,) = run({"b.jsonl": log(CRADLE, Computer="A")})[1]["findings"]
    assert [each["field"] for each in finding["events"]] == ["CommandLine"]


def test_the_command_and_the_routes_take_a_users_own_fields(run, client, tmp_path):
    content = json.dumps({"a": {"b": "wevtutil"}, "c": "pc7", "d": "wevtutil  cl Security"})
    options = ["command_line=a.b", "host=c"]
    assert run({"a.json": content})[1]["findings"][0]["events"][0]["host"] is None
    here = run({}, "json", "--with-benign", *(f"--field={each}" for each in options))[1]
    there = client.post("/triage", params={"field": options, "with_benign": True}, content=content).json()
    for triage in (here, there):
        assert {(each["events"][0]["field"], *each["hosts"]) for each in triage["findings"]} == {
            ("a.b", "pc7"),
            ("d", "pc7"),
        }
    assert client.post("/triage?field=comand=a", content=content).status_code == 422


def test_an_empty_list_ends_an_export_and_hides_no_record(run):
    assert run({"a.xml": "<Events>\n</Events>", "a.json": '{"results": []}'})[0] == 0
    record = {"winlog": {"event_data": {"ScriptBlockText": CRADLE}}, "results": []}
    assert run({"a.json": json.dumps(record)})[1]["findings"][0]["text"] == CRADLE


@pytest.mark.parametrize("form", ["text", "html", "csv"])
def test_a_logs_text_stays_text(run, form):
    _, output = run({"a.jsonl": log(HOSTILE, Computer="@<img src=x>\x1b", UtcTime="2026-01-02 03:04")}, form)
    assert ("U+001B" in output, {"\x1b", "\u202e"} & set(output)) == (True, set())
    if form == "html":
        assert "<img" not in output
        assert all(
            each in output
            for each in ("2026-01-02 03:04:00</time>", "Execution</td>", "192[.]0[.]2[.]7", "<i>1</i>")
        )
    if form == "csv":
        (row,) = csv.DictReader(io.StringIO(output.removeprefix("\ufeff")))
        assert (row["text"][:5], row["hosts"][:2]) == ("'=1+1", "'@")


def test_sarif_points_at_the_logs_line_and_describes_its_rule(run):
    (sarif,) = run({"my log.jsonl": log(HARMLESS, CRADLE, CRADLE)}, "sarif")[1]["runs"]
    (result,), (rule,) = sarif["results"], sarif["tool"]["driver"]["rules"]
    place = {"artifactLocation": {"uri": "my%20log.jsonl"}, "region": {"startLine": 2}}
    assert (result["locations"][0]["physicalLocation"], result["occurrenceCount"]) == (place, 2)
    assert all(rule[name]["text"] for name in ("shortDescription", "fullDescription", "help"))


def test_the_route_takes_bare_bytes_and_refuses_a_cut_form_or_too_many_scripts(client):
    assert (
        client.post("/triage?name=a.log", content=log(CRADLE)).json()["findings"][0]["events"][0]["source"]
        == "a.log"
    )
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    cut = client.post(
        "/triage", content='--b\r\nContent-Disposition: form-data; name="a"\r\n\r\nGet-', headers=form
    )
    many = client.post("/triage", content=log(*map(str, range(4097))))
    assert (cut.status_code, many.status_code) == (422, 413)


def test_the_route_reads_a_zip_as_the_command_does_and_refuses_one_past_a_limit(run, client):
    archive = zipped({"<b>\x1b/a.jsonl": log(CRADLE)})
    here, there = run({"c.zip": archive})[1], client.post("/triage?name=c.zip", content=archive).json()
    assert here["findings"][0]["events"] == there["findings"][0]["events"]
    assert "c.zip/<b><U+001B>/a.jsonl" in run({}, "text")[1]
    for _ in range(client.get("/models").json()["limits"]["max_archive_depth"]):
        archive = zipped({"in.zip": archive})
    assert client.post("/triage", files={"file": archive}).status_code == 413


def test_every_route_answers_as_the_docs_prefill_it(client):
    posts = {
        path: each["post"]
        for path, each in client.get("/openapi.json").json()["paths"].items()
        if "post" in each
    }
    assert len(posts) == 6
    for path, operation in posts.items():
        kind, body = next(iter(operation["requestBody"]["content"].items()))
        assert not any("default" in each["schema"] for each in operation.get("parameters", []))
        content = json.dumps(body["example"]) if kind == "application/json" else body["example"]
        answer = client.post(path.format(name="powershell"), content=content, headers={"Content-Type": kind})
        assert (answer.status_code, "malicious" in answer.text) == (200, True)


@pytest.mark.parametrize("module", ["pydantic", "whyflag.cli.local_model"])
def test_ctrl_c_while_the_command_loads_is_quiet(module):
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupting:
    def __set_name__(self, *_):  # Python turns an exception from here into a RuntimeError
        signal.raise_signal(signal.SIGINT)
    def find_spec(self, name, *_):
        if name == "{module}":
            type("Loading", (), dict(field=self))
sys.meta_path.insert(0, Interrupting())
import whyflag.__main__
"""
    ended = subprocess.run([sys.executable, "-c", code, "triage", "-"], capture_output=True)
    assert (ended.returncode, ended.stderr) == (130, b"")

"""Costly requests get a refusal or a bounded answer, and ordinary ones of the same size are served."""

import json
import socket
import sys
from contextlib import ExitStack

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient

from load_tests.benchmark_bounds import cost_of
from load_tests.costly_bodies import BODIES, ecs_record, packed
from load_tests.measure import SCRIPT
from load_tests.processes import ROOT, whyflag_server
from load_tests.traffic import Connection
from tests.events import as_xml
from tests.support import CRADLE, HARMLESS, filler, metric
from whyflag.api.app import create_app
from whyflag.schema import Limits
from whyflag.settings import Settings


@pytest.fixture(scope="module")
def plain():
    with whyflag_server() as process:
        yield process


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("a long key over 40,000 children", 200),
        ("a long namespace over 40,000 names", 413),
        ("44 MB of short strings", 413),
        ("45 MB of empty lists in _raw", 413),
        ("4.5 million XML elements", 413),
        ("49 MB of records, and an emoji", 200),
        ("punycode", 415),
    ],
)
def test_a_costly_body_takes_little_memory(plain, name, status):
    cost = cost_of(plain, BODIES[name]())
    assert (cost.status, cost.added_megabytes < 500) == (status, True)
    with httpx.Client(base_url=plain.url) as client:  # it was the rule that refused, not the last resort
        assert metric(client, "whyflag_worker_failures_total") == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it reads each thread's CPU time")
def test_with_one_thread_no_other_spins():
    def seconds():
        return {each.id: each.user_time + each.system_time for each in psutil.Process(pid).threads()}

    with whyflag_server(threads=1, engine="torch") as server:  # which keeps `imdb` in the main process
        pid, connection = server.process.pid, Connection(server)
        before = seconds()
        for number in range(20):
            body = json.dumps({"text": filler(2000, seed=number), "model": "imdb"}).encode()
            assert connection.send("POST", "/explain", body)[0] == 200
        spent = {thread: total - before.get(thread, 0) for thread, total in seconds().items()}
    del spent[pid]  # the event loop
    *others, model = sorted(spent.values())
    assert sum(others) < 0.5 * model  # the threads that wait for workers unpickle what they send


def test_a_script_under_a_long_key_is_still_found(client):
    record = {"k" * 5000: {"parent": {"CommandLine": HARMLESS}, "process": {"command_line": CRADLE}}}
    assert client.post("/explain/events", json={"events": [record]}).json()["results"][0]["text"] == CRADLE


def test_a_record_past_a_limit_fails_alone(client):
    events = [f"<Event>{'<a/>' * 100_001}</Event>", as_xml("<" * 100_001 + f' xmlns="{"a" * 300}"', 1, 1)]
    refused, answered = client.post("/explain/events", json={"events": events}).json()["results"]
    assert (refused["error"]["code"], answered["records"], "verdict" in answered) == ("too_large", [1], True)


def test_commas_inside_strings_are_not_values(client):
    events = [{"CommandLine": HARMLESS, "note": '#",' * 2_100_000}]
    assert "verdict" in client.post("/explain/events", json={"events": events}).json()["results"][0]


@pytest.mark.parametrize(
    ("charset", "status"),
    [
        *[
            (name, 415)
            for name in ["punycode", "IDNA", "unicode-escape", "zlib", "rot13", "a" * 300, "utf-9"]
        ],
        *[
            (name, 200)
            for name in ["UTF-8", "utf-16-le", "Windows-1251", "KOI8-U", "Shift_JIS", "ISO-8859-1"]
        ],
    ],
)
def test_only_real_character_sets_are_decoded(client, charset, status):
    response = client.post(
        "/explain", content=b"ab", headers={"Content-Type": f"text/plain; charset={charset}"}
    )
    assert response.status_code == status


def test_as_many_ordinary_records_as_the_limit_says_are_answered(client):
    most = client.get("/models").json()["limits"]["max_event_records"]
    events = [ecs_record(number % 300) for number in range(most)]
    results = client.post("/explain/events", content=json.dumps({"events": events}, indent=1)).json()[
        "results"
    ]
    assert [each["text"] for each in results] == [f"Get-Item {number % 300}" for number in range(most)]
    assert client.post("/explain/events", json={"events": [{}] * (most + 1)}).status_code == 413


def test_a_texts_answer_does_not_depend_on_its_neighbours(registry):
    texts = [packed(f"Get-Date #{number}" + " " * 400_000) for number in range(2)]
    with TestClient(create_app(Settings(cache_bytes=0), registry)) as client:
        _, second = client.post("/explain/batch", json={"texts": texts, "top_k": 0}).json()["results"]
        assert second == client.post("/explain", json={"text": texts[1], "top_k": 0}).json()
    assert second["layers"]


def test_well_compressed_scripts_are_read_whole_in_a_batch(client):
    texts = [packed(f"{'Get-Date;' * 3000} {CRADLE} #{number}") for number in range(5)]
    results = client.post("/explain/batch", json={"texts": texts}).json()["results"]
    assert [(each["verdict"], each["warnings"]) for each in results] == [("malicious", [])] * 5


def test_an_answer_past_its_limit_is_refused_and_not_counted(registry):
    with TestClient(create_app(Settings(max_answer_bytes=40_000), registry)) as client:
        statuses = [
            client.post("/explain/events", json={"events": [{"ScriptBlockText": SCRIPT}] * count}).status_code
            for count in (10, 2)
        ]
        assert (statuses, metric(client, "whyflag_verdicts_total")) == ([413, 200], 2)


@pytest.fixture(scope="module")
def cramped():
    with whyflag_server(max_body_bytes=9_000_000, api_keys="first,second") as process:
        yield process


@pytest.mark.parametrize("key", ["first", "second"])
def test_stalled_uploads_give_way(cramped, key):
    header = "POST /explain HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer first\r\n"
    header += "Content-Length: 9000000\r\n\r\n"
    with ExitStack() as stack:
        uploads = [
            stack.enter_context(socket.create_connection(("127.0.0.1", cramped.port), 60)) for _ in range(5)
        ]
        for upload in uploads:
            upload.sendall(header.encode() + b" " * 8_999_999)
        assert uploads[0].recv(100).startswith(b"HTTP/1.1 429")
        assert Connection(cramped, key).explain(f"#{' ' * 500_000}\n{CRADLE}")[1]["verdict"] == "malicious"


def test_answers_that_nobody_reads_give_way(cramped):
    body = f"#{' ' * 7_900_000}\nGet-Date".encode()
    header = "POST /explain?with_text=true&model=imdb HTTP/1.1\r\nHost: test\r\nContent-Type: text/plain\r\n"
    header += f"Authorization: Bearer first\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    with ExitStack() as stack:
        readers = []
        for _ in range(6):
            readers.append(stack.enter_context(socket.create_connection(("127.0.0.1", cramped.port), 60)))
            readers[-1].sendall(header.encode() + body)
            assert readers[-1].recv(12) == b"HTTP/1.1 200"
        received = [len(stack.enter_context(each.makefile("rb")).read()) for each in readers]
    assert received[0] < len(body) < received[-1]


def test_models_shows_every_limit_and_the_manual_explains_it(client):
    shown, manual = client.get("/models").json()["limits"], (ROOT / "docs/operations.md").read_text()
    assert [name for name in Limits.model_fields if not shown[name] or f"`{name}`" not in manual] == []

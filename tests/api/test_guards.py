"""Against a real server, since these are about sockets, headers and time."""

import socket

import httpx
import pytest

from load_tests.processes import whyflag_server
from tests.support import CRADLE

ROUTES = [
    "/explain",
    "/explain/batch",
    "/explain/events",
    "/triage",
    "/v1/models/imdb:predict",
    "/v1/models/imdb:explain",
]


@pytest.fixture(scope="module")
def strict():
    with whyflag_server(max_body_bytes=200_000, body_seconds=1) as process:
        yield process


def test_these_are_all_the_routes_that_take_text(server):
    paths = httpx.get(f"{server.url}/openapi.json").json()["paths"]
    assert {path.replace("{name}", "imdb") for path, methods in paths.items() if "post" in methods} == set(
        ROUTES
    )


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "given", [None, b"Bearer wrong", b"Bearer", b"Basic new-key", b"Bearer \xff", b"new-key"]
)
def test_text_needs_a_key(server, route, given):
    response = httpx.post(server.url + route, json={}, headers={"Authorization": given} if given else {})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("given", ["Bearer old-key", "bearer new-key"])
def test_either_key_works(server, given):
    response = httpx.post(f"{server.url}/explain", json={"text": CRADLE}, headers={"Authorization": given})
    assert response.json()["verdict"] == "malicious"


@pytest.mark.parametrize("route", ["/healthz", "/readyz", "/metrics", "/models", "/"])
def test_probes_and_the_page_need_no_key(server, route):
    assert httpx.get(server.url + route).status_code == 200


def test_a_request_id_is_kept_only_if_it_is_plain(server):
    ids = [
        httpx.get(f"{server.url}/models", headers={"X-Request-Id": given}).headers["X-Request-Id"]
        for given in ("case-42", '"><b>')
    ]
    assert ids[0] == "case-42"
    assert ids[1].isalnum()


def status_line(server, request):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"POST /explain HTTP/1.1\r\nHost: test\r\n" + request)
        return connection.recv(4096).partition(b"\r\n")[0].split()[1]


def test_a_declared_size_is_refused_before_its_body(strict):
    assert status_line(strict, b"Content-Length: 200001\r\n\r\n") == b"413"


def test_a_chunked_body_is_refused_before_its_end(strict):
    chunk = b"%x\r\n%s\r\n" % (70_000, b"a" * 70_000)
    assert status_line(strict, b"Transfer-Encoding: chunked\r\n\r\n" + 3 * chunk) == b"413"


def test_a_stalled_body_is_given_up(strict):
    assert status_line(strict, b"Content-Length: 100\r\n\r\n{") == b"408"

import asyncio
import hashlib
import json
import signal
import time
import zlib
from contextlib import closing
from dataclasses import replace

import pytest
import redis
from fastapi.testclient import TestClient

from load_tests.processes import redis_server, wait_until
from tests.support import CRADLE, HARMLESS, encoded_command, explainer_of, metric, program, random_bundle
from whyflag.api.app import create_app
from whyflag.model.manifest import Thresholds
from whyflag.schema import Options
from whyflag.serving import cache
from whyflag.serving.cache import MemoryStore, cache_key
from whyflag.serving.metrics import Metrics
from whyflag.serving.sealing import CacheKey, secret_of
from whyflag.serving.submission import submit
from whyflag.settings import Settings

SCRIPT = "$password = 'hunter2'; " + encoded_command(CRADLE)


@pytest.fixture
def server():
    program("redis-server")
    with redis_server() as running:
        yield running


@pytest.fixture
def store(server):
    with redis.Redis("127.0.0.1", server.port) as connection:
        yield connection


@pytest.fixture
def client(registry, server, monkeypatch):
    monkeypatch.setattr(cache, "REDIS_SECONDS", 0.5)  # so that a busy machine is not taken for a fault
    monkeypatch.setattr(cache, "REDIS_REST_SECONDS", 0.1)
    with TestClient(create_app(Settings(redis_url=f"redis://127.0.0.1:{server.port}"), registry)) as client:
        yield client


def answer(client):
    """Whether it was cached, and the rest of it."""
    body = client.post("/explain", json={"text": SCRIPT}).json()
    return body.pop("cached"), body


def test_an_entry_expires_holds_no_text_and_rebuilds_the_answer(client, store):
    (was_cached, first), second = answer(client), answer(client)
    assert (was_cached, second) == (False, (True, first))
    (key,) = store.keys()
    assert 0 < store.ttl(key) <= Settings().cache_seconds
    stored = key + store.get(key)
    digest = first["text_sha256"]
    shown = (b"hunter2", b"DownloadString", b"malicious", digest.encode(), bytes.fromhex(digest))
    assert not any(word in stored for word in shown)
    assert len(zlib.compress(store.get(key))) > len(store.get(key))


def test_only_the_text_opens_its_entry():
    text = SCRIPT.encode()
    key = CacheKey.derived(secret_of(text), "purpose")
    sealed, digest = key.sealed(b"entry"), hashlib.sha256(text).digest()
    assert (key.opened(sealed), sealed == key.sealed(b"entry")) == (b"entry", False)
    others = [
        CacheKey.derived(secret_of(text + b" "), "purpose"),
        CacheKey.derived(secret_of(text), "another"),
        CacheKey.derived(digest, "purpose"),
        CacheKey.derived(secret_of(digest), "purpose"),
        CacheKey(key.name, digest),
        CacheKey(key.name, bytes.fromhex(key.name.removeprefix("whyflag:"))),
    ]
    assert [each.opened(sealed) for each in others] == [None] * len(others)
    assert repr(key._key) not in repr(key)


def test_a_hit_in_another_context_gets_that_contexts_verdict(client):
    answers = [
        client.post("/explain", json={"text": "cmd /c whoami", "context": {"parent": each}}).json()
        for each in ("explorer.exe", "winword.exe", "cmd.exe")
    ]
    found = [(each["cached"], each["verdict"] == "benign") for each in answers]
    assert found == [(False, True), (True, False), (True, True)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda store, key: store.set(key, b"\xff junk"),
        lambda store, key: store.setbit(key, 800, 1 - store.getbit(key, 800)),
        lambda store, key: (store.delete(key), store.lpush(key, "a list")),
    ],
    ids=["junk", "one-bit", "wrong-type"],
)
def test_a_corrupt_entry_is_a_miss_and_is_replaced(client, store, damage):
    _, right = answer(client)
    damage(store, store.keys()[0])
    assert [answer(client), answer(client)] == [(False, right), (True, right)]
    assert metric(client, "whyflag_cache_errors_total") == 1


def test_a_triage_has_the_highlights_of_what_it_flags_whatever_was_cached(client):
    text = f'powershell -c "{HARMLESS}"'

    def findings(parent):
        record = {"EventID": 1, "CommandLine": text, "ParentImage": parent}
        return client.post("/triage?name=log.json", content=json.dumps(record)).json()["findings"]

    assert findings("explorer.exe") == []
    assert metric(client, 'whyflag_stage_seconds_count{stage="rescore"}') == 0
    (finding,) = findings("winword.exe")
    assert finding["spans"] == client.post("/explain", json={"text": text}).json()["spans"] != []


def test_a_full_redis_costs_only_the_caching(client, store):
    store.config_set("maxmemory", 1)
    assert [answer(client)[0], answer(client)[0]] == [False, False]
    store.config_set("maxmemory", 0)
    assert [answer(client)[0], answer(client)[0]] == [False, True]


def test_caching_resumes_after_redis_is_frozen_and_after_it_is_killed(client, server):
    _, right = answer(client)
    server.process.send_signal(signal.SIGSTOP)
    assert answer(client) == (False, right)
    server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: answer(client) == (True, right))
    server.process.kill()
    server.process.wait()
    assert answer(client) == (False, right)
    with redis_server(server.port):
        wait_until(lambda: answer(client) == (True, right))


@pytest.mark.anyio
async def test_a_busy_event_loop_is_not_taken_for_a_silent_redis(server, store, monkeypatch):
    monkeypatch.setattr(cache, "REDIS_SECONDS", 0.4)
    store.set("key", b"value")
    own = cache.RedisStore(f"redis://127.0.0.1:{server.port}", 600, Metrics())
    asyncio.get_running_loop().call_soon(time.sleep, 0.5)
    assert await own.get("key") == b"value"
    await own.close()


@pytest.mark.anyio
async def test_a_connection_that_is_slow_to_make_is_kept(server):
    connections = 0

    async def copy(reader, writer):
        with closing(writer):
            while data := await reader.read(65_536):
                writer.write(data)

    async def relay(reader, writer):
        nonlocal connections
        connections += 1
        await asyncio.sleep(5 * cache.REDIS_SECONDS)
        answers, commands = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(copy(reader, commands), copy(answers, writer))

    async with await asyncio.start_server(relay, "127.0.0.1") as proxy, asyncio.timeout(60):
        store = cache.RedisStore(f"redis://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", 600, Metrics())
        while await store.get("key") != b"value":
            await store.put("key", b"value")
            await asyncio.sleep(0.1)
        await store.close()
    assert connections == 1


def test_the_key_covers_everything_that_changes_the_answer(monkeypatch):
    bundle = random_bundle()
    plain, stricter = explainer_of(bundle), explainer_of(bundle)
    stricter.thresholds = Thresholds(positive=0.9)
    retrained = explainer_of(
        replace(bundle, manifest=bundle.manifest.model_copy(update={"checksums": {"a": "b"}}))
    )
    options = [{}, {"top_k": 3}, {"method": "on-manifold"}, {"norm_threshold": 0.2}, {"target": "negative"}]
    keys = [cache_key(plain, submit("a", Options(**each))) for each in options]
    keys += [
        cache_key(plain, submit("b", Options())),
        *(cache_key(each, submit("a", Options())) for each in (stricter, retrained)),
    ]
    monkeypatch.setattr(cache, "EXPLAINER_VERSION", cache.EXPLAINER_VERSION + 1)
    assert len({*keys, cache_key(plain, submit("a", Options()))}) == len(keys) + 1


@pytest.mark.anyio
async def test_the_memory_store_is_bounded_and_expires():
    store = MemoryStore(10_000, seconds=600)
    for number in range(100):
        await store.put(str(number), b"x" * 500)
    await store.put("too large", b"x" * 20_000)
    assert [number for number in range(100) if await store.get(str(number))] == list(range(90, 100))
    brief = MemoryStore(10_000, seconds=0.01)
    await brief.put("key", b"value")
    await asyncio.sleep(0.05)
    assert await brief.get("key") is None

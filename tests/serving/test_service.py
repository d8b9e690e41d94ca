"""The queues. With the gate, the model stays in the main process, as it does on a GPU."""

import asyncio
import json
import sys
import time
from contextlib import asynccontextmanager
from functools import partial
from unittest.mock import Mock

import pytest
from fastapi.testclient import TestClient

from load_tests.costly_bodies import packed
from tests.serving.gate import Gate, until
from tests.support import CRADLE, HARMLESS, assert_same_answer, encoded_command
from whyflag.api.app import create_app
from whyflag.errors import ModelError, NotReadyError, OverloadedError, WhyflagError, WorkerMemoryError
from whyflag.explain.pipeline import steps
from whyflag.schema import Explanation, Options
from whyflag.serving import jobs
from whyflag.serving.request import explain_all
from whyflag.serving.service import Service
from whyflag.serving.sharing import SharedWork
from whyflag.serving.submission import submit
from whyflag.settings import Settings

pytestmark = pytest.mark.anyio

MEDIUM = f"Write-Host '{'complete ' * 20_000}'\n"  # many tokens, and quick to read
LARGE = f"Write-Host '{'complete ' * 70_000}'\n"
PACKED = packed(MEDIUM)


@pytest.fixture
def gate(registry, monkeypatch):
    explainer = registry.get("powershell")
    monkeypatch.setattr("whyflag.serving.models.runs_in_workers", lambda _: False)
    monkeypatch.setattr(explainer, "find", gate := Gate(explainer.find))
    yield gate
    gate.open.set()


@asynccontextmanager
async def serving(registry, **settings):
    service = Service(registry, Settings(**settings))
    service.start()
    try:
        yield service
    finally:
        await service.stop()


async def explain_each(service, texts, caller="first", seconds=600):
    items = [submit(text, Options()) for text in texts]
    return await explain_all(service, caller, "powershell", items, time.monotonic() + seconds)


async def explain(service, text, caller="first"):
    (result,) = await explain_each(service, [text], caller)
    if isinstance(result, WhyflagError):
        raise result
    return result


async def occupy(service, gate, text=HARMLESS):
    task = asyncio.create_task(explain(service, text))
    await until(lambda: gate.batches)
    return task


async def enqueue(service, text, caller="first"):
    before, task = service.admission.held, asyncio.create_task(explain(service, text, caller))
    await until(lambda: service.admission.held > before)
    return task


@pytest.mark.parametrize("in_workers", [True, False])
async def test_a_text_gets_the_librarys_answer_alone_and_among_others(
    registry, powershell, monkeypatch, in_workers
):
    monkeypatch.setattr("whyflag.serving.models.runs_in_workers", lambda each: in_workers and each.knowledge)
    texts = [CRADLE, encoded_command(CRADLE), "", packed(MEDIUM + CRADLE), "powershell -e ZQBjAGgAb"]
    async with serving(registry, cache_bytes=0) as service:
        alone = [await explain(service, text) for text in texts]
        together = await asyncio.gather(*(explain(service, text) for text in texts))
    for text, *answers in zip(texts, alone, together, strict=True):
        expected = powershell.explain(text)
        for answer in (Explanation(**json.loads(each.json)) for each in answers):
            assert_same_answer(answer, expected)
            assert (answer.warnings, answer.indicators) == (expected.warnings, expected.indicators)
            assert dict(answer.evidence or {}) == pytest.approx(dict(expected.evidence or {}), abs=1e-4)


async def test_identical_requests_share_one_computation_even_if_the_first_leaves(registry, gate, monkeypatch):
    monkeypatch.setattr("whyflag.serving.sharing._CLOSE_SECONDS", 60)  # a worker may be slow to start
    async with serving(registry) as service:
        first = await occupy(service, gate, CRADLE)
        others = [asyncio.create_task(explain(service, CRADLE)) for _ in range(3)]
        await until(lambda: [each.waiting for each in service.in_progress._in_progress.values()] == [4])
        first.cancel()
        gate.open.set()
        assert [result.verdict for result in await asyncio.gather(*others)] == ["malicious"] * 3
        assert service.admission.held == 0
    assert gate.batches == [[CRADLE]]


async def test_a_full_queue_refuses_its_filler_and_serves_another_caller(registry, gate):
    async with serving(registry, max_queued_tokens=1500, batch_tokens=1) as service:
        accepted = [await occupy(service, gate), *[await enqueue(service, f"echo {n}") for n in range(4)]]
        with pytest.raises(OverloadedError):
            await explain(service, "echo late")
        accepted.append(await enqueue(service, CRADLE, "second"))
        gate.open.set()
        await asyncio.gather(*accepted)
        assert (await explain(service, "echo late")).verdict == "benign"
    assert sorted(gate.texts) == sorted([HARMLESS, CRADLE, "echo late", *(f"echo {n}" for n in range(4))])


@pytest.mark.parametrize(
    "text", [CRADLE, encoded_command(CRADLE), PACKED], ids=["plain", "encoded", "packed"]
)
async def test_a_cache_hit_is_answered_while_the_model_is_stuck_and_its_queue_full(registry, gate, text):
    async with serving(registry, max_queued_tokens=100) as service:
        gate.open.set()
        await explain(service, text)
        gate.open.clear(), gate.batches.clear()
        stuck = await occupy(service, gate)
        with pytest.raises(OverloadedError):
            await explain(service, "echo new")
        assert (await explain(service, text)).cached
        assert not stuck.done()
        stuck.cancel()


@pytest.mark.parametrize(
    ("text", "smaller"),
    [(MEDIUM, [""]), (PACKED, [""]), (LARGE, ["", MEDIUM])],
    ids=["medium", "packed", "large"],
)
async def test_smaller_texts_are_answered_in_the_middle_of_a_large_one(
    registry, gate, monkeypatch, text, smaller
):
    monkeypatch.setattr("whyflag.serving.sizes.MOST_MEDIUM_TOKENS", 60_000)  # so that LARGE is quick to read
    async with serving(registry, max_queued_tokens=5000) as service:
        large = await occupy(service, gate, text)
        for opening in smaller:
            assert (await explain(service, opening + CRADLE)).verdict == "malicious"
        assert not large.done()
        large.cancel()


async def test_a_long_batch_neither_refuses_nor_holds_up_other_requests(registry, gate, monkeypatch):
    async with serving(registry, max_queued_tokens=5000) as service:
        # The order in which workers get the jobs. The order in which they finish depends on the clock.
        monkeypatch.setattr(service.pool._threads, "submit", hand := Mock(wraps=service.pool._threads.submit))
        batch = asyncio.create_task(explain_each(service, [f"echo {n}" for n in range(100)]))
        await until(lambda: gate.batches and service.pool.waiting == 16 - service.pool.size)
        other = await enqueue(service, CRADLE)
        await until(lambda: service.pool.waiting == 17 - service.pool.size)
        gate.open.set()
        await asyncio.gather(batch, other)
    assert ["DownloadString" in repr(each) for each in hand.call_args_list].index(True) < 20


async def test_a_script_that_a_request_repeats_is_computed_once(registry, gate):
    gate.open.set()
    async with serving(registry, cache_bytes=0) as service:
        results = await explain_each(service, [CRADLE] * 100)
    assert ({each.verdict for each in results}, gate.texts) == ({"malicious"}, [CRADLE])


@pytest.mark.parametrize("text", [MEDIUM, HARMLESS], ids=["medium", "small"])
async def test_work_that_nobody_waits_for_is_dropped_even_half_way(registry, gate, text):
    async with serving(registry) as service:
        running, waiting = await occupy(service, gate, text), await enqueue(service, text + " a")
        waiting.cancel()
        await asyncio.wait([waiting])
        running.cancel()
        assert (await explain(service, f"{text}\n{CRADLE}")).verdict == "malicious"  # the gate never opens
        assert service.admission.held == 0
    assert set(gate.texts) == {text, f"{text}\n{CRADLE}"}


async def test_a_model_error_fails_its_request_and_a_dead_device_fails_the_probes(registry, gate):
    gate.open.set()
    with TestClient(create_app(Settings(), registry)) as client:
        failed = client.post("/explain", json={"text": "poison"})
        assert (failed.json()["error"]["code"], "poison" in failed.text) == (ModelError.code, False)
        assert client.post("/explain", json={"text": HARMLESS}).json()["verdict"] == "benign"
        gate.is_broken = True
        assert client.post("/explain", json={"text": CRADLE}).status_code == 500
        await until(lambda: client.get("/healthz").status_code == 503)
        assert (
            client.get("/readyz").status_code == client.post("/explain", json={"text": ""}).status_code == 503
        )
        assert "whyflag_healthy 0.0" in client.get("/metrics").text


async def test_what_was_found_outlives_a_worker_that_is_stopped(registry, monkeypatch):
    async def reports_and_is_stopped(caller, explainer, job, size, reply):
        _, (analysis,) = next(steps(explainer, [job.keywords["subject"]], Options()))
        await reply(analysis)
        raise WorkerMemoryError

    async with serving(registry) as service:
        monkeypatch.setattr(service.pool, "with_model", reports_and_is_stopped)
        answers = [json.loads(each.json) for each in await explain_each(service, [CRADLE, HARMLESS])]
    assert [(each["verdict"] == "inconclusive", each["warnings"][0]["code"]) for each in answers] == [
        (False, "memory_limit"),
        (True, "memory_limit"),
    ]


def test_a_slow_text_is_reported_after_each_step(powershell, monkeypatch):
    monkeypatch.setattr(jobs, "_REPORT_SECONDS", -1)
    monkeypatch.setattr(jobs, "ask", (reports := []).append)
    subject, deadline = submit(CRADLE, Options()).subject, time.monotonic() + 600
    assert jobs.analysed(powershell, subject=subject, options=Options(), deadline=deadline).entry
    assert [each.assessment.prediction.is_scored for each in reports] == [False, False, True]
    assert all(each.document.behaviours for each in reports)


async def test_a_stuck_model_thread_leaves_the_verdict_to_the_rules_and_fails_the_probes(registry, gate):
    gate.is_stuck = True
    with TestClient(app := create_app(Settings(deadline_seconds=2), registry)) as client:
        app.state.service.pool.start()
        results = client.post("/explain/batch", json={"texts": [CRADLE, HARMLESS]}).json()["results"]
        assert [each["verdict"] in ("malicious", "suspicious") for each in results] == [True, False]
        assert results[1]["verdict"] == "inconclusive"
        assert [each["warnings"][0]["code"] for each in results] == ["deadline"] * 2
        with pytest.raises(NotReadyError):
            await until(app.state.service.check_healthy)
        gate.open.set()


async def test_texts_that_are_never_reached_are_inconclusive_and_are_not_cached(registry):
    async with serving(registry) as service:
        late = await explain_each(service, [HARMLESS, LARGE], seconds=0)
        assert [each.verdict for each in late] == ["inconclusive"] * 2
        again = await explain(service, HARMLESS)
        assert (again.verdict, again.cached, service.admission.held) == ("benign", False, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")
@pytest.mark.parametrize(
    ("limit", "code"),
    [({"worker_memory_bytes": 5_000_000}, "memory_limit"), ({"worker_seconds": 0.2}, "time_limit")],
)
async def test_a_text_past_a_workers_limit_is_inconclusive_and_alone_in_that(registry, limit, code):
    async with serving(registry, **limit) as service:
        large, small = await explain_each(service, ["Get-Date\n" * 70_000, HARMLESS])
    assert (large.verdict, small.verdict) == ("inconclusive", "benign")
    assert [each["code"] for each in json.loads(large.json)["warnings"]] == [code]


async def test_work_is_shared_only_with_a_request_of_much_the_same_deadline():
    shared = SharedWork()
    runs = [shared.run("key", each, partial(asyncio.sleep, 0, each)) for each in (60, 61, 10, 100)]
    assert await asyncio.gather(*runs) == [60, 60, 10, 100]

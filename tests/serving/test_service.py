"""The queue, driven by a gate in front of the model and never by the clock."""

import asyncio
import base64
import gzip
import threading
from contextlib import asynccontextmanager

import pytest

from tests.support import CRADLE, HARMLESS
from whyflag import turns
from whyflag.errors import DeadlineError, ModelError, NotReadyError, OverloadedError
from whyflag.schema import Options
from whyflag.serving.process import usable_cores
from whyflag.serving.service import Service
from whyflag.settings import Settings

LARGE = "Get-Date\n" * 20_000
PACKED = f"$a = '{base64.b64encode(gzip.compress(LARGE.encode())).decode()}'"
SLOW = "echo slow"
PAUSING = ([LARGE], [PACKED], [SLOW])  # these keep the thread busy, where the rest block it


class Gate:
    """Records each batch, holds it until `open` is set, and fails on a poisoned text."""

    def __init__(self, find):
        self.find, self.batches, self.open, self.broken = find, [], threading.Event(), False

    def __call__(self, jobs):
        texts = [job.text for job in jobs]
        self.batches.append(texts)
        while texts in PAUSING and not self.open.wait(0.005):
            turns.pause()
        assert self.batches[0] in PAUSING or self.open.wait(60)
        if self.broken or "poison" in texts:
            raise RuntimeError("a fault that quotes the text: poison")
        return self.find(jobs)


@pytest.fixture
def gate(registry, monkeypatch):
    explainer = registry.get("powershell")
    monkeypatch.setattr(explainer, "find", Gate(explainer.find))
    return explainer.find


@asynccontextmanager
async def serving(registry, gate, **settings):
    service = Service(registry, Settings(**settings))
    service.start()
    try:
        yield service
    finally:
        gate.open.set()
        await service.stop()


async def ask(service, text):
    task = asyncio.create_task(service.explain(text, "powershell", Options()))
    await asyncio.sleep(0.01)
    return task


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


async def occupy(service, gate, text=HARMLESS):
    task = await ask(service, text)
    await until(lambda: gate.batches)
    return task


@pytest.mark.anyio
async def test_a_lone_request_runs_at_once_and_waiting_ones_share_a_batch(registry, gate):
    async with serving(registry, gate, batch_tokens=1000) as service:
        tasks = [await occupy(service, gate), *[await ask(service, f"echo {n}") for n in range(5)]]
        gate.open.set()
        await asyncio.gather(*tasks)
    assert [len(batch) for batch in gate.batches] == [1, 3, 2]


@pytest.mark.anyio
async def test_identical_requests_share_one_computation_even_if_the_first_leaves(registry, gate):
    async with serving(registry, gate) as service:
        first, *others = [
            await occupy(service, gate, CRADLE),
            *[await ask(service, CRADLE) for _ in range(3)],
        ]
        first.cancel()
        gate.open.set()
        assert [result.verdict for result in await asyncio.gather(*others)] == ["malicious"] * 3
    assert gate.batches == [[CRADLE]]


@pytest.mark.anyio
async def test_a_full_queue_refuses_and_then_recovers(registry, gate):
    async with serving(registry, gate, max_queued_tokens=500) as service:
        accepted = [await occupy(service, gate), await ask(service, CRADLE)]
        with pytest.raises(OverloadedError):
            await (await ask(service, "echo late"))
        gate.open.set()
        await asyncio.gather(*accepted)
        assert (await (await ask(service, "echo late"))).verdict == "benign"


@pytest.mark.anyio
async def test_work_past_its_deadline_is_dropped(registry, gate):
    async with serving(registry, gate, deadline_seconds=2) as service:
        for task in [await occupy(service, gate), await ask(service, CRADLE)]:
            with pytest.raises(DeadlineError):
                await task
        await asyncio.sleep(0.05)
        gate.open.set()
        await (await ask(service, "echo next"))
    assert gate.batches == [[HARMLESS], ["echo next"]]


@pytest.mark.anyio
@pytest.mark.parametrize("text", [LARGE, PACKED], ids=["large", "packed"])
async def test_smaller_texts_are_answered_in_the_middle_of_a_large_one(registry, gate, text):
    async with serving(registry, gate) as service:
        large = await occupy(service, gate, text)
        for smaller in (CRADLE, "Get-Date\n" * 4500 + CRADLE):
            assert (await (await ask(service, smaller))).verdict == "malicious"
        assert not large.done()
        gate.open.set()
        await large


@pytest.mark.anyio
async def test_a_long_batch_neither_refuses_nor_holds_up_other_requests(registry, gate):
    async with serving(registry, gate, max_queued_tokens=5000) as service:
        batch = asyncio.create_task(
            service.explain_all([(f"echo {n}", "powershell", Options()) for n in range(100)])
        )
        await until(lambda: gate.batches)
        other = await ask(service, CRADLE)
        gate.open.set()
        await asyncio.gather(batch, other)
    assert [text for each in gate.batches for text in each].index(CRADLE) <= 16


@pytest.mark.anyio
@pytest.mark.parametrize("text", [LARGE, SLOW], ids=["large", "slow"])
async def test_a_text_that_nobody_waits_for_stops_half_way(registry, gate, text):
    async with serving(registry, gate) as service:
        (await occupy(service, gate, text)).cancel()
        # The second is too large to run in the first one's pauses, and the gate never opens.
        assert (await (await ask(service, LARGE + CRADLE))).verdict == "malicious"


@pytest.mark.anyio
async def test_a_model_error_fails_only_its_own_request(registry, gate):
    async with serving(registry, gate) as service:
        tasks = [await occupy(service, gate), await ask(service, "poison"), await ask(service, CRADLE)]
        gate.open.set()
        _, failed, answered = await asyncio.gather(*tasks, return_exceptions=True)
        assert ["poison", CRADLE] in gate.batches
        assert (type(failed), answered.verdict) == (ModelError, "malicious")
        assert "poison" not in str(failed)
        assert (await (await ask(service, "echo next"))).verdict == "benign"


def test_a_dead_device_fails_the_probes(client, gate):
    gate.open.set()
    gate.broken = True
    assert client.post("/explain", json={"text": CRADLE}).status_code == 500
    asyncio.run(until(lambda: client.get("/healthz").status_code == 503))
    assert client.get("/readyz").status_code == client.post("/explain", json={"text": ""}).status_code == 503
    assert "whyflag_healthy 0.0" in client.get("/metrics").text


@pytest.mark.anyio
async def test_a_stuck_model_thread_fails_the_probes(registry, gate):
    async with serving(registry, gate, deadline_seconds=0.5) as service:
        with pytest.raises(DeadlineError):
            await (await occupy(service, gate))
        with pytest.raises(NotReadyError):
            await until(service.check_healthy)


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "100000 100000\n"},
        {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"},
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert usable_cores(tmp_path) == 64
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == 1

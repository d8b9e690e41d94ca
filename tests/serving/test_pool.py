import asyncio
import os
import sys
import time
from functools import partial

import pytest

from whyflag.cores import usable_cores
from whyflag.errors import InvalidInputError, WorkerError
from whyflag.serving.metrics import Metrics
from whyflag.serving.pool import WorkerPool, default_size
from whyflag.serving.sizes import Size
from whyflag.text.checks import checked_utf8

pytestmark = pytest.mark.anyio
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")

FOREVER = partial(time.sleep, 600)


@pytest.fixture
def make_pool(request):
    def make(cpu_seconds=None):
        pool = WorkerPool([], 3, metrics := Metrics(), cpu_seconds, memory_bytes=300_000_000)
        request.addfinalizer(pool.close)
        return pool, metrics

    return make


@pytest.mark.parametrize(
    ("job", "status", "cause"),
    [
        (partial(os._exit, 1), 500, "fault"),
        (partial(sum, range(10**12)), 504, "time"),
        pytest.param(partial(bytearray, 400_000_000), 413, "memory", marks=linux_only),
    ],
    ids=["dies", "time", "memory"],
)
async def test_a_failed_worker_fails_only_its_own_job_and_is_replaced(make_pool, job, status, cause):
    pool, metrics = make_pool(cpu_seconds=0.5)
    first = await pool.run("a", os.getpid, Size.MEDIUM)
    failed, *others = await asyncio.gather(
        pool.run("a", job, Size.MEDIUM),
        *(pool.run("b", partial(abs, -n), Size.SMALL) for n in range(50)),
        return_exceptions=True,
    )
    assert (failed.status, others) == (status, list(range(50)))
    assert metrics.registry.get_sample_value("whyflag_worker_failures_total", {"cause": cause}) == 1
    assert await pool.run("a", os.getpid, Size.MEDIUM) != first


async def test_a_job_within_the_limits_keeps_its_worker(make_pool):
    pool, _ = make_pool()
    first = await pool.run("a", os.getpid, Size.MEDIUM)
    assert len(await pool.run("a", partial(bytes, 20_000_000), Size.MEDIUM)) == 20_000_000
    with pytest.raises(InvalidInputError, match="must be a string"):
        await pool.run("a", partial(checked_utf8, 7), Size.MEDIUM)
    assert await pool.run("a", os.getpid, Size.MEDIUM) == first


async def test_time_without_the_cpu_does_not_count(make_pool):
    pool, _ = make_pool(cpu_seconds=0.2)
    assert await pool.run("a", partial(time.sleep, 0.5), Size.SMALL) is None


async def test_a_fault_in_a_job_quotes_no_text(make_pool, caplog):
    pool, _ = make_pool()
    with pytest.raises(WorkerError, match="ValueError") as caught:
        await pool.run("a", partial(int, "hunter2"), Size.SMALL)
    assert caplog.records
    assert "hunter2" not in str(caught.value) + str([vars(record) for record in caplog.records])


@pytest.mark.parametrize("size", [Size.MEDIUM, Size.LARGE])
async def test_long_jobs_leave_a_worker_for_shorter_ones_and_end_with_their_requests(make_pool, size):
    pool, _ = make_pool()
    long_jobs = [asyncio.create_task(pool.run("a", FOREVER, size)) for _ in range(4)]
    await asyncio.sleep(0)
    async with asyncio.timeout(120):
        assert await pool.run("a", partial(abs, -1), Size(size - 1)) == 1
        for job in long_jobs:
            job.cancel()
        assert await pool.run("a", partial(abs, -2), size) == 2


async def test_a_pool_whose_workers_cannot_start_is_unhealthy(make_pool, monkeypatch):
    monkeypatch.setattr("whyflag.serving.models.install", os._exit)  # which its argument makes fail
    pool, _ = make_pool()
    assert pool.healthy
    for _ in range(9):
        with pytest.raises(WorkerError):
            await pool.run("a", os.getpid, Size.SMALL)
        if not pool.healthy:
            break
    assert not pool.healthy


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


@pytest.mark.parametrize(("cores", "workers"), [(1, 3), (4, 4), (64, 8)])
def test_the_pool_is_sized_from_the_cores(monkeypatch, cores, workers):
    monkeypatch.setattr("whyflag.serving.pool.usable_cores", lambda: cores)
    assert default_size() == workers

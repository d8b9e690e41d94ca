import asyncio

import pytest

from tests.serving.gate import Gate, until
from tests.support import CRADLE
from whyflag.errors import ModelError
from whyflag.explain.pipeline import Job
from whyflag.schema import Options
from whyflag.serving.metrics import Metrics
from whyflag.serving.model_thread import ModelThread

pytestmark = pytest.mark.anyio


@pytest.fixture
def gate(powershell):
    return Gate(powershell.find)


@pytest.fixture
def queue_up(powershell, gate):
    """The first text holds the model, and the others wait in the order given. A batch has room for three."""
    thread = ModelThread(1000, 600, Metrics())
    thread.start()

    async def queue_up(*texts):
        tasks = []
        for text in texts:
            job, caller = (
                Job(powershell.reader.read(text), Options()),
                "second" if text == CRADLE else "first",
            )
            tasks.append(asyncio.create_task(thread.run(caller, powershell, gate, job, 300)))
            await until(lambda: gate.batches and len(thread.queue) == len(tasks) - 1)
        return tasks

    yield queue_up
    thread.stop(60)


async def test_a_lone_text_runs_at_once_and_waiting_ones_share_a_batch_with_callers_in_turn(gate, queue_up):
    tasks = await queue_up("a", "b", "c", "d", "e", CRADLE)
    gate.open.set()
    await asyncio.gather(*tasks)
    assert gate.batches == [["a"], ["b", CRADLE, "c"], ["d", "e"]]


async def test_an_error_fails_only_its_own_text(gate, queue_up):
    tasks = await queue_up("a", "poison", CRADLE)
    gate.open.set()
    _, failed, found = await asyncio.gather(*tasks, return_exceptions=True)
    assert ["poison", CRADLE] in gate.batches
    assert (type(failed), found.prediction.label) == (ModelError, "malicious")
    assert "poison" not in str(failed)

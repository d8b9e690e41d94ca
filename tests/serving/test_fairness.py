import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from whyflag.errors import OverloadedError
from whyflag.serving.admission import Admission, Claim
from whyflag.serving.body_budget import Body, BodyBudget
from whyflag.serving.fairness import FairSemaphore
from whyflag.serving.sizes import Size


def admitted(admission, caller, tokens=100):
    """How many more requests of that size the caller gets in."""
    count = 0
    with suppress(OverloadedError):
        while count < 10_000:
            Claim(admission, caller).admit({"text": tokens})
            count += 1
    return count


def test_each_newcomer_gets_an_equal_share_up_to_a_hard_limit():
    admission = Admission(1200, 1)
    assert [admitted(admission, caller) for caller in "abcde"] == [12, 6, 4, 2, 0]
    assert admitted(admission, "a", tokens=9000) == 1  # the next class has a budget of its own


@pytest.mark.parametrize(("seconds", "room"), [(0.001, 80), (0.025, 40), (10, 10)])
def test_the_queue_holds_what_is_answered_in_its_time(monkeypatch, seconds, room):
    admission, now = Admission(8000, queue_seconds=1), [0]
    monkeypatch.setattr("whyflag.serving.admission.time", SimpleNamespace(monotonic=lambda: now[0]))
    for _ in range(50):
        with Claim(admission, "a") as claim:
            claim.admit({"text": 100})
            now[0] += seconds
    assert admitted(admission, "a") == pytest.approx(room, abs=1)


def test_one_callers_excess_shuts_out_no_other():
    admission = Admission(1200, 1)
    assert [admitted(admission, "a", tokens=8000), admitted(admission, "b")] == [1, 6]


def test_a_claim_is_given_back_text_by_text():
    admission = Admission(1000, 1)
    with Claim(admission, "a") as claim:
        claim.admit({"one": 5000, "other": 4000})
        claim.release("one")
        assert [admission.budgets[size].held for size in Size] == [0, 4000, 0]
    assert admission.held == 0


@pytest.mark.anyio
async def test_callers_take_turns_and_one_that_leaves_loses_no_slot():
    slots, order = FairSemaphore(1), []

    async def use(name):
        async with slots.slot(name[0]):
            order.append(name)

    await slots.acquire("a")
    tasks = {name: asyncio.create_task(use(name)) for name in ["a1", "a2", "a3", "b1", "b2", "c1"]}
    await asyncio.sleep(0)
    tasks["c1"].cancel()
    slots.release()
    tasks["a1"].cancel()  # after its turn has come
    await asyncio.wait(tasks.values(), timeout=60)
    assert order == ["b1", "a2", "b2", "a3"]


@pytest.mark.parametrize(
    ("held", "newcomer", "evicted"),
    [
        (["b stalled", "a stalled", "a also stalled", "a complete"], "c", "a stalled"),
        (["a complete", "a stalled", "a also stalled", "a complete too"], "a", "a stalled"),
        (["a complete", "a complete too", "a complete last", "b stalled"], "c", "a complete last"),
        (["a complete", "a complete too", "a complete last", "b stalled"], "a", "a"),
    ],
)
def test_the_heaviest_caller_makes_room_for_a_body(held, newcomer, evicted):
    budget, lost = BodyBudget(50_000_000), []
    for name in [*held, newcomer]:
        body = Body(name[0], lambda name=name: lost.append(name), is_complete="complete" in name)
        budget.hold(body, 50_000_000 if name in held else 1000)
    assert lost == [evicted]

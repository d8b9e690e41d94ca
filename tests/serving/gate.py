"""A gate in front of the model, which drives the queues so that no test depends on the clock."""

import asyncio
import threading

from whyflag.model.engine import CancelledError


class Gate:
    """Records each batch, holds the first until `open` is set, and fails on a poisoned text."""

    def __init__(self, find):
        self.find, self.batches, self.open = find, [], threading.Event()
        self.is_broken = self.is_stuck = False

    def __call__(self, jobs, cancelled=None):
        texts = [job.reading.text for job in jobs]
        self.batches.append(texts)
        while texts is self.batches[0] and not self.open.wait(0.005):
            if cancelled.is_set() and not self.is_stuck:
                raise CancelledError
        if self.is_broken or "poison" in texts:
            raise RuntimeError("a fault that quotes the text: poison")
        return self.find(jobs, cancelled)

    @property
    def texts(self):
        return [text for batch in self.batches for text in batch]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)

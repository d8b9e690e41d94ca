"""Splits log records into requests, with the parts of each script in the same one."""

from collections.abc import Iterator, Sequence

from whyflag.errors import TooLargeError, WhyflagError
from whyflag.logs.scripts import Script, scripts_in
from whyflag.schema import EventFailure, EventResult, Failure

Batch = list[list[int]]  # the indexes of each script's records

_MOST_RECORDS = 512  # a fraction of the service's limit, so that each answer comes well within the deadline
_MOST_CHARACTERS = 1_000_000


class EventBatches:
    """Gives each request's records, and gathers the results as if there had been one request."""

    def __init__(self, records: Sequence[object]) -> None:
        self._records = list(records)
        self._waiting = list(_batches(self._records))[::-1]  # the next one is last
        self._results: list[EventResult | EventFailure] = []

    @property
    def remain(self) -> bool:
        return bool(self._waiting)

    def next_records(self) -> list[object]:
        return [self._records[index] for index in _indexes(self._waiting[-1])]

    def answered(self, results: Sequence[EventResult | EventFailure]) -> None:
        indexes = _indexes(self._waiting.pop())
        self._results += [
            each.model_copy(update={"records": [indexes[n] for n in each.records]}) for each in results
        ]

    def refused(self, error: WhyflagError) -> None:
        """A batch that is too large is halved, down to one script, which then fails alone."""
        batch = self._waiting.pop()
        is_the_only_script = len(batch) < 2 and not self._waiting and not self._results
        if error.status != TooLargeError.status or is_the_only_script:
            raise error
        if len(batch) == 1:
            self._results.append(EventFailure(error=Failure.of(error).error, records=batch[0]))
        else:
            self._waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]

    def results(self) -> list[EventResult | EventFailure]:
        return sorted(self._results, key=lambda result: result.records[0])


def _indexes(batch: Batch) -> list[int]:
    return sorted({index for script in batch for index in script})


def _batches(records: Sequence[object]) -> Iterator[Batch]:
    batch: Batch = []
    count = characters = 0
    for found in {
        each.records[0]: each for each in scripts_in(records)
    }.values():  # a record can hold several
        length = len(found.text) if isinstance(found, Script) else 0
        if batch and (count + len(found.records) > _MOST_RECORDS or characters + length > _MOST_CHARACTERS):
            yield batch
            batch, count, characters = [], 0, 0
        batch.append(found.records)
        count, characters = count + len(found.records), characters + length
    yield batch

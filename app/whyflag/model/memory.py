"""How much one pass may take on, learned from the device's out-of-memory errors."""

import logging
import sys
from collections.abc import Callable
from typing import TypeVar

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_FEWEST_TOKENS = 256  # if so small a pass fails, its size is not the cause
_RUNS_BEFORE_GROWING = 100  # another process may have held the memory only for a while


class PassBudget:
    def __init__(self, tokens: int) -> None:
        self.tokens = self._most_tokens = tokens
        self._clean_runs = 0

    def run(self, work: Callable[[], Result]) -> Result:
        """`work` cuts its passes to `tokens`. If memory runs out, that is halved and it starts again."""
        if self._clean_runs >= _RUNS_BEFORE_GROWING:
            self.tokens, self._clean_runs = min(2 * self.tokens, self._most_tokens), 0
        torch = sys.modules.get("torch")
        if torch is None:  # so no device is in use
            return work()
        before = self.tokens
        while True:
            try:
                result = work()
            except torch.OutOfMemoryError:
                if self.tokens <= _FEWEST_TOKENS:
                    self.tokens = before
                    raise
            else:
                self._clean_runs += 1
                return result
            # Outside the handler, whose traceback holds the failed pass's tensors.
            self.tokens, self._clean_runs = self.tokens // 2, 0
            logger.warning("the device ran out of memory, so passes are cut to %d tokens", self.tokens)
            torch.cuda.empty_cache()

"""How much one pass may take on, learned from the device's out-of-memory errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import torch

Result = TypeVar("Result")

_FEWEST_TOKENS = 256  # if so small a pass fails, its size is not the cause


@dataclass
class PassBudget:
    tokens: int

    def run(self, work: Callable[[], Result]) -> Result:
        """`work` cuts its passes to `tokens`. If memory runs out, that is halved and it starts again."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self.tokens <= _FEWEST_TOKENS:
                    raise
            # Outside the handler, whose traceback holds the failed pass's tensors.
            self.tokens //= 2
            torch.cuda.empty_cache()

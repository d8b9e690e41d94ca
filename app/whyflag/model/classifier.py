"""What every detector and surrogate is, whether it is a torch module or not. This loads no torch."""

from abc import ABC, abstractmethod

import numpy as np

from whyflag.model.manifest import Trainable

# Activations this close to a filter's maximum are tied, and the first of them wins. Repeated lines tie, and
# rounding differs between engines and batches, so an exact comparison would pick different lines.
TIE = 1e-4


class Classifier(ABC):
    shape: Trainable | None = None  # a custom detector has none
    max_tokens: int | None = None  # longer input is read in overlapping windows
    is_multi_label = False  # each logit is then its own label's log-odds
    has_attention = False
    takes_padding = False  # whether texts are worth padding into one pass

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]:
        """The weights by their names in a bundle. On a CPU, writing to one changes the classifier."""

    def margin_of(self, logits: list[float], target: int) -> float:
        """The target's logit less the mean of the others: the log-odds, for two classes."""
        if self.is_multi_label:
            return logits[target]
        return (len(logits) * logits[target] - sum(logits)) / (len(logits) - 1)

"""The method's constants."""

from dataclasses import dataclass

LEAST_NEARBY_SHARE = 0.02  # so that evidence which only a later round uncovers still counts
CANDIDATES_PER_SPAN = 4  # in one round


@dataclass(frozen=True)
class Tuning:
    """Chosen on the validation files."""

    rounds: int = 8  # at most
    unbacked: float = 0.5  # what a token keeps when no surrogate agrees; 1 ranks without them
    reach: int = 100  # tokens within which pieces of evidence support each other
    floor: float = 0.005  # of the evidence taken so far; anything weaker is noise
    neighbour: float = 0.3  # of the strongest token's value, for a word to join a phrase
    needed_neighbour: float = 0.07  # the same, when single words fall short of the verdict
    shortfall: float = 2.5  # a removal achieves this much less than its contribution promises
    overshoot: float = 0.05  # how far past the deciding margin to go before stopping, in logits
    fewest: int = 3
    stride: float = 0.15  # of the margin that is left, which a round's picks must promise
    widening: tuple[float, ...] = (0.05, 0.01, 0.001)  # `neighbour` in further rounds, when no span is left
    max_margin_left: float = 0.6  # with more of the margin left, wider phrases would not change the label


TUNED = Tuning()

"""search.py for a batch. The texts go through each step together, and a mask says which take part.

The host waits for the device only to learn whether the batch needs another step.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from whyflag.explain.methods.consensus.padded_layout import Batch
from whyflag.explain.methods.consensus.padded_phrases import (
    Phrases,
    Picks,
    add,
    can_add,
    no_phrases,
    room_at,
    widen,
)
from whyflag.explain.methods.consensus.tuning import CANDIDATES_PER_SPAN, LEAST_COMPANY, TUNED, Tuning
from whyflag.model.networks import margin
from whyflag.model.padded import PaddedModel


class _Round(NamedTuple):
    """What holds still while a round takes its share."""

    values: Tensor  # [B, T]
    candidates: Tensor  # [B, n], the best first
    worth: Tensor  # [B, n]: their values, or 0 beyond a text's own number of candidates
    least: Tensor  # [B, n]: what a neighbour must be worth to join each
    share: Tensor  # how many to take at least
    promised: Tensor  # the total to reach


def search(model: PaddedModel, batch: Batch, tuning: Tuning = TUNED) -> Picks:
    target, phrases = batch.target[:, 0], no_phrases(batch)
    logits, contribution, agreement = model.read(batch.texts, target)
    trust, company = _trust(batch, agreement, tuning), _company(contribution, tuning.reach)
    values, unexplained = contribution * trust * company, _unexplained(batch, logits, tuning)
    hopeless, strongest = tuning.hopeless * unexplained, torch.zeros_like(unexplained)

    def ask_again(active: Tensor) -> tuple[Tensor, Tensor]:
        logits, contribution = model.read_again(batch.texts, phrases.kept, target)
        return contribution * trust * company, torch.where(
            active, _unexplained(batch, logits, tuning), unexplained
        )

    def could_widen() -> Tensor:
        return (unexplained >= 0) & (unexplained < hopeless) & phrases.kept.any(1, True)

    active, steps = phrases.kept.any(1, True), []
    for rounds_left in range(tuning.rounds, 0, -1):
        active = active & ((unexplained >= 0) | (batch.top_k - phrases.room[:, -1:] < tuning.fewest))
        strongest = strongest.maximum(values.amax(1, keepdim=True) * active)
        plan = _plan(batch, phrases, values, unexplained, strongest, rounds_left, tuning)
        taken, taking = torch.zeros_like(batch.top_k), active
        while True:
            phrases, pick, taken, taking = _take_one(batch, phrases, plan, taken, taking, tuning)
            steps.append(pick)
            if not taking.any():
                break
        active = active & (taken > 0) & ~phrases.is_full & phrases.kept.any(1, True)
        if rounds_left == 1 or not active.any():
            break
        values, unexplained = ask_again(active)

    picks = _in_order(steps, phrases.picked)
    for share in tuning.widening:
        active = could_widen()
        if not (most_picks := int((phrases.picked * active).max())):
            break
        values, unexplained = ask_again(active)
        values, least, kept = values * could_widen(), share * strongest, phrases.kept
        for number, pick in enumerate(picks[:most_picks]):
            kept, picks[number] = widen(batch.layout, kept, pick, values, least)
        phrases = phrases._replace(kept=kept)
    return _side_by_side(picks)


def _plan(
    batch: Batch,
    phrases: Phrases,
    values: Tensor,
    unexplained: Tensor,
    strongest: Tensor,
    rounds_left: int,
    tuning: Tuning,
) -> _Round:
    order = _with_neighbours(values).argsort(dim=1, descending=True, stable=True)
    candidates = order[:, : CANDIDATES_PER_SPAN * batch.largest_top_k]
    ranks = torch.arange(candidates.shape[1], device=values.device)
    worth = values.gather(1, candidates).double() * (ranks < CANDIDATES_PER_SPAN * batch.top_k)
    room = room_at(batch, phrases, candidates[:, :1]).clamp(min=1)
    suffices = worth * room >= unexplained * tuning.shortfall
    least = torch.where(suffices, strongest * tuning.neighbour, strongest * tuning.needed_neighbour)
    promised = phrases.total + (tuning.stride * unexplained if rounds_left > 1 else torch.inf)
    # In whole numbers: CUDA may divide by multiplying with the reciprocal, and 21 / 7 is then above 3.
    share = (room + rounds_left - 1) // rounds_left
    return _Round(values, candidates, worth, least, share, promised)


def _take_one(
    batch: Batch, phrases: Phrases, plan: _Round, taken: Tensor, taking: Tensor, tuning: Tuning
) -> tuple[Phrases, Picks, Tensor, Tensor]:
    # A candidate that is refused stays refused, so the next in turn is always the first that is allowed.
    allowed = (plan.worth > tuning.floor * phrases.total) & can_add(batch.layout, phrases, plan.candidates)
    best, taking = allowed.byte().argmax(1, keepdim=True), taking & allowed.any(1, True)
    position, least = plan.candidates.gather(1, best), plan.least.gather(1, best)
    phrases, pick = add(batch, phrases, taking, position, plan.values, least)
    taken = taken + taking
    satisfied = (taken >= plan.share) & (phrases.picked >= tuning.fewest) & (phrases.total >= plan.promised)
    return phrases, pick, taken, taking & ~satisfied & ~phrases.is_full


def _in_order(steps: list[Picks], count: Tensor) -> list[Picks]:
    """Every text's first pick, then every text's second, and so on."""
    picks = _side_by_side(steps)
    order = (picks.value == 0).byte().argsort(dim=1, stable=True)[:, : max(1, int(count.max())), None]
    return [Picks(*(field.gather(1, step) for field in picks)) for step in order.unbind(1)]


def _side_by_side(picks: list[Picks]) -> Picks:
    return Picks(*(torch.cat(field, 1) for field in zip(*picks, strict=True)))


def _unexplained(batch: Batch, logits: Tensor, tuning: Tuning) -> Tensor:
    return margin(logits.double(), batch.target[:, 0])[:, None] - batch.deciding_margin + tuning.overshoot


def _trust(batch: Batch, agreement: Tensor, tuning: Tuning) -> Tensor:
    return batch.layout.readable * (1 + (1 / tuning.unbacked - 1) * agreement) * tuning.unbacked


def _company(contribution: Tensor, reach: int) -> Tensor:
    running = pad(contribution.clamp(min=0), (reach + 1, reach)).cumsum(1)
    share = (running[:, 2 * reach + 1 :] - running[:, : -2 * reach - 1]) / running[:, -1:].clamp(min=1e-30)
    return (share + LEAST_COMPANY).sqrt()


def _with_neighbours(values: Tensor) -> Tensor:
    rising, shared = values[:, 1:] >= values[:, :-1], values[:, 1:].minimum(values[:, :-1]).clamp(min=0)
    return values + pad(shared * rising, (1, 0)) + pad(shared * ~rising, (0, 1))

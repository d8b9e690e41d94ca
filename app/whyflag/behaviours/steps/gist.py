"""The gravest chain of the steps, as the clauses of a summary."""

from collections.abc import Sequence

from whyflag.behaviours.steps.drafts import MEDIUM, Deed, Draft
from whyflag.behaviours.steps.sentences import clauses

_MOST_CLAUSES = 4


def gist(drafts: Sequence[Draft]) -> list[str]:
    """The gravest step with those that it uses, then the next gravest while there is room."""
    told = [
        each for each in drafts if not (each.is_rest or each.first.is_only_unread or each.first.is_filler)
    ]
    if len(told) < 2:
        return _capitalised(clauses(told))
    if any(each.first.role == "loads" for each in told):  # that it carries the program then goes unsaid
        told = [each for each in told if "sha256" not in each.first.values]
    if any(each.gravity >= MEDIUM and each.first.role not in ("runs", "opens") for each in told):
        told = [each for each in told if not _is_bare_run(each)]
    by_deed = {deed: draft for draft in told for deed in draft.deeds}
    chosen: set[Draft] = set()
    is_grave = any(each.gravity >= MEDIUM and not _is_wrapping(each) for each in told)
    is_loader = any(each.first.role == "loads" for each in told)
    for draft in _varied(sorted(told, key=_rank, reverse=True)):
        more = chosen | _chain(draft, by_deed)
        matters = draft.gravity >= MEDIUM or _has_address(draft) or draft.first.is_key or not is_grave
        matters = matters or (is_loader and "call" in draft.first.values)
        is_wanted = not _is_wrapping(draft) or all(map(_is_wrapping, chosen))
        if not chosen or (len(more) <= _MOST_CLAUSES and matters and is_wanted):
            chosen = more
    return _capitalised(clauses([each for each in told if each in chosen]))


def _varied(drafts: list[Draft]) -> list[Draft]:
    """The first of each kind come first, so that a second download does not take the place of a task."""
    firsts: dict[object, Draft] = {}
    for each in drafts:
        deed = each.first
        firsts.setdefault(deed.headings[0].id if deed.headings else deed.phrase and deed.phrase.text, each)
    return [*firsts.values(), *(each for each in drafts if each not in firsts.values())]


def _capitalised(found: list[str]) -> list[str]:
    return [each[:1].upper() + each[1:] for each in found]


def _rank(draft: Draft) -> tuple[int, ...]:
    deed = draft.first
    is_run = not deed.handed_to and deed.is_reached
    leads = deed.is_key or deed.role in ("starts", "runs", "connects")
    stays = deed.role == "schedules" and deed.is_key
    return (
        not _is_wrapping(draft),
        draft.gravity,
        _has_address(draft),
        stays,
        is_run,
        leads,
        bool(deed.sources),
    )


def _is_wrapping(draft: Draft) -> bool:
    """It says only how the code that matters comes to be run."""
    deed = draft.first
    return deed.role in ("opens", "runs") and not (deed.sources or deed.headings or deed.unread)


def _is_bare_run(draft: Draft) -> bool:
    deed = draft.first
    return deed.role == "runs" and not (deed.sources or deed.headings)


def _has_address(draft: Draft) -> bool:
    return not draft.first.values.keys().isdisjoint(("url", "host", "address"))


def _chain(draft: Draft, by_deed: dict[Deed, Draft]) -> set[Draft]:
    found = {draft}
    while len(found) < _MOST_CLAUSES:
        earlier = [by_deed[each] for each in draft.first.sources if each in by_deed]
        earlier = [each for each in earlier if each.first.position < draft.first.position]
        if not earlier:
            break
        found.add(draft := earlier[-1])
    return found

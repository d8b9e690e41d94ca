"""Folds repeats and trivia, so that most texts need few steps. Nothing grave is left out."""

import re
from collections.abc import Callable, Hashable, Iterable

from whyflag.behaviours.steps.drafts import HIGH, MEDIUM, Deed, Draft
from whyflag.behaviours.steps.values import is_known, plain_folders
from whyflag.behaviours.steps.wording import wording

MOST_STEPS = 8
_FAR_TOO_MANY = 30

_TAKERS = ("runs", "loads")  # what they do depends on what they are given
_RUNNABLE = re.compile(r"\.(?:exe|dll|scr|ps1|bat|cmd|vb[se]|jse?|hta|lnk)\Z", re.IGNORECASE)


def folded(deeds: Iterable[Deed]) -> list[Draft]:
    ordered = sorted(deeds, key=lambda each: each.position)
    told = [each for each in ordered if not _is_trivial(each)]
    if not any(each.action for each in told):  # then even that text is run is news
        told = [each for each in ordered if each.role == "runs" or not _is_trivial(each)]
    if moods := {each.mood for each in told if each.unread and _is_bare_run(each)}:
        told = [e for e in told if e.unread or not _is_bare_run(e) or not (e.mood or "" in moods)]
    told = told or [each for each in ordered if each.headings]
    if len(told) < 2:
        return [Draft(told)] if told else []
    drafts = _joined(_distinct(told), _repeat)
    if len(drafts) > MOST_STEPS:
        drafts = _joined(drafts, lambda each: each if _is_link(each) else _kind(each))
    drafts = _with_rest(drafts)
    if len(drafts) > MOST_STEPS:
        drafts = _joined(drafts, _kind)
    return _joined(drafts, _kind, keeps_order=False) if len(drafts) > _FAR_TOO_MANY else drafts


def _is_bare_run(deed: Deed) -> bool:
    return deed.role == "runs" and not (deed.sources or deed.headings) and deed.gravity < HIGH


def _distinct(deeds: list[Deed]) -> list[Draft]:
    """A deed is left out if a rule's step tells it too, or if it only may be done and is also seen done."""
    contents = {each: _content(each) for each in deeds}
    done = {(contents[e], *(h.id for h in e.headings)): e.gravity for e in deeds if not e.mood}
    fetched = {_request(e): e.gravity for e in deeds if e.role == "fetches" and not e.handed_to}
    named = {(each.mood, contents[each]) for each in deeds if each.headings and each.phrase}
    finished = {value for each in deeds if _finishes(each) for value in each.values.values()}
    started = {_extent(e): e.gravity for e in deeds if e.role == "starts" and not e.handed_to}
    drafts: dict[Hashable, Draft] = {}
    for deed in deeds:
        is_guess = deed.handed_to and deed.role == "starts" and not deed.holder  # at what is started there
        if is_guess and deed.sources and started.get(_extent(deed), -1) >= deed.gravity:
            continue
        mood, content = deed.mood, (contents[deed], *(each.id for each in deed.headings))
        if mood and done.get(content, -1) >= deed.gravity:
            continue
        if not deed.headings and deed.role == "runs" and (mood, contents[deed]) in named:
            continue
        is_fetched = deed.handed_to and fetched.get(_request(deed), -1) >= deed.gravity and not deed.holder
        if is_fetched or (deed.handed_to and deed.role == "fetches" and _is_cut_copy(deed, deeds)):
            continue
        is_prepared = deed.phrase and deed.phrase.prepares and not (deed.headings or deed.manners)
        if is_prepared and finished.issuperset(deed.values.values()):
            continue
        drafts.setdefault((mood, deed.unread, content, *deed.manners), Draft([])).deeds.append(deed)
    for draft in drafts.values():  # a script's deeds are found again in each file that starts it
        if len(draft.deeds) > 1 and all(each.holder for each in draft.deeds):
            draft.deeds = [each for each in draft.deeds if _is_in_powershell_file(each)] or draft.deeds
    return sorted(drafts.values(), key=lambda each: each.first.position)


def _extent(deed: Deed) -> Hashable:
    return deed.place.layer, deed.place.start, deed.place.end


def _request(deed: Deed) -> Hashable:
    return deed.phrase and deed.phrase.text, deed.values.get("url"), deed.values.get("path")


def _is_cut_copy(deed: Deed, deeds: list[Deed]) -> bool:
    """Read as a command of cmd's, a URL ends at its first `=`."""
    url = deed.values.get("url", "")
    return "?" in url and any(f"{url}=" in each for other in deeds[:50] for each in other.values.values())


def _finishes(deed: Deed) -> bool:
    return (deed.role == "schedules" and deed.is_key) or (deed.role == "starts" and not deed.holder)


def _is_in_powershell_file(deed: Deed) -> bool:
    return deed.holder is not None and deed.holder.values.get("path", "").lower().endswith(".ps1")


def _is_trivial(deed: Deed) -> bool:
    trivia = wording().trivia
    if deed.holder and deed.holder.role != "writes" and deed.role in ("starts", "opens"):
        return (
            deed.gravity <= MEDIUM and not deed.headings
        )  # the step of the task or the like has its command
    if deed.holder and deed.role == "starts" and deed.own_file == deed.holder.values.get("path"):
        return deed.gravity < HIGH  # a script's own name, in text that is read as if it ran
    if deed.unread or any(each.source != "whyflag" or each.id not in trivia for each in deed.headings):
        return False
    if deed.gravity >= HIGH and deed.phrase:
        return False
    if deed.role == "runs":
        return not deed.sources and deed.gravity < MEDIUM
    if deed.role == "opens":
        return not (deed.manners or is_known(deed.own_file))
    return not deed.phrase


def _content(deed: Deed) -> Hashable:
    used = [value for each in deed.sources for value in each.values.values()] if deed.role in _TAKERS else ()
    said = deed.phrase.text if deed.phrase else deed.words
    return said, *map(plain_folders, deed.values.values()), *used


def _joined(drafts: list[Draft], key: Callable[[Draft], Hashable], keeps_order: bool = True) -> list[Draft]:
    """Each at the place of the first with its key, unless it would then come before a step that it uses."""
    joined: list[Draft] = []
    by_key: dict[Hashable, int] = {}
    by_deed: dict[Deed, int] = {}
    for draft in drafts:
        own = draft if draft.is_rest else key(draft)
        used = (by_deed.get(source, 0) for deed in draft.deeds for source in deed.sources)
        if own not in by_key or (keeps_order and max(used, default=0) > by_key[own]):
            by_key[own] = len(joined)
            joined.append(Draft([], draft.is_rest))
        joined[by_key[own]].deeds += draft.deeds
        by_deed |= dict.fromkeys(draft.deeds, by_key[own])
    return joined


def _kind(draft: Draft) -> Hashable:
    """Deeds of one kind can be told in one sentence."""
    deed = draft.first
    if deed.is_only_unread:
        return "unread"
    if deed.headings:
        return deed.mood, deed.unread, deed.headings[0].id
    return deed.mood, deed.unread, deed.phrase.text if deed.phrase else deed.words


def _repeat(draft: Draft) -> Hashable:
    """The same line in a loop, or more of what one rule describes."""
    deed = draft.first
    if deed.role == "fetches":
        return _kind(draft), deed.place, deed.values.get("path")
    if deed.role in _TAKERS and deed.sources:
        return _kind(draft), deed.place
    is_listed = deed.phrase is not None and (deed.phrase.is_listed or deed.phrase.is_filler)
    return _kind(draft) if deed.headings or not deed.action or is_listed else draft


def _is_link(draft: Draft) -> bool:
    """Of a chain from a download to its start, which is clearer if it stays apart from others."""
    deed = draft.first
    return deed.role == "fetches" or any(each.role == "fetches" for each in deed.sources)


def _is_key(draft: Draft) -> bool:
    deed = draft.first
    if deed.unread or deed.is_key or draft.gravity >= MEDIUM:
        return True
    if deed.role == "writes" and not deed.mood:
        return any(_RUNNABLE.search(each.values.get("path", "")[-5:]) for each in draft.deeds)
    has_values = any(is_known(value) for each in draft.deeds for value in each.values.values())
    return has_values and (
        deed.role in ("fetches", "connects") or (deed.role == "starts" and not deed.headings)
    )


def _is_look(draft: Draft) -> bool:
    headings = draft.first.headings
    return bool(headings) and headings[0].id in wording().looks and not _is_key(draft)


def _with_rest(drafts: list[Draft]) -> list[Draft]:
    """The least of them become one last step. So do small looks at the host, beside something graver."""
    has_key = any(map(_is_key, drafts))
    looks = [each for each in drafts if has_key and _is_look(each)]
    if len(drafts) <= MOST_STEPS and len(looks) < 2:
        return drafts
    used = {source for draft in drafts for deed in draft.deeds for source in (*deed.sources, deed.holder)}
    minor = [each for each in drafts if not _is_key(each)]
    minor.sort(key=lambda each: (not used.isdisjoint(each.deeds), not each.first.headings, each.gravity))
    others = [each for each in minor if each not in looks]
    least = {*looks, *others[: max(0, len(drafts) - len(looks) + 1 - MOST_STEPS)]}
    if len(least) < 2:
        return drafts
    rest = Draft([deed for each in drafts if each in least for deed in each.deeds], is_rest=True)
    return [*(each for each in drafts if each not in least), rest]

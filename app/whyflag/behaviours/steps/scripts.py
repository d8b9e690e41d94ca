"""Puts what a written script would do after the step that writes it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.drafts import IN_SCRIPT, Deed
from whyflag.text.document import SUBMITTED, Document

_MOST_WRITES = 200


def place_in_scripts(document: Document, deeds: Sequence[Deed]) -> None:
    """The write becomes the `holder` of each deed in a script that is not seen to run."""
    held = [each for each in deeds if each.handed_to.endswith(IN_SCRIPT) and not each.holder]
    if not held:
        return
    writes = defaultdict(list)
    for each in [each for each in deeds if each.role == "writes" and not each.handed_to][:_MOST_WRITES]:
        writes[each.place.layer].append(each)
    counts: Counter[Deed] = Counter()
    for deed in held:
        site = _where_written(document, deed.place)
        around = [
            each for each in writes[site.layer] if each.place.start < site.end and site.start < each.place.end
        ]
        if len({each.values.get("path") for each in around}) == 1:
            deed.holder = holder = around[-1]
            counts[holder] += 1
            deed.position = holder.position + counts[holder] / (counts[holder] + 1) / 2


def _where_written(document: Document, place: Place) -> Place:
    """A script whose text the code shows as it is has no layer, and its actions stand at its write."""
    layer = place.layer
    while layer != SUBMITTED:
        region = document.layers[layer]
        if region.kind == "file":
            return Place(region.parent, region.start, region.end)
        layer = region.parent
    return place

"""Puts what a written script would do after the step that writes it, and remote deeds on their host."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.deeds import lies_in
from whyflag.behaviours.steps.drafts import IN_SCRIPT, Deed
from whyflag.behaviours.steps.values import is_known, values_of
from whyflag.behaviours.steps.wording import wording
from whyflag.text.actions import UNKNOWN_PART
from whyflag.text.document import SCRIPT_LANGUAGES, SUBMITTED, Document
from whyflag.text.file_flow import language_of_file

_MOST_WRITES = 200
_MOST_REMOTES = 50
_ROOTLESS = re.compile(r"\w[\w .-]*+\\")
_HOST = {"host": "-computername /node -r 0", "session": "-session -vmname"}


def place_on_hosts(document: Document, deeds: Sequence[Deed], numbers: Sequence[int]) -> None:
    """`numbers` are those of the actions that may hand their code to another host."""
    for number in numbers[:_MOST_REMOTES]:
        remote, values = document.actions[number], values_of(document, number, _HOST)
        host = values.get("host", "")
        if "session" in values or not is_known(host):
            host = "another host"
        elif remote.arguments and host in remote.arguments and not remote.parameters:
            host = host[2:] if host.startswith("\\\\") else ""
        for deed in deeds if host.strip(".") and host.lower() != "localhost" else ():
            if (action := deed.action) and deed.position > number and not _is_remote(deed):
                is_inside = remote.name == "invoke-command" and lies_in(
                    document, deed.place, Place.of(remote)
                )
                if is_inside or action.started_by == number:
                    deed.host = host[:100]


def _is_remote(deed: Deed) -> bool:
    """Its step then says so already."""
    return any(each.id in wording().remotes for each in deed.headings)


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
            if _is_piece(deed, holder):
                deed.values["path"] = UNKNOWN_PART + deed.values["path"]
            deed.position = holder.position + counts[holder] / (counts[holder] + 1) / 2


def _is_piece(deed: Deed, write: Deed) -> bool:
    """In a language that is not read, a path with no root is likely the last of some joined strings."""
    is_foreign = language_of_file(write.values.get("path", "")) not in (None, *SCRIPT_LANGUAGES)
    return is_foreign and deed.role == "starts" and bool(_ROOTLESS.match(deed.values.get("path", "")))


def _where_written(document: Document, place: Place) -> Place:
    """A script whose text the code shows as it is has no layer, and its actions stand at its write."""
    layer = place.layer
    while layer != SUBMITTED:
        region = document.layers[layer]
        if region.kind == "file":
            return Place(region.parent, region.start, region.end)
        layer = region.parent
    return place

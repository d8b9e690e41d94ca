"""A script or command line to a document: each text that it decodes or computes becomes a layer, in turn."""

from bisect import bisect_right
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import get_args

from whyflag.fields import ENCODED_COMMAND
from whyflag.limits import MAX_LAYER_DEPTH, MAX_LAYERS
from whyflag.schema import Notice
from whyflag.text.allowance import Allowance, OutOfTimeError
from whyflag.text.document import (
    SCRIPT_LANGUAGES,
    SUBMITTED,
    WINDOWS_COMMANDS,
    Code,
    DecodedLayer,
    Document,
    EncodedRegion,
)
from whyflag.text.indicators.listing import list_indicators
from whyflag.text.powershell import notices
from whyflag.text.powershell.analysis import analyse, read_loose
from whyflag.text.powershell.encoded import encoded_regions
from whyflag.text.powershell.evaluator.uses import KEPT, Loose
from whyflag.text.powershell.lost_lines import code_lost_in_comment
from whyflag.text.powershell.regions import Region
from whyflag.text.powershell.source import Derived, ProblemKind, Site, Source
from whyflag.text.powershell.trace import Trace
from whyflag.text.recognition.language import Recognised, behind_false_mark, recognise, without_prompts

_MOST_PROBLEMS = 5  # of each kind that are named


def read_script(text: str, allowance: Allowance) -> Document:
    trace, root = Trace(allowance), Source(without_prompts(text), layer=SUBMITTED)
    recognised = _analyse_root(root, trace)
    layers = _Layers(Document(text), trace)
    layers.add_all_in(root, SUBMITTED, 0)
    document = layers.document
    _add_notices(document, trace)
    list_indicators(document, layers.binaries)
    actions, language = trace.placed_actions(), recognised.language
    if language in WINDOWS_COMMANDS and (trace.runs_powershell or layers.has_powershell):
        language = "powershell"
    has_code = any(each.isprintable() and each not in " ;" for each in root.visible[0].lstrip())
    if recognised.language in WINDOWS_COMMANDS:
        has_code = bool(document.unread) or any(each.name != "rem" for each in actions)
    if not has_code:  # or a model would read invisible characters
        document.code[SUBMITTED] = Code(" " * len(text), [])
    elif language not in SCRIPT_LANGUAGES:
        document.unread.insert(0, notices.of_language(language))
    length = recognised.command_line_length
    is_command_line = length > 0 and not text[length:].strip()
    return replace(
        document, actions=actions, language=language, has_code=has_code, is_command_line=is_command_line
    )


def _analyse_root(root: Source, trace: Trace) -> Recognised:
    whole = Site(root, 0, len(root.text))
    if (hidden := behind_false_mark(root.text)) and (batch := trace.new_source(hidden, whole)):
        root.add(Derived("cmd", 0, len(root.text), hidden, replaces_source=True, source=batch))
        analyse(batch, trace, Recognised("batch", len(hidden), recognise(hidden).foreign))
        return Recognised("batch", len(root.text), [])
    recognised = recognise(root.text)
    if not recognised.command_line_length and (comment := code_lost_in_comment(root.text)) is not None:
        trace.report("hidden", Site(root, comment, comment))
        root.plain_until, root.has_lost_line_breaks = len(root.text), True
        recognised = Recognised("powershell", 0, [])
    analyse(root, trace, recognised)
    return recognised


def _add_notices(document: Document, trace: Trace) -> None:
    lists = {"external-if-called": document.warnings, "downloaded": document.downloaded}
    for kind in get_args(ProblemKind) if trace.problems else ():
        problems = islice((each for each in trace.problems if each.kind == kind), _MOST_PROBLEMS)
        lists.get(kind, document.unread).extend(
            dict.fromkeys(notices.of_problem(document, each) for each in problems)
        )
    if trace.allowance.exceeded:
        document.unread.append(notices.SIZE_LIMIT)
    elif trace.allowance.fell_short:
        document.warnings.append(notices.EVALUATION_LIMIT)
    if trace.allowance.was_late:
        document.unread.append(notices.DEADLINE)


class _Layers:
    """Makes the layers of sources that have been analysed. Encoded text that nothing ran is analysed here."""

    def __init__(self, document: Document, trace: Trace) -> None:
        self.document, self._trace, self._allowance = document, trace, trace.allowance
        self.binaries: list[tuple[int, bytes]] = []
        self.has_powershell = False
        self._texts: set[str] = set()  # of the layers so far

    def add_all_in(self, source: Source, layer: int, depth: int) -> None:
        self.binaries += [(layer, each) for each in source.binaries]
        code, strings = source.visible
        regions: list[EncodedRegion] = []
        self.document.code[layer] = Code(code, regions, source.executed, strings)
        for region, is_covered in self._regions(source, code):
            inner = self._add_layer(region, source, layer, depth, is_covered)
            if is_covered:
                regions.append(EncodedRegion(region.kind, region.start, region.end, inner))
            elif inner is not None:
                regions.append(EncodedRegion(region.kind, region.anchor, region.anchor, inner))

    def _regions(self, source: Source, code: str) -> list[tuple[Region, bool]]:
        """In order, each with whether it covers its source. A model reads the others after their source."""
        covering: list[Region] = []
        added: list[Region] = []
        for derived in sorted(source.derived, key=lambda each: (each.start, -each.end)):
            if derived.replaces_source and (not covering or derived.start >= covering[-1].end):
                covering.append(_region_of(derived))
            elif not derived.is_intermediate:
                added.append(_region_of(derived))
        encoded = encoded_regions(code, covering, self._allowance)
        if added:
            encoded = [each._replace(text=None) if _is_misread(each, added) else each for each in encoded]
        covering = sorted([*covering, *encoded], key=lambda each: each.start)
        shown, starts = {each.text for each in covering}, [each.start for each in covering]
        regions = [(each, True) for each in covering]
        for each in added:
            around = bisect_right(starts, each.end - 1) - 1
            anchor = max(each.end, covering[around].end) if around >= 0 else each.end
            if each.text not in shown:
                regions.append((each._replace(anchor=anchor), False))
        return sorted(regions, key=lambda pair: (pair[0].end if pair[1] else pair[0].anchor, not pair[1]))

    def _add_layer(
        self, region: Region, outer: Source, parent: int, depth: int, is_covered: bool
    ) -> int | None:
        layers, text = self.document.layers, region.text
        if region.cut:
            self._leave_unread(notices.CUT_ENCODING)
        if region.data:
            self.binaries.append((parent, region.data))
        if not text or (not is_covered and text in self._texts):
            return None
        if depth == MAX_LAYER_DEPTH or len(layers) == MAX_LAYERS:
            self._leave_unread(notices.DEPTH_LIMIT if depth == MAX_LAYER_DEPTH else notices.LAYER_LIMIT)
            return None
        self._texts.add(text)
        source = self._source_of(region, text, Site(outer, region.start, region.end))
        if region.is_computed:  # the decoders have paid for theirs
            text = text[: self._allowance.take(len(text))]
            if not text.isascii():  # a [char] is a UTF-16 unit: pairs join up, and a lone half becomes U+FFFD
                text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            if not text:
                return None
        number = len(layers)
        layers.append(DecodedLayer(region.kind, parent, region.start, region.end, text))
        if source is None or source.text != text:
            source = Source(text, Site(outer, region.start, region.end), plain_until=len(text))
        source.layer = number if source.layer is None else source.layer
        self.add_all_in(source, number, depth + 1)
        return number

    def _source_of(self, region: Region, text: str, site: Site) -> Source | None:
        """Encoded text is taken to run, even if nothing is seen to run it. Computed text was followed."""
        trace = self._trace
        if region.kind == "character-codes" and not region.is_computed:
            with suppress(OutOfTimeError):
                read_loose(Loose(text, site, KEPT), trace)
        known = region.source or trace.sources.get(text)
        if region.is_computed or region.kind == "character-codes":
            return known
        if known and (not known.handed_to or site.source.handed_to):
            return known
        if source := trace.new_source(text, site):
            recognised = recognise(text)
            self.has_powershell |= recognised.language == "powershell" or region.kind == ENCODED_COMMAND
            with trace.at(site):
                analyse(source, trace, recognised)
        return source

    def _leave_unread(self, cause: Notice) -> None:
        if cause not in self.document.unread:
            self.document.unread.append(cause)


def _region_of(derived: Derived) -> Region:
    text = None if derived.is_intermediate else derived.text
    return Region(derived.kind, derived.start, derived.end, text, is_computed=True, source=derived.source)


def _is_misread(region: Region, computed: list[Region]) -> bool:
    """Numbers are read as character codes on a guess, which gives way to what the script makes of them."""
    if region.kind != "character-codes" or region.text is None:
        return False
    related = [
        each.text or ""
        for each in computed[:100]
        if each.start <= region.start < each.end or len(each.text or "") == len(region.text)
    ]
    return bool(related) and region.text not in related

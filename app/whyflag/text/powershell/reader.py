"""A script or command line to a document: each text that it decodes or computes becomes a layer, in turn."""

from bisect import bisect_right
from dataclasses import replace
from typing import get_args

from whyflag.limits import MAX_LAYER_DEPTH, MAX_LAYERS
from whyflag.schema import Notice
from whyflag.text.actions import Action, Actions, Wanted
from whyflag.text.allowance import SHARED_SIZE_LIMIT, SIZE_LIMIT, Allowance
from whyflag.text.document import SUBMITTED, Code, DecodedLayer, Document, EncodedRegion
from whyflag.text.indicators.listing import list_indicators
from whyflag.text.positions import lower_case
from whyflag.text.powershell import notices
from whyflag.text.powershell.analysis import analyse
from whyflag.text.powershell.encoded import encoded_regions
from whyflag.text.powershell.language import code_lost_in_comment, command_line_length, language_of
from whyflag.text.powershell.lexer import plain_punctuation
from whyflag.text.powershell.regions import Region
from whyflag.text.powershell.source import Derived, Problem, ProblemKind, Source
from whyflag.text.powershell.syntax.selection import may_hide_something
from whyflag.text.powershell.vocabulary import searchable_text

# These layers are most often pieces of a string and not whole scripts, so a `#` in them hides nothing.
_FRAGMENTS = {"concatenation", "format", "character-codes", "computed"}
_SPARE_FOR_ACTIONS = 20_000
_LONGEST_READ_TWICE = 2_000_000  # a longer text gets less for its actions, so that it stays within the time
_MOST_PROBLEMS = 5  # of each kind


def read_powershell(text: str, allowance: Allowance) -> Document:
    return replace(
        _Reader(text, allowance).read(), searchable_text=searchable_text, find_actions=_find_actions
    )


def _find_actions(document: Document, wanted: Wanted) -> Actions:
    """Reads the text again, and parses more of it. That can bring out layers which the document lacks."""
    allowance = Allowance(len(document.text), document.spare_used + _SPARE_FOR_ACTIONS)
    allowance.reduce(min(1, _LONGEST_READ_TWICE / (len(document.text) + 1)))
    reader = _Reader(document.text, allowance, wanted)
    reader.read_layers()
    numbers = {each.text: number for number, each in reversed(list(enumerate(document.layers)))}
    found = []
    for action in reader.actions:
        layer, start, end = action.layer, action.start, action.end
        while layer != SUBMITTED and (region := reader.document.layers[layer]).text not in numbers:
            layer, start, end = region.parent, region.start, region.end
        layer = layer if layer == SUBMITTED else numbers[region.text]
        found.append(action._replace(layer=layer, start=start, end=end))
    ran_out = allowance.steps <= 0 or any(problem.kind == "too-complex" for _, problem in reader.problems)
    return Actions(found, is_complete=not ran_out)


class _Reader:
    def __init__(self, text: str, allowance: Allowance, wanted: Wanted | None = None) -> None:
        self.document, self._allowance, self._wanted = Document(text), allowance, wanted
        self._texts: set[str] = set()  # of the layers so far
        self._unplaced: dict[str, Source] = {}  # code that was run, by its text, until a layer holds it
        self._binaries: list[tuple[int, bytes]] = []
        self.problems: list[tuple[int, Problem]] = []
        self.actions: list[Action] = []

    def read_layers(self) -> Source:
        document = self.document
        root = _source_of(document.text)
        if root.form == "script" and (comment := code_lost_in_comment(document.text)) is not None:
            root.problems[Problem("hidden", comment)] = None
            root.plain_until, root.has_lost_line_breaks = len(document.text), True
        self._read_layer(root, SUBMITTED, 0)
        return root

    def read(self) -> Document:
        document, allowance, root = self.document, self._allowance, self.read_layers()
        lists = {"external-if-called": document.warnings, "downloaded": document.downloaded}
        for kind in get_args(ProblemKind):
            problems = [each for each in self.problems if each[1].kind == kind][:_MOST_PROBLEMS]
            lists.get(kind, document.unread).extend(notices.of_problems(document, problems))
        if allowance.needs_more_spare or allowance.exceeded:
            document.unread.append(SHARED_SIZE_LIMIT if allowance.needs_more_spare else SIZE_LIMIT)
        elif allowance.fell_short:
            document.warnings.append(notices.EVALUATION_LIMIT)
        list_indicators(document, self._binaries)
        is_command_line = root.form != "script" and not document.text[root.plain_until :].strip()
        runs_powershell = (
            any(each.kind == "encoded-command" for each in document.layers) or root.runs_powershell
        )
        language = language_of(
            document.text, [each.text for each in document.layers], is_command_line, runs_powershell
        )
        has_code = any(each.isprintable() and each not in " ;" for each in root.visible[0].lstrip())
        if not has_code:  # or a model would read invisible characters
            document.code[SUBMITTED] = Code(" " * len(document.text), [])
        elif language == "other":
            document.unread.append(notices.UNKNOWN_LANGUAGE)
        return replace(
            document,
            language=language,
            spare_used=allowance.spare_used,
            has_code=has_code,
            is_command_line=is_command_line,
        )

    def _read_layer(self, source: Source, layer: int, depth: int) -> None:
        document = self.document
        if not source.is_settled:
            analyse(source, self._allowance, self._wanted)
        self.problems += [(layer, each) for each in sorted(source.problems, key=lambda each: each.position)]
        self._binaries += [(layer, each) for each in source.binaries]
        if not source.is_fragment:
            self.actions += [each._replace(layer=layer) for each in source.actions]
        self._unplaced |= {each.text: each.source for each in source.derived if each.source}
        code = source.visible[0]
        document.code[layer] = Code(code, [], source.computed, source.executed, source.visible[1])
        for region, is_covered in self._regions(source, code):
            inner = self._add_layer(region, layer, depth, is_covered)
            if is_covered:
                document.code[layer].regions.append(
                    EncodedRegion(region.kind, region.start, region.end, inner)
                )
            elif inner is not None:
                document.code[layer].regions.append(
                    EncodedRegion(region.kind, region.anchor, region.anchor, inner)
                )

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
            regions += [(each._replace(anchor=anchor), False)] * (each.text not in shown)
        return sorted(regions, key=lambda pair: (pair[0].end if pair[1] else pair[0].anchor, not pair[1]))

    def _add_layer(self, region: Region, parent: int, depth: int, is_covered: bool) -> int | None:
        layers, text = self.document.layers, region.text
        if region.cut:
            self._leave_unread(notices.CUT_ENCODING)
        if region.data:
            self._binaries.append((parent, region.data))
        if not text:
            return None
        source = self._unplaced.pop(text, None)
        if not is_covered and text in self._texts and not (source and (source.derived or source.problems)):
            return None
        if depth == MAX_LAYER_DEPTH or len(layers) == MAX_LAYERS:
            self._leave_unread(notices.DEPTH_LIMIT if depth == MAX_LAYER_DEPTH else notices.LAYER_LIMIT)
            return None
        self._texts.add(text)
        if region.is_computed:  # the decoders have paid for theirs
            # A [char] is a UTF-16 unit: pairs join up here, and a lone half becomes U+FFFD.
            kept = text[: self._allowance.take(len(text))]
            text = (
                kept
                if kept.isascii()
                else kept.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
            )
            if not text:
                return None
        number = len(layers)
        layers.append(DecodedLayer(region.kind, parent, region.start, region.end, text))
        self._read_layer(
            source if source and source.text == text else self._unrun(text, region.kind), number, depth + 1
        )
        return number

    def _unrun(self, text: str, kind: str) -> Source:
        """A layer that nothing was seen to run. It may be code all the same."""
        source = _source_of(text)
        if kind in _FRAGMENTS:
            source.plain_until, source.is_fragment = len(text), True
            if source.form == "script" and not may_hide_something(lower_case(plain_punctuation(text))):
                source.is_settled = True
        return source

    def _leave_unread(self, cause: Notice) -> None:
        if cause not in self.document.unread:
            self.document.unread.append(cause)


def _source_of(text: str) -> Source:
    length = command_line_length(text)
    return Source(text, "command-line", length) if length else Source(text)


def _region_of(derived: Derived) -> Region:
    text = None if derived.is_intermediate else derived.text
    return Region(derived.kind, derived.start, derived.end, text, is_computed=True)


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

"""A cache entry: a whole analysis before any exception or verdict, as bytes.

It has two parts. The outline is enough for an answer. The code and actions are unpacked only if the rules or
exceptions must look at them again, in another event's context.
"""

import zlib
from dataclasses import replace

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from whyflag.behaviours.knowledge import Knowledge
from whyflag.explain.analysis import Analysis, Origin, Subject
from whyflag.explain.assessment import Assessment
from whyflag.limits import MAX_CACHE_ENTRY_BYTES
from whyflag.schema import Notice, Record
from whyflag.text.actions import Action
from whyflag.text.document import Code, Document, Gap

ENTRY_FORMAT = 3  # in an entry's name, so that replicas of two releases can share a Redis

_MOST_CHARACTERS = 2 * MAX_CACHE_ENTRY_BYTES  # more would not fit, and could take long to find that out
_MOST_UNPACKED_BYTES = 32 * MAX_CACHE_ENTRY_BYTES
_MOST_LIGHT_BYTES = 100_000  # unpacked: about a millisecond's work

_DETAIL = TypeAdapter(tuple[dict[int, Code], list[Action]])


class _Outline(Record):
    document: Document
    gaps: list[tuple[Notice, Gap]]  # the document's `unread_at`, whose keys JSON cannot hold
    assessment: Assessment
    as_log: list[Notice]
    circumstances: str  # those in which the behaviours and steps were found


def packed(analysis: Analysis, knowledge: Knowledge | None, origin: Origin) -> bytes | None:
    """None if it must not be cached, or is too large."""
    document = analysis.document
    if not analysis.is_whole or _characters(document) > _MOST_CHARACTERS:
        return None
    outline = _Outline.model_construct(
        document=replace(document, text="", code={}, actions=[], unread_at={}),
        gaps=list(document.unread_at.items()),
        assessment=analysis.assessment,
        as_log=list(analysis.as_log),
        circumstances=knowledge.circumstances(origin.context) if knowledge else "",
    )
    detail = (document.code, document.actions) if knowledge else ({}, [])
    try:
        parts = [
            outline.__pydantic_serializer__.to_json(outline),
            _DETAIL.dump_json(detail, exclude_defaults=True),
        ]
    except PydanticSerializationError:  # a value holds half of a surrogate pair
        return None
    entry = b"".join(zlib.compress(each, 1) for each in parts)
    is_small = len(entry) <= MAX_CACHE_ENTRY_BYTES and max(map(len, parts)) <= _MOST_UNPACKED_BYTES
    return entry if is_small else None


def unpacked(
    entry: bytes, knowledge: Knowledge | None, subject: Subject, *, only_if_light: bool = False
) -> Analysis | None:
    """The settled analysis for this subject's origin. Raises ValueError if the entry is not one."""
    origin = subject.origin
    content, rest = _inflated(entry, _MOST_LIGHT_BYTES if only_if_light else _MOST_UNPACKED_BYTES)
    if rest is None and only_if_light:
        return None
    outline = _Outline.model_validate_json(content)
    document = replace(outline.document, text=subject.utf8.decode(), unread_at=dict(outline.gaps))
    is_elsewhere = knowledge is not None and knowledge.circumstances(origin.context) != outline.circumstances
    if knowledge and (is_elsewhere or knowledge.compares_actions(document)):
        if only_if_light:
            return None
        code, actions = _DETAIL.validate_json(_inflated(rest or b"", _MOST_UNPACKED_BYTES)[0])
        document = replace(document, code=code, actions=actions)
        if is_elsewhere:
            document = knowledge.examine(replace(document, steps=[], gist=[]), origin.context)
    return Analysis(document, outline.assessment, outline.as_log).settled(knowledge, origin)


def _inflated(data: bytes, most: int) -> tuple[bytes, bytes | None]:
    """The first part, and the bytes after it; None for those if it is longer than `most`."""
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(data, most)
    except zlib.error as error:
        raise ValueError("not an entry") from error
    return content, stream.unused_data if stream.eof else None


def _characters(document: Document) -> int:
    """Many actions can share one long value, which is then written for each."""
    values = sum(len(each) for action in document.actions for each in action.arguments)
    return len(document.text) + sum(len(each.text) for each in document.layers) + values

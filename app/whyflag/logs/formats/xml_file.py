"""Events in XML: with a root, with none as wevtutil writes them, or among Event Viewer's text."""

import re
from collections.abc import Iterator
from typing import TextIO

from whyflag.errors import DamageError
from whyflag.limits import MAX_RECORD_CHARACTERS
from whyflag.logs.formats.buffer import Buffer, Record

_EDGE = re.compile(r"<Event[\s>]|</Event>")
_END = "</Event>"
_MARKUP = re.compile(r"<[^<>]*+>|[\s\0\ufeff]++")
_GLANCE = 10_000


def read_xml(stream: TextIO) -> Iterator[Record]:
    buffer = Buffer(stream)
    buffer.grow()
    rest, rest_line = buffer.text[:_GLANCE], 1  # what follows the last event
    while buffer.skip_to(_EDGE):
        line = buffer.line
        if buffer.text.startswith(_END, buffer.position):
            yield line, DamageError(f"line {line}", "an event ends here, and its start is missing")
            buffer.move_to(buffer.position + len(_END))
            rest = ""
            continue
        while not (edge := _EDGE.search(buffer.text, buffer.position + 1)):
            if buffer.ahead > MAX_RECORD_CHARACTERS or not buffer.grow():
                break
        if edge and edge[0] == _END:
            yield line, buffer.text[buffer.position : edge.end()]
            buffer.move_to(edge.end())
        else:
            yield line, DamageError(f"line {line}", "the event that starts here is cut or too long")
            buffer.move_to(edge.start() if edge else len(buffer.text))
        rest, rest_line = buffer.text[buffer.position : buffer.position + _GLANCE], buffer.line
    if _MARKUP.sub("", rest):
        yield rest_line, DamageError(f"line {rest_line}", "from here on, the text is in no <Event> element")

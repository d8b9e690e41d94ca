"""What the answer says about the parts that were not read. No message repeats submitted text."""

from collections.abc import Iterator, Sequence

from whyflag.limits import MAX_LAYER_DEPTH, MAX_LAYERS
from whyflag.schema import Notice
from whyflag.text.document import SUBMITTED, Document
from whyflag.text.positions import lines_and_columns
from whyflag.text.powershell.source import Problem

CUT_ENCODING = Notice(code="cut_encoding", message="Encoded text is cut off or damaged, so part is unread.")
DEPTH_LIMIT = Notice(code="depth_limit", message=f"Encodings nest more than {MAX_LAYER_DEPTH} deep.")
LAYER_LIMIT = Notice(code="size_limit", message=f"Only the first {MAX_LAYERS:,} encoded parts are read.")
UNKNOWN_LANGUAGE = Notice(
    code="unknown_language",
    message="This does not look like PowerShell or a Windows command line, the only languages that are read.",
)
EVALUATION_LIMIT = Notice(
    code="evaluation_limit",
    message="A loop or a value passed the limits on evaluation, so its result is unknown.",
)

_PROBLEMS = {
    "unresolved": ("unresolved_code", "The code that is run at {} could not be worked out."),
    "external": (
        "unresolved_code",
        "The code that is run at {} is not in the text. It comes from a file, a command or other input.",
    ),
    "downloaded": ("unresolved_code", "The code that is run at {} is downloaded, so it is not in the text."),
    "external-if-called": (
        "unresolved_if_called",
        "A function that this text does not call would run code at {} that is not in the text.",
    ),
    "too-complex": ("too_complex", "The code at {} is too deep or too large to work out."),
    "hidden": (
        "lost_line_breaks",
        "The comment at {} runs to the end and looks like code, so line breaks may have been lost. "
        "It was read as code, but where each line ended is unknown.",
    ),
}


def of_problems(document: Document, problems: Sequence[tuple[int, Problem]]) -> Iterator[Notice]:
    for layer, (kind, position) in problems:
        line, column = lines_and_columns(document.text_of(layer), [position])[position]
        code, message = _PROBLEMS[kind]
        place = f"line {line}, column {column}" + ("" if layer == SUBMITTED else f" of layer {layer}")
        yield Notice(code=code, message=message.format(place))

"""What the answer says about the parts that were not read. No message repeats submitted text."""

from whyflag.limits import MAX_LAYER_DEPTH, MAX_LAYERS
from whyflag.schema import Notice
from whyflag.text.document import SUBMITTED, Document, Gap
from whyflag.text.positions import lines_and_columns
from whyflag.text.powershell.source import Problem

SIZE_LIMIT = Notice(code="size_limit", message="The decoded text passes the size limit, so part is unread.")
DEADLINE = Notice(code="deadline", message="The deadline came before all of the text was read.")
CUT_ENCODING = Notice(code="cut_encoding", message="Encoded text is cut off or damaged, so part is unread.")
DEPTH_LIMIT = Notice(code="depth_limit", message=f"Encodings nest more than {MAX_LAYER_DEPTH} deep.")
LAYER_LIMIT = Notice(code="size_limit", message=f"Only the first {MAX_LAYERS:,} encoded parts are read.")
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
    "cut": ("cut_encoding", "The string at {} is put together from variables, and is cut off."),
    "damaged": ("cut_encoding", "The code that is run at {} is cut off or damaged: it does not parse."),
    "foreign": ("unknown_language", "The code at {} is {language}, which is not read."),
    "hidden": (
        "lost_line_breaks",
        "The comment at {} runs to the end and looks like code, so line breaks may have been lost. "
        "It was read as code, but where each line ended is unknown.",
    ),
}
_CAUSES = {
    "unresolved": "could not be worked out",
    "external": "is not in this text",
    "downloaded": "is not in this text",
    "foreign": "is {}, which is not read",
}


def of_problem(document: Document, problem: Problem) -> Notice:
    layer, position, _ = problem.site.source.place(problem.site.start, problem.site.end)
    line, column = lines_and_columns(document.text_of(layer), [position])[position]
    code, message = _PROBLEMS[problem.kind]
    place = f"line {line}, column {column}" + ("" if layer == SUBMITTED else f" of layer {layer}")
    language = "in an unknown language" if problem.language == "unknown" else problem.language
    notice = Notice(code=code, message=message.format(place, language=language))
    document.unread_at[notice] = Gap(layer, position, _CAUSES.get(problem.kind, "").format(language))
    return notice


def of_language(language: str) -> Notice:
    looks = (
        "is not shown to be in a language that is read" if language == "unknown" else f"looks like {language}"
    )
    message = f"This {looks}. Only PowerShell, Windows command lines and batch files are read."
    return Notice(code="unknown_language", message=message)

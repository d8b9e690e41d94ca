"""A triage request's two ends. Worker processes import this, so it loads no torch and no web framework."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from whyflag.api.bodies import TriageOptions
from whyflag.errors import InvalidInputError, TooLargeError, WhyflagError
from whyflag.explain.analysis import Origin
from whyflag.limits import MAX_UPLOADED_FILES
from whyflag.logs.archives import InputFile
from whyflag.logs.scripts import Script
from whyflag.schema import Explanation
from whyflag.serving.submission import Submission, submit
from whyflag.triage.formats import FORMATS
from whyflag.triage.intake import Intake
from whyflag.triage.ranking import Ranking

_LONGEST_NAME = 1000

logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote the body


@dataclass(frozen=True)
class Upload:
    intake: Intake
    scripts: list[Script]
    items: list[Submission | WhyflagError]


def parse_upload(
    asked: TriageOptions, boundary: str | None, intake: Intake, most: int, body: bytes
) -> Upload:
    files = [(asked.name, body)] if boundary is None else _files(boundary, body)
    upload, options = Upload(intake, [], []), asked.options()
    if not FORMATS[asked.format].has_highlights:
        options = options.model_copy(update={"top_k": 0})
    sources = [InputFile(name[:_LONGEST_NAME], partial(io.BytesIO, content)) for name, content in files]
    for script in upload.intake.distinct_scripts(sources, asked.input):
        if len(upload.scripts) == most:
            raise TooLargeError(
                f"a request holds at most {most:,} distinct scripts; `whyflag triage` takes any number"
            )
        upload.scripts.append(replace(script, originals=()))
        origin = Origin(script.context, script.file_sha256, script.missing)
        upload.items.append(submit(script.text, options, origin=origin, with_benign_spans=asked.with_benign))
    return upload


def _files(boundary: str, body: bytes) -> list[tuple[str, bytes]]:
    """A plain field counts as a file too, or what it holds would go unread."""
    files: list[tuple[str, bytes]] = []
    ended: list[bool] = []

    def add(part: Field | File) -> None:
        if len(files) == MAX_UPLOADED_FILES:
            raise TooLargeError(f"a request holds at most {MAX_UPLOADED_FILES:,} files")
        if isinstance(part, File):
            part.file_object.seek(0)
            name, content = part.file_name, part.file_object.read()
        else:
            name, content = part.field_name, part.value or b""
        files.append(((name or b"upload").decode(errors="replace"), content))

    try:
        in_memory = {"MAX_MEMORY_FILE_SIZE": len(body)}
        parser = FormParser(
            "multipart/form-data", add, add, lambda: ended.append(True), boundary, config=in_memory
        )
        parser.write(body)
    except FormParserError:
        ended.clear()
    if not ended or not files:
        raise InvalidInputError("the multipart body is cut short, malformed or empty")
    return files


def ranked(
    intake: Intake,
    answers: Sequence[tuple[Script, bytes | WhyflagError]],
    positive_label: str | None,
    asked: TriageOptions,
    most_bytes: int,
) -> bytes:
    ranking = Ranking(intake, positive_label, asked.with_benign)
    for script, answer in answers:
        ranking.add(script, Explanation.model_validate_json(answer) if isinstance(answer, bytes) else answer)
    report = io.BytesIO()
    for piece in FORMATS[asked.format].pieces(ranking.case()):
        report.write(piece.encode())
        if report.tell() > most_bytes:
            raise TooLargeError(f"the answer would be larger than {most_bytes:,} bytes")
    return report.getvalue()

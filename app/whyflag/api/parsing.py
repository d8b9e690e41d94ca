"""Request bodies to checked texts. FastAPI's own parsing would echo the input in its errors.

Worker processes import this, so it loads no torch and no web framework.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from whyflag.api.bodies import BatchItem, BatchRequest, EventsRequest, ExplainRequest, FileOptions, Instances
from whyflag.errors import InvalidInputError, TooLargeError, WhyflagError
from whyflag.explain.analysis import Origin
from whyflag.limits import MAX_TEXT_CHARACTERS
from whyflag.logs.field_map import FieldMap
from whyflag.logs.scripts import BadRecords, Script, scripts_in
from whyflag.schema import Options, describe_problems
from whyflag.serving.submission import Submission, submit
from whyflag.text.bounded_json import parse_json
from whyflag.text.files import MOST_TEXT_BYTES, decode_text

Body = TypeVar("Body", bound=BaseModel)

# One emoji would make Python store four bytes for each character of a body, so a large body's are escaped.
_LARGE_BODY_BYTES = 4_000_000
_ASTRAL = re.compile(rb"\xf0[\x90-\xbf][\x80-\xbf]{2}")
_MOST_ESCAPED = 100_000


@dataclass(frozen=True)
class Parsed:
    model: str
    options: Options | None  # None if each item has its own
    items: list[Submission | WhyflagError]
    records: list[list[int]] = field(default_factory=list)  # for events, those of each item
    ids: list[str | int | None] = field(default_factory=list)  # in a batch or events, the caller's own


def parse_text(body: bytes) -> Parsed:
    asked = validated(ExplainRequest, _json(body))
    options = asked.options()
    return Parsed(asked.model, options, [submit(asked.text, options, origin=asked.origin, id=asked.id)])


def parse_file(asked: FileOptions, charset: str | None, body: bytes) -> Parsed:
    if len(body) > MOST_TEXT_BYTES:
        raise TooLargeError(f"the text is longer than {MAX_TEXT_CHARACTERS:,} characters")
    text, digest, options = decode_text(body, charset), hashlib.sha256(body).hexdigest(), asked.options()
    return Parsed(
        asked.model,
        options,
        [submit(text, options, origin=Origin(file_sha256=digest), with_text=asked.with_text, id=asked.id)],
    )


def parse_batch(most: int, body: bytes) -> Parsed:
    asked = validated(BatchRequest, _json(body))
    _check_count(len(asked.texts), most, "texts")
    parsed = Parsed(asked.model, options := asked.options(), [])
    for each in asked.texts:
        try:
            item = validated(BatchItem, each if isinstance(each, dict) else {"text": each})
        except InvalidInputError as error:
            parsed.ids.append(asked.id)
            parsed.items.append(error)
        else:
            parsed.ids.append(asked.id if item.id is None else item.id)
            parsed.items.append(submit(item.text, options, id=parsed.ids[-1]))
    return parsed


def parse_events(most: int, field_map: FieldMap, body: bytes) -> Parsed:
    asked = validated(EventsRequest, _json(body))
    _check_count(len(asked.events), most, "records")
    found, options = scripts_in(asked.events, field_map), asked.options()
    _check_count(len(found), 2 * most, "scripts")  # event 4103 gives two
    asked.events.clear()  # so that the scripts are held twice at most
    too_large = [each.error for each in found if isinstance(each, BadRecords) and each.error.status == 413]
    if found and len(too_large) == len(found):
        raise too_large[0]
    items = [
        submit(
            each.text,
            options,
            records=each.records,
            origin=Origin(each.context, missing=each.missing),
            id=asked.id,
        )
        if isinstance(each, Script)
        else each.error
        for each in found
    ]
    return Parsed(asked.model, options, items, [each.records for each in found], [asked.id] * len(items))


def parse_instances(most: int, model: str, fixed: dict[str, int], body: bytes) -> Parsed:
    """KServe's body. `fixed` are options that an instance cannot change."""
    instances = validated(Instances, _json(body)).instances
    _check_count(len(instances), most, "texts")
    return Parsed(model, None, [_instance(each, model, fixed) for each in instances])


def _instance(instance: object, model: str, fixed: dict[str, int]) -> Submission | WhyflagError:
    fields = instance if isinstance(instance, dict) else {"text": instance}
    if fields.get("model", model) != model:
        return InvalidInputError("the instance names another model than the route does")
    try:
        asked = validated(ExplainRequest, fields | fixed)
    except InvalidInputError as error:
        return error
    return submit(asked.text, asked.options(), origin=asked.origin, id=asked.id)


def validated(shape: type[Body], fields: object, *, strict: bool | None = None) -> Body:
    if not isinstance(fields, dict):
        raise InvalidInputError("the body must be a JSON object")
    if fields.keys() - shape.model_fields.keys() and shape.model_config.get("extra") == "forbid":
        raise InvalidInputError(
            f"a field is unknown or misspelt; the fields are: {', '.join(shape.model_fields)}"
        )
    try:
        return shape.model_validate(fields, strict=strict)
    except ValidationError as error:
        raise InvalidInputError(describe_problems(error.errors())) from None


def _check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise TooLargeError(f"a request holds at most {most} {things}")


def _json(body: bytes) -> object:
    try:
        encoding = json.detect_encoding(body)
        if len(body) > _LARGE_BODY_BYTES and encoding.startswith("utf-8"):
            body = _ASTRAL.sub(
                lambda found: json.dumps(found[0].decode())[1:-1].encode(), body, _MOST_ESCAPED
            )
        return parse_json(body.decode(encoding, "surrogatepass"))
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"the body is not JSON at line {error.lineno}, column {error.colno}"
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInputError("the JSON nests too deep or holds too long a number") from None

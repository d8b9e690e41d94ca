"""Request bodies to checked values. FastAPI's own parsing would echo the input in its errors."""

import asyncio
import json
import re
from collections.abc import Callable
from email.message import Message
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError

from whyflag.errors import InvalidInputError, MediaTypeError, TooLargeError
from whyflag.schema import describe_problems

Body = TypeVar("Body", bound=BaseModel)
Result = TypeVar("Result")

JSON = "application/json"
_LONGEST_PARSED_IN_PLACE = 65_536
_MOST_STRUCTURE = 1_000_000  # bytes outside strings: parsed, `[],` takes twenty times its size
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def content_type(request: Request) -> tuple[str, str | None]:
    """The media type and the declared charset."""
    header = request.headers.get("content-type", JSON)
    if header == JSON:
        return JSON, None
    message = Message()
    message["content-type"] = header
    return header.partition(";")[0].strip().lower(), message.get_content_charset()


async def off_loop(read: Callable[[bytes], Result], body: bytes) -> Result:
    return read(body) if len(body) <= _LONGEST_PARSED_IN_PLACE else await asyncio.to_thread(read, body)


async def json_body(request: Request, shape: type[Body]) -> Body:
    if content_type(request)[0] != JSON:
        raise MediaTypeError(f"send JSON with the header Content-Type: {JSON}")
    if request.url.query:
        raise InvalidInputError("with a JSON body, the options go in the body and not in the query")
    return validated(shape, await off_loop(_parse_json, await request.body()))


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


def _parse_json(body: bytes) -> Any:
    if len(body) > _MOST_STRUCTURE and len(_STRING.sub(b"0", body)) > _MOST_STRUCTURE:
        raise TooLargeError(f"the JSON has more than {_MOST_STRUCTURE:,} bytes outside its strings")
    try:
        # Windows tools put raw tabs and line ends in strings; they can mean only themselves.
        return json.loads(body, strict=False)
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"the body is not UTF-8 at byte {error.start}") from None
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"the body is not JSON at line {error.lineno}, column {error.colno}"
        ) from None
    except (ValueError, RecursionError):
        raise InvalidInputError("the JSON nests too deep or holds too long a number") from None


def request_schema(shape: type[BaseModel], **other_media: Any) -> dict[str, Any]:
    """The OpenAPI description of a body that the route parses itself."""
    content = {JSON: {"schema": shape.model_json_schema()}, **other_media}
    return {"requestBody": {"required": True, "content": content}, "security": [{"apiKey": []}, {}]}

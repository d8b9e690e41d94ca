"""Answers and errors as JSON."""

from typing import Any

from fastapi import Response
from pydantic import BaseModel
from starlette.types import Scope

from whyflag.errors import WhyflagError
from whyflag.schema import Explanation, Failure

_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}
_MEANINGS = {
    401: "The API key is missing or wrong.",
    404: "No such model.",
    408: "The body came too slowly.",
    413: "Past a limit at /models.",
    415: "The content type is not supported.",
    422: "The input is not valid.",
    429: "At capacity. Try again after Retry-After seconds.",
    500: "The model failed on this input.",
    503: "The model thread is not working.",
    504: "No answer within the deadline.",
}


class PlainFailure(BaseModel):
    """KServe's shape of an error."""

    error: str


def error_schemas(shape: type[BaseModel] = Failure) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": shape, "description": meaning} for status, meaning in _MEANINGS.items()}


def json_response(body: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # Windows PowerShell 5.1 reads a reply as Latin-1 unless the charset is declared.
    return Response(body.model_dump_json(), status, headers, "application/json; charset=utf-8")


def error_response(scope: Scope, error: WhyflagError, headers: dict[str, str] | None = None) -> Response:
    body = PlainFailure(error=str(error)) if scope["path"].startswith("/v1/") else Failure.of(error)
    return json_response(body, error.status, headers or _ERROR_HEADERS.get(error.status))


def note_cache_result(scope: Scope, results: list[Explanation | WhyflagError]) -> None:
    """For the request's metrics and log line."""
    hits = {result.cached for result in results if isinstance(result, Explanation)}
    if hits:
        scope["whyflag.cache"] = "mixed" if len(hits) > 1 else "hit" if hits.pop() else "miss"

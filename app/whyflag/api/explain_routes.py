"""The routes that take text."""

import hashlib
from typing import Any

from fastapi import APIRouter, Request, Response

from whyflag.api.bodies import BatchRequest, ExplainRequest, FileOptions, ModelOptions
from whyflag.api.parsing import JSON, content_type, json_body, off_loop, request_schema, validated
from whyflag.api.responses import error_schemas, json_response, note_cache_result
from whyflag.errors import MediaTypeError, WhyflagError
from whyflag.schema import BatchResponse, Explanation, Failure, TextExplanation
from whyflag.serving.service import Service
from whyflag.text.files import decode_text

router = APIRouter(tags=["explain"], responses=error_schemas())

_FILE_TYPES = ("application/octet-stream", "text/plain")
_FILE_BODY = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in _FILE_TYPES}
_QUERY = [
    {"name": name, "in": "query", "description": "For a file's bytes only.", "schema": schema}
    for name, schema in FileOptions.model_json_schema()["properties"].items()
]


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


@router.post(
    "/explain",
    response_model=Explanation | TextExplanation,
    openapi_extra=request_schema(ExplainRequest, **_FILE_BODY) | {"parameters": _QUERY},
)
async def explain(request: Request) -> Response:
    """A verdict on one text, and the spans that explain it. Send JSON, or a file's bytes."""
    kind, charset = content_type(request)
    asked: ModelOptions
    if kind in _FILE_TYPES:
        asked = validated(FileOptions, dict(request.query_params), strict=False)
        text, file_digest = await off_loop(
            lambda data: (decode_text(data, charset), hashlib.sha256(data).hexdigest()), await request.body()
        )
    elif kind == JSON:
        asked = await json_body(request, ExplainRequest)
        text, file_digest = asked.text, None
    else:
        raise MediaTypeError(f"Content-Type must be {JSON}, or for a file's bytes {' or '.join(_FILE_TYPES)}")
    explanation = await service_of(request).explain(text, asked.model, asked.options())
    note_cache_result(request.scope, [explanation])
    if isinstance(asked, FileOptions):
        fields = dict(explanation) | {"file_sha256": file_digest}
        explanation = TextExplanation(**fields, text=text) if asked.with_text else Explanation(**fields)
    return json_response(explanation)


@router.post("/explain/batch", response_model=BatchResponse, openapi_extra=request_schema(BatchRequest))
async def explain_batch(request: Request) -> Response:
    """A result for each text, in order. A bad text gets an error in its place, and the rest go on."""
    asked = await json_body(request, BatchRequest)
    results = await explain_texts(request, asked.texts, asked)
    body = [Failure.of(result) if isinstance(result, WhyflagError) else result for result in results]
    return json_response(BatchResponse(results=body))


async def explain_texts(
    request: Request, texts: list[Any], asked: ModelOptions
) -> list[Explanation | WhyflagError]:
    service, options = service_of(request), asked.options()
    service.registry.get(asked.model).check(options)
    results = await service.explain_all([(text, asked.model, options) for text in texts])
    note_cache_result(request.scope, results)
    return results

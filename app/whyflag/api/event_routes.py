"""Log records in, one result for each script out."""

import asyncio

from fastapi import APIRouter, Request, Response

from whyflag.api.bodies import EventsRequest
from whyflag.api.explain_routes import explain_texts, service_of
from whyflag.api.parsing import json_body, request_schema
from whyflag.api.responses import error_schemas, json_response
from whyflag.errors import WhyflagError
from whyflag.schema import EventFailure, EventResult, EventsResponse, Failure
from whyflag.text.events import Script, scripts_in

router = APIRouter(tags=["explain"], responses=error_schemas())


@router.post("/explain/events", response_model=EventsResponse, openapi_extra=request_schema(EventsRequest))
async def explain_events(request: Request) -> Response:
    """Joins the parts of each script block. A record with no script gets an error, and the rest go on."""
    asked, service = await json_body(request, EventsRequest), service_of(request)
    service.check_records(len(asked.events))
    positive_label = service.registry.get(asked.model).manifest.positive_label
    found = await asyncio.to_thread(scripts_in, asked.events)
    answers = iter(
        await explain_texts(request, [each.text for each in found if isinstance(each, Script)], asked)
    )
    results: list[EventResult | EventFailure] = []
    for each in found:
        answer = next(answers) if isinstance(each, Script) else each.error
        if isinstance(answer, WhyflagError):
            results.append(EventFailure(error=Failure.of(answer).error, records=each.records))
        elif isinstance(each, Script):
            results.append(each.result(answer, positive_label))
    return json_response(EventsResponse(results=results))

"""KServe's V1 protocol."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel

from whyflag.api.bodies import EXAMPLE, Instances
from whyflag.api.parsing import parse_instances
from whyflag.api.requests import answers_to, parse_json_body, request_schema, service_of
from whyflag.api.responses import PlainFailure, error_schemas, lists_response
from whyflag.errors import WhyflagError
from whyflag.schema import Explanation
from whyflag.serving.submission import Answer

router = APIRouter(prefix="/v1/models", tags=["KServe"], responses=error_schemas(PlainFailure))

_BODY = request_schema(Instances, {"instances": [EXAMPLE]})
Name = Annotated[str, Path(openapi_examples={"shipped": {"value": "powershell"}})]


class Prediction(BaseModel):
    verdict: str
    label: str
    score: float
    scores: dict[str, float]


class Predictions(BaseModel):
    predictions: list[Prediction | PlainFailure]


class Explanations(Predictions):
    explanations: list[Explanation | PlainFailure]


class ModelNames(BaseModel):
    models: list[str]


class ModelState(BaseModel):
    name: str
    ready: bool


@router.get("")
async def names(request: Request) -> ModelNames:
    return ModelNames(models=[explainer.model.name for explainer in service_of(request).registry])


@router.get("/{name}")
async def state(name: Name, request: Request) -> ModelState:
    service = service_of(request)
    service.check_healthy()
    return ModelState(name=service.registry.get(name).model.name, ready=True)


@router.post("/{name}:predict", response_model=Predictions, openapi_extra=_BODY)
async def predict(name: Name, request: Request) -> Response:
    """An instance is a text, or a body of `/explain`. A bad one gets an error in its place."""
    return lists_response(predictions=_predictions(await _results(name, request, top_k=0)))


@router.post("/{name}:explain", response_model=Explanations, openapi_extra=_BODY)
async def explain_instances(name: Name, request: Request) -> Response:
    """The predictions, and an explanation of each."""
    results = await _results(name, request)
    return lists_response(predictions=_predictions(results), explanations=results)


async def _results(name: str, request: Request, **fixed: int) -> list[Answer | PlainFailure]:
    service = service_of(request)
    service.registry.get(name)
    parsed = await parse_json_body(
        request, partial(parse_instances, service.settings.max_batch_items, name, fixed)
    )
    results = await answers_to(request, parsed)
    return [PlainFailure(error=str(each)) if isinstance(each, WhyflagError) else each for each in results]


def _predictions(results: list[Answer | PlainFailure]) -> list[Prediction | PlainFailure]:
    return [
        Prediction.model_validate(each, from_attributes=True) if isinstance(each, Answer) else each
        for each in results
    ]

"""KServe's V1 protocol."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict

from whyflag.api.bodies import ExplainRequest
from whyflag.api.explain_routes import service_of
from whyflag.api.parsing import json_body, request_schema, validated
from whyflag.api.responses import PlainFailure, error_schemas, json_response, note_cache_result
from whyflag.errors import InvalidInputError, WhyflagError
from whyflag.schema import Explanation, Options

router = APIRouter(prefix="/v1/models", tags=["KServe"], responses=error_schemas(PlainFailure))


class Instances(BaseModel):
    model_config = ConfigDict(strict=True)  # KServe's clients may add fields of their own

    instances: list[Any]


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
async def state(name: str, request: Request) -> ModelState:
    service = service_of(request)
    service.check_healthy()
    return ModelState(name=service.registry.get(name).model.name, ready=True)


@router.post("/{name}:predict", response_model=Predictions, openapi_extra=request_schema(Instances))
async def predict(name: str, request: Request) -> Response:
    """An instance is a text, or a body of `/explain`. A bad one gets an error in its place."""
    return json_response(Predictions(predictions=_predictions(await _results(name, request, top_k=0))))


@router.post("/{name}:explain", response_model=Explanations, openapi_extra=request_schema(Instances))
async def explain_instances(name: str, request: Request) -> Response:
    """The predictions, and an explanation of each."""
    results = await _results(name, request)
    return json_response(Explanations(predictions=_predictions(results), explanations=results))


async def _results(name: str, request: Request, **fixed: int) -> list[Explanation | PlainFailure]:
    service = service_of(request)
    service.registry.get(name)
    instances = (await json_body(request, Instances)).instances
    service.check_count(len(instances))
    items = [_item(instance, name, fixed) for instance in instances]
    answers = await service.explain_all([item for item in items if isinstance(item, tuple)])
    note_cache_result(request.scope, answers)
    remaining = iter(answers)
    results = [next(remaining) if isinstance(item, tuple) else item for item in items]
    return [PlainFailure(error=str(each)) if isinstance(each, WhyflagError) else each for each in results]


def _item(instance: object, name: str, fixed: dict[str, int]) -> tuple[object, str, Options] | WhyflagError:
    fields = instance if isinstance(instance, dict) else {"text": instance}
    if fields.get("model", name) != name:
        return InvalidInputError("the instance names another model than the route does")
    try:
        asked = validated(ExplainRequest, fields | fixed)
    except InvalidInputError as error:
        return error
    return asked.text, name, asked.options()


def _predictions(results: list[Explanation | PlainFailure]) -> list[Prediction | PlainFailure]:
    return [
        Prediction.model_validate(each, from_attributes=True) if isinstance(each, Explanation) else each
        for each in results
    ]

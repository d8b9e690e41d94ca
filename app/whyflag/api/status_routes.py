"""What is loaded, whether it works, and how it is doing."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from whyflag.api.bodies import Status
from whyflag.api.explain_routes import service_of
from whyflag.explain.explainer import Explainer
from whyflag.explain.methods import NEED_SURROGATES
from whyflag.schema import (
    MAX_TEXT_CHARACTERS,
    MAX_TOP_K,
    METHODS,
    SUSPICIOUS,
    Failure,
    Limits,
    ModelInfo,
    ModelsResponse,
)

router = APIRouter(tags=["status"])


@router.get("/models")
async def models(request: Request) -> ModelsResponse:
    """The loaded bundles, and the limits on requests."""
    service = service_of(request)
    configured = service.settings.model_dump(include=set(Limits.model_fields))
    limits = Limits(max_text_characters=MAX_TEXT_CHARACTERS, max_top_k=MAX_TOP_K, **configured)
    return ModelsResponse(models=[_describe(explainer) for explainer in service.registry], limits=limits)


@router.get("/healthz", responses={503: {"model": Failure}})
async def healthz(request: Request) -> Status:
    """Liveness: fails when only a restart would help."""
    service_of(request).check_healthy()
    return Status(status="ok")


@router.get("/readyz", responses={503: {"model": Failure}})
async def readyz(request: Request) -> Status:
    """Readiness: the models are verified and warm. Redis is not needed for it."""
    await healthz(request)
    return Status(status="ready")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(service_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _describe(explainer: Explainer) -> ModelInfo:
    manifest, own = explainer.manifest, explainer.thresholds
    thresholds = {manifest.positive_label: own.positive, SUSPICIOUS: own.suspicious} if own else {}
    return ModelInfo(
        **explainer.model.model_dump(),
        labels=manifest.labels,
        positive_label=manifest.positive_label,
        thresholds={name: value for name, value in thresholds.items() if name and value},
        surrogates=len(manifest.surrogates),
        methods=[method for method in METHODS if manifest.surrogates or method not in NEED_SURROGATES],
        engine=explainer.engine.name,
        device=explainer.engine.device,
    )

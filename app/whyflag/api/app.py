"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from whyflag.api import event_routes, explain_routes, kserve_routes, page_routes, status_routes, triage_routes
from whyflag.api.guards import Guards
from whyflag.api.observation import Observation
from whyflag.api.responses import error_response
from whyflag.errors import WhyflagError
from whyflag.explain.registry import Registry
from whyflag.logs.field_map import read_field_map
from whyflag.serving.service import Service
from whyflag.settings import Settings

_ROUTERS = [
    each.router
    for each in (explain_routes, event_routes, triage_routes, kserve_routes, status_routes, page_routes)
]


def create_app(settings: Settings, registry: Registry | None = None) -> FastAPI:
    """Loads and warms the models first, so a bad bundle stops start-up before a port is open."""
    field_map = read_field_map(settings.field_map)
    service = Service(registry or Registry(settings), settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        await service.stop()

    app = FastAPIOffline(  # FastAPI, with the scripts of /docs served from here
        title="whyflag",
        summary="Tells a security analyst why a script was flagged.",
        version=version("whyflag"),
        lifespan=lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={WhyflagError: _own_error, HTTPException: _routing_error},
    )
    app.state.service, app.state.field_map = service, field_map
    for router in _ROUTERS:
        app.include_router(router)
    app.add_middleware(Guards, settings=settings, bodies=service.bodies)
    routes = [route for router in _ROUTERS for route in router.routes]
    app.add_middleware(Observation, metrics=service.metrics, routes=routes)
    app.openapi = partial(_description, app)  # type: ignore[method-assign]
    return app


def _description(app: FastAPI) -> dict[str, Any]:
    """Made when it is first asked for, as it would hold up the start."""
    description = FastAPI.openapi(app)
    description["components"]["securitySchemes"] = {"apiKey": {"type": "http", "scheme": "bearer"}}
    return description


async def _own_error(request: Request, error: WhyflagError) -> Response:
    return error_response(request.scope, error)


async def _routing_error(request: Request, error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    own = WhyflagError(status.phrase)
    own.status, own.code = status.value, status.name.lower()
    return error_response(request.scope, own, dict(error.headers or {}))

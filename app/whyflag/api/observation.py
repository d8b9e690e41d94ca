"""A request id, metrics and one log line for each request."""

import logging
import re
import time
import uuid

from starlette.datastructures import Headers
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyflag.api.responses import error_response
from whyflag.errors import WhyflagError
from whyflag.serving.logs import request_id
from whyflag.serving.metrics import Metrics

logger = logging.getLogger(__name__)

CLIENT_LEFT = 499  # nginx's code; it is counted, never sent
_USABLE_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_UNLOGGED = {"/healthz", "/readyz", "/metrics"}


class Observation:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: list[BaseRoute]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), CLIENT_LEFT
        given = Headers(scope=scope).get("x-request-id", "")
        own_id = given if _USABLE_ID.fullmatch(given) else uuid.uuid4().hex
        request_id.set(own_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", own_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception:
            logger.exception("a request failed")
            if status == CLIENT_LEFT:
                await error_response(scope, WhyflagError("an internal error"))(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's template, never the path: a client chooses the path.
        route = scope.get("route") or next(
            (r for r in self._routes if r.matches(scope)[0] != Match.NONE), None
        )
        template, cache = getattr(route, "path", "unmatched"), scope.get("whyflag.cache", "none")
        self._metrics.requests.labels(template, status).inc()
        self._metrics.request_seconds.labels(template, cache).observe(seconds)
        if template not in _UNLOGGED:
            fields = {"route": template, "status": status, "cache": cache, "ms": round(seconds * 1000, 2)}
            logger.info("request", extra={"fields": fields})

"""What a request passes before its route. Plain ASGI, since FastAPI's middleware hides a disconnect."""

import asyncio
import hashlib
import hmac

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyflag.api.responses import error_response
from whyflag.errors import MediaTypeError, SlowBodyError, TooLargeError, UnauthorizedError, WhyflagError
from whyflag.serving.admission import Budget
from whyflag.settings import Settings

_SMALL_BODY = 65_536
_BODIES_IN_MEMORY = 4  # of the largest size


class Guards:
    """Every POST carries text, so every POST needs a key and is read within the limits."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._keys = [_fingerprint(key.get_secret_value()) for key in settings.api_keys]
        self._body_bytes = Budget(_BODIES_IN_MEMORY * settings.max_body_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        held: list[int] = []
        try:
            try:
                self._check_headers(Headers(scope=scope))
                body = await self._read(receive, held)
            except WhyflagError as error:
                response = error_response(scope, error)
                if isinstance(error, SlowBodyError):
                    response.headers["Connection"] = "close"
                await response(scope, receive, send)
                return
            if body is not None:
                await self._run_while_connected(scope, body, receive, send)
        finally:
            self._body_bytes.release(sum(held))

    def _check_headers(self, headers: Headers) -> None:
        if self._keys:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            fingerprint = _fingerprint(given.strip())
            matches = [hmac.compare_digest(fingerprint, key) for key in self._keys]
            if scheme.lower() != "bearer" or not any(matches):
                raise UnauthorizedError("send a valid API key as the header Authorization: Bearer KEY")
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise MediaTypeError("compressed bodies are not supported")
        self._check_size(int(headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body_bytes:
            raise TooLargeError(f"the body is larger than {self._settings.max_body_bytes:,} bytes")

    async def _read(self, receive: Receive, held: list[int]) -> bytes | None:
        """The whole body, or None if the client has gone. `held` gets what was taken from the budget."""
        chunks, size = [], 0
        try:
            async with asyncio.timeout(self._settings.body_seconds):
                while (message := await receive())["type"] == "http.request":
                    chunks.append(chunk := message.get("body", b""))
                    size += len(chunk)
                    self._check_size(size)
                    if size > _SMALL_BODY:
                        self._body_bytes.take(len(chunk))
                        held.append(len(chunk))
                    if not message.get("more_body"):
                        return b"".join(chunks)
        except TimeoutError:
            raise SlowBodyError(f"the body took more than {self._settings.body_seconds:g} seconds") from None
        return None

    async def _run_while_connected(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        # With the body read, the only message left to come is the disconnect. It then acts as a time-out.
        try:
            async with asyncio.timeout(None) as connection:

                async def watch() -> None:
                    await receive()
                    connection.reschedule(0)

                watcher = asyncio.create_task(watch())
                try:
                    await self._app(scope, replay, send)
                finally:
                    watcher.cancel()
        except TimeoutError:
            if not connection.expired():
                raise


def _fingerprint(key: str) -> bytes:
    """Equal lengths, so that a comparison's time does not tell a key's."""
    return hashlib.sha256(key.encode()).digest()

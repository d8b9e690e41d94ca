"""Sealed entries by name, in Redis or in this process. A fault here is only ever a miss."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from typing import Any, Protocol

import redis.asyncio
from cachetools import TTLCache
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from whyflag.explain.assessment import EXPLAINER_VERSION
from whyflag.explain.explainer import Explainer
from whyflag.serving.entries import ENTRY_FORMAT
from whyflag.serving.metrics import Metrics
from whyflag.serving.sealing import CacheKey
from whyflag.serving.submission import Submission
from whyflag.settings import Settings

logger = logging.getLogger(__name__)

REDIS_SECONDS = 0.04  # for a read, and again for a write: together under 100 ms
REDIS_REST_SECONDS = 1.0  # after a fault, so that a dead Redis costs most requests nothing
_WAITS = 8
_LATE_SECONDS = 2.0
_REDIS_CONNECTIONS = 64
_ENTRY_OVERHEAD = 500  # bytes of key and bookkeeping in the process


def cache_key(explainer: Explainer, submission: Submission) -> CacheKey:
    """Exceptions and contexts play no part, since they are applied afterwards."""
    knowledge, (context, _, missing) = explainer.knowledge, submission.origin
    parts: list[object] = [
        ENTRY_FORMAT,
        EXPLAINER_VERSION,
        explainer.model.digest,
        explainer.thresholds and vars(explainer.thresholds),
        knowledge and knowledge.rules_digest,
        vars(submission.options),
    ]
    if not submission.with_benign_spans:  # then the context can decide whether it has any
        parts += [knowledge and knowledge.circumstances(context), bool(missing)]
    return CacheKey.derived(submission.secret, repr(parts))


class Store(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...

    async def close(self) -> None: ...


class MemoryStore:
    def __init__(self, size: int, seconds: float) -> None:
        self._entries: TTLCache[str, bytes] = TTLCache(size, seconds, getsizeof=_entry_size)

    async def get(self, key: str) -> bytes | None:
        return self._entries.get(key)

    async def put(self, key: str, value: bytes) -> None:
        if _entry_size(value) <= self._entries.maxsize:
            self._entries[key] = value

    async def close(self) -> None:
        self._entries.clear()


def _entry_size(value: bytes) -> int:
    return len(value) + _ENTRY_OVERHEAD


class RedisStore:
    def __init__(self, url: str, seconds: int, metrics: Metrics) -> None:
        # The client's own retries would turn a frozen server into seconds of waiting.
        pool = redis.asyncio.BlockingConnectionPool.from_url(
            url, max_connections=_REDIS_CONNECTIONS, retry=Retry(NoBackoff(), 0)
        )
        self._client = redis.asyncio.Redis.from_pool(pool)
        self._seconds, self._metrics = seconds, metrics
        self._rest_until = 0.0
        self._running: set[asyncio.Task[Any]] = set()

    async def get(self, key: str) -> bytes | None:
        return None if self._resting() else await self._bounded(self._client.get(key))

    async def put(self, key: str, value: bytes) -> None:
        if not self._resting():
            await self._bounded(self._client.set(key, value, ex=self._seconds))

    async def close(self) -> None:
        await self._bounded(self._client.aclose())

    def _forget(self, finished: asyncio.Task[Any]) -> None:
        self._running.discard(finished)
        if not finished.cancelled():
            finished.exception()  # or asyncio would log it

    def _resting(self) -> bool:
        return time.monotonic() < self._rest_until

    async def _bounded(self, command: Awaitable[Any]) -> Any:
        # A late command is left to finish: cancelling it would drop a connection that is only half made.
        running = asyncio.create_task(asyncio.wait_for(command, _LATE_SECONDS))
        running.add_done_callback(self._forget)
        self._running.add(running)
        try:
            # In parts, so that a time in which this process was busy counts only as one of them.
            for _ in range(_WAITS):
                await asyncio.wait([running], timeout=REDIS_SECONDS / _WAITS)
                if running.done():
                    return running.result()
            raise TimeoutError
        except redis.ResponseError:  # full, read-only, or a key of another type: the server itself is well
            self._metrics.cache_errors.inc()
        except (redis.RedisError, OSError) as error:
            self._metrics.cache_errors.inc()
            if not self._resting():
                logger.warning("Redis is not answering (%s); going on without it", type(error).__name__)
            self._rest_until = time.monotonic() + REDIS_REST_SECONDS
        return None


class Cache:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._metrics = metrics
        self._store: Store = (
            RedisStore(str(settings.redis_url), settings.cache_seconds, metrics)
            if settings.redis_url
            else MemoryStore(settings.cache_bytes, settings.cache_seconds)
        )

    async def get(self, key: CacheKey) -> bytes | None:
        with self._metrics.stage_seconds.labels("cache").time():
            value = await self._store.get(key.name)
        entry = None if value is None else key.opened(value)
        if value is not None and entry is None:
            self._metrics.cache_errors.inc()
        self._metrics.cache_lookups.labels("miss" if entry is None else "hit").inc()
        return entry

    async def put(self, key: CacheKey, entry: bytes) -> None:
        await self._store.put(key.name, key.sealed(entry))

    async def close(self) -> None:
        await self._store.close()

"""Run the HTTP service."""

import argparse
import ipaddress
import logging

from whyflag.cli.tuning import frozen_after_loading, keep_numpy_to_one_thread, switch_threads_promptly
from whyflag.cores import usable_cores
from whyflag.serving.logs import configure_logging
from whyflag.settings import read_settings

logger = logging.getLogger(__name__)

_MOST_THREADS = 4  # a pass is too short to share among more
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that the proxy is the one to close


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=port, default=8000, help="default: %(default)s")


def port(given: str) -> int:
    if not 0 <= int(given) <= 65535:
        raise ValueError(given)
    return int(given)


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings()
    keep_numpy_to_one_thread()
    configure_logging()
    if not settings.api_keys and not is_loopback(arguments.host):
        logger.warning(
            "NO API KEYS ARE SET: anyone who can reach %s can use this service. Set WHYFLAG_API_KEYS.",
            arguments.host,
        )
    switch_threads_promptly()
    with frozen_after_loading():
        import uvicorn

        from whyflag.api.app import create_app

        # For a model that needs torch. One core is left to the event loop and the workers.
        threads = settings.threads or max(1, min(usable_cores() - 1, _MOST_THREADS))
        app = create_app(settings.model_copy(update={"threads": threads}))
    app.state.service.pool.start()
    if unsupported := app.state.service.registry.knowledge.sigma.unsupported:
        logger.warning("%d Sigma rules are not supported; `whyflag rules list` says why", len(unsupported))
    uvicorn.run(
        app,
        host=arguments.host,
        port=arguments.port,
        log_config=None,
        access_log=False,  # it would log paths and queries, which clients choose
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    return 0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

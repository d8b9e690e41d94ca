import multiprocessing
import os
from contextlib import closing
from types import SimpleNamespace

import pytest
import torch
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings

import whyflag
from load_tests.processes import whyflag_server
from tests.support import marker_examples
from whyflag.api.app import create_app
from whyflag.explain.registry import Registry
from whyflag.model.bundle import save_bundle
from whyflag.model.manifest import Convolution
from whyflag.serving.service import Service
from whyflag.settings import Settings
from whyflag.training.recipe import recipe_for
from whyflag.training.train import Files, train_bundle

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
torch.set_num_threads(1)
for name in [name for name in os.environ if name.upper().startswith("WHYFLAG_")]:
    del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def quick_workers():
    """A worker of this process is a copy of one that has done the imports. Real servers spawn theirs."""
    with pytest.MonkeyPatch.context() as patch:
        if "forkserver" in multiprocessing.get_all_start_methods():
            context = multiprocessing.get_context("forkserver")
            context.set_forkserver_preload(["pytest", "whyflag.api.uploads", "whyflag.serving.service"])
            patch.setattr(
                "whyflag.serving.worker.multiprocessing", SimpleNamespace(get_context=lambda _: context)
            )
        yield


@pytest.fixture(scope="session")
def powershell():
    return whyflag.load("powershell")


@pytest.fixture(scope="session")
def imdb():
    return whyflag.load("imdb")


@pytest.fixture(scope="session")
def marker_folder(tmp_path_factory):
    """A bundle that was trained on texts whose label is one planted word."""
    folder = tmp_path_factory.mktemp("models") / "marker"
    recipe = recipe_for("english", Convolution(filters=16, width=3), embedding_size=16, crop_share=0.0)
    save_bundle(train_bundle(Files({folder: marker_examples()}), Files({}), recipe, "marker"), folder)
    return folder


@pytest.fixture(scope="session")
def registry():
    return Registry(Settings())


@pytest.fixture(scope="session")
def pool(registry):
    """Starting a worker for each test would take longer than the tests."""
    pool = Service(registry, Settings()).pool
    with closing(pool):
        yield pool


@pytest.fixture
def client(registry, pool):
    app = create_app(Settings(), registry)
    app.state.service.pool.run = pool.run
    with TestClient(app) as client:
        yield client


@pytest.fixture(scope="session")
def server():
    """A real `whyflag serve` that wants one of two keys."""
    with whyflag_server(api_keys="old-key,new-key") as process:
        yield process


@pytest.fixture
def anyio_backend():
    return "asyncio"

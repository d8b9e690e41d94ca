"""Where each model runs. The GPU is a fake: whatever is sent to it stays on the CPU."""

import json

import onnx.parser
import pytest
import torch

from tests.support import filler, marker_examples, random_bundle
from whyflag.cli.main import main
from whyflag.errors import SettingsError
from whyflag.model import onnx_runner
from whyflag.model.engines import build_engine
from whyflag.model.manifest import Lstm
from whyflag.serving.worker import Worker

IDENTITY = """<ir_version: 10, opset_import: ["": 18]> same (float[1] x) => (float[1] y) {y = Identity(x)}"""


@pytest.fixture
def gpu(monkeypatch):
    """The devices that tensors were sent to."""
    sent, real = [], torch.Tensor.to

    def to(tensor, where, *rest):
        if not isinstance(where, str | torch.device):
            return real(tensor, where, *rest)
        sent.append(str(where))
        return tensor

    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    return sent


@pytest.fixture
def bundles(powershell):
    return {"bag": powershell.bundle, "convolution": random_bundle(), "lstm": random_bundle(Lstm(hidden=4))}


@pytest.mark.parametrize(
    ("kind", "engine", "asked", "expected"),
    [
        ("bag", "auto", "auto", ("numpy", "cpu")),
        ("bag", "torch", "auto", ("numpy", "cpu")),
        ("bag", "auto", "cuda", ("torch", "cuda")),
        ("bag", "onnx", "cuda", ("torch", "cuda")),
        ("convolution", "auto", "auto", ("numpy", "cpu")),
        ("convolution", "torch", "auto", ("torch", "cuda")),
        ("convolution", "auto", "cuda", ("torch", "cuda")),
        ("lstm", "auto", "auto", ("autograd", "cuda")),
        ("lstm", "auto", "cpu", ("autograd", "cpu")),
    ],
)
def test_a_gpu_is_used_where_it_pays_or_is_asked_for(gpu, bundles, kind, engine, asked, expected):
    built = build_engine(bundles[kind], engine, asked)
    gpu.clear()
    built.gradients([bundles[kind].embed(filler(9))], [1], ensemble=True)
    assert (built.name, built.device) == expected
    assert ("cuda" in gpu) == (built.device == "cuda") != torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize("kind", ["bag", "convolution", "lstm"])
@pytest.mark.parametrize("engine", ["auto", "torch", "numba", "onnx", "autograd"])
def test_a_missing_device_is_an_error(monkeypatch, bundles, kind, engine):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(onnx_runner, "has_cuda", lambda: False)
    assert build_engine(bundles[kind]).device == "cpu"
    with pytest.raises(SettingsError, match="CPU only" if engine == "numba" else "cuda"):
        build_engine(bundles[kind], engine, "cuda")


@pytest.mark.skipif(onnx_runner.has_cuda(), reason="it needs a provider that is missing")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_falls_back_to_the_cpu_is_an_error():
    graph = onnx.parser.parse_model(IDENTITY)
    assert not onnx_runner._session(graph, "cpu")._enable_fallback
    with pytest.raises(SettingsError, match="cuda"):
        onnx_runner._session(graph, "cuda")


@pytest.mark.parametrize("options", [[], ["--from", "imdb"]], ids=["a bag", "adapting"])
def test_training_that_cannot_use_the_gpu_refuses_it(gpu, tmp_path, capsys, options):
    rows = (json.dumps({"text": each.text, "label": each.label}) for each in marker_examples(4))
    (data := tmp_path / "rows.jsonl").write_text("\n".join(rows))
    assert main(["train", str(data), "--out", str(tmp_path / "out"), "--device", "cuda", *options]) == 2
    assert "on the CPU only" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_on_a_gpu_the_command_keeps_its_workers_and_forks_none(gpu, tmp_path, monkeypatch, capsys):
    (log := tmp_path / "log.json").write_text(json.dumps([{"CommandLine": f"echo {n}"} for n in range(40)]))
    launches, outputs, launch = [], [], Worker._launch
    monkeypatch.setattr(Worker, "_launch", lambda *given: launches.append(given[1]) or launch(*given))
    monkeypatch.setattr("whyflag.cli.local_model._WORK_PER_SPAWNED", 6000)
    for device, cores in [("cpu", 1), ("cuda", 2)]:
        monkeypatch.setenv("WHYFLAG_DEVICE", device)
        monkeypatch.setattr("whyflag.cli.local_model.usable_cores", lambda cores=cores: cores)
        assert main(["explain", str(log)]) == 0
        outputs.append(capsys.readouterr().out)
    assert (launches, "cuda" in gpu, outputs[0]) == (["spawn"] * 2, True, outputs[1])

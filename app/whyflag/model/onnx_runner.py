"""Each pass as one ONNX graph, exported from its torch definition when a bundle is loaded."""

import logging
import os
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from onnx import ModelProto
from onnx.utils import Extractor

from whyflag.errors import SettingsError
from whyflag.model.closed_form import StackedPass
from whyflag.model.convolution import StackedWeights
from whyflag.model.embedding import Embedded
from whyflag.model.engine import Positions
from whyflag.model.packing import BLOCK, Packed, pack, whole
from whyflag.model.runner import PackedRunner

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at the import
import onnxruntime  # after torch, whose CUDA libraries it then uses

_INPUTS = ["vectors", "tokens", "windows", "owner", "target"]
_FORWARD = ["logits", "peaks", "starts"]
_OUTPUTS = [*_FORWARD, "touched", "values"]
_PROVIDERS = {"cpu": ("CPUExecutionProvider", {}), "cuda": ("CUDAExecutionProvider", {"use_tf32": 0})}
_OUT_OF_MEMORY = "Failed to allocate memory", "out of memory"  # from its own allocator, and from CUDA


def has_cuda() -> bool:
    return _PROVIDERS["cuda"][0] in onnxruntime.get_available_providers()


class OnnxRunner(PackedRunner):
    name = "onnx"

    def __init__(self, weights: StackedWeights, device: str) -> None:
        size, width, _ = weights.filters.shape
        sample = Embedded(np.ones((3, size), np.float32), np.zeros(2 * BLOCK, np.int32))
        inputs: list[np.ndarray] = [*pack([whole(sample, width)] * 2).inputs, np.zeros(2, np.int64)]
        graph = _export(StackedPass(weights), dict(zip(_INPUTS, inputs, strict=True)), _OUTPUTS, device)
        # A session runs its whole graph whatever outputs are asked for, so the forward part is cut out.
        self._whole = _session(graph, device)
        self._forward = _session(Extractor(graph).extract_model(_INPUTS, _FORWARD), device)

    def run_forward(self, packed: Packed, texts: int) -> Sequence[np.ndarray]:
        return _run(self._forward, _FORWARD, _INPUTS, [*packed.inputs, np.zeros(texts, np.int64)])

    def run_whole(self, packed: Packed, targets: Positions) -> Sequence[np.ndarray]:
        return _run(self._whole, ["logits", "touched", "values"], _INPUTS, [*packed.inputs, targets])


def _no_device(device: str) -> SettingsError:
    return SettingsError(
        f"ONNX Runtime cannot use the device {device}: it needs the extra `gpu`, and a driver for CUDA 13"
    )


def _session(graph: ModelProto, device: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()  # the exported graph counts on this
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Left alone, it falls back to the CPU when a provider fails, whether here or in a later run.
    try:
        session = onnxruntime.InferenceSession(
            graph.SerializeToString(), options, [_PROVIDERS[device]], enable_fallback=False
        )
    except RuntimeError as error:
        raise SettingsError(f"ONNX Runtime cannot use the device {device}: {error}") from None
    session.disable_fallback()
    # A provider whose libraries do not load raises nothing.
    if _PROVIDERS[device][0] not in session.get_providers():
        raise _no_device(device)
    return session


def _run(
    session: onnxruntime.InferenceSession, outputs: list[str], names: list[str], inputs: Sequence[np.ndarray]
) -> Sequence[np.ndarray]:
    try:
        return list(session.run(outputs, dict(zip(names, inputs, strict=True))))
    except Exception as error:  # it has no type of its own for this
        if any(words in str(error) for words in _OUT_OF_MEMORY):
            raise torch.OutOfMemoryError from error
        raise


def _export(
    module: torch.nn.Module, sample: Mapping[str, np.ndarray], outputs: list[str], device: str
) -> ModelProto:
    """The exporter takes a size of 1 for a constant, so every size in the sample must be larger."""
    if device == "cuda" and not has_cuda():
        raise _no_device(device)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    for chatty in ("onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, sample.values())),
            input_names=list(sample),
            output_names=outputs,
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(sample),
            verbose=False,
        )
    assert program is not None
    return program.model_proto

"""The stacked pass as one ONNX graph, exported from its torch definition when a bundle is loaded."""

import logging
import os
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from onnx import ModelProto
from onnx.utils import Extractor

from whyflag.errors import SettingsError
from whyflag.model.closed_form import StackedPass
from whyflag.model.embedding import Embedded
from whyflag.model.engine import Positions
from whyflag.model.packing import BLOCK, Packed, pack, whole
from whyflag.model.runner import PackedRunner

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at the import
import onnxruntime

_INPUTS = ["vectors", "tokens", "windows", "owner", "target"]
_FORWARD = ["logits", "peaks", "starts"]
_OUTPUTS = [*_FORWARD, "touched", "values"]
_PROVIDERS = {"cpu": ("CPUExecutionProvider", {}), "cuda": ("CUDAExecutionProvider", {"use_tf32": 0})}


def has_cuda() -> bool:
    return _PROVIDERS["cuda"][0] in onnxruntime.get_available_providers()


class OnnxRunner(PackedRunner):
    def __init__(self, stacked: StackedPass, device: str) -> None:
        provider, _ = _PROVIDERS[device]
        missing = SettingsError(
            f"ONNX Runtime cannot use the device {device}: it needs a GPU and the extra `gpu`"
        )
        if device == "cuda" and not has_cuda():
            raise missing
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()  # the exported graph counts on this
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A session runs its whole graph whatever outputs are asked for, so the forward part is cut out.
        graph = export(stacked)
        self._whole, self._forward = (
            onnxruntime.InferenceSession(each.SerializeToString(), options, [_PROVIDERS[device]])
            for each in (graph, Extractor(graph).extract_model(_INPUTS, _FORWARD))
        )
        for session in (self._whole, self._forward):
            # It falls back to the CPU in silence, both here and when it runs.
            session.disable_fallback()
            if provider not in session.get_providers():
                raise missing

    def run_forward(self, packed: Packed, texts: int) -> Sequence[np.ndarray]:
        return _run(self._forward, _FORWARD, packed, np.zeros(texts, np.int64))

    def run_whole(self, packed: Packed, targets: Positions) -> Sequence[np.ndarray]:
        return _run(self._whole, ["logits", "touched", "values"], packed, targets)


def _run(
    session: onnxruntime.InferenceSession, outputs: list[str], packed: Packed, targets: Positions
) -> Sequence[np.ndarray]:
    try:
        return list(session.run(outputs, dict(zip(_INPUTS, [*packed.inputs, targets], strict=True))))
    except Exception as error:  # it has no type of its own for this
        if "Failed to allocate memory" in str(error):
            raise torch.OutOfMemoryError from error
        raise


def export(stacked: StackedPass) -> ModelProto:
    size, width, _ = stacked.filters.shape
    # The exporter takes a size of 1 for a constant, so every size in the sample is larger.
    sample = Embedded(np.ones((3, size), np.float32), np.zeros(2 * BLOCK, np.int32))
    inputs = [*pack([whole(sample, width)] * 2).inputs, np.zeros(2, np.int64)]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    for chatty in ("onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            stacked.eval(),
            tuple(map(torch.from_numpy, inputs)),
            input_names=_INPUTS,
            output_names=_OUTPUTS,
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
            verbose=False,
        )
    assert program is not None
    return program.model_proto

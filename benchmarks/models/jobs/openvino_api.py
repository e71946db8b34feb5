"""OpenVINO's job."""

import os
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.models.jobs import Work


def infer(openvino: ModuleType, variant: str, symbol: str, params: str, inputs: str) -> Work:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": int(os.environ["OMP_NUM_THREADS"]),
    }
    model = openvino.Core().compile_model(Path(inputs).with_suffix(".onnx"), "CPU", settings)
    request = model.create_infer_request()
    with np.load(inputs) as saved:
        arrays = dict(saved)
    return Work(lambda: list(request.infer(arrays, share_inputs=True, share_outputs=True).values()))

"""ONNX Runtime's jobs."""

import os
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.models.jobs import Work, int8_prefix


def infer(runtime: ModuleType, variant: str, symbol: str, params: str, inputs: str) -> Work:
    return _work(runtime, Path(inputs).with_suffix(".onnx"), inputs)


def int8(runtime: ModuleType, variant: str, symbol: str, params: str, inputs: str) -> Work:
    return _work(runtime, Path(f"{int8_prefix(inputs, variant)}.onnx"), inputs)


def _work(runtime: ModuleType, model: Path, inputs: str) -> Work:
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    with np.load(inputs) as saved:
        arrays = dict(saved)
    return Work(lambda: session.run(None, arrays))

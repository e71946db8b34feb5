"""A contender's process: it times one case after another, and answers with a line of JSON each.

It also runs under MXNet's old NumPy, so it is told all that it needs of a case.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.sweep.inputs import Input, make, real

_SAMPLES = 500
_MOST_CALLS = 200
_NAMESPACES = ("contrib", "image", "linalg")
# The attributes that say how many weights an optimizer's step updates.
_COUNTS = ("num_weights", "num_tensors")


def _with_mxnet(mx: ModuleType, case: Any) -> Callable[[], list[Any]]:
    name, attributes = case.operator, dict(case.attributes)
    if name.startswith("_np_"):
        function = getattr(mx.nd, name.removeprefix("_np_"))
    else:
        prefix, _, rest = name[1:].partition("_")
        is_under = prefix in _NAMESPACES or (prefix == "random" and name.endswith("_like"))
        space, name = (getattr(mx.nd, prefix), rest) if is_under else (mx.nd, name)
        function = getattr(mx.nd._internal if name.startswith("_") else space, name)
    inputs = [mx.nd.array(make(x, seed), dtype=x.dtype) for seed, x in enumerate(case.inputs)]
    wait = mx.nd.waitall if mx.__name__ == "mxnet" else lambda: None
    if case.updates and name.endswith(("update", "phase2")):
        count = max(attributes.get(key, 1) for key in _COUNTS)
        attributes["out"] = inputs[:: len(inputs) // count][:count]

    def forward() -> list[Any]:
        outputs = function(*inputs, **attributes)
        return list(outputs) if isinstance(outputs, list | tuple) else [outputs]

    def predict() -> list[Any]:
        outputs = forward()
        wait()
        return outputs if outputs and outputs[0] is not None else inputs

    if not case.backward:
        mx.autograd.set_training(case.random)  # Or `Dropout` would do nothing.
        return predict

    varying = [array for array, x in zip(inputs, case.inputs, strict=True) if x.varies]
    for array in varying:
        array.attach_grad()
    with mx.autograd.record():
        heads = [mx.nd.array(make(real(*y.shape), 99), dtype=y.dtype) for y in forward()]

    def train() -> list[Any]:
        with mx.autograd.record():
            outputs = forward()
        mx.autograd.backward(outputs, heads)
        wait()
        return outputs + [array.grad for array in varying]

    return train


def _with_torch(torch: ModuleType, case: Any) -> Callable[[], list[Any]] | None:
    from benchmarks.sweep import with_torch

    if (function := with_torch.equivalent(case)) is None:
        return None
    inputs = [torch.tensor(make(x, seed)) for seed, x in enumerate(case.inputs)]
    inputs = [
        array.long() if x.form in ("whole", "distinct") and x.dtype == "float32" else array
        for array, x in zip(inputs, case.inputs, strict=True)
    ]

    def forward() -> list[Any]:
        outputs = function(*inputs, **case.attributes)
        return list(outputs) if isinstance(outputs, list | tuple) else [outputs]

    if not case.backward:
        return forward
    varying = [a.requires_grad_() for a, x in zip(inputs, case.inputs, strict=True) if x.varies]
    heads = [torch.tensor(make(real(*y.shape), 99)).to(y.dtype) for y in forward()]

    def train() -> list[Any]:
        outputs = forward()
        pairs = [(y, head) for y, head in zip(outputs, heads, strict=True) if y.requires_grad]
        gradients = torch.autograd.grad([y for y, _ in pairs], varying, [h for _, h in pairs])
        return outputs + list(gradients)

    return train


@cache
def _places(size: int) -> Any:
    return np.random.RandomState(0).randint(size, size=_SAMPLES) if size > _SAMPLES else slice(None)


def _digest(array: Any) -> dict[str, Any]:
    """What is compared of a result: its size, and its values at some seeded places."""
    values = array.asnumpy() if hasattr(array, "asnumpy") else array.detach().numpy()
    return {"size": values.size, "values": values.ravel()[_places(values.size)].tolist()}


def measure(library: ModuleType, fields: dict[str, Any], seconds: float) -> dict[str, Any]:
    """Return a case's results and its least time; or else an error, or nothing if it lacks it."""
    case = SimpleNamespace(**fields | {"inputs": [Input(*x) for x in fields["inputs"]]})
    try:
        call = (_with_torch if library.__name__ == "torch" else _with_mxnet)(library, case)
        if call is None:
            return {}
        results = [_digest(array) for array in call()]
    except Exception as error:  # noqa: BLE001 - Each library has its own, and all are reported.
        if library.__name__ == "mxnet":
            with suppress(
                library.MXNetError
            ):  # Its engine would raise it again, for the next case.
                library.nd.waitall()
        return {"error": f"{type(error).__name__}: {str(error).strip()[-200:]}"}
    times: list[float] = []
    # At least three calls, unless they are very slow.
    while sum(times) < seconds * (5 if len(times) < 3 else 1) and len(times) < _MOST_CALLS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return {"results": results, "seconds": min(times)}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Libraries print too.
    library = importlib.import_module(json.loads(sys.argv[1])[1])
    time.sleep(0.3)  # The threads of BLAS spin for a while after they start.
    print("null", file=answers)
    for line in sys.stdin:
        _, *values = json.loads(line)
        print(json.dumps(measure(library, *values)), file=answers)


if __name__ == "__main__":
    main()

"""Imports ONNX's own node tests, and counts what comes of them.

    python -m tests.onnx.node_suite [PATTERN] [--cache FILE] [--verbose]

The installed `onnx` generates the cases. Each runs in a block as it was imported, and again after
it was saved and loaded. The exit status is 1 if any is wrong, or fails otherwise than by refusal.
"""

import argparse
import pickle
import re
import sys
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mxfront as mx
from mxfront._core.accel import array
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR
from mxfront._core.extras import onnx_library
from mxfront.ndarray._array import DIALECT
from mxfront.onnx._import.reading import NARROW

onnx = onnx_library("onnx")

# The answers of these come from NumPy's random numbers, so only their types can be compared.
_RANDOM = re.compile(r"bernoulli|training_dropout(?!_zero_ratio)")


class Case(NamedTuple):
    name: str
    model: bytes
    data: list
    rtol: float
    atol: float


def generated():
    with warnings.catch_warnings(action="ignore"):
        found = onnx_library("onnx.backend.test.case.node").collect_testcases()
    return [(x.name, x.model.SerializeToString(), x.data_sets, x.rtol, x.atol) for x in found]


def kind_of(model):
    """Say whether a case is on "our dtypes", on numbers of "other dtypes", or "not numeric"."""
    types = [each.type for each in (*model.graph.input, *model.graph.output)]
    codes = {each.tensor_type.elem_type for each in types}
    if codes & {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}:
        return "not numeric"
    dtypes = {onnx.helper.tensor_dtype_to_np_dtype(code) for code in codes}
    return "our dtypes" if dtypes <= ALL_BY_DESCRIPTOR.keys() else "other dtypes"


def _values(value):
    is_proto = isinstance(value, onnx.TensorProto)
    values = np.array(onnx.numpy_helper.to_array(value) if is_proto else value, order="C")
    narrow = NARROW.get(onnx.helper.np_dtype_to_tensor_dtype(values.dtype))
    return values.astype(narrow.holder) if narrow else values


def _reloaded(block, names):
    symbol = mx.sym.load_json(block._cached_graph[1].tojson())
    return mx.gluon.SymbolBlock(symbol, list(map(mx.sym.var, names)), block.collect_params())


def check(case):
    """Raise NotImplementedError for a case that is refused, and AssertionError for a wrong one."""
    model = onnx.load_model_from_string(case.model)
    names = [each.name for each in model.graph.input]
    block = mx.onnx.import_to_gluon(model, mx.cpu())
    for run in (block, _reloaded(block, names)):
        for inputs, outputs in case.data:
            arrays = [array.wrap(_values(x), DIALECT, mx.cpu()) for x in inputs]
            found = run(*arrays) if arrays else _without_inputs(run)
            found = found if isinstance(found, list | tuple) else [found]
            answers = zip(found, map(_values, outputs), model.graph.output, strict=True)
            for ours, expected, declared in answers:
                # ONNX's own runner allows two steps of bfloat16.
                is_coarse = declared.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16
                rtol = max(case.rtol, 2**-6 * is_coarse)
                assert (ours.shape, ours._view.dtype) == (expected.shape, expected.dtype)
                if expected.dtype.kind != "f":
                    assert _RANDOM.search(case.name) or np.array_equal(ours._view, expected)
                elif not _RANDOM.search(case.name):
                    np.testing.assert_allclose(ours._view, expected, rtol, case.atol)


def _without_inputs(block):
    weights = {name: each.data() for name, each in block.collect_params().items()}
    return block._cached_graph[1].eval(**weights)


def outcome(case):
    try:
        check(case)
    except NotImplementedError as error:
        is_at_import = str(error).startswith("cannot import")
        return "refused" if is_at_import else "failed", error
    except AssertionError as error:
        return "wrong", error
    except Exception as error:  # noqa: BLE001 - It is counted.
        return "failed", error
    return "passed", None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--cache", type=Path, help="a file in which to keep the generated cases")
    parser.add_argument("--verbose", action="store_true", help="also say why each is refused")
    options = parser.parse_args()
    if options.cache and not options.cache.exists():
        options.cache.write_bytes(pickle.dumps(generated()))
    cases = pickle.loads(options.cache.read_bytes()) if options.cache else generated()

    counts = Counter()
    for case in map(Case._make, cases):
        if re.search(options.pattern, case.name):
            kind, (result, error) = kind_of(onnx.load_model_from_string(case.model)), outcome(case)
            counts[kind, result] += 1
            if error is not None and (result != "refused" or options.verbose):
                print(result, case.name, " ".join(str(error).split())[:300])
    results = "passed", "refused", "wrong", "failed"
    print(f"{'':14}", *(f"{result:>8}" for result in results))
    for kind in ("our dtypes", "other dtypes", "not numeric"):
        print(f"{kind:14}", *(f"{counts[kind, result]:8}" for result in results))
    numeric = sum(count for (kind, _), count in counts.items() if kind != "not numeric")
    passed = counts["our dtypes", "passed"] + counts["other dtypes", "passed"]
    print(f"{passed} of the {numeric} cases on numeric tensors pass: {passed / (numeric or 1):.1%}")
    return int(any(result in ("wrong", "failed") for _, result in counts))


if __name__ == "__main__":
    sys.exit(main())

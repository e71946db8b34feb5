"""A sample of ONNX's own node tests. `node_suite` runs them all."""

from importlib import import_module

import pytest

from tests.onnx.node_suite import Case, outcome

# Importing one of these modules generates its cases.
FAMILIES = [
    "cast",
    "clip",
    "conv",
    "gemm",
    "layernormalization",
    "reshape",
    "scan",
    "slice",
    "split",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", FAMILIES)
def test_each_case_passes_or_is_refused(family):
    cases = import_module("onnx.backend.test.case.node")._NodeTestCases
    first = len(cases)
    import_module(f"onnx.backend.test.case.node.{family}")
    results = {
        x.name: outcome(Case(x.name, x.model.SerializeToString(), x.data_sets, x.rtol, x.atol))
        for x in cases[first::3]
    }
    assert not {name: each for name, each in results.items() if each[0] in ("wrong", "failed")}
    assert sum(each[0] == "passed" for each in results.values()) >= max(len(results) // 2, 1)

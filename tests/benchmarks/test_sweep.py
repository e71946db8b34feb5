"""The sweep's cases and its arithmetic. Nothing is timed here."""

import numpy as np
import pytest

from benchmarks.contenders import CYTHON, MXNET, PYTORCH
from benchmarks.sweep.cases import all_cases, public_operators
from benchmarks.sweep.findings import Finding, page
from mxfront._ops.operation import Operation
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import find

CASES = {case.name: case for case in all_cases()}


def test_every_public_operator_has_a_case_that_it_accepts():
    for case in CASES.values():
        if not case.backward and case.operator != "_cvimdecode":  # Its input's shape comes later.
            inputs = [StandIn(x.shape, np.dtype(x.dtype).type) for x in case.inputs]
            attributes = case.attributes.copy()
            if find(case.operator).counts_inputs:
                attributes["num_args"] = len(inputs)
            Plan(Operation(find(case.operator), attributes), inputs, 1, training=False)
    assert {each.name for each in public_operators()} <= {c.operator for c in CASES.values()}
    assert len(CASES) == len(list(all_cases()))


def answer(seconds, *values):
    return {"seconds": seconds, "results": [{"size": len(values), "values": values}]}


@pytest.mark.parametrize(("values", "is_wrong"), [((1, 2), False), ((1, 2.1), True), ((1,), True)])
def test_results_are_held_to_those_of_mxnet(values, is_wrong):
    finding = Finding(CASES["relu"], [(CYTHON, answer(1, *values)), (MXNET, answer(1, 1, 2))])
    assert bool(finding.fault) == is_wrong


def test_the_worst_comes_first_and_each_peer_is_at_its_best():
    quick = [(CYTHON, answer(1, 0)), (MXNET, answer(9, 0)), (MXNET, answer(8, 0))]
    slow = [(CYTHON, answer(2, 0)), (MXNET, answer(1, 0)), (PYTORCH, answer(1, 5))]
    text = page([Finding(CASES["relu"], quick), Finding(CASES["sin"], slow)], threads=1)
    assert text.index("| sin |") < text.index("| relu |")
    assert "| **All** | 2.00x | 1 of 2 | - | 0 of 0 |" in text

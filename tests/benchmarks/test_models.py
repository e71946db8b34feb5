"""The verdicts and the checks of `make bench-models`. No time is judged here."""

import sys

import numpy as np
import pytest

if sys.platform != "linux":
    pytest.skip("the benchmark needs Linux", allow_module_level=True)

from benchmarks.contenders import CYTHON, NUMPY, ONNX_RUNTIME, OPENVINO
from benchmarks.models import measuring
from benchmarks.models.processes import Variant
from benchmarks.models.sections import SECTIONS
from benchmarks.results import Results

CHAIN = measuring.Case("case", "chain", lambda: {"size": 1000}, (CYTHON, NUMPY), threads=(1,))


@pytest.mark.parametrize(
    ("outputs", "error"),
    [
        ([[1, -10]], 0),
        ([[2, -10]], 0.1),
        ([[np.nan, -10]], np.inf),
        ([[[1, -10]]], np.inf),
        ([[1, -10], [1, -10]], np.inf),
    ],
)
def test_an_error_is_relative_to_the_greatest_magnitude(outputs, error):
    found = measuring.difference([np.array(each) for each in outputs], [np.array([1.0, -10])])
    assert found == pytest.approx(error)


def test_prediction_is_judged_against_the_faster_peer_of_each_case():
    results = Results()
    for row, times in (("first", (3, 4, 6)), ("second", (1, 4, 2))):
        for contender, seconds in zip((CYTHON, ONNX_RUNTIME, OPENVINO), times, strict=True):
            results.add(row, contender, seconds, "s")
    target = SECTIONS["inference"].group.targets[-1]
    assert target.values(results) == {"first": 0.75, "second": 0.5}


def test_the_gain_from_threads_is_judged_against_onnx_runtimes():
    section, results = SECTIONS["threads"], Results()
    case = section.cases[0]
    for contender, times in ((CYTHON, (3, 2)), (ONNX_RUNTIME, (8, 4))):
        for threads, seconds in zip(case.threads, times, strict=True):
            results.add(case.row(threads), contender, seconds, "s")
    assert section.group.targets[0].judge(results) == (0.75, case.name, [case.name])


def test_contenders_that_agree_count_and_one_that_fails_is_reported(monkeypatch):
    broken = Variant(CYTHON, settings={"MXFRONT_PYTHON": "no_such_module"})
    monkeypatch.setattr(measuring, "VARIANTS", [Variant(NUMPY), broken, Variant(CYTHON)])
    findings = measuring.Findings()
    measuring.memory(CHAIN, 1, findings)
    assert set(findings.results.figures["case"]) == {"NumPy", "Cython"}
    assert not findings.failed
    (remark,) = findings.remarks
    assert "no_such_module" in remark


def test_a_contender_that_differs_has_no_figure(monkeypatch):
    monkeypatch.setattr(measuring, "VARIANTS", [Variant(NUMPY), Variant(CYTHON)])
    outputs = {"NumPy": [np.ones(2)], "Cython": [np.array([1, 1.01])]}
    monkeypatch.setattr(measuring.Process, "outputs", lambda self: outputs[str(self.variant)])
    findings = measuring.Findings()
    measuring.speed(CHAIN, 1, findings)
    assert set(findings.results.figures["case"]) == {"NumPy"}
    assert findings.failed

"""The door through which every Cython module comes, and the ledger's own checks."""

import importlib
import re
from dataclasses import replace

import pytest

import mxfront as mx
from benchmarks.contenders import CYTHON, ROOT, TWINS
from benchmarks.ledger import page
from benchmarks.ledger.building import Cost, sources
from benchmarks.ledger.entries import COMPILED, ENTRIES, PAGE, WORKLOADS
from benchmarks.ledger.measuring import Candidate, Row
from mxfront._profiling._ratios import Ratio

MODULES = sorted(file.stem for file in COMPILED.glob("*.pyx"))

ROW = Row("vm", "rnn_serving", 0.5, 10_000, Ratio(1.8, 1.7, 1.9), rounds=4, same_output=True)
LEDGER = page.Ledger(
    rows=[ROW],
    costs={"vm": Cost(50, 20, 3.0)},
    seconds={"rnn_serving": 2.5},
    candidates=[Candidate("mxfront/executor.py", "rnn_serving", 0.05)],
)


def test_the_ledger_and_the_package_name_the_same_modules():
    assert sorted(ENTRIES) == sorted(mx.accelerators()) == MODULES


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_a_twin(module):
    assert (ROOT / "mxfront" / "_py" / f"{module}.py").is_file()


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_a_benchmark_against_its_twin(module):
    group = importlib.import_module(f"benchmarks.groups.{ENTRIES[module].benchmark}").GROUP
    assert CYTHON in group.contenders
    assert TWINS in group.contenders


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_its_rows(module):
    rows = re.findall(rf"^\| `{module}` \| `(\w+)` \| [\d.]+% ", PAGE.read_text(), re.MULTILINE)
    assert rows
    assert set(rows) == set(ENTRIES[module].workloads) <= set(WORKLOADS)


def test_c_sources_count_for_the_module_that_links_them():
    linked = {*COMPILED.glob("native/*/*.[ch]"), *COMPILED.glob("bindings/*.pxi")}
    assert linked < sources("kernels")
    assert not linked & sources("dispatch")


def test_the_page_states_the_bound():
    text = page.text(LEDGER, "chart.svg")
    assert "| `vm` | `rnn_serving` | 50.0% | 2.00x | 1.80x (1.70 to 1.90) | 4 |" in text
    assert "| 5.0% | 1.05x | not tried | rejected |" in text
    assert "**No**" not in text


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        ({"rows": [ROW._replace(gain=Ratio(1.05, 1.0, 1.1))]}, "Every module gains"),
        ({"rows": [ROW._replace(gain=Ratio(1.2, 0.9, 1.6))]}, "Every module gains"),
        ({"rows": [ROW._replace(gain=Ratio(2.4, 2.2, 2.6))]}, "exceeds its bound"),
        ({"rows": [ROW._replace(same_output=False)]}, "print the same"),
    ],
)
def test_each_check_can_fail(change, claim):
    (failed,) = (name for name, found in replace(LEDGER, **change).checks().items() if found)
    assert claim in failed

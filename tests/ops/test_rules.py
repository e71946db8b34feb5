"""The tables of rules, whose entries stand with their operators."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from mxfront import ops
from mxfront.ops import rules
from mxfront.ops.registry import Table, all_operators, find

TABLES = [name for name, value in vars(rules).items() if isinstance(value, Table)]


def test_a_decorated_rule_is_entered_for_each_operator_and_stays_callable():
    table = Table()

    @table.rule(find("relu"), find("clip"))
    def double(x):
        return 2 * x

    assert table == {find("relu"): double, find("clip"): double}
    assert double(3) == 6


@pytest.mark.parametrize("name", TABLES)
def test_the_families_alone_fill_a_table(name):
    all_operators()
    assert getattr(rules, name)


def test_a_deferred_family_brings_its_rules_when_it_is_first_needed():
    program = """
import sys
from mxfront.ops import registry, rules
assert not set(registry.DEFERRED) & set(sys.modules)
assert registry.find("Pooling") in rules.CHANNELS_LAST
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_modules_of_operators_import_each_other_without_a_cycle():
    root = Path(ops.__file__).parent
    imports = {}
    for path in root.rglob("*.py"):
        if path.name != "__init__.py":
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            name = ".".join([ops.__name__, *path.relative_to(root).with_suffix("").parts])
            imports[name] = {
                module
                for node in nodes
                if isinstance(node, ast.ImportFrom)
                for module in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
            }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index(rules.__name__) < order.index(f"{ops.__name__}.arithmetic")

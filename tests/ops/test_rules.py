"""The tables of rules, whose entries stand with their operators."""

import subprocess
import sys

import pytest

from mxfront._ops import rules
from mxfront._ops.registry import Table, all_operators, find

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
from mxfront._ops import registry, rules
assert not set(registry.DEFERRED) & set(sys.modules)
assert registry.find("Pooling") in rules.CHANNELS_LAST
"""
    subprocess.run([sys.executable, "-c", program], check=True)

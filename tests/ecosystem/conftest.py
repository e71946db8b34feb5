"""Real libraries from PyPI, unchanged, under the alias. `make ecosystem` runs these checks.

Each library has a `check_NAME.py`, a line in `libraries.txt`, and its dependencies in
`requirements.txt`. A check is a case module (see `tests.oracle`) that imports the library inside
its cases, so that it runs beside MXNet too. `check_examples.py` runs MXNet's own programs.
"""

import os

import pytest


@pytest.fixture(autouse=True)
def _under_the_alias():
    assert "MXFRONT_ALIAS_FLAGS" in os.environ, "run these with `make ecosystem`"

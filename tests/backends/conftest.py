import pytest

from tests.backends.support import kernels

SETUPS = [(isa, threads) for isa in kernels.instruction_sets() for threads in (1, 3)]


@pytest.fixture(params=SETUPS or [None], ids=lambda setup: setup and "{}-{}".format(*setup))
def every_build(request):
    """Run the test with each instruction set that the machine has, on one thread and on three.

    It gives the number of the setup, with which a test can seed different cases for each.
    """
    if request.param is None:
        pytest.skip("the kernels are not compiled")
    before = kernels.configure(*request.param)
    yield SETUPS.index(request.param)
    kernels.configure(*before)

"""Pickles that MXNet wrote open here, once their module is looked up in mxfront."""

import io
import pickle

import pytest

from tests.oracle import Cases, assert_same, attempt

cases = Cases(__file__)


class Redirecting(pickle.Unpickler):
    def find_class(self, module, name):
        return super().find_class(module.replace("mxnet", "mxfront"), name)


def sample(mx):
    net = mx.sym.FullyConnected(mx.sym.var("x", lr_mult=2), num_hidden=2, name="fc")
    return mx.nd.array([[0, 1, 2], [3, 4, 5]], dtype="int32"), net, mx.cpu(2)


def describe(array, symbol, context):
    return array, symbol.list_arguments(), symbol.attr_dict(), context


PROTOCOLS = (2, pickle.HIGHEST_PROTOCOL)

cases.add(lambda mx: describe(*sample(mx)), "contents")
cases.add(lambda mx: {p: pickle.dumps(sample(mx), p) for p in PROTOCOLS}, "pickles")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_pickle_from_mxnet_opens(protocol):
    loaded = Redirecting(io.BytesIO(cases.recorded("pickles")[protocol])).load()
    assert_same(attempt(describe, *loaded), cases.recorded("contents"))

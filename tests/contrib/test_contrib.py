"""`mx.contrib` leads to the contributed operators."""

import mxfront as mx


def test_both_addresses_give_one_function():
    from mxfront.contrib.ndarray import box_nms

    assert box_nms is mx.contrib.nd.box_nms is mx.nd.contrib.box_nms
    assert mx.contrib.sym.box_nms is mx.contrib.symbol.box_nms is mx.sym.contrib.box_nms
    assert "MultiBoxPrior" in dir(mx.contrib.sym)

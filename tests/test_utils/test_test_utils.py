"""`mx.test_utils` passes and fails what MXNet's does."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from tests.oracle import Cases

cases = Cases(__file__)
test_matches_mxnet = cases.test()

X = "x = sym.var('x'); a = np.array([[1., 2.]]); "
BINDINGS = "[{'ctx': mx.cpu(), 'x': (2,), 'type_dict': {'x': t}} for t in ('float32', 'float64')]"
cases.snippets(
    *(
        "T = mx.test_utils; " + X + text
        for text in [
            "T.rand_shape_2d(), T.rand_shape_3d(2, 3, 4, True)",
            "[int(coordinate) for coordinate in T.rand_coord_2d(0, 9, 3, 5)]",
            "[int(size) for size in T.rand_shape_nd(4)], T.rand_ndarray((2,), dtype='float64')",
            "T.random_arrays(()), T.random_arrays((1,), (2,)), T.random_uniform_arrays((2,))",
            "T.np_reduce(a, None, True, np.sum), T.np_reduce(a, 1, False, np.max)",
            "T.collapse_sum_like(np.ones((2, 3, 4)), (3, 1))",
            "list(T.list_gpus()), T.default_dtype(), T.default_context()",
            "T.get_rtol(), T.get_atol(), T.get_etol()",
            "T.get_tols(a.astype('float16'), a, None, {np.dtype('float16'): 0.5})",
            "T.same(a, a + 0), T.same(a, a[0])",
            "T.almost_equal(a, a + 1e-6), T.almost_equal(a, a + 1)",
            "k = nd.ones(2); T.same_array(k, k.detach()), T.same_array(k, k.copy())",
            "T.assert_almost_equal(nd.array(a), a + 5e-4)",
            "T.assert_almost_equal(a, a + 5e-4)",
            "T.assert_almost_equal(a * np.nan, a * np.nan, equal_nan=True)",
            "T.assert_almost_equal(a * np.nan, a * np.nan)",
            "T.assert_almost_equal(a, a[0], use_broadcast=False)",
            "T.assert_almost_equal_ignore_nan(a, a * [1, np.nan])",
            "T.assert_almost_equal_with_err(a, a * [1, 2], etol=0.6)",
            "T.assert_almost_equal_with_err(a, a * [1, 2], etol=0.4)",
            "T.assert_allclose(a, a + 1e-6)",
            "T.compare_ndarray_tuple((a, None), (a + 1, a))",
            "T.assert_exception(int, ValueError, 'x')",
            "T.assert_exception(int, ValueError, '1')",
            "T.simple_forward(x * 2, x=a), T.simple_forward(sym.Group([x * 2, -x]), x=a)",
            "T.check_symbolic_forward(x * x, {'x': a}, [a * a], dtype='asnumpy')",
            "T.check_symbolic_forward(x * x, [a], [a])",
            "T.check_symbolic_forward(x * x, {'y': a}, [a])",
            "T.check_symbolic_backward(x * x, [a], [a], [2 * a * a])",
            "T.check_symbolic_backward(x * x, [a], [a], [2 * a * a], grad_req='add')['x'].shape",
            "T.check_symbolic_backward(x * x, [a], [a], [a])",
            "T.check_numeric_gradient(sym.tanh(x), [a])",
            "T.check_numeric_gradient(sym.exp(x), [a], grad_nodes={'x': 'add'}, dtype=np.float64)",
            "T.check_numeric_gradient(x * sym.BlockGrad(x), [a])",
            "T.numeric_grad((x * x).bind(mx.cpu(), [nd.array(a)]), {'x': a}, eps=0.25)",
            f"sorted(T.check_consistency(sym.tanh(x, name='t'), {BINDINGS}))",
            f"T.check_consistency([sym.tanh(x, name='t'), sym.exp(x, name='t')], {BINDINGS})",
            "T.check_speed(x * x, N=1, x=(2,)) > 0",
            "T.same_symbol_structure(x + 1, x + 2), T.same_symbol_structure(x + 1, x * 2)",
            "T.gen_buckets_probs_with_ppf(lambda p: 2 * p, 4)",
            "float(T.chi_square_check(lambda n: np.arange(n) % 3 % 2, [0, 1], [0.5, 0.5], 30)[0])",
            "len(T.verify_generator(np.random.rand, [(0, 0.5), (0.5, 1)], [0.5, 0.5], 1000))",
            "T.verify_generator(np.random.rand, [(0, 0.5), (0.5, 1)], [0.25, 0.75], 1000)",
            "[bool(T.mean_check(np.random.randn, mu, 1, 1000)) for mu in (0, 1)]",
            "[bool(T.var_check(np.random.randn, sigma, 1000)) for sigma in (1, 2)]",
        ]
    )
)


@pytest.fixture
def mx():
    import mxfront

    return mxfront


def test_a_mismatch_is_located(mx):
    with pytest.raises(AssertionError, match=r"2 of 3 .*\n  at \(2,\): got = 3, want = 9$"):
        mx.test_utils.assert_almost_equal(
            np.array([1, 2, 3]), np.array([1, 3, 9]), names=("got", "want"), mismatches=(1, 1)
        )


def test_numeric_gradient_with_auxiliary_states(mx):
    norm = mx.sym.BatchNorm(mx.sym.var("x"), fix_gamma=False)
    location = [np.array([[1.0], [2.0], [4.0]]), np.ones(1), np.ones(1)]
    states = [np.zeros(1), np.ones(1)]
    assert mx.test_utils.check_numeric_gradient(norm, location, states, rtol=1e-2) is None


def test_default_context(mx):
    with mx.cpu(1):
        mx.test_utils.set_default_context(mx.cpu(2))
        assert mx.test_utils.rand_ndarray((1,)).context == mx.cpu(2)


def test_environment_is_restored(mx, monkeypatch):
    monkeypatch.setenv("KEPT", "1")
    with mx.test_utils.environment({"KEPT": None}), mx.test_utils.environment("ADDED", "2"):
        assert (os.getenv("KEPT"), os.getenv("ADDED")) == (None, "2")
    assert (os.getenv("KEPT"), os.getenv("ADDED")) == ("1", None)


def test_discard_stderr(mx, capfd):
    with mx.test_utils.discard_stderr():
        os.write(2, b"lost")
    os.write(2, b"kept")
    assert capfd.readouterr().err == "kept"


def test_retry(mx):
    def second_time_lucky(attempts):
        attempts.append(1)
        assert len(attempts) == 2
        return len(attempts)

    assert mx.test_utils.retry(3)(second_time_lucky)([]) == 2
    with pytest.raises(AssertionError):
        mx.test_utils.retry(1)(second_time_lucky)([])


@pytest.fixture
def server(monkeypatch):
    """Yield a local address, and the list of replies (status, body) that it will give."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", "5")
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        thread = threading.Thread(target=local.serve_forever, args=(0.01,))
        thread.start()
        yield f"http://127.0.0.1:{local.server_port}/data.bin?v=1", replies
        local.shutdown()
        thread.join()


def test_download_retries_and_then_keeps_its_file(mx, server, tmp_path):
    url, replies = server
    replies += [(503, b"later"), (200, b"wh"), (200, b"whole")]
    for _ in range(2):
        path = mx.test_utils.download(url, dirname=tmp_path / "new")
        assert path == str(tmp_path / "new" / "data.bin")
    assert (tmp_path / "new" / "data.bin").read_bytes() == b"whole"


def test_a_failed_download_leaves_the_old_file(mx, server, tmp_path):
    url, replies = server
    replies += [(200, b"wh"), (202, b"later")]
    (tmp_path / "old").write_bytes(b"old")
    with pytest.raises(mx.MXNetError, match="cannot download"):
        mx.test_utils.download(url, tmp_path / "old", overwrite=True, retries=1)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("old", b"old")]

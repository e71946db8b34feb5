"""NumPy programs give, once compiled, what NumPy gives: values, classes, errors and warnings."""

import inspect
import warnings

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api, graph, sym
from tests.graph import numpy_programs
from tests.graph.test_dialects import after_passes

PROGRAMS = {
    name: each
    for name, each in vars(numpy_programs).items()
    if inspect.isfunction(each) and list(inspect.signature(each).parameters) == ["a", "v"]
}


def assert_same(got, expected, note="", tolerance=0):
    if isinstance(expected, np.ndarray):
        assert isinstance(got, array_api.ndarray), note
    else:
        assert type(got) is type(expected), note
    if isinstance(expected, dict):
        assert_same(list(got.items()), list(expected.items()), note, tolerance)
    elif isinstance(expected, tuple | list):
        for pair in zip(got, expected, strict=True):
            assert_same(*pair, note, tolerance)
    elif np.asarray(expected).dtype.kind in "fc":
        tolerance = tolerance or 1000 * np.finfo(np.asarray(expected).dtype).eps
        np.testing.assert_allclose(
            np.asarray(got), expected, tolerance, tolerance, err_msg=note, strict=True
        )
    else:
        np.testing.assert_array_equal(np.asarray(got), expected, err_msg=note, strict=True)


def outcome(function, args):
    """Return the result or the error's class, the arguments afterwards, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args)
        except (ValueError, AssertionError, IndexError, ArithmeticError) as error:
            result = type(error).__name__
    return result, args, np.geterr(), sorted({str(each.message) for each in caught})


def inputs(module):
    random = np.random.default_rng(0)
    return [module.asarray(random.normal(size=shape)) for shape in ((3, 4), 4)]


WAYS = {
    "ours": (array_api, graph.function),
    "numpy": (np, graph.function),
    "after passes": (array_api, after_passes(0)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_constructs(name, way, monkeypatch, capsys):
    expected = outcome(PROGRAMS[name], inputs(np)), capsys.readouterr().out
    assert isinstance(expected[0][0], str) == (
        name in ("failed_assertion", "raised", "unused_failure", "too_wide", "uneven", "strictly")
    )
    module, compile_it = WAYS[way]
    monkeypatch.setattr(numpy_programs, "np", module)
    compiled = compile_it(PROGRAMS[name])
    for _ in range(2):
        assert_same((outcome(compiled, inputs(array_api)), capsys.readouterr().out), expected)


def test_what_is_outside_is_changed_and_read_in_order():
    history, table, counts, rng = [], np.zeros(2), {"calls": [0]}, np.random.default_rng(0)

    def note(items, x, seen=[]):  # noqa: B006
        seen.append(x)
        items.append(len(seen))

    @graph.function
    def step(x):
        note(history, x)
        table[0] += x
        counts["calls"][0] += 1
        return len(history), history[-1], table[0] * 1, counts["calls"][0], rng.random()

    draws = np.random.default_rng(0).random(2)
    assert step(2) == (1, 1, 2, 1, draws[0])
    translated = step._ir
    assert step(3) == (2, 2, 5, 2, draws[1])
    assert (history, table[0], counts, step._ir) == ([1, 2], 5, {"calls": [2]}, translated)


def test_containers_and_functions_as_arguments():
    @graph.function
    def descend(layers, slope, log):
        for layer in layers:
            for name in layer:
                layer[name] = layer[name] - slope(layer[name])
        log.append(len(layers))

    layers, log = [{"w": array_api.ones(2)}], []
    descend(layers, lambda w: w / 4, log)
    assert (layers[0]["w"].tolist(), log) == ([0.75, 0.75], [1])


def kept_closure(x):
    return [lambda: x]


def kept_iterator(x):
    return zip(x, x, strict=True)


def loop_over_an_iterator(x):
    for _ in zip(*x, strict=True):
        pass


def kept_generator(x):
    return (each for each in x)


def on_a_buffer(x):
    return np.ndarray(2, "f8", x)


def with_strides(x):
    return np.lib.stride_tricks.as_strided(x)


def to_a_file(x):
    np.save("x", x)


def by_a_method(x):
    x.tofile("x")


def recursing(x):
    def inner(n):
        return inner(n)

    return inner(x)


@pytest.mark.parametrize(
    "python",
    [
        *(kept_closure, kept_iterator, loop_over_an_iterator, kept_generator, recursing),
        *(on_a_buffer, with_strides, to_a_file, by_a_method),
    ],
)
def test_what_stays_out_is_refused_with_its_line(python):
    line = python.__code__.co_firstlineno + 1
    with pytest.raises(graph.CompileError, match=f"line {line}, .*not supported"):
        graph.function(python)(array_api.ones(2))


def saved(python):
    return graph.function(python)(sym.var("x")).tojson()


def test_a_saved_graph_keeps_numpys_functions_and_constants():
    table = np.array([1, 2, 3], np.int8)

    def python(x):
        y = np.add.outer(x, table).astype(np.float32)
        y.sort()
        assert len(y)
        return np.fft.fft(np.maximum(y[..., ::-1], np.float64(2))) * 1j

    run = graph.compiled(sym.load_json(saved(python)))
    assert_same(run(array_api.arange(2)), python(np.arange(2)))


def drawing(x):
    return x + np.random.rand()  # noqa: NPY002


def calling_back(x):
    return np.apply_along_axis(np.sum, 0, x)


def printing(x):
    print(x)


def calling(x):
    return x(1)


@pytest.mark.parametrize("python", [drawing, calling_back, printing, calling])
def test_what_reaches_beyond_its_arguments_is_not_saved(python):
    with pytest.raises(mx.MXNetError, match="a saved graph cannot"):
        saved(python)


@pytest.mark.parametrize(
    "path",
    [
        *("array_api.save", "array_api.load", "array_api.fromfile", "array_api.frombuffer"),
        *("array_api.ndarray", "array_api.object_", "array_api.vectorize", "array_api.piecewise"),
        *("array_api.lib.stride_tricks.as_strided", "array_api.ctypeslib.as_array"),
        *("array_api.random.seed", "array_api.seterr", "builtins.eval", "builtins.print"),
    ],
)
def test_a_file_cannot_name_it(path):
    text = saved(lambda x: -np.tanh(x))
    with pytest.raises(mx.MXNetError, match="cannot load"):
        sym.load_json(text.replace("array_api.tanh", path))


def test_a_graph_makes_no_array_of_objects():
    run = graph.compiled(sym.load_json(saved(lambda x: np.asarray(x, "O"))))
    with pytest.raises(TypeError, match="Python objects"):
        run(array_api.ones(1))


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize(
    "number", [np.float64(2), np.float32(0.1), np.float16(3), np.int64(100), np.uint64(2**63), 3]
)
def test_a_numpy_scalar_keeps_its_dtype_in_a_file(number, dtype):
    def signs(x):
        y = x * 1.0
        y += number
        return x * number, x + number, number - x, x / number, x < number, y

    values = np.array([0.1, 100], dtype)
    loaded = sym.load_json(sym.Group(graph.function(signs)(sym.var("x"))).tojson())
    for function in (graph.compiled(loaded), graph.compiled(sym.load_json(loaded.tojson()))):
        assert_same(function(array_api.asarray(values)), signs(values))


def test_a_file_may_have_no_dtype_for_a_scalar_but_not_a_wrong_one():
    def doubled(x):
        return x * np.float64(2)

    def run(dtype):
        text = graph.function(doubled)(sym.var("x")).tojson().replace(", ('float64',), ()", dtype)
        return graph.compiled(sym.load_json(text))(array_api.ones(1, "float32"))

    assert_same(run(""), np.float32([2]))
    with pytest.raises(mx.base.MXNetError, match="no valid"):
        run(", ('object',), ()")

"""Recording and the backward pass, against MXNet's recorded answers."""

from tests.ndarray.support import PRELUDE, lines
from tests.oracle import Cases

cases = Cases(__file__)
test_matches_mxnet = cases.test()

SETUP = f"""{PRELUDE}
import threading
modes = lambda: (ag.is_recording(), ag.is_training())

def grad(function, *values):
    arrays = [A(value) for value in values]
    for array in arrays:
        array.attach_grad()
    with ag.record():
        result = function(*arrays)
    result.backward()
    return [array.grad for array in arrays]

def in_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results
"""

MODES = """
with ag.record(): inside = modes()
    inside, modes(), nd.Dropout(v, p=0.5)
with ag.record(train_mode=False):
        seen = [modes()]
        with ag.pause(): seen.append(modes())
        with ag.pause(train_mode=True): seen.append(modes())
        with ag.train_mode():
            seen.append(modes())
            with ag.predict_mode(): seen.append(modes())
        seen.append(modes())
    seen
ag.set_recording(True), ag.set_training(True), ag.set_recording(False), ag.set_training(False)
try:
        with ag.record(): raise KeyError
    except KeyError: pass
    modes()
with ag.record(): seen = in_thread(modes)
    seen
in_thread(lambda: ag.set_recording(True)), modes()
in_thread(lambda: grad(lambda x: x * x, [3])), modes()
v.attach_grad()
    with ag.record(): (y,) = in_thread(lambda: v * 2)
    y.backward()
v.attach_grad()
    with ag.record(): y = v * 2
    in_thread(y.backward), v.grad
"""

DERIVATIVES = """
grad(lambda x: x, [1, 2]), grad(lambda x: x * 2, [1, 2]), grad(lambda x: x * x * x + x, [2])
grad(lambda a, b: a * b - a / b + a**b, [[1], [2]], [1, 2, 3])
grad(lambda x: (3 - x) * (6 / x) * 2**x * -x + x**3 + abs(x), [1, -2])
grad(lambda a, b: a % b, [7, -7], [3, 3]), grad(lambda x: x % 3 + 7 % x, [2, 5])
grad(lambda x: x.max(), [1, 3, 3]), grad(nd.maximum, [1], [1]), grad(nd.minimum, [1], [1])
grad(nd.relu, [0]), grad(nd.abs, [0]), grad(lambda x: x.clip(0, 1), [0, 1, 2])
grad(lambda x: x > 1, [1, 2]), grad(lambda x: x.argmax(0), [1, 2]), grad(lambda x: x * (x > 1), [2])
grad(lambda x: x.sum() * x.mean(axis=0) + x.prod(axis=0), [[1, 2], [3, 4]])
grad(lambda x: x.T.reshape(-1) * nd.arange(6), [[1, 2, 3], [4, 5, 6]])
grad(lambda x: x.flatten(inplace=True).expand_dims(0, inplace=True) * 2, [1, 2])
grad(lambda x: x[[0, 0, 1]], [1, 2]), grad(lambda x: x[0] * x[1:], [1, 2, 3]), grad(sum, [1, 2])
grad(lambda x: x[:] * x[...], [3]), grad(lambda x, i: x[i], [1, 2], [1, 1])
grad(lambda x: x.copy() * 2, [1]), grad(lambda x: x.astype("float64") * 2, [1])
grad(lambda x: x * x.detach(), [3]), grad(lambda x: x * nd.stop_gradient(x), [3])
grad(lambda x: A(x) * 2, [1]), grad(lambda x: x.as_in_context(mx.cpu(1)) * 2, [1])
grad(lambda x: x.copyto(nd.zeros(1)) * 2, [1]), grad(lambda x: nd.exp(x, out=nd.zeros(1)), [1])
grad(lambda x: nd.split(x, 2)[1] * 3, [[1, 2]]), grad(lambda x: nd.concat(x, x * 2, dim=0), [1])
grad(lambda x: nd.SoftmaxOutput(x, A([0])) * 100, [[0, 0]])
grad(lambda a, b: a * 2, [1], [1])
grad(lambda x: x.reshape(2, 2), [1, 2, 3, 4, 5, 6])
k = I([1, 2]); k.attach_grad()
    with ag.record(): y = k * 3
    y.backward(); k.grad
v.attach_grad()
    with ag.record():
        with ag.pause(): constant = v * 2
        y = v * constant
    y.backward(); v.grad
"""

WRITES = """
grad(lambda x: x.__iadd__(1), [1, 2])
grad(lambda x: nd.exp(x, out=x), [1, 2])
grad(lambda x: (k := nd.zeros(2), k.__setitem__(slice(None), x * 3), k)[-1], [1, 2])
v.attach_grad()
    for _ in range(3):
        with ag.record(): y = v * v
        y.backward(); v -= 0.25 * v.grad
    v
v.attach_grad()
    for _ in range(2):
        with ag.record(): y = v * v
        y.backward(); v[:] = v - 0.25 * v.grad
    v
"""

BUFFERS = """
before = v.grad; v.attach_grad(); before, v.grad, v.detach().grad, v[1:].grad
v.attach_grad()
    for _ in 1, 2:
        with ag.record(): y = v * 2
        y.backward()
    v.grad
v.attach_grad("add")
    for _ in 1, 2:
        with ag.record(): y = v * 2 + v
        y.backward()
    v.grad
v.attach_grad("null")
    with ag.record(): y = v * 2
    attempt(y.backward), v.grad
v.attach_grad("nope")
v.attach_grad(); k = v.grad
    with ag.record(): y = v * 2
    y.backward(); k, k is v.grad, y.grad
v.attach_grad(); m.attach_grad(); m.grad[:] = 7
    with ag.record(): y = v * 2
    y.backward(); m.grad
v.attach_grad()
    with ag.record(): y = v * 2; y.attach_grad(); z = y * 3
    z.backward(); v.grad, y.grad
buffers = [nd.zeros(4), nd.ones((2, 3))]; ag.mark_variables([v, m], buffers, ["write", "add"])
    with ag.record(): y = v.sum() * m
    y.backward(); buffers
a, b, head = A([1]), A([2]), A([5]); a.attach_grad(); b.attach_grad()
    with ag.record(): y = a + b
    y.backward(head); a.grad[:] = 0; b.grad, head
"""

BACKWARD = """
v.attach_grad(); (v * 2).backward()
with ag.record(): y = v * 2
    y.backward()
v.attach_grad()
    with ag.record(): y = v * v
    y.backward(); y.backward()
v.attach_grad()
    with ag.record(): y = v * v
    y.backward(retain_graph=True); y.backward(A([1, 0, 2, 0])); v.grad
v.attach_grad()
    with ag.record(): y = v * 2; y.backward(); inside = modes()
    v.grad, inside
v.attach_grad()
    with ag.record(): y = v * 2; z = (y * v).sum()
    ag.backward([y, z], [nd.ones(4) * 3, None]); v.grad
v.attach_grad()
    with ag.record(): y = v * 2
    ag.backward(y); v.grad
v.attach_grad()
    with ag.record(): y = v * 2
    ag.grad(y, v), v.grad
v.attach_grad(); m.attach_grad()
    with ag.record(): y = v * 2
    ag.grad(y, [m])
v.attach_grad()
    with ag.record(): y = v * 2
    y.backward(); ag.grad(y, [v])
x = A([1, 2]); x.attach_grad()
    with ag.record(): (slope,) = ag.grad(nd.log(x), [x], create_graph=True)
    slope.backward(); slope, x.grad
"""

for block in (MODES, DERIVATIVES, WRITES, BUFFERS, BACKWARD):
    cases.snippets(*lines(block), setup=SETUP)

"""Bind an unrolled GRU once, and score sensor readings with it one request at a time."""

import numpy as np

import mxfront as mx

REQUESTS, STEPS, INPUTS, HIDDEN, CLASSES = 3000, 24, 8, 32, 5


def network() -> mx.sym.Symbol:
    shared = {
        name: {"weight": mx.sym.var(f"{name}_weight"), "bias": mx.sym.var(f"{name}_bias")}
        for name in ("input", "hidden")
    }

    def gates(x: mx.sym.Symbol, name: str) -> mx.sym.Symbol:
        mixed = mx.sym.FullyConnected(x, **shared[name], num_hidden=3 * HIDDEN)
        return mx.sym.split(mixed, num_outputs=3, axis=1)

    state = mx.sym.var("state")
    for x in mx.sym.split(mx.sym.var("data"), num_outputs=STEPS, axis=1, squeeze_axis=True):
        seen, kept = gates(x, "input"), gates(state, "hidden")
        reset, update = mx.sym.sigmoid(seen[0] + kept[0]), mx.sym.sigmoid(seen[1] + kept[1])
        state = update * state + (1 - update) * mx.sym.tanh(seen[2] + reset * kept[2])
    return mx.sym.softmax(mx.sym.FullyConnected(state, num_hidden=CLASSES, name="output"))


def main() -> None:
    generator = np.random.default_rng(0)
    model = network().simple_bind(
        mx.cpu(), grad_req="null", data=(1, STEPS, INPUTS), state=(1, HIDDEN)
    )
    for name, array in model.arg_dict.items():
        if name.endswith(("_weight", "_bias")):
            array[:] = generator.normal(0, 0.2, array.shape)

    total = np.zeros(CLASSES)
    for request in generator.normal(size=(REQUESTS, 1, STEPS, INPUTS)):
        (scores,) = model.forward(data=mx.nd.array(request))
        total += scores.asnumpy()[0]
    print("mean scores", np.round(total / REQUESTS, 4))


if __name__ == "__main__":
    main()

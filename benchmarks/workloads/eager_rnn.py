"""Train a hand-written GRU cell to sum a sequence, step by step under autograd."""

import numpy as np

import mxfront as mx

UPDATES, STEPS, BATCH = 601, 20, 8
INPUTS, HIDDEN, RATE = 4, 32, 0.005


def cell(
    x: mx.nd.NDArray, state: mx.nd.NDArray, weights: dict[str, mx.nd.NDArray]
) -> mx.nd.NDArray:
    def gate(name: str, hidden: mx.nd.NDArray) -> mx.nd.NDArray:
        mixed = mx.nd.dot(x, weights[f"{name}_x"]) + mx.nd.dot(hidden, weights[f"{name}_h"])
        return mixed + weights[f"{name}_b"]

    reset, update = mx.nd.sigmoid(gate("reset", state)), mx.nd.sigmoid(gate("update", state))
    return update * state + (1 - update) * mx.nd.tanh(gate("new", reset * state))


def main() -> None:
    generator = np.random.default_rng(0)
    shapes = {"output": (HIDDEN, 1)} | {
        f"{name}_{part}": (rows, HIDDEN)
        for name in ("reset", "update", "new")
        for part, rows in (("x", INPUTS), ("h", HIDDEN), ("b", 1))
    }
    weights = {name: mx.nd.array(generator.normal(0, 0.2, shape)) for name, shape in shapes.items()}
    for weight in weights.values():
        weight.attach_grad()

    for update in range(UPDATES):
        sequence = mx.nd.array(generator.normal(0, 0.3, (STEPS, BATCH, INPUTS)))
        wanted = sequence[:, :, :1].sum(axis=0)
        with mx.autograd.record():
            state = mx.nd.zeros((BATCH, HIDDEN))
            for step in range(STEPS):
                state = cell(sequence[step], state, weights)
            loss = mx.nd.square(mx.nd.dot(state, weights["output"]) - wanted).mean()
        loss.backward()
        for weight in weights.values():
            weight -= RATE * weight.grad
        if update % 100 == 0:
            print(f"update {update}: loss {loss.asscalar():.3f}")


if __name__ == "__main__":
    main()

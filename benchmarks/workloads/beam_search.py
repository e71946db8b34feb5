"""Decode sentences from a small recurrent language model, keeping the best four at each step."""

import numpy as np

import mxfront as mx

SENTENCES, LENGTH, BEAM = 3000, 20, 4
WORDS, HIDDEN = 200, 32


def search(
    first_word: int, embedding: mx.nd.NDArray, recurrent: mx.nd.NDArray, output: mx.nd.NDArray
) -> float:
    words = mx.nd.zeros((BEAM, LENGTH + 1))
    words[:, 0] = first_word
    states = mx.nd.zeros((BEAM, HIDDEN))
    scores = mx.nd.array([0] + [-np.inf] * (BEAM - 1))
    for step in range(LENGTH):
        states = mx.nd.tanh(embedding[words[:, step]] + mx.nd.dot(states, recurrent))
        choices = mx.nd.log_softmax(mx.nd.dot(states, output), axis=1)
        totals = (choices + scores.reshape((BEAM, 1))).reshape((-1,))
        kept_words, kept_states = mx.nd.zeros(words.shape), mx.nd.zeros(states.shape)
        for rank in range(BEAM):
            best = int(totals.argmax(axis=0).asscalar())
            parent, word = divmod(best, choices.shape[1])
            kept_words[rank] = words[parent]
            kept_words[rank, step + 1] = word
            kept_states[rank] = states[parent]
            scores[rank] = totals[best]
            totals[best] = -np.inf
        words, states = kept_words, kept_states
    return scores[0].asscalar()


def main() -> None:
    generator = np.random.default_rng(0)
    weights = [
        mx.nd.array(generator.normal(scale=scale, size=shape))
        for scale, shape in ((1, (WORDS, HIDDEN)), (0.1, (HIDDEN, HIDDEN)), (1, (HIDDEN, WORDS)))
    ]
    scores = [search(number % WORDS, *weights) for number in range(SENTENCES)]
    print(f"mean log probability {np.mean(scores):.3f}")


if __name__ == "__main__":
    main()

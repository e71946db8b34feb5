"""GluonNLP's models give MXNet's outputs and gradients from the same weights."""

import functools
import zlib

import numpy as np
import pytest

from tests.ecosystem.weights import seed_weights
from tests.oracle import Cases, assert_same, attempt

cases = Cases(__file__, rtol=2e-3, atol=2e-4)
test_matches_mxnet = cases.test()

WORDS = 20


def eager_and_hybridized(function):
    cases.add(functools.partial(function, hybridized=False), f"{function.__name__} eager")
    cases.add(functools.partial(function, hybridized=True), f"{function.__name__} hybridized")
    return function


def tokens(mx, *shape):
    return mx.nd.array(np.random.RandomState(sum(shape)).randint(4, WORDS, shape))


def vocabulary():
    import gluonnlp as nlp

    return nlp.Vocab(nlp.data.count_tokens(f"w{number}" for number in range(WORDS - 4)))


def prepared(mx, net, hybridized, *inputs):
    """Seed the weights, and return a checksum of their names."""
    net.initialize(mx.init.One())
    net(*inputs)
    seed_weights(mx, net)
    net.hybridize(hybridized, static_alloc=True)
    return zlib.crc32(
        " ".join([*net.collect_params(), *net._collect_params_with_prefix()]).encode()
    )


def gradient_norms(mx, net):
    trained = [each for each in net.collect_params().values() if each.grad_req != "null"]
    return mx.nd.concat(*(each.grad().norm() for each in trained), dim=0)


@eager_and_hybridized
def bert(mx, hybridized):
    import gluonnlp as nlp

    sizes = {"num_layers": 2, "units": 8, "hidden_size": 16, "num_heads": 2, "max_length": 16}
    encoder = nlp.model.BERTEncoder(**sizes, output_attention=True, prefix="encoder_")
    net = nlp.model.BERTModel(encoder, WORDS, 2, units=8, embed_size=8, prefix="bert_")
    lengths, masked = mx.nd.array([6, 3]), mx.nd.array([[1, 4], [0, 2]])
    inputs = tokens(mx, 2, 6), tokens(mx, 2, 6) % 2, lengths, masked
    names = prepared(mx, net, hybridized, *inputs)

    trainer = mx.gluon.Trainer(net.collect_params(), "bertadam", {"learning_rate": 0.01})
    cross_entropy = mx.gluon.loss.SoftmaxCELoss()
    with mx.autograd.record():
        outputs = net(*inputs)
        loss = cross_entropy(outputs[-1], tokens(mx, 2, 2)) + cross_entropy(
            outputs[-2], lengths % 2
        )
    loss.backward()
    norms = gradient_norms(mx, net)
    total = nlp.utils.clip_grad_global_norm(net.collect_params().values(), 1)
    trainer.step(2)
    return names, outputs, norms, total, net(*inputs)[-1]


@eager_and_hybridized
def transformer_with_beam_search(mx, hybridized):
    import gluonnlp as nlp
    from gluonnlp.model import transformer, translation

    words = vocabulary()
    parts = transformer.get_transformer_encoder_decoder(
        num_layers=2, num_heads=2, units=8, hidden_size=16, max_src_length=16, max_tgt_length=16
    )
    net = translation.NMTModel(words, words, *parts, embed_size=8, prefix="nmt_")
    source, target = tokens(mx, 2, 5), tokens(mx, 2, 4)
    inputs = source, target, mx.nd.array([5, 2]), mx.nd.array([3, 4])
    names = prepared(mx, net, hybridized, *inputs)

    smoothed = nlp.loss.LabelSmoothing(units=WORDS)(target)
    with mx.autograd.record():
        scores, _ = net(*inputs)
        loss = nlp.loss.MaskedSoftmaxCELoss(sparse_label=False)(scores, smoothed, inputs[3])
    loss.backward()

    def step(last_words, states):
        scores, states, _ = net.decode_step(last_words, states)
        return scores.log_softmax(), states

    encoded, _ = net.encode(source, valid_length=inputs[2])
    states = net.decoder.init_state_from_encoder(encoded, inputs[2])
    scorer = nlp.model.BeamSearchScorer(alpha=0.6, K=5)
    search = nlp.model.BeamSearchSampler(3, step, words[words.eos_token], scorer, max_length=6)
    found = search(mx.nd.full(2, words[words.bos_token]), states)
    return names, scores, loss, gradient_norms(mx, net), found


def awd_lstm_of(model, **drops):
    rates = dict.fromkeys(("dropout", "weight_drop", "drop_h", "drop_i", "drop_e"), 0) | drops
    return model.AWDRNN("lstm", WORDS, 6, 10, 2, tie_weights=True, **rates, prefix="awd_")


@eager_and_hybridized
def awd_lstm(mx, hybridized):
    import gluonnlp as nlp

    # So rare a drop that none happens, though the weights go through `WeightDropParameter`.
    net = awd_lstm_of(nlp.model.train, weight_drop=1e-12, drop_e=1e-12)
    text, state = tokens(mx, 5, 3), net.begin_state(batch_size=3, func=mx.nd.ones)
    names = prepared(mx, net, hybridized, text, state)
    loss_of = nlp.loss.ActivationRegularizationLoss(2)
    with mx.autograd.record():
        scores, state, _, dropped = net(text, state)
        loss = mx.gluon.loss.SoftmaxCELoss()(scores, text).mean() + loss_of(*dropped)
    loss.backward()
    return names, scores, state, gradient_norms(mx, net)


@pytest.mark.parametrize("hybridized", [False, True])
def test_weights_are_dropped_afresh_in_training_alone(hybridized):
    import gluonnlp as nlp
    import mxnet as mx

    net = awd_lstm_of(nlp.model.train, weight_drop=0.5)
    inputs = tokens(mx, 5, 3), net.begin_state(batch_size=3, func=mx.nd.ones)
    prepared(mx, net, hybridized, *inputs)
    weight = net.encoder[0].l0_h2h_weight
    masks = []
    for _ in range(2):
        with mx.autograd.record():
            scores = net(*inputs)[0]
        scores.backward()
        masks.append(weight.grad().asnumpy() == 0)
        assert 0.35 < masks[-1].mean() < 0.65
    assert (masks[0] != masks[1]).any()
    np.testing.assert_array_equal(net(*inputs)[0].asnumpy(), net(*inputs)[0].asnumpy())


@cases.add
def hybrid_beam_search(mx, hybridized=False):
    import gluonnlp as nlp

    class Step(mx.gluon.HybridBlock):
        def __init__(self):
            super().__init__(prefix="step_")
            with self.name_scope():
                self.embed, self.cell = mx.gluon.nn.Embedding(WORDS, 4), mx.gluon.rnn.GRUCell(6)
                self.out = mx.gluon.nn.Dense(WORDS)

        def hybrid_forward(self, F, last_words, states):
            hidden, states = self.cell(self.embed(last_words), states)
            return F.log_softmax(self.out(hidden)), states

    step, inputs = Step(), (tokens(mx, 2), [mx.nd.ones((2, 6))])
    prepared(mx, step, False, *inputs)
    search = nlp.model.HybridBeamSearchSampler(2, 3, step, 3, max_length=5, vocab_size=WORDS)
    search.hybridize(hybridized)
    return tuple(search(*inputs))


def test_hybrid_beam_search_hybridized():
    """MXNet fails to infer this graph's dtypes, so its eager answer serves."""
    import mxnet as mx

    assert_same(
        attempt(hybrid_beam_search, mx, True),
        cases.recorded("hybrid_beam_search"),
        rtol=2e-3,
        atol=0,
    )


@eager_and_hybridized
def encoders_and_attention(mx, hybridized):
    import gluonnlp as nlp

    x = mx.nd.array(np.random.RandomState(0).normal(size=(2, 5, 4)))
    mask = mx.nd.array(np.tril(np.ones((2, 5, 5))))
    found = []
    for net, inputs in (
        (nlp.model.ConvolutionalEncoder(4, (3, 2), (2, 3), output_size=3), [x.swapaxes(0, 1)]),
        (nlp.model.Highway(4, 2), [x]),
        (nlp.model.MLPAttentionCell(3, normalized=True), [x, x, x, mask]),
        (nlp.model.DotProductAttentionCell(4, luong_style=True), [x, x, x, mask]),
        (nlp.model.BiLMEncoder("lstmpc", 1, 4, 6, proj_size=4, cell_clip=1, proj_clip=1), None),
    ):
        if inputs is None:
            inputs = [x.swapaxes(0, 1), net.begin_state(mx.nd.zeros, batch_size=2), mask[:, 3]]
        found.append((prepared(mx, net, hybridized, *inputs), net(*inputs)))
    return found


@cases.add
def batches_from_workers(mx):
    import gluonnlp as nlp
    from gluonnlp.data import batchify

    sentences = [(list(range(length)), length % 2) for length in (3, 7, 2, 8, 4, 6)]
    buckets = nlp.data.FixedBucketSampler([len(each) for each, _ in sentences], 2, num_buckets=2)
    join = batchify.Tuple(batchify.Pad(pad_val=-1, ret_length=True), batchify.Stack("int32"))
    return [
        list(loader(sentences, batch_sampler=buckets, batchify_fn=join, num_workers=2))
        for loader in (nlp.data.ShardedDataLoader, mx.gluon.data.DataLoader)
    ]


@cases.add
def word_vectors(mx):
    import gluonnlp as nlp

    with open("vectors.txt", "w") as file:
        file.write("w1 1 2\nw2 3 4\nother 5 6\n")
    words = vocabulary()
    words.set_embedding(nlp.embedding.TokenEmbedding.from_file("vectors.txt"))
    similarity = nlp.embedding.evaluation.WordEmbeddingSimilarity(words.embedding.idx_to_vec)
    similarity.initialize()
    return words.embedding["w2", "w3"], similarity(*mx.nd.array([words[["w1"]], words[["w2"]]]))

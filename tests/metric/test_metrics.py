"""Every metric gives MXNet's answers, and the right ones where MXNet's are wrong."""

import copy
import json
import pickle
from functools import partial

import numpy as np
import pytest

from tests.oracle import Cases, attempt

cases = Cases(__file__, rtol=1e-5)
test_matches_mxnet = cases.test()


@pytest.fixture
def mx():
    import mxfront

    return mxfront


def scores(random, size, classes=5):
    return random.randint(0, classes, size), random.dirichlet(np.ones(classes), size)


def binary(random, size):
    return scores(random, size, 2)


def decisions(random, size):
    return random.randint(0, 3, (2, size))


def sequences(random, size):
    return scores(random, (size, 3))


def pixels(random, size):
    label, pred = sequences(random, size)
    return label, pred.transpose(0, 2, 1)


def flattened(random, size):
    label, pred = sequences(random, size)
    return label, pred.reshape(-1, 5)


def reals(random, size):
    return random.randn(2, size, 3)


def column(random, size):
    return random.randn(size), random.randn(size, 1)


METRICS = [
    ("acc", scores, {}),
    ("acc", decisions, {}),
    ("acc", pixels, {}),
    ("acc", flattened, {}),
    ("acc", sequences, {"axis": 2, "name": "mine"}),
    ("top_k_acc", scores, {"top_k": 2}),
    ("top_k_acc", scores, {"top_k": 5}),
    ("f1", binary, {}),
    ("f1", binary, {"average": "micro"}),
    ("mcc", binary, {}),
    ("mcc", binary, {"average": "micro"}),
    ("pcc", scores, {}),
    ("pcc", decisions, {}),
    ("perplexity", flattened, {"ignore_label": None}),
    ("perplexity", flattened, {"ignore_label": 0}),
    ("ce", flattened, {"eps": 0.1}),
    ("nll_loss", scores, {}),
    *((name, make, {}) for name in ("mae", "mse", "rmse") for make in (reals, column)),
    ("pearsonr", reals, {}),
    *((name, reals, {}) for name in ("loss", "torch", "caffe")),
    (["acc", "ce"], scores, {}),
    (lambda label, pred: np.abs(label - pred).max(), reals, {}),
    (lambda label, pred: ((label > pred).sum(), label.size), reals, {}),
]


def feed(mx, metric, *batches):
    labels, preds = zip(*batches, strict=True)
    metric.update([mx.nd.array(each) for each in labels], [mx.nd.array(each) for each in preds])


def history(mx, kind, make, options):
    metric, random = mx.metric.create(kind, **options), np.random.RandomState(1)
    steps = [
        lambda: feed(mx, metric, make(random, 9), make(random, 14)),
        lambda: feed(mx, metric, make(random, 11)),
        metric.reset_local,
        lambda: feed(mx, metric, make(random, 20)),
        metric.reset,
    ]
    seen = []
    for step in steps:
        step()
        results = metric.get_name_value() + metric.get_global_name_value()
        seen.append([float(getattr(metric, "num_inst", 0)), *(float(v) for _, v in results)])
    return metric.get()[0], np.array(seen)


for number, (kind, make, options) in enumerate(METRICS):
    title = f"{number} {'function' if callable(kind) else kind} of {make.__name__}"
    cases.add(partial(history, kind=kind, make=make, options=options), title)

cases.snippets(
    *(
        "M = mx.metric; y = nd.array([0, 1, 1]); p = nd.array([[.3, .7], [.2, .8], [.6, .4]]); "
        + text
        for text in [
            "sorted(mx.registry.get_registry(M.EvalMetric))",
            "M.create(['acc', 'f1', 'mcc', 'pcc', 'pearsonr', 'ce', 'rmse', 'loss']).get_config()",
            "M.Perplexity(0).get_config(), M.TopKAccuracy(3).get_config()",
            "m = M.Accuracy(); m.update(y, p); str(m)",
            "M.np(np.dot).name, M.np(lambda a, b: 0).name, M.np(np.dot, 'x').name",
            "M.np(np.dot).get_config()",
            "M.np(np.dot).update([y], [y, p])",
            "m = M.np(np.dot, None, True); m.update([y], [y, p]); float(m.get()[1])",
            "M.Accuracy().update([y], [p[:2]])",
            "M.Accuracy().update([y, y], [p])",
            "M.CrossEntropy().update([y], [p[:2]])",
            "M.Perplexity(None).update([y], [p[:2]])",
            "M.PearsonCorrelation().update([y], [p])",
            "M.F1().update([nd.arange(3)], [p])",
            "m = M.F1(average='micro'); m.update(y, p); float(m.metrics.precision)",
            "m = M.create(['f1', 'mcc']); m.update(y * 0, p); np.array(m.get()[1])",
            "m = M.PCC(); m.update(y * 0, p); float(m.get()[1])",
            "M.TopKAccuracy()",
            "M.create('absent')",
            "M.EvalMetric('x').update([y], [p])",
            "M.check_label_shapes(y, p, wrap=True)",
            "M.check_label_shapes(y, p, shape=True)",
        ]
    )
)


@cases.add
def chosen_by_name(mx):
    right, wrong = mx.nd.array([0, 1]), mx.nd.array([1, 1])
    inner = [mx.metric.Accuracy(), mx.metric.MAE(output_names=["b"])]
    metric = mx.metric.CompositeEvalMetric(inner, output_names=["b"], label_names=["y"])
    metric.update_dict({"x": wrong, "y": right}, {"a": wrong, "b": right})
    missing = mx.metric.Accuracy(output_names=["c"])
    return np.array(metric.get()[1]), attempt(lambda: missing.update_dict({}, {}))


@cases.add
def subclass_with_several_values(mx):
    class Pair(mx.metric.EvalMetric):
        def reset(self):
            self.seen = 0

        def update(self, labels, preds):
            self.seen += 1

        def get(self):
            return ["once", "twice"], [self.seen, 2 * self.seen]

    metric = mx.metric.create([Pair("pair"), Pair("pair")])
    metric.update([], [])
    return metric.get(), metric.get_global_name_value(), metric.get_metric(1).get_config()


def test_micro_pearson_pools_samples_far_from_zero(mx):
    metric = mx.metric.PearsonCorrelation(average="micro")
    label, noise = np.random.RandomState(0).randn(2, 30)
    label, pred = label + 1e8, label + noise
    metric.update([label[:7]], [pred[:7]])
    metric.reset_local()
    metric.update([label[7:20], label[20:]], [pred[7:20], pred[20:]])
    assert metric.get()[1] == pytest.approx(np.corrcoef(label[7:], pred[7:])[0, 1])
    assert metric.get_global()[1] == pytest.approx(np.corrcoef(label, pred)[0, 1])


@pytest.mark.parametrize("kind", ["f1", "mcc", "pcc", "acc", "ce"])
def test_a_column_of_labels_counts_as_a_vector(mx, kind):
    label, pred = binary(np.random.RandomState(0), 20)
    flat, upright = mx.metric.create(kind), mx.metric.create(kind)
    feed(mx, flat, (label, pred))
    feed(mx, upright, (label[:, None], pred))
    assert flat.get() == upright.get()


@pytest.mark.parametrize(
    ("kind", "make", "options"),
    [("f1", binary, {"average": "micro"}), ("perplexity", pixels, {"ignore_label": 0, "axis": 1})],
)
def test_copies_keep_the_options(mx, kind, make, options):
    metric = mx.metric.create(kind, **options)
    configured = mx.metric.create(json.dumps(metric.get_config()))
    copies = [configured, copy.deepcopy(metric), pickle.loads(pickle.dumps(metric))]
    for each in (metric, *copies):
        for size in (5, 30):
            feed(mx, each, make(np.random.RandomState(size), size))
    assert [each.get() for each in copies] == [metric.get()] * 3


def test_a_missing_part_of_a_composite_is_an_error(mx):
    with pytest.raises(ValueError, match="no metric 1 among 1"):
        mx.metric.create(["acc"]).get_metric(1)


CLASSIFYING = {
    **{kind: {} for kind in ("acc", "f1", "mcc", "pcc", "ce", "nll_loss")},
    "top_k_acc": {"top_k": 2},
    "perplexity": {"ignore_label": 0, "axis": 1},
}
REGRESSING = {kind: {} for kind in ("mae", "mse", "rmse", "pearsonr")}


def value(mx, kind, *batches):
    metric = mx.metric.create(kind, **(CLASSIFYING | REGRESSING)[kind])
    for label, pred in batches:
        metric.update([label], [pred])
    return metric.get()[1]


@pytest.mark.parametrize("shape", [(3, 4, 5), (3, 1, 4, 5), (3, 20), (60,)])
@pytest.mark.parametrize("kind", CLASSIFYING)
def test_each_pixel_is_a_sample(mx, kind, shape):
    count = 2 if kind in ("f1", "mcc") else 4
    label, pred = scores(np.random.RandomState(0), 60, count)
    pictures = pred.reshape(3, 4, 5, count).transpose(0, 3, 1, 2)
    expected = value(mx, kind, (label, pred))
    assert value(mx, kind, (label.reshape(shape), pictures)) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [*REGRESSING, "acc", "pcc"])
def test_an_axis_of_one_is_not_broadcast(mx, kind):
    label, pred = decisions(np.random.RandomState(0), 48)
    pictures = label.reshape(4, 3, 4), pred.reshape(4, 1, 3, 4)
    assert value(mx, kind, pictures) == pytest.approx(value(mx, kind, (label, pred)))


@pytest.mark.parametrize(
    ("kind", "label", "pred"),
    [
        *(
            (kind, *shapes)
            for kind in CLASSIFYING
            for shapes in [((1,), (4, 2)), ((8,), (4, 2)), ((3, 5, 4), (3, 2, 4, 5)), (0, (4, 2))]
        ),
        *(
            (kind, *shapes)
            for kind in REGRESSING
            for shapes in [((1,), (4,)), ((1, 3), (4, 3)), ((4, 3), (4,)), ((3, 4), (4, 3))]
        ),
        ("f1", (4,), (4, 1)),
        ("acc", (3,), (1, 3)),
    ],
)
def test_labels_that_do_not_line_up_are_an_error(mx, kind, label, pred):
    with pytest.raises((ValueError, AssertionError), match=r"line up|a score for each class"):
        value(mx, kind, (np.zeros(label), np.ones(pred)))


@pytest.mark.parametrize("kind", [*CLASSIFYING, *REGRESSING])
def test_no_labels_are_an_error_and_no_rows_count_for_nothing(mx, kind):
    metric = mx.metric.create(kind, **(CLASSIFYING | REGRESSING)[kind])
    for labels, preds in ([], []), ([], [np.ones((2, 2))]), (None, [np.ones((2, 2))]):
        with pytest.raises(ValueError, match="labels"):
            metric.update(labels, preds)
    label, pred = (binary if kind in CLASSIFYING else reals)(np.random.RandomState(0), 9)
    assert value(mx, kind, (label[:0], pred[:0]), (label, pred)) == value(mx, kind, (label, pred))


def test_extra_outputs_do_not_excuse_missing_labels(mx):
    with pytest.raises(ValueError, match="empty"):
        mx.metric.np(np.dot, allow_extra_outputs=True).update([], [np.ones(2)])

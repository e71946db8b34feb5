"""The estimator's handlers know which value is the best, and keep the model that reached it."""

import pytest

import mxfront as mx
from mxfront.gluon.contrib.estimator import CheckpointHandler, EarlyStoppingHandler
from tests.gluon.test_estimator import prepare

M = mx.metric


class ErrorRate(M.Accuracy):
    def get(self):
        return self.name, 1 - super().get()[1]


class Declared(M.EvalMetric):
    higher_is_better = True


def custom(*names):
    return [M.np(max, name) for name in names]


RISING = [M.Accuracy(name="error"), M.TopKAccuracy(2), M.F1(), M.MCC(), M.PCC(), Declared("loss")]
RISING += [M.PearsonCorrelation(), *custom("mIoU", "val_auc", "VOC07 mAP", "BLEU4")]
RISING += [M.Loss("val_acc"), *custom("terrain_acc", "distilled accuracy", "gloss F1")]
FALLING = [M.MAE(), M.MSE(), M.RMSE(), M.CrossEntropy(), M.NegativeLogLikelihood(), M.Torch()]
FALLING += [M.Perplexity(None), M.Loss("accumulated"), ErrorRate(), *custom("f1_loss", "mape")]
FALLING += custom("logloss", "top1error", "edit_distance", "brier_score", "incorrect")


@pytest.mark.parametrize("metric", RISING + FALLING, ids=lambda metric: metric.name)
def test_training_goes_on_while_a_metric_improves(metric, monkeypatch):
    handler, stops = EarlyStoppingHandler(metric), []
    handler.train_begin(None)
    for value in (1, 2, 3, 2) if metric in RISING else (3, 2, 1, 2):
        monkeypatch.setattr(metric, "get", lambda value=value: ("", value))
        stops.append(handler.epoch_end(None))
    assert stops == [False, False, False, True]


def test_a_direction_is_never_guessed(tmp_path):
    (metric,) = custom("mine")
    CheckpointHandler(tmp_path, monitor=metric)
    with pytest.raises(ValueError, match="'mine' rise or fall"):
        CheckpointHandler(tmp_path, monitor=metric, save_best=True)


def best_after(folder, values, name="loss"):
    """Train for the epochs that have `values`, going on from any earlier ones."""
    _, estimator, data = prepare(mx)
    metric = M.Loss(name)
    handler = CheckpointHandler(folder, monitor=metric, save_best=True, resume_from_checkpoint=True)
    metric.get = lambda: (name, values[handler.current_epoch])
    estimator.fit(data, epochs=len(values), event_handlers=handler)
    best = (folder / "model-best.params").read_bytes()
    return [path.name[:12] for path in folder.glob("*epoch*.params") if path.read_bytes() == best]


def test_a_resumed_training_keeps_its_best(tmp_path):
    values = [3, 1, 4, 2, 5, 0]
    found = [best_after(tmp_path, values[:length]) for length in (3, 4, 5, 6)]
    assert found == [["model-epoch1"]] * 3 + [["model-epoch5"]]


def test_a_best_of_unknown_value_is_kept_aside(tmp_path):
    best_after(tmp_path, [1], name="another")
    earlier = (tmp_path / "model-best.params").read_bytes()
    assert best_after(tmp_path, [1, 2]) == ["model-epoch1"]
    assert (tmp_path / "model-best-earlier1.params").read_bytes() == earlier

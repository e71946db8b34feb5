"""The sections of the report: their cases, methods and targets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from benchmarks.contenders import (
    CYTHON,
    EAGER,
    FLOAT32,
    MXNET,
    NUMPY,
    OFFLOADED,
    ONNX_RUNTIME,
    OPENVINO,
    PYTORCH,
    TORCH_COMPILE,
    Contender,
)
from benchmarks.models import files, measuring, seeded
from benchmarks.models.measuring import GROWTH, Case, Findings
from benchmarks.results import Group, Results, Target, faster_than

_ZOO = (
    "resnet18_v1",
    "resnet50_v1",
    "mobilenetv2_1.0",
    "squeezenet1.1",
    "densenet121",
    "efficientnet_b0",
)
_CHECKPOINTS = ("lffd_head", "mobileface_v3", "mtcnn_det1")
_NETWORKS = ("resnet18", "mobilenetv2", "unet", "transformer", "gru", "video", "tiny")
_FASTER = "Time over the faster of ONNX Runtime and OpenVINO"
_BATCHES = (1, 16)
_PAIR = (CYTHON, MXNET)
_PREDICTORS = (MXNET, ONNX_RUNTIME, OPENVINO)


class Section(NamedTuple):
    """A table of the report, and how to fill it."""

    group: Group
    measure: Callable[[Case, int, Findings], None]
    cases: list[Case]
    method: str


def _prediction(
    name: str, make: Callable[[int], dict[str, str]], batch: int, *peers: Contender
) -> Case:
    # The engine without threads saves microseconds an operator, which a batch does not notice.
    without = frozenset({"NaiveEngine"} if batch > 1 else ())
    title = f"{name}, batch {batch}"
    return Case(title, "infer", partial(make, batch), (CYTHON, *peers), without=without)


def _zoo(name: str, batch: int, *peers: Contender) -> Case:
    return _prediction(name, partial(files.zoo, name), batch, *peers)


def _predictions(*peers: Contender) -> list[Case]:
    return [
        *(_zoo(name, batch, *peers) for name in _ZOO for batch in _BATCHES),
        _prediction("ssd at 512", partial(files.ssd, 512), 1, *peers),
        _prediction("ssd at 300", partial(files.ssd, 300), 16, *peers),
        _prediction("bert on 384 tokens", partial(files.bert, 384), 1, *peers),
        _prediction("bert on 128 tokens", partial(files.bert, 128), 16, *peers),
        *(
            _prediction(name, partial(files.checkpoint, name), batch, *peers)
            for name in _CHECKPOINTS
            for batch in _BATCHES
        ),
    ]


def _in_int8(case: Case) -> Case:
    # Ranges that are found in each run suit only dense layers.
    without = case.without | (set() if case.name.startswith("bert") else {"dynamic"})
    return case._replace(job="int8", without=without, optional=(MXNET, ONNX_RUNTIME))


def _training(task: str, *peers: Contender) -> Case:
    by_rank = {4: {"reshaping"}, 5: {"static"}}
    without = frozenset(by_rank.get(len(seeded.TASKS[task].data), {"reshaping", "channels last"}))
    return Case(task, "train", partial(dict, task=task), (CYTHON, *peers), without=without)


def _varying(task: str, *, training: bool) -> Case:
    name = f"{task}, {'training' if training else 'prediction'}"
    return Case(name, "vary", partial(dict, task=task, training=training), (CYTHON, EAGER))


def _over_the_faster(results: Results) -> dict[str, float]:
    first, second = (results.ratios(CYTHON, peer) for peer in (ONNX_RUNTIME, OPENVINO))
    return {row: max(ratio, second[row]) for row, ratio in first.items()}


def _no_slower_with_vnni(peer: Contender) -> Target:
    def values(results: Results) -> dict[str, float]:
        rows = {row: cells for row, cells in results.figures.items() if peer.name in cells}
        return Results(rows).ratios(peer, CYTHON)

    return Target(f"With VNNI, speed-up over {peer.name}", values, 1, at_least=True)


def _memory(peer: Contender, *, growth: bool = False) -> Target:
    def values(results: Results) -> dict[str, float]:
        ratios = results.ratios(CYTHON, peer)
        return {row: ratio for row, ratio in ratios.items() if row.endswith(GROWTH) == growth}

    return Target(f"{'Growth' if growth else 'Memory'} over {peer.name}'s", values, 1)


def _offloading_cost(results: Results) -> dict[str, float]:
    return results.ratios(OFFLOADED, ONNX_RUNTIME)


def _share_of_gain(results: Results) -> dict[str, float]:
    ratios = results.ratios(CYTHON, ONNX_RUNTIME)
    names = dict.fromkeys(row.rpartition(", ")[0] for row in ratios)
    return {name: ratios[f"{name}, 1 thread"] / ratios[f"{name}, 2 threads"] for name in names}


SECTIONS = {
    "inference": Section(
        Group(
            "Inference",
            (CYTHON, *_PREDICTORS),
            (
                faster_than(MXNET, 1.5, mean=True),
                faster_than(MXNET, 1),
                Target(_FASTER, _over_the_faster, 0.7, mean=True),
                Target(_FASTER, _over_the_faster, 0.95),
            ),
        ),
        measuring.speed,
        _predictions(*_PREDICTORS),
        "One call of a `SymbolBlock`. The first six networks see 224 x 224 pictures. They and\n"
        "`ssd` have seeded weights, with BatchNorm statistics measured on seeded noise. `ssd` has\n"
        "a ResNet-50 body, and ends at the probabilities and decoded boxes, before suppression.\n"
        "`bert` is BERT-base, with seeded weights. The last three are trained checkpoints.\n"
        "ONNX Runtime, with all its optimisations, and OpenVINO, in float32 and set for latency,\n"
        "run the same graphs and weights, as `mx.onnx.export_model` writes them for fixed shapes.",
    ),
    "int8": Section(
        Group(
            "Inference in int8",
            (CYTHON, FLOAT32, ONNX_RUNTIME, MXNET),
            (
                replace(faster_than(FLOAT32, 1), subject="Speed-up over float32"),
                replace(
                    faster_than(FLOAT32, 2, mean=True), subject="With VNNI, speed-up over float32"
                ),
                *map(_no_slower_with_vnni, (ONNX_RUNTIME, MXNET)),
            ),
            passes=3,
        ),
        measuring.speed,
        [_in_int8(case) for case in _predictions(FLOAT32, ONNX_RUNTIME, MXNET)],
        "The networks of the section on inference, each calibrated on the ranges that its input\n"
        "gives. mxfront and MXNet call `quantize_net`, and MXNet gets the better of its modes\n"
        '"smart" and "full". ONNX Runtime gets the best of our quantised model as we export it,\n'
        "its own `quantize_static` with a scale for each filter and, for `bert`, its\n"
        "`quantize_dynamic`. Here a variant counts if each output's root mean square error,\n"
        f"against float32, is at most {measuring.INT8_TOLERANCE:g} of that output's deviation:\n"
        "seeded weights magnify rounding.",
    ),
    "offload": Section(
        Group(
            "Offload to ONNX Runtime",
            (CYTHON, OFFLOADED, ONNX_RUNTIME),
            (Target("Offloaded time over ONNX Runtime's", _offloading_cost, 1.1, mean=True),),
        ),
        measuring.speed,
        [case for case in _predictions(OFFLOADED, ONNX_RUNTIME) if case.name.endswith("batch 1")],
        'Inference as above. "Offloaded" is mxfront after `optimize_for(backend="onnxruntime")`.',
    ),
    "training": Section(
        Group(
            "A training step",
            (CYTHON, MXNET, PYTORCH, TORCH_COMPILE),
            (
                faster_than(PYTORCH, 2, mean=True),
                faster_than(PYTORCH, 1),
                faster_than(MXNET, 3, mean=True),
            ),
        ),
        measuring.speed,
        [_training(task, MXNET, PYTORCH, TORCH_COMPILE) for task in _NETWORKS],
        "Forward, softmax cross-entropy, backward and the update, in Gluon. The first three\n"
        "steps' losses are compared. `resnet18` and `mobilenetv2` see 8 pictures of 224 x 224.\n"
        "`unet` has 32 to 256 channels, on 4 pictures of 128 x 128. `transformer` has 4 layers of\n"
        "256 units and 4 heads, GELU and no dropout, on 16 sentences of 128 words. `gru` has two\n"
        "bidirectional layers of 256 units, on 32 sentences of 64 words. `video` has four\n"
        "3 x 3 x 3 layers with BatchNorm and pooling, on 4 clips of 16 x 64 x 64. `tiny` is a\n"
        "32-64-64-10 perceptron, on 32 rows. `transformer` and `gru` use Adam, and the others SGD\n"
        "with momentum and weight decay. PyTorch has fused optimizers, its own encoder layer and\n"
        "GRU, and the better of its two memory formats. `torch.compile` has channels last, and\n"
        "compiles the network with its loss. For MXNet, whose BatchNorm fails on three spatial\n"
        "axes, `video` merges two of them round it.",
    ),
    "training-memory": Section(
        Group(
            "Peak memory in training",
            (CYTHON, PYTORCH),
            (_memory(PYTORCH), _memory(PYTORCH, growth=True)),
            means=False,
        ),
        measuring.memory,
        [_training(task, PYTORCH) for task in _NETWORKS],
        "The peak resident size of the whole process in six of those steps, and how far that lies\n"
        "over its size once the library was imported. PyTorch gets its leaner memory format.",
    ),
    "classics": Section(
        Group(
            "A training step of the classic networks",
            (CYTHON, MXNET, PYTORCH),
            (faster_than(MXNET, 1.7, mean=True), faster_than(MXNET, 1)),
        ),
        measuring.speed,
        [_training(task, MXNET, PYTORCH) for task in ("mlp", "lenet", "lstm", "thumbnails")],
        "As above, with SGD. `mlp` is 784-256-128-10, and `lenet` has 20 and 50 filters and 500\n"
        "units, both on batches of 64. `lstm` is a language model of 10,000 words, with two\n"
        "layers of 200 units, on 32 sentences of 35 words. `thumbnails` is ResNet-18 with\n"
        "`thumbnail=True`, on 32 pictures of 32 x 32.",
    ),
    "shapes": Section(
        Group("Ever new shapes", (CYTHON, EAGER), (faster_than(EAGER, 1),), passes=5),
        measuring.total,
        [_varying(task, training=training) for training in (False, True) for task in seeded.RANGES],
        "The mean time of 16 predictions, or passes forward and back, with the networks above,\n"
        "after 48 others. No shape comes twice. `mobilenetv2` sees a picture with sides of 96 to\n"
        "159, `transformer` 1 to 8 sentences of 8 to 127 words, `gru` 1 to 16 sentences of 8 to\n"
        "63 words, and `tiny` up to 1,023 rows.",
    ),
    "chain": Section(
        Group("An elementwise chain", (CYTHON, NUMPY), (faster_than(NUMPY, 3),)),
        measuring.speed,
        [Case("eight operators", "chain", partial(dict, size=10**7), (CYTHON, NUMPY))],
        "`relu(tanh(sqrt(abs(x * y + 0.5)) * 2 - y))` on 10 million float32 elements, hybridized.\n"
        "NumPy gets the better of that expression and the same steps in place.",
    ),
    "start": Section(
        Group("Start to first prediction", _PAIR, (faster_than(MXNET, 3),), passes=3),
        measuring.start,
        [_zoo("resnet50_v1", 1, MXNET)],
        "A new process imports the library, loads the exported network and predicts once.\n"
        "Bytecode is compiled and the files are in the system's cache.",
    ),
    "memory": Section(
        Group("Peak memory in prediction", _PAIR, (_memory(MXNET),), means=False),
        measuring.memory,
        [_zoo("resnet50_v1", batch, MXNET) for batch in _BATCHES],
        "The peak resident size of the whole process in four predictions, and how far that lies\n"
        "over its size once the library was imported. MXNet gets its leanest variant.",
    ),
    "threads": Section(
        Group(
            "Two threads against one",
            (CYTHON, ONNX_RUNTIME),
            (Target("Gain over ONNX Runtime's gain", _share_of_gain, 0.9, at_least=True),),
            means=False,
        ),
        measuring.speed,
        [_zoo("resnet50_v1", batch, ONNX_RUNTIME)._replace(threads=(1, 2)) for batch in _BATCHES],
        "Inference as above. A gain is the time with one thread over the time with two.",
    ),
}

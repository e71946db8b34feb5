"""The arguments of those operators for which their family's defaults will not do.

A row names operators, by patterns. If it gives no inputs, they have their family's. An operator
may have several rows, told apart by a label; `also` keeps the default case too.
"""

from typing import Any, NamedTuple

from benchmarks.sweep.inputs import Input, given, positive, real, whole

FEATURES = real(16, 64, 28, 28)
CHANNELS = real(64)
TOKENS = real(16, 128, 256)
STEPS = real(64, 32, 256)
MATRIX = real(512, 1024)
SCORES = real(256, 1000)
WEIGHT = real(512, 512)
SQUARES = real(16, 64, 64)
PICTURE = whole(360, 480, 3, below=256).of("uint8")

_SMALL = real(32, 64)
_VOLUME = real(4, 16, 16, 28, 28)
_LABELS = whole(256, below=1000)
_MAP = real(1, 256, 38, 50)
_REGIONS = given(64, 5, high=600, form="regions")
_ANCHORS = given(1, 8732, 4, form="boxes")
_SAME = {"kernel": (3, 3), "pad": (1, 1)}


class Row(NamedTuple):
    """Arguments for some operators."""

    patterns: list[str]
    label: str
    inputs: tuple[Input, ...]
    attributes: dict[str, Any]
    replaces_default: bool


ROWS: list[Row] = []


def row(names: str, *inputs: Input, **attributes: Any) -> None:
    patterns, _, label = names.partition(": ")
    ROWS.append(Row(patterns.split(), label, inputs, attributes, replaces_default=True))


def also(names: str, *inputs: Input, **attributes: Any) -> None:
    row(names, *inputs, **attributes)
    ROWS[-1] = ROWS[-1]._replace(replaces_default=False)


# fmt: off
# Elementwise.
row("log log2 log10 log1p *sqrt *cbrt reciprocal gamma gammaln", FEATURES.within(0.1, 6))
row("_rdiv_scalar _rmod_scalar _power_scalar", FEATURES.within(0.1, 6), scalar=1.7)
row("arccosh", FEATURES.within(1.1, 6))
row("arcsin arccos arctanh erfinv", FEATURES.within(-0.99, 0.99))
row("sin cos floor ceil trunc fix rint round _contrib_round_ste", FEATURES.within(-10, 10))
row("_mod _power *elemwise_div", FEATURES.within(0.5, 2), FEATURES.within(0.5, 2))
row("broadcast_mod broadcast_power broadcast_div", FEATURES.within(0.5, 2), positive(1, 64, 1, 1))
row("_maximum _minimum _hypot _*equal _greater _lesser _logical_and _logical_or _logical_xor")
row("_grad_add _identity_with_attr_like_rhs _copy")
also("_power_scalar: square", FEATURES, scalar=2)
also("broadcast_add broadcast_mul: row", TOKENS, real(1, 1, 256))
also("broadcast_sub: column", TOKENS, real(16, 128, 1))
also("broadcast_mul: outer", real(512, 1), real(1, 1024))
also("elemwise_add: int32", *[whole(512, 1024, below=100).of("int32")] * 2)
also("elemwise_add elemwise_mul: float16", *[MATRIX.of("float16")] * 2)
also("elemwise_mul: float64", *[MATRIX.of("float64")] * 2)
also("elemwise_add: small", _SMALL, _SMALL)
also("relu tanh sum transpose softmax: small", _SMALL)
row("add_n", *[FEATURES] * 4)
row("where", whole(*FEATURES.shape, below=2), FEATURES, FEATURES)
row("clip", a_min=-0.5, a_max=0.5)
row("smooth_l1", scalar=2)
row("_contrib_quadratic", a=1, b=2, c=3)
row("_contrib_gradientmultiplier", scalar=-1)
row("cast_storage", stype="default")
for _dtype in ("float16", "float64", "int32"):
    row(f"Cast: to {_dtype}", FEATURES.within(-100, 100), dtype=_dtype)
row("Cast: from float16", FEATURES.of("float16"), dtype="float32")
row("Cast: from uint8", PICTURE, dtype="float32")
row("amp_cast", dtype="float16")
row("amp_multicast", FEATURES, FEATURES, num_outputs=2)
row("multi_all_finite", *[WEIGHT] * 4, num_arrays=4)
row("_contrib_allclose", FEATURES, FEATURES)
for _kind in ("relu", "sigmoid", "tanh", "softrelu", "softsign"):
    row(f"Activation: {_kind}", FEATURES.within(-4, 4), act_type=_kind)
for _kind in ("leaky", "elu", "selu", "gelu"):
    row(f"LeakyReLU: {_kind}", FEATURES.within(-4, 4), act_type=_kind)
row("LeakyReLU: prelu", FEATURES, CHANNELS, act_type="prelu")

# Creation.
row("_zeros _ones", shape=MATRIX.shape)
row("_full", shape=MATRIX.shape, value=2)
row("_arange", start=0, stop=100_000)
row("_linspace", start=0, stop=1, num=100_000)
row("_eye", N=512)

# Reductions and ordering.
also("sum mean max: last axis", TOKENS, axis=-1)
also("sum max argmax: first axis", MATRIX, axis=0)
also("sum mean: channels", axis=(0, 2, 3))
row("moments", FEATURES, axes=(0, 2, 3))
row("prod nanprod", TOKENS.within(0.9, 1.1), axis=1)
row("min nansum", TOKENS, axis=1)
also("norm: rows", MATRIX, axis=1)
also("norm: L1", MATRIX, ord=1, axis=0)
row("argmax argmin", SCORES, axis=1)
row("argmax_channel", SCORES)
row("_np_cumsum", MATRIX, axis=1)
row("sort argsort", real(256, 1000, form="spaced"), axis=1)
row("topk", real(256, 1000, form="spaced"), k=5, ret_typ="both")
row("topk: beam", real(8, 50_000, form="spaced"), k=10)
row("_histogram", MATRIX, bin_cnt=100, range=(-1, 1))

# Moving.
row("Concat: channels", FEATURES, FEATURES, dim=1)
row("Concat: last axis", TOKENS, real(16, 128, 32), dim=2)
row("stack", *[real(32, 256)] * 32, axis=1)
row("SliceChannel", real(256, 2048), num_outputs=4, axis=1)
row("SliceChannel: steps", real(32, 35, 256), num_outputs=35, axis=1, squeeze_axis=True)
row("_split_v2", TOKENS, indices=(0, 32, 128), axis=2)
row("_rnn_param_concat", *[real(65536)] * 4, dim=0)
row("slice", begin=(0, 0, 2, 2), end=(16, 64, 26, 26))
row("slice: steps", begin=(0, 0, 0, 0), end=(16, 64, 28, 28), step=(1, 1, 2, 2))
row("slice_axis", TOKENS, axis=2, begin=64, end=192)
row("_slice_assign", MATRIX, real(256, 512), begin=(0, 256), end=(256, 768))
row("_slice_assign_scalar", MATRIX, begin=(0, 256), end=(256, 768))
row("slice_like", FEATURES, given(16, 64, 24, 24))
row("Crop", FEATURES, h_w=(24, 24), center_crop=True)
row("tile", real(16, 1, 256), reps=(1, 128, 1))
row("repeat", real(16, 64, 256), repeats=4, axis=0)
row("repeat: last axis", FEATURES, repeats=2, axis=3)
row("reverse", STEPS, axis=0)
row("reverse: last axis", axis=3)
for _mode in ("constant", "edge", "reflect"):
    row(f"Pad: {_mode}", mode=_mode, pad_width=(0, 0, 0, 0, 2, 2, 2, 2))
row("depth_to_space space_to_depth", block_size=2)
row("diag", WEIGHT)
row("Reshape", shape=(16, -1))
row("reshape_like", FEATURES, given(1024, 784))
row("expand_dims", axis=1)
row("squeeze", real(512, 1, 1024))
row("transpose: matrix", MATRIX)
row("transpose: channels last", axes=(0, 2, 3, 1))
row("transpose: heads", real(16, 128, 8, 32), axes=(0, 2, 1, 3))
row("transpose: picture", PICTURE, axes=(2, 0, 1))
row("SwapAxis", TOKENS, dim1=0, dim2=1)
row("broadcast_to", real(16, 64, 1, 1), shape=FEATURES.shape)
row("broadcast_axis", real(16, 1, 256), axis=1, size=128)
row("broadcast_like", real(1, 128, 256), given(*TOKENS.shape))
row("Sequence*", STEPS, whole(32, least=1, below=65), use_sequence_length=True)

# Selecting.
row("take", real(10_000, 256), whole(32, 64, below=10_000))
row("take: last axis", MATRIX, whole(256, below=1024), axis=1)
row("Embedding", whole(32, 64, below=10_000), real(10_000, 256), input_dim=10_000, output_dim=256)
row("pick", SCORES, _LABELS)
row("batch_take", SCORES, _LABELS.of("int32"))
row("fill_element_0index", SCORES, real(256), _LABELS)
row("one_hot", _LABELS, depth=1000)
row("_contrib_boolean_mask", MATRIX, whole(512, below=2))
row("_contrib_count_sketch", MATRIX, whole(1, 1024, below=256), given(1, 1024), out_dim=256)
row("gather_nd", real(128, 128, 64), whole(2, 4096, below=128))
row("gather_nd: elements", WEIGHT, whole(2, 100_000, below=512))
row("scatter_nd", real(2048, 256), given(1, 2048, form="distinct"), shape=(4096, 256))
row("_contrib_index_copy", MATRIX, given(128, form="distinct"), real(128, 1024))
row("_contrib_index_array", SCORES)
row("_ravel_multi_index", whole(2, 100_000, below=512), shape=(512, 512))
row("_unravel_index", whole(100_000, below=512 * 512), shape=(512, 512))

# Products.
row("dot", MATRIX, real(1024, 256))
row("dot: vector", real(1024, 1024), real(1024))
row("dot: transposed", real(128, 512), WEIGHT, transpose_b=True)
row("batch_dot", real(64, 128, 32), real(64, 128, 32), transpose_b=True)
row("khatri_rao", real(64, 128), real(64, 128))
row("FullyConnected", real(128, 1024), MATRIX, real(512), num_hidden=512)
row("FullyConnected: one row", real(1, 1024), real(1000, 1024), real(1000), num_hidden=1000)
row("*matmul_selfatt_qk", real(128, 8, 768), heads=4)
row("*matmul_selfatt_valatt", real(128, 8, 768), real(32, 128, 128), heads=4)
row("*encdec_qk", real(128, 8, 256), real(128, 8, 512), heads=4)
row("*encdec_valatt", real(128, 8, 512), real(32, 128, 128), heads=4)

# Windows.
_BATCH = real(8, 64, 28, 28)
row("Convolution: 3x3", _BATCH, real(64, 64, 3, 3), CHANNELS, num_filter=64, **_SAME)
row("Convolution: 1x1", _BATCH, real(128, 64, 1, 1), real(128), num_filter=128, kernel=(1, 1))
row("Convolution: first layer", given(2, 3, 224, 224), real(64, 3, 7, 7), CHANNELS,
    num_filter=64, kernel=(7, 7), stride=(2, 2), pad=(3, 3))
row("Convolution: grouped", real(8, 128, 28, 28), real(128, 4, 3, 3), real(128),
    num_filter=128, num_group=32, **_SAME)
row("Convolution: depthwise", FEATURES, real(64, 1, 3, 3), CHANNELS,
    num_filter=64, num_group=64, **_SAME)
row("Convolution: 1-D", real(16, 64, 256), real(64, 64, 5), CHANNELS, num_filter=64, kernel=(5,))
row("Convolution: 3-D", real(2, 16, 8, 28, 28), real(32, 16, 3, 3, 3), real(32),
    num_filter=32, kernel=(3, 3, 3), pad=(1, 1, 1))
row("Deconvolution", real(8, 64, 14, 14), real(64, 32, 4, 4),
    num_filter=32, kernel=(4, 4), stride=(2, 2), pad=(1, 1))
for _kind in ("max", "avg"):
    row(f"Pooling: {_kind}", pool_type=_kind, stride=(2, 2), **_SAME)
    row(f"Pooling: 3-D {_kind}", _VOLUME, pool_type=_kind, kernel=(2, 2, 2), stride=(2, 2, 2))
row("Pooling: global", real(32, 512, 7, 7), pool_type="avg", global_pool=True, kernel=(1, 1))
row("Pooling: lp", pool_type="lp", p_value=2, kernel=(2, 2), stride=(2, 2))
row("Pooling_v1", kernel=(2, 2), stride=(2, 2))
row("im2col", real(4, 32, 28, 28), **_SAME)
row("col2im", real(4, 288, 784), output_size=(28, 28), **_SAME)

# Other layers.
_NORMALIZED = FEATURES, CHANNELS, CHANNELS, given(64), given(64, low=1, high=2)
row("BatchNorm* _contrib_BatchNormWithReLU", *_NORMALIZED, fix_gamma=False)
row("_contrib_SyncBatchNorm", *_NORMALIZED, fix_gamma=False, key="layer")
row("LayerNorm", TOKENS, real(256), real(256))
row("GroupNorm", FEATURES, real(8), real(8), num_groups=8)
row("InstanceNorm", FEATURES, CHANNELS, CHANNELS)
row("LRN", real(4, 96, 55, 55), nsize=5)
also("L2Normalization: channel", mode="channel")
also("softmax: channels", real(4, 21, 64, 64), axis=1)
also("softmax: attention", real(64, 128, 128))
row("SoftmaxOutput SVMOutput softmax_cross_entropy", SCORES, _LABELS)
row("*RegressionOutput", SCORES, given(*SCORES.shape))
row("IdentityAttachKLSparseReg", SCORES.within(0.1, 0.9), given(1000, low=0.4, high=0.6))
row("CTCLoss", real(100, 32, 40), whole(32, 20, least=1, below=40))
for _mode, _gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1)):
    row(f"RNN: {_mode}", real(35, 32, 128), real(_gates * 128 * 258).within(-0.1, 0.1),
        *[given(1, 32, 128)] * (1 + (_mode == "lstm")), mode=_mode, state_size=128, num_layers=1)

# Random numbers.
row("_random_randint", low=0, high=1000, shape=SCORES.shape)
row("_sample_uniform", given(256), given(256, low=1, high=2), shape=1000)
row("_sample_negative_binomial", whole(256, least=1, below=6), given(256, low=0.3, high=0.8),
    shape=1000)
row("_sample_multinomial", given(64, 10_000, form="simplex"))
row("_sample_multinomial: many", given(64, 100, form="simplex"), shape=1000)
row("_shuffle", given(10_000, 64))
row("_sample_unique_zipfian", range_max=100_000, shape=(1, 8192))
row("_random_pdf_uniform", positive(256, 1000), real(256).within(0, 0.5), real(256).within(2, 3))
row("_random_pdf_negative_binomial", positive(256, 1000), positive(256), real(256).within(0.3, 0.8))
row("_random_pdf_dirichlet", given(4096, 10, high=0.2, form="simplex"), positive(4096, 10))

# Optimizers.
_STATE, _ONE = WEIGHT.within(0.5, 1), positive(1)
_HALF = WEIGHT.of("float16")
_FOUR = {"lrs": [0.01] * 4, "wds": [1e-4] * 4}
for _mp, _own, _copy in (("", WEIGHT, []), ("mp_", _HALF, [WEIGHT])):
    for _mom, _kept in (("", []), ("mom_", [_STATE])):
        _group = [_own, _own, *_kept, *_copy] * 4
        row(f"multi_{_mp}sgd_{_mom}update", *_group, num_weights=4, **_FOUR)
        row(f"preloaded_multi_{_mp}sgd_{_mom}update", *_group, *[given(4, high=0.01)] * 2,
            num_weights=4)
    _group = [_own, _own, _STATE, _STATE, *_copy] * 4
    row(f"_multi_{_mp}adamw_update", *_group, _ONE, num_weights=4, etas=[1] * 4, **_FOUR)
    row(f"_multi_{_mp}lamb_update", *_group, num_tensors=4, learning_rates=_FOUR["lrs"],
        wds=_FOUR["wds"], step_count=[1] * 4)
row("_adamw_update _mp_adamw_update", eta=1)
row("rmspropalex_update", WEIGHT, WEIGHT, WEIGHT.within(2, 3), WEIGHT, WEIGHT)
row("multi_sum_sq reset_arrays", *[WEIGHT] * 4, num_arrays=4)
row("multi_lars", *[positive(160)] * 4, eta=0.001, eps=1e-8)

# Linear algebra.
row("_linalg_potrf _linalg_syevd _linalg_inverse _linalg_*det _linalg_sumlogdiag",
    SQUARES._replace(form="definite"))
row("_linalg_potri", SQUARES._replace(form="triangular"))
row("_linalg_trmm _linalg_trsm", SQUARES._replace(form="triangular"), SQUARES)
row("_linalg_gelqf", real(16, 32, 64))
row("_linalg_makediag", real(16, 64))
row("_linalg_maketrian", real(16, 64 * 65 // 2))

# Pictures.
row("_image_normalize", real(3, 224, 224), mean=(0.5, 0.4, 0.4), std=(0.2, 0.2, 0.3))
row("_image_crop", x=100, y=50, width=224, height=224)
row("_image_random_color_jitter", brightness=0.4, contrast=0.4, saturation=0.4, hue=0.1)
row("_image_adjust_lighting", alpha=(0.05, -0.02, 0.03))
row("_image_resize", size=(224, 224))
row("_cvimresize", w=224, h=224)
row("_cvcopyMakeBorder", top=16, bot=16, left=16, right=16)
row("_cvimdecode", PICTURE._replace(form="jpeg"))

# Vision.
row("_contrib_box_iou", given(2000, 4, form="boxes"), given(100, 4, form="boxes"))
row("_contrib_box_nms", given(4, 2000, 6, form="boxes"), id_index=0, topk=400)
row("_contrib_bipartite_matching", given(4, 1000, 20, form="spaced"), threshold=0.1)
row("_contrib_box_encode", whole(8, 8732, least=-1, below=2), whole(8, 8732, below=20),
    given(8, 8732, 4, form="boxes"), given(8, 20, 4, form="boxes"), given(4), given(4, low=0.1))
row("_contrib_box_decode", given(8, 8732, 4), _ANCHORS)
row("_contrib_MultiBoxPrior", given(1, 8, 38, 38), sizes=(0.1, 0.14), ratios=(1, 2, 0.5))
row("_contrib_MultiBoxTarget", _ANCHORS, given(4, 10, 5, form="boxes"), given(4, 21, 8732),
    negative_mining_ratio=3)
row("_contrib_MultiBoxDetection", given(2, 21, 8732, form="simplex"), given(2, 8732 * 4), _ANCHORS,
    nms_topk=400)
row("_contrib_*Proposal", given(1, 24, 38, 50, form="spaced"), given(1, 48, 38, 50, high=0.2),
    given(1, 3, form="picture"))
row("Correlation", *[real(2, 32, 24, 32)] * 2, max_displacement=4, pad_size=4)
row("GridGenerator", real(16, 6), transform_type="affine", target_shape=(64, 64))
row("BilinearSampler", _BATCH, real(8, 2, 28, 28))
row("SpatialTransformer", _BATCH, real(8, 6), transform_type="affine", sampler_type="bilinear",
    target_shape=(28, 28))
row("_contrib_DeformableConvolution", real(2, 64, 28, 28), real(2, 18, 28, 28),
    real(64, 64, 3, 3), CHANNELS, num_filter=64, **_SAME)
row("_contrib_ModulatedDeformableConvolution", real(2, 64, 28, 28), real(2, 18, 28, 28),
    positive(2, 9, 28, 28), real(64, 64, 3, 3), CHANNELS, num_filter=64, **_SAME)
row("ROIPooling", _MAP, _REGIONS, pooled_size=(7, 7), spatial_scale=1 / 16)
row("_contrib_ROIAlign", _MAP, _REGIONS, pooled_size=(7, 7), spatial_scale=1 / 16, sample_ratio=2)
row("_contrib_RROIAlign", _MAP, given(64, 6, high=600, form="regions"), pooled_size=(7, 7),
    spatial_scale=1 / 16, sampling_ratio=2)
row("_contrib_PSROIPooling", real(1, 392, 38, 50), _REGIONS, output_dim=8, pooled_size=7,
    spatial_scale=1 / 16)
row("_contrib_DeformablePSROIPooling", real(1, 392, 38, 50), _REGIONS, real(64, 2, 7, 7),
    output_dim=8, pooled_size=7, group_size=7, spatial_scale=1 / 16, trans_std=0.1)
row("UpSampling: nearest", _BATCH, scale=2, sample_type="nearest")
row("UpSampling: bilinear", _BATCH, real(64, 1, 4, 4), scale=2, sample_type="bilinear",
    num_filter=64)
row("_contrib_BilinearResize2D", _BATCH, height=56, width=56)
row("_contrib_AdaptiveAvgPooling2D", FEATURES, output_size=6)
row("_contrib_fft _contrib_ifft", MATRIX)

# Quantisation.
_SCALING = given(1, low=0.01, high=0.02), whole(1, below=128).of("uint8")
row("_contrib_quantize_linear", FEATURES, *_SCALING)
row("_contrib_dequantize_linear", whole(*FEATURES.shape, below=256).of("uint8"), *_SCALING)
row("_contrib_calibrate_entropy", whole(2001, below=1000), given(2002, form="edges"))
# fmt: on

# Generated from the operator table by `make stubs`.

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import DTypeLike

from mxfront.context import Context
from mxfront.symbol._symbol import Symbol

__all__ = ['Activation', 'BatchNorm', 'BatchNorm_v1', 'BilinearSampler', 'BlockGrad', 'CTCLoss', 'Cast', 'Concat', 'Convolution', 'Convolution_v1', 'Correlation', 'Crop', 'Custom', 'Deconvolution', 'Dropout', 'ElementWiseSum', 'Embedding', 'Flatten', 'FullyConnected', 'GridGenerator', 'GroupNorm', 'IdentityAttachKLSparseReg', 'InstanceNorm', 'L2Normalization', 'LRN', 'LayerNorm', 'LeakyReLU', 'LinearRegressionOutput', 'LogisticRegressionOutput', 'MAERegressionOutput', 'MakeLoss', 'Pad', 'Pooling', 'Pooling_v1', 'RNN', 'ROIPooling', 'Reshape', 'SVMOutput', 'SequenceLast', 'SequenceMask', 'SequenceReverse', 'SliceChannel', 'Softmax', 'SoftmaxActivation', 'SoftmaxOutput', 'SpatialTransformer', 'SwapAxis', 'UpSampling', 'abs', 'adam_update', 'add_n', 'all_finite', 'amp_cast', 'amp_multicast', 'arccos', 'arccosh', 'arcsin', 'arcsinh', 'arctan', 'arctanh', 'argmax', 'argmax_channel', 'argmin', 'argsort', 'batch_dot', 'batch_take', 'broadcast_add', 'broadcast_axes', 'broadcast_axis', 'broadcast_div', 'broadcast_equal', 'broadcast_greater', 'broadcast_greater_equal', 'broadcast_hypot', 'broadcast_lesser', 'broadcast_lesser_equal', 'broadcast_like', 'broadcast_logical_and', 'broadcast_logical_or', 'broadcast_logical_xor', 'broadcast_maximum', 'broadcast_minimum', 'broadcast_minus', 'broadcast_mod', 'broadcast_mul', 'broadcast_not_equal', 'broadcast_plus', 'broadcast_power', 'broadcast_sub', 'broadcast_to', 'cast', 'cast_storage', 'cbrt', 'ceil', 'choose_element_0index', 'clip', 'col2im', 'concat', 'cos', 'cosh', 'crop', 'ctc_loss', 'cumsum', 'degrees', 'depth_to_space', 'diag', 'dot', 'elemwise_add', 'elemwise_div', 'elemwise_mul', 'elemwise_sub', 'erf', 'erfinv', 'exp', 'expand_dims', 'expm1', 'fill_element_0index', 'fix', 'flatten', 'flip', 'floor', 'ftml_update', 'ftrl_update', 'gamma', 'gammaln', 'gather_nd', 'hard_sigmoid', 'identity', 'im2col', 'khatri_rao', 'lamb_update_phase1', 'lamb_update_phase2', 'linalg_det', 'linalg_extractdiag', 'linalg_extracttrian', 'linalg_gelqf', 'linalg_gemm', 'linalg_gemm2', 'linalg_inverse', 'linalg_makediag', 'linalg_maketrian', 'linalg_potrf', 'linalg_potri', 'linalg_slogdet', 'linalg_sumlogdiag', 'linalg_syevd', 'linalg_syrk', 'linalg_trmm', 'linalg_trsm', 'log', 'log10', 'log1p', 'log2', 'log_softmax', 'logical_not', 'make_loss', 'max', 'max_axis', 'mean', 'min', 'min_axis', 'moments', 'mp_lamb_update_phase1', 'mp_lamb_update_phase2', 'mp_nag_mom_update', 'mp_sgd_mom_update', 'mp_sgd_update', 'multi_all_finite', 'multi_lars', 'multi_mp_sgd_mom_update', 'multi_mp_sgd_update', 'multi_sgd_mom_update', 'multi_sgd_update', 'multi_sum_sq', 'nag_mom_update', 'nanprod', 'nansum', 'negative', 'norm', 'normal', 'one_hot', 'ones_like', 'pad', 'pick', 'preloaded_multi_mp_sgd_mom_update', 'preloaded_multi_mp_sgd_update', 'preloaded_multi_sgd_mom_update', 'preloaded_multi_sgd_update', 'prod', 'radians', 'random_exponential', 'random_gamma', 'random_generalized_negative_binomial', 'random_negative_binomial', 'random_normal', 'random_pdf_dirichlet', 'random_pdf_exponential', 'random_pdf_gamma', 'random_pdf_generalized_negative_binomial', 'random_pdf_negative_binomial', 'random_pdf_normal', 'random_pdf_poisson', 'random_pdf_uniform', 'random_poisson', 'random_randint', 'random_uniform', 'ravel_multi_index', 'rcbrt', 'reciprocal', 'relu', 'repeat', 'reset_arrays', 'reshape', 'reshape_like', 'reverse', 'rint', 'rmsprop_update', 'rmspropalex_update', 'round', 'rsqrt', 'sample_exponential', 'sample_gamma', 'sample_generalized_negative_binomial', 'sample_multinomial', 'sample_negative_binomial', 'sample_normal', 'sample_poisson', 'sample_uniform', 'scatter_nd', 'sgd_mom_update', 'sgd_update', 'shape_array', 'shuffle', 'sigmoid', 'sign', 'signsgd_update', 'signum_update', 'sin', 'sinh', 'size_array', 'slice', 'slice_axis', 'slice_like', 'smooth_l1', 'softmax', 'softmax_cross_entropy', 'softmin', 'softsign', 'sort', 'space_to_depth', 'split', 'sqrt', 'square', 'squeeze', 'stack', 'stop_gradient', 'sum', 'sum_axis', 'swapaxes', 'take', 'tan', 'tanh', 'tile', 'topk', 'transpose', 'trunc', 'uniform', 'unravel_index', 'where', 'zeros_like']

def Activation(data: Symbol | None = None, act_type: Literal['relu', 'sigmoid', 'tanh', 'softrelu', 'softsign'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply a function to each element. softrelu is log(1 + exp(x)), softsign x / (1 + |x|).

    Attributes:
    - `act_type`: one of 'relu', 'sigmoid', 'tanh', 'softrelu', 'softsign', required
    """

def BatchNorm(data: Symbol | None = None, gamma: Symbol | None = None, beta: Symbol | None = None, moving_mean: Symbol | None = None, moving_var: Symbol | None = None, eps: float = 0.001, momentum: float = 0.9, fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, axis: int = 1, cudnn_off: Any = None, min_calib_range: Any = None, max_calib_range: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return (data - mean) / sqrt(var + eps) * gamma + beta, for each channel along `axis`.

    In training, mean and var are the batch's, and each moving statistic becomes
    moving * momentum + batch's * (1 - momentum). Otherwise, or with `use_global_stats`, they are
    the moving ones. `fix_gamma` takes gamma as 1. `output_mean_var` adds the outputs mean and
    1 / sqrt(var + eps). For float16 data, the other inputs are float32.

    Attributes:
    - `eps`: a number
    - `momentum`: a number
    - `fix_gamma`: True or False
    - `use_global_stats`: True or False
    - `output_mean_var`: True or False
    - `axis`: an integer
    - Ignored, since they only tune MXNet's engine: cudnn_off, min_calib_range, max_calib_range
    """

def BatchNorm_v1(data: Symbol | None = None, gamma: Symbol | None = None, beta: Symbol | None = None, moving_mean: Symbol | None = None, moving_var: Symbol | None = None, eps: float = 0.001, momentum: float = 0.9, fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `BatchNorm` along axis 1, but the third output is the variance itself.

    Attributes:
    - `eps`: a number
    - `momentum`: a number
    - `fix_gamma`: True or False
    - `use_global_stats`: True or False
    - `output_mean_var`: True or False
    """

def BilinearSampler(data: Symbol | None = None, grid: Symbol | None = None, cudnn_off: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Read images at the points of a grid, interpolating between pixels and zeros outside.

    `data` is (batch, channel, height, width). `grid` is (batch, 2, rows, columns) and holds x and
    then y, with -1 at the first pixel and 1 at the last. The output has the grid's sizes.

    Attributes:
    - Ignored, since they only tune MXNet's engine: cudnn_off
    """

def BlockGrad(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a copy through which no gradient flows.
    """

def CTCLoss(data: Symbol | None = None, label: Symbol | None = None, data_lengths: Symbol | None = None, label_lengths: Symbol | None = None, use_data_lengths: bool = False, use_label_lengths: bool = False, blank_label: Literal['first', 'last'] = 'first', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return, for each sample, -log of the probability of all alignments of its label.

    `data` is (time, batch, class), before the softmax, and `label` is (batch, length). The blank
    is class 0 ("first") or the last class. Without `label_lengths`, a label ends at its first 0
    ("first") or -1 ("last"). A label that cannot fit its data has a loss and a gradient of 0.

    Attributes:
    - `use_data_lengths`: True or False
    - `use_label_lengths`: True or False
    - `blank_label`: one of 'first', 'last'
    """

def Cast(data: Symbol | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Convert to another dtype. Fractions are cut off, and integers wrap round.

    Attributes:
    - `dtype`: a dtype such as 'float32', required
    """

def Concat(*data: Symbol, num_args: int | None = None, dim: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Join arrays along the existing axis `dim`.

    Attributes:
    - `dim`: an integer
    """

def Convolution(data: Symbol | None = None, weight: Symbol | None = None, bias: Symbol | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_filter: int | None = None, num_group: int = 1, workspace: Any = None, no_bias: bool = False, cudnn_tune: Any = None, cudnn_off: Any = None, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Slide filters over 1 to 3 spatial axes, without mirroring them.

    `data` is (batch, channel, *spatial) and `weight` (num_filter, channel / num_group, *kernel);
    a `layout` that ends in C moves the second axis of both to the end. `pad` is one value, one
    per axis, one per side (all leading sides, then all trailing), "SAME" or "VALID". Along each
    axis the output has (padded size - dilate * (kernel - 1) - 1) // stride + 1 elements.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_filter`: an integer, required
    - `num_group`: an integer
    - `no_bias`: True or False
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - Ignored, since they only tune MXNet's engine: workspace, cudnn_tune, cudnn_off
    """

def Convolution_v1(data: Symbol | None = None, weight: Symbol | None = None, bias: Symbol | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_filter: int | None = None, num_group: int = 1, workspace: Any = None, no_bias: bool = False, cudnn_tune: Any = None, cudnn_off: Any = None, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Slide filters over 1 to 3 spatial axes, without mirroring them.

    `data` is (batch, channel, *spatial) and `weight` (num_filter, channel / num_group, *kernel);
    a `layout` that ends in C moves the second axis of both to the end. `pad` is one value, one
    per axis, one per side (all leading sides, then all trailing), "SAME" or "VALID". Along each
    axis the output has (padded size - dilate * (kernel - 1) - 1) // stride + 1 elements.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_filter`: an integer, required
    - `num_group`: an integer
    - `no_bias`: True or False
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - Ignored, since they only tune MXNet's engine: workspace, cudnn_tune, cudnn_off
    """

def Correlation(data1: Symbol | None = None, data2: Symbol | None = None, kernel_size: int = 1, max_displacement: int = 1, stride1: int = 1, stride2: int = 1, pad_size: int = 0, is_multiply: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Compare each patch of `data1` with the patches of `data2` round the same place.

    Patches have `kernel_size` pixels a side and lie `stride1` apart. The output has a channel for
    each displacement (y, then x) by a multiple of `stride2` up to `max_displacement`. It holds the
    mean, over patch and channels, of the products or else of the absolute differences.

    Attributes:
    - `kernel_size`: an integer
    - `max_displacement`: an integer
    - `stride1`: an integer
    - `stride2`: an integer
    - `pad_size`: an integer
    - `is_multiply`: True or False
    """

def Crop(*data: Symbol, num_args: int | None = None, offset: int | Sequence[int] = (0, 0), h_w: int | Sequence[int] = (0, 0), center_crop: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Cut images to the height and width of a second input or `h_w`, at `offset` or centred.

    Attributes:
    - `offset`: a tuple, each item an integer
    - `h_w`: a tuple, each item an integer
    - `center_crop`: True or False
    """

def Custom(*data: Symbol, op_type: str | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Run the operator that `mx.operator.register` knows as `op_type`, with the other keywords.

    Attributes:
    - `op_type`: a string, required
    """

def Deconvolution(data: Symbol | None = None, weight: Symbol | None = None, bias: Symbol | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), adj: int | Sequence[int] = (), target_shape: int | Sequence[int] = (), num_filter: int | None = None, num_group: int = 1, workspace: Any = None, no_bias: bool = True, cudnn_tune: Any = None, cudnn_off: Any = None, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply the transpose of a convolution, which enlarges 1 to 3 spatial axes.

    `weight` is (channel, num_filter / num_group, *kernel). Along each axis the output has
    (size - 1) * stride + dilate * (kernel - 1) + 1 + adj elements, less the `pad` of both sides,
    which is given as for `Convolution`; with "SAME" it has size * stride. A `target_shape` gives
    those sizes directly, and overrides `adj` and the numbers in `pad`.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `adj`: a tuple, each item an integer
    - `target_shape`: a tuple, each item an integer
    - `num_filter`: an integer, required
    - `num_group`: an integer
    - `no_bias`: True or False
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - Ignored, since they only tune MXNet's engine: workspace, cudnn_tune, cudnn_off
    """

def Dropout(data: Symbol | None = None, p: float = 0.5, mode: Literal['training', 'always'] = 'training', axes: int | Sequence[int] = (), cudnn_off: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Set each element to 0 with probability `p`, and divide the others by 1 - p.

    Outside training this is a copy, unless `mode` is "always". Along `axes`, all elements share
    their fate.

    Attributes:
    - `p`: a number
    - `mode`: one of 'training', 'always'
    - `axes`: a tuple, each item an integer
    - Ignored, since they only tune MXNet's engine: cudnn_off
    """

def ElementWiseSum(*args: Symbol, num_args: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add any number of arrays of one shape.
    """

def Embedding(data: Symbol | None = None, weight: Symbol | None = None, input_dim: int | None = None, output_dim: int | None = None, dtype: DTypeLike = ..., sparse_grad: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Replace each index by its row of `weight`, which has the shape (input_dim, output_dim).

    An index out of range moves to the nearest row. `dtype` is that of a weight yet to be made.

    Attributes:
    - `input_dim`: an integer, required
    - `output_dim`: an integer, required
    - `dtype`: a dtype such as 'float32'
    - `sparse_grad`: True or False
    """

def Flatten(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Merge all axes but the first, giving a matrix.
    """

def FullyConnected(data: Symbol | None = None, weight: Symbol | None = None, bias: Symbol | None = None, num_hidden: int | None = None, no_bias: bool = False, flatten: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return data @ weight.T + bias, where `weight` is (num_hidden, features).

    The features are all the axes of `data` after the first, or without `flatten` the last.

    Attributes:
    - `num_hidden`: an integer, required
    - `no_bias`: True or False
    - `flatten`: True or False
    """

def GridGenerator(data: Symbol | None = None, transform_type: Literal['affine', 'warp'] | None = None, target_shape: int | Sequence[int] = (0, 0), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Make a grid (batch, 2, height, width) for `BilinearSampler`.

    For "affine", each row of `data` is a 2 by 3 matrix, which maps an even grid of `target_shape`.
    For "warp", `data` has the grid's shape, and says by how many pixels to move along x and y.

    Attributes:
    - `transform_type`: one of 'affine', 'warp', required
    - `target_shape`: a tuple, each item an integer
    """

def GroupNorm(data: Symbol | None = None, gamma: Symbol | None = None, beta: Symbol | None = None, num_groups: int = 1, eps: float = 1e-05, output_mean_var: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return (data - mean) / std * gamma + beta, where std is sqrt(var + eps).

    Each sample's channels (axis 1) form `num_groups` groups, each with its own statistics and one
    element of gamma and beta. `output_mean_var` adds the outputs mean and std, as (batch, group).

    Attributes:
    - `num_groups`: an integer
    - `eps`: a number
    - `output_mean_var`: True or False
    """

def IdentityAttachKLSparseReg(data: Symbol | None = None, moving_avg: Symbol | None = None, sparseness_target: float = 0.1, penalty: float = 0.001, momentum: float = 0.9, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data`, and add to its gradient a pull of each unit towards a mean activation.

    In training, `moving_avg` follows the mean of each unit (axis 1), which must lie between 0 and
    1. The pull is `penalty` times the slope of its KL divergence from `sparseness_target`.

    Attributes:
    - `sparseness_target`: a number
    - `penalty`: a number
    - `momentum`: a number
    """

def InstanceNorm(data: Symbol | None = None, gamma: Symbol | None = None, beta: Symbol | None = None, eps: float = 0.001, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return (data - mean) / sqrt(var + eps) * gamma + beta, for each channel of each sample.

    Attributes:
    - `eps`: a number
    """

def L2Normalization(data: Symbol | None = None, eps: float = 1e-10, mode: Literal['instance', 'channel', 'spatial'] = 'instance', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return x / sqrt(sum(x * x) + eps).

    The sum is over each sample ("instance"), across the channels at each place ("channel"), or
    over each channel of each sample ("spatial").

    Attributes:
    - `eps`: a number
    - `mode`: one of 'instance', 'channel', 'spatial'
    """

def LRN(data: Symbol | None = None, alpha: float = 0.0001, beta: float = 0.75, knorm: float = 2, nsize: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return x / (knorm + alpha / nsize * s) ** beta: local response normalisation.

    s adds up x * x over the channels (axis 1) within (nsize - 1) // 2 of the element's own.

    Attributes:
    - `alpha`: a number
    - `beta`: a number
    - `knorm`: a number
    - `nsize`: an integer, required
    """

def LayerNorm(data: Symbol | None = None, gamma: Symbol | None = None, beta: Symbol | None = None, axis: int = -1, eps: float = 1e-05, output_mean_var: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return (data - mean) / std * gamma + beta, where std is sqrt(var + eps).

    The statistics are taken along `axis`, and gamma and beta lie along it. `output_mean_var` adds
    the outputs mean and std.

    Attributes:
    - `axis`: an integer
    - `eps`: a number
    - `output_mean_var`: True or False
    """

def LeakyReLU(data: Symbol | None = None, gamma: Symbol | None = None, act_type: Literal['leaky', 'prelu', 'rrelu', 'elu', 'selu', 'gelu'] = 'leaky', slope: float = 0.25, lower_bound: float = 0.125, upper_bound: float = 0.334, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply a rectifier that lets something of negative elements through.

    | `act_type` | Where x < 0 |
    |---|---|
    | leaky | slope * x |
    | prelu | gamma * x, with one slope, one for each channel, or gamma along the leading axes |
    | rrelu | mask * x; the second output, mask, is uniform between the bounds in training, and |
    |  | otherwise their mean |
    | elu | slope * (exp(x) - 1) |
    | selu | elu with a slope of 1.6733, and the whole function times 1.0507 |
    | gelu | x * P(a standard normal variable < x), for positive x too |

    Attributes:
    - `act_type`: one of 'leaky', 'prelu', 'rrelu', 'elu', 'selu', 'gelu'
    - `slope`: a number
    - `lower_bound`: a number
    - `upper_bound`: a number
    """

def LinearRegressionOutput(data: Symbol | None = None, label: Symbol | None = None, grad_scale: float = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data`. Its gradient is that of half the squared error, data - label.

    That is multiplied by `grad_scale` and divided by the number of values in a sample, whatever
    comes after the operator. `label` has as many values for each sample as `data`.

    Attributes:
    - `grad_scale`: a number
    """

def LogisticRegressionOutput(data: Symbol | None = None, label: Symbol | None = None, grad_scale: float = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return sigmoid(data). Its gradient is that of the cross-entropy, output - label.

    That is multiplied by `grad_scale` and divided by the number of values in a sample, whatever
    comes after the operator. `label` has as many values for each sample as `data`.

    Attributes:
    - `grad_scale`: a number
    """

def MAERegressionOutput(data: Symbol | None = None, label: Symbol | None = None, grad_scale: float = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data`. Its gradient is that of the absolute error: 1 above the label, otherwise -1.

    That is multiplied by `grad_scale` and divided by the number of values in a sample, whatever
    comes after the operator. `label` has as many values for each sample as `data`.

    Attributes:
    - `grad_scale`: a number
    """

def MakeLoss(data: Symbol | None = None, grad_scale: float = 1, valid_thresh: float = 0, normalization: Literal['null', 'batch', 'valid'] = 'null', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data`, as a loss: its gradient is `grad_scale`, whatever comes after it.

    `normalization` divides that by the batch size, or by the number of elements above
    `valid_thresh` ("valid").

    Attributes:
    - `grad_scale`: a number
    - `valid_thresh`: a number
    - `normalization`: one of 'null', 'batch', 'valid'
    """

def Pad(data: Symbol | None = None, mode: Literal['constant', 'edge', 'reflect'] | None = None, pad_width: int | Sequence[int] | None = None, constant_value: float = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Extend each axis with a constant, the edge's value, or a reflection about the edge.

    `pad_width` has the widths before and after the first axis, then the second, and so on.

    Attributes:
    - `mode`: one of 'constant', 'edge', 'reflect', required
    - `pad_width`: a tuple, each item an integer, required
    - `constant_value`: a number
    """

def Pooling(data: Symbol | None = None, kernel: int | Sequence[int] = (), pool_type: Literal['max', 'avg', 'sum', 'lp'] = 'max', global_pool: bool = False, cudnn_off: Any = None, pooling_convention: Literal['valid', 'full', 'same'] = 'valid', stride: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), p_value: int | None = None, count_include_pad: bool | None = None, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Reduce each window over 1 to 3 spatial axes, or with `global_pool` each whole channel.

    `pad` is one value, one per axis, one per side (all leading sides, then all trailing), "SAME"
    or "VALID". Along each axis the output has (padded size - kernel) / stride + 1 elements, rounded
    down by the convention "valid" and up by "full". With "same" it has size / stride, rounded up.
    "lp" gives sum(x ** p_value) ** (1 / p_value). "avg" counts the zeros of `pad`, unless
    `count_include_pad` is False.

    Attributes:
    - `kernel`: a tuple, each item an integer
    - `pool_type`: one of 'max', 'avg', 'sum', 'lp'
    - `global_pool`: True or False
    - `pooling_convention`: one of 'valid', 'full', 'same'
    - `stride`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `p_value`: an integer or None
    - `count_include_pad`: True or False or None
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - Ignored, since they only tune MXNet's engine: cudnn_off
    """

def Pooling_v1(data: Symbol | None = None, kernel: int | Sequence[int] = (), pool_type: Literal['max', 'avg', 'sum'] = 'max', global_pool: bool = False, pooling_convention: Literal['valid', 'full'] = 'valid', stride: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Pool by MXNet's older rules.

    Unlike in `Pooling`, the zeros of `pad` take part in a maximum, and a mean always divides by
    the size of the kernel.

    Attributes:
    - `kernel`: a tuple, each item an integer
    - `pool_type`: one of 'max', 'avg', 'sum'
    - `global_pool`: True or False
    - `pooling_convention`: one of 'valid', 'full'
    - `stride`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    """

def RNN(data: Symbol | None = None, parameters: Symbol | None = None, state: Symbol | None = None, state_cell: Symbol | None = None, sequence_length: Symbol | None = None, state_size: int | None = None, num_layers: int | None = None, bidirectional: bool = False, mode: Literal['gru', 'lstm', 'rnn_relu', 'rnn_tanh'] | None = None, p: float = 0, state_outputs: bool = False, projection_size: int | None = None, lstm_state_clip_min: float | None = None, lstm_state_clip_max: float | None = None, lstm_state_clip_nan: bool = False, use_sequence_length: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Run a stack of recurrent layers over `data`, which is (time, batch, feature).

    States are (num_layers * directions, batch, state_size), and `state_outputs` returns the last
    ones too. The output is (time, batch, directions * state_size). `parameters` is one vector:
    for each layer and direction the matrices for the input and for h, and then, in the same order,
    all their biases. An LSTM's gates are in the order input, forget, new, output; a GRU's are
    reset, update, new, and its reset gate applies after the matrix and bias for h.

    In training, `p` is the dropout between layers. With `use_sequence_length`, a sample ends at
    its `sequence_length`: its later outputs are 0, and the reverse direction starts there.

    An LSTM may project h to `projection_size`, by a third matrix after the other two. At each
    step it may clip its cell state, and `lstm_state_clip_nan` then turns NaN into the lower limit.

    Attributes:
    - `state_size`: an integer, required
    - `num_layers`: an integer, required
    - `bidirectional`: True or False
    - `mode`: one of 'gru', 'lstm', 'rnn_relu', 'rnn_tanh', required
    - `p`: a number
    - `state_outputs`: True or False
    - `projection_size`: an integer or None
    - `lstm_state_clip_min`: a number or None
    - `lstm_state_clip_max`: a number or None
    - `lstm_state_clip_nan`: True or False
    - `use_sequence_length`: True or False
    """

def ROIPooling(data: Symbol | None = None, rois: Symbol | None = None, pooled_size: int | Sequence[int] | None = None, spatial_scale: float | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take the maximum in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2). Its corners are multiplied by `spatial_scale` and
    rounded, and both belong to the region. A bin that lies outside the image gives 0.

    Attributes:
    - `pooled_size`: a tuple, each item an integer, required
    - `spatial_scale`: a number, required
    """

def Reshape(data: Symbol | None = None, shape: int | Sequence[int] = (), reverse: bool = False, target_shape: int | Sequence[int] = (), keep_highest: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Give the same elements another shape.

    In `shape`, 0 keeps an axis, -1 takes the size that is left, -2 keeps all remaining axes, -3
    merges two, and -4 splits one into the next two sizes. With `reverse` the codes are matched
    to the axes from the right.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `reverse`: True or False
    - `target_shape`: a tuple, each item an integer
    - `keep_highest`: True or False
    """

def SVMOutput(data: Symbol | None = None, label: Symbol | None = None, margin: float = 1, regularization_coefficient: float = 1, use_linear: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data`. Its gradient is that of a one-against-all hinge loss, whatever comes after.

    The classes are the last axis, and `label` holds class numbers. The loss of a score x is
    max(margin - x, 0) for the right class and max(margin + x, 0) for the others, squared unless
    `use_linear`, and times `regularization_coefficient`.

    Attributes:
    - `margin`: a number
    - `regularization_coefficient`: a number
    - `use_linear`: True or False
    """

def SequenceLast(data: Symbol | None = None, sequence_length: Symbol | None = None, use_sequence_length: bool = False, axis: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take the last step of each sequence. `axis`, 0 or 1, is that of time, and is dropped.

    Attributes:
    - `use_sequence_length`: True or False
    - `axis`: an integer
    """

def SequenceMask(data: Symbol | None = None, sequence_length: Symbol | None = None, use_sequence_length: bool = False, value: float = 0.0, axis: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Set the steps past each sequence's length to `value`. `axis`, 0 or 1, is that of time.

    Attributes:
    - `use_sequence_length`: True or False
    - `value`: a number
    - `axis`: an integer
    """

def SequenceReverse(data: Symbol | None = None, sequence_length: Symbol | None = None, use_sequence_length: bool = False, axis: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Reverse each sequence, and leave its padding in place. `axis`, 0 or 1, is that of time.

    Attributes:
    - `use_sequence_length`: True or False
    - `axis`: an integer
    """

def SliceChannel(data: Symbol | None = None, num_outputs: int | None = None, axis: int = 1, squeeze_axis: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Cut an axis into equal parts. With `squeeze_axis`, parts of size 1 lose that axis.

    Attributes:
    - `num_outputs`: an integer, required
    - `axis`: an integer
    - `squeeze_axis`: True or False
    """

def Softmax(data: Symbol | None = None, label: Symbol | None = None, grad_scale: float = 1, ignore_label: float = -1, multi_output: bool = False, use_ignore: bool = False, preserve_shape: bool = False, normalization: Literal['null', 'batch', 'valid'] = 'null', out_grad: bool = False, smooth_alpha: float = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a softmax. Its gradient is (output - target) * grad_scale, whatever comes after it.

    The classes are all the axes after the first; with `preserve_shape` the last axis, and with
    `multi_output` axis 1. `label` holds class numbers or, in the shape of `data`, the target.

    The other attributes change only the gradient. `out_grad` multiplies it by the output's. The
    rest apply to class numbers alone. `use_ignore` makes it 0 where the label is `ignore_label`.
    `normalization` divides it by the batch size, or by the number of labels other than that one
    ("valid"). Unless it is "valid", `multi_output` divides by the labels per sample too. Without
    `multi_output`, `smooth_alpha` moves that much of the target from its class to the others.

    Attributes:
    - `grad_scale`: a number
    - `ignore_label`: a number
    - `multi_output`: True or False
    - `use_ignore`: True or False
    - `preserve_shape`: True or False
    - `normalization`: one of 'null', 'batch', 'valid'
    - `out_grad`: True or False
    - `smooth_alpha`: a number
    """

def SoftmaxActivation(data: Symbol | None = None, mode: Literal['instance', 'channel'] = 'instance', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the softmax along the last axis ("instance") or along axis 1 ("channel").

    Attributes:
    - `mode`: one of 'instance', 'channel'
    """

def SoftmaxOutput(data: Symbol | None = None, label: Symbol | None = None, grad_scale: float = 1, ignore_label: float = -1, multi_output: bool = False, use_ignore: bool = False, preserve_shape: bool = False, normalization: Literal['null', 'batch', 'valid'] = 'null', out_grad: bool = False, smooth_alpha: float = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a softmax. Its gradient is (output - target) * grad_scale, whatever comes after it.

    The classes are all the axes after the first; with `preserve_shape` the last axis, and with
    `multi_output` axis 1. `label` holds class numbers or, in the shape of `data`, the target.

    The other attributes change only the gradient. `out_grad` multiplies it by the output's. The
    rest apply to class numbers alone. `use_ignore` makes it 0 where the label is `ignore_label`.
    `normalization` divides it by the batch size, or by the number of labels other than that one
    ("valid"). Unless it is "valid", `multi_output` divides by the labels per sample too. Without
    `multi_output`, `smooth_alpha` moves that much of the target from its class to the others.

    Attributes:
    - `grad_scale`: a number
    - `ignore_label`: a number
    - `multi_output`: True or False
    - `use_ignore`: True or False
    - `preserve_shape`: True or False
    - `normalization`: one of 'null', 'batch', 'valid'
    - `out_grad`: True or False
    - `smooth_alpha`: a number
    """

def SpatialTransformer(data: Symbol | None = None, loc: Symbol | None = None, target_shape: int | Sequence[int] = (0, 0), transform_type: Literal['affine'] | None = None, sampler_type: Literal['bilinear'] | None = None, cudnn_off: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Resample each image through its affine map: `GridGenerator` and then `BilinearSampler`.

    Attributes:
    - `target_shape`: a tuple, each item an integer
    - `transform_type`: one of 'affine', required
    - `sampler_type`: one of 'bilinear', required
    - Ignored, since they only tune MXNet's engine: cudnn_off
    """

def SwapAxis(data: Symbol | None = None, dim1: int = 0, dim2: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Exchange two axes.

    Attributes:
    - `dim1`: an integer
    - `dim2`: an integer
    """

def UpSampling(*data: Symbol, scale: int | None = None, num_filter: int = 0, sample_type: Literal['bilinear', 'nearest'] | None = None, multi_input_mode: Literal['concat', 'sum'] = 'concat', num_args: int | None = None, workspace: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Enlarge images (batch, channel, height, width) by a whole factor.

    "nearest" repeats pixels. It brings any further inputs to the same size, and joins them along
    the channels or adds them. "bilinear" is a deconvolution of each of the `num_filter` channels,
    whose weight is the second input: (num_filter, 1, k, k), for k = 2 * scale - scale % 2.

    Attributes:
    - `scale`: an integer, required
    - `num_filter`: an integer
    - `sample_type`: one of 'bilinear', 'nearest', required
    - `multi_input_mode`: one of 'concat', 'sum'
    - Ignored, since they only tune MXNet's engine: workspace
    """

def abs(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return |x|.
    """

def adam_update(weight: Symbol | None = None, grad: Symbol | None = None, mean: Symbol | None = None, var: Symbol | None = None, lr: float | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return weight - lr * mean / (sqrt(var) + epsilon). Correcting the bias is left to `lr`.

    First `mean` and `var` average in g and g * g: g is rescale_grad * grad + wd * weight, clipped.

    Attributes:
    - `lr`: a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - Ignored, since they only tune MXNet's engine: lazy_update
    """

def add_n(*args: Symbol, num_args: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add any number of arrays of one shape.
    """

def all_finite(data: Symbol | None = None, init_output: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 0 if any element is infinite or NaN, else 1. Without `init_output`, `out` stays 0.

    Attributes:
    - `init_output`: True or False
    """

def amp_cast(data: Symbol | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Convert floats to `dtype`, and leave integers as they are.

    Attributes:
    - `dtype`: a dtype such as 'float32', required
    """

def amp_multicast(*data: Symbol, num_outputs: int | None = None, cast_narrow: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Convert the floats among the arrays to the widest of their dtypes, or to the narrowest.

    Attributes:
    - `num_outputs`: an integer, required
    - `cast_narrow`: True or False
    """

def arccos(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse cosine.
    """

def arccosh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of cosh.
    """

def arcsin(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse sine.
    """

def arcsinh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of sinh.
    """

def arctan(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse tangent.
    """

def arctanh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of tanh.
    """

def argmax(data: Symbol | None = None, axis: int | None = None, keepdims: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the position of the first greatest element along `axis`, in x's dtype.

    Attributes:
    - `axis`: an integer or None
    - `keepdims`: True or False
    """

def argmax_channel(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `argmax` along axis 1.
    """

def argmin(data: Symbol | None = None, axis: int | None = None, keepdims: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the position of the first least element along `axis`, in x's dtype.

    Attributes:
    - `axis`: an integer or None
    - `keepdims`: True or False
    """

def argsort(data: Symbol | None = None, axis: int | None = -1, is_ascend: bool = True, dtype: DTypeLike = ..., name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the positions that would sort along `axis`. Equal elements keep their order.

    Attributes:
    - `axis`: an integer or None
    - `is_ascend`: True or False
    - `dtype`: a dtype such as 'float32'
    """

def batch_dot(lhs: Symbol | None = None, rhs: Symbol | None = None, transpose_a: bool = False, transpose_b: bool = False, forward_stype: Literal['default'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Multiply the matrices in the last two axes, pair by pair, either transposed if asked.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `forward_stype`: one of 'default' or None
    """

def batch_take(a: Symbol | None = None, indices: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take element `indices[i]` of each row i. An index out of range moves to the nearest end.
    """

def broadcast_add(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs + rhs, broadcasting the shapes.
    """

def broadcast_axes(data: Symbol | None = None, axis: int | Sequence[int] = (), size: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Stretch the given axes of size 1 to the given sizes.

    Attributes:
    - `axis`: a tuple, each item an integer
    - `size`: a tuple, each item an integer
    """

def broadcast_axis(data: Symbol | None = None, axis: int | Sequence[int] = (), size: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Stretch the given axes of size 1 to the given sizes.

    Attributes:
    - `axis`: a tuple, each item an integer
    - `size`: a tuple, each item an integer
    """

def broadcast_div(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs / rhs (for integers, rounded towards zero), broadcasting the shapes.
    """

def broadcast_equal(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs == rhs, else 0, broadcasting the shapes.
    """

def broadcast_greater(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs > rhs, else 0, broadcasting the shapes.
    """

def broadcast_greater_equal(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs >= rhs, else 0, broadcasting the shapes.
    """

def broadcast_hypot(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the length of the vector (lhs, rhs), broadcasting the shapes.
    """

def broadcast_lesser(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs < rhs, else 0, broadcasting the shapes.
    """

def broadcast_lesser_equal(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs <= rhs, else 0, broadcasting the shapes.
    """

def broadcast_like(lhs: Symbol | None = None, rhs: Symbol | None = None, lhs_axes: int | Sequence[int] | None = None, rhs_axes: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Stretch `lhs` to the shape of `rhs`, or its `lhs_axes` to the sizes of `rhs_axes`.

    Attributes:
    - `lhs_axes`: a tuple, each item an integer or None
    - `rhs_axes`: a tuple, each item an integer or None
    """

def broadcast_logical_and(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where neither lhs nor rhs is 0, else 0, broadcasting the shapes.
    """

def broadcast_logical_or(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs or rhs is not 0, else 0, broadcasting the shapes.
    """

def broadcast_logical_xor(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where just one of lhs and rhs is 0, else 0, broadcasting the shapes.
    """

def broadcast_maximum(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the greater of lhs and rhs, broadcasting the shapes.
    """

def broadcast_minimum(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the lesser of lhs and rhs, broadcasting the shapes.
    """

def broadcast_minus(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs - rhs, broadcasting the shapes.
    """

def broadcast_mod(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs % rhs (0 where the divisor is 0), broadcasting the shapes.
    """

def broadcast_mul(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs * rhs, broadcasting the shapes.
    """

def broadcast_not_equal(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where lhs != rhs, else 0, broadcasting the shapes.
    """

def broadcast_plus(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs + rhs, broadcasting the shapes.
    """

def broadcast_power(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs ** rhs, broadcasting the shapes.
    """

def broadcast_sub(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs - rhs, broadcasting the shapes.
    """

def broadcast_to(data: Symbol | None = None, shape: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Stretch axes of size 1 to `shape`, in which 0 keeps an axis as it is.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def cast(data: Symbol | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Convert to another dtype. Fractions are cut off, and integers wrap round.

    Attributes:
    - `dtype`: a dtype such as 'float32', required
    """

def cast_storage(data: Symbol | None = None, stype: Literal['csr', 'default', 'row_sparse'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a copy with the storage type "default", the only one supported.

    Attributes:
    - `stype`: one of 'csr', 'default', 'row_sparse', required
    """

def cbrt(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the cube root.
    """

def ceil(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round up.
    """

def choose_element_0index(data: Symbol | None = None, index: Symbol | None = None, axis: int | None = -1, keepdims: bool = False, mode: Literal['clip', 'wrap'] = 'clip', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take one element from each line along `axis`. `index` has the other axes of `data`.

    An index out of range moves to the nearest end ("clip"), or wraps round.

    Attributes:
    - `axis`: an integer or None
    - `keepdims`: True or False
    - `mode`: one of 'clip', 'wrap'
    """

def clip(data: Symbol | None = None, a_min: float | None = None, a_max: float | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Limit every element to [a_min, a_max].

    Attributes:
    - `a_min`: a number, required
    - `a_max`: a number, required
    """

def col2im(data: Symbol | None = None, output_size: int | Sequence[int] | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add columns like those of `im2col` into an image, whose spatial sizes are `output_size`.

    Attributes:
    - `output_size`: a tuple, each item an integer, required
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    """

def concat(*data: Symbol, num_args: int | None = None, dim: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Join arrays along the existing axis `dim`.

    Attributes:
    - `dim`: an integer
    """

def cos(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the cosine.
    """

def cosh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the hyperbolic cosine.
    """

def crop(data: Symbol | None = None, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take `begin[i]:end[i]:step[i]` of each leading axis i.

    Attributes:
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def ctc_loss(data: Symbol | None = None, label: Symbol | None = None, data_lengths: Symbol | None = None, label_lengths: Symbol | None = None, use_data_lengths: bool = False, use_label_lengths: bool = False, blank_label: Literal['first', 'last'] = 'first', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return, for each sample, -log of the probability of all alignments of its label.

    `data` is (time, batch, class), before the softmax, and `label` is (batch, length). The blank
    is class 0 ("first") or the last class. Without `label_lengths`, a label ends at its first 0
    ("first") or -1 ("last"). A label that cannot fit its data has a loss and a gradient of 0.

    Attributes:
    - `use_data_lengths`: True or False
    - `use_label_lengths`: True or False
    - `blank_label`: one of 'first', 'last'
    """

def cumsum(a: Symbol | None = None, axis: int | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the running sums along `axis`; with no axis, of all elements as a vector.

    Attributes:
    - `axis`: an integer or None
    - `dtype`: a dtype such as 'float32' or None
    """

def degrees(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return radians as degrees.
    """

def depth_to_space(data: Symbol | None = None, block_size: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Spread channels into blocks of pixels.

    Attributes:
    - `block_size`: an integer, required
    """

def diag(data: Symbol | None = None, k: int = 0, axis1: int = 0, axis2: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Put a vector on a matrix's k-th diagonal, or take that of two axes as a new last axis.

    Attributes:
    - `k`: an integer
    - `axis1`: an integer
    - `axis2`: an integer
    """

def dot(lhs: Symbol | None = None, rhs: Symbol | None = None, transpose_a: bool = False, transpose_b: bool = False, forward_stype: Literal['default'] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Sum the products over the last axis of `lhs` and the first of `rhs`.

    `transpose_a` takes the first axis of `lhs` instead, and `transpose_b` the last of `rhs`.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `forward_stype`: one of 'default' or None
    """

def elemwise_add(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs + rhs for arrays of one shape.
    """

def elemwise_div(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs / rhs (for integers, rounded towards zero) for arrays of one shape.
    """

def elemwise_mul(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs * rhs for arrays of one shape.
    """

def elemwise_sub(lhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return lhs - rhs for arrays of one shape.
    """

def erf(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the error function.
    """

def erfinv(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of erf.
    """

def exp(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return e to the power x.
    """

def expand_dims(data: Symbol | None = None, axis: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Insert an axis of size 1 at position `axis` of the result.

    Attributes:
    - `axis`: an integer, required
    """

def expm1(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return exp(x) - 1, precise near 0.
    """

def fill_element_0index(lhs: Symbol | None = None, mhs: Symbol | None = None, rhs: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Copy the matrix `lhs`, with element `rhs[i]` of each row i set to `mhs[i]`.
    """

def fix(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round towards zero.
    """

def flatten(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Merge all axes but the first, giving a matrix.
    """

def flip(data: Symbol | None = None, axis: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Reverse the order of the elements along the given axes.

    Attributes:
    - `axis`: a tuple, each item an integer, required
    """

def floor(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round down.
    """

def ftml_update(weight: Symbol | None = None, grad: Symbol | None = None, d: Symbol | None = None, v: Symbol | None = None, z: Symbol | None = None, lr: float | None = None, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-08, t: int | None = None, wd: float = 0.0, rescale_grad: float = 1.0, clip_grad: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take step `t` of Follow the Moving Leader (Zheng and Kwok, 2017), and return -z / d.

    Attributes:
    - `lr`: a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `t`: an integer, required
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_grad`: a number
    """

def ftrl_update(weight: Symbol | None = None, grad: Symbol | None = None, z: Symbol | None = None, n: Symbol | None = None, lr: float | None = None, lamda1: float = 0.01, beta: float = 1.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take a step of Follow the Regularised Leader (McMahan and others, 2013).

    `n` adds up squared gradients. The weight is 0 wherever |z| is at most `lamda1`.

    Attributes:
    - `lr`: a number, required
    - `lamda1`: a number
    - `beta`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def gamma(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the gamma function.
    """

def gammaln(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return log(|gamma(x)|).
    """

def gather_nd(data: Symbol | None = None, indices: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return `data[indices[0], indices[1], ...]`. A negative index counts from the end.
    """

def hard_sigmoid(data: Symbol | None = None, alpha: float = 0.2, beta: float = 0.5, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * x + beta, limited to [0, 1].

    Attributes:
    - `alpha`: a number
    - `beta`: a number
    """

def identity(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a copy.
    """

def im2col(data: Symbol | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the patches that a convolution would see, as (batch, channel * kernel, place).

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    """

def khatri_rao(*args: Symbol, num_args: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the Kronecker product of matrices, column by column.
    """

def lamb_update_phase1(weight: Symbol | None = None, grad: Symbol | None = None, mean: Symbol | None = None, var: Symbol | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-06, t: int | None = None, bias_correction: bool = True, wd: float | None = None, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Update Adam's averages for step `t`, and return Adam's direction plus wd * weight.

    Attributes:
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `t`: an integer, required
    - `bias_correction`: True or False
    - `wd`: a number, required
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def lamb_update_phase2(weight: Symbol | None = None, g: Symbol | None = None, r1: Symbol | None = None, r2: Symbol | None = None, lr: float | None = None, lower_bound: float = -1.0, upper_bound: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return weight - lr * r1 / r2 * g, where r1 and r2 are the lengths of `weight` and `g`.

    r1 is first held within the bounds that are not negative. If either is 0, their ratio is 1.

    Attributes:
    - `lr`: a number, required
    - `lower_bound`: a number
    - `upper_bound`: a number
    """

def linalg_det(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the determinant of each matrix.
    """

def linalg_extractdiag(A: Symbol | None = None, offset: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the diagonal that lies `offset` places above the main one.

    Attributes:
    - `offset`: an integer
    """

def linalg_extracttrian(A: Symbol | None = None, offset: int = 0, lower: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return, row by row, the elements from the diagonal at `offset` outwards.

    For the main diagonal, `lower` chooses the side.

    Attributes:
    - `offset`: an integer
    - `lower`: True or False
    """

def linalg_gelqf(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return Q, with orthonormal rows, and the lower triangle L, for which L @ Q = A.
    """

def linalg_gemm(A: Symbol | None = None, B: Symbol | None = None, C: Symbol | None = None, transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, beta: float = 1.0, axis: int = -2, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * A @ B + beta * C, with A or B transposed first. Rows lie along `axis`.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `alpha`: a number
    - `beta`: a number
    - `axis`: an integer
    """

def linalg_gemm2(A: Symbol | None = None, B: Symbol | None = None, transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, axis: int = -2, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * A @ B, with either factor transposed first. Rows lie along `axis`.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `alpha`: a number
    - `axis`: an integer
    """

def linalg_inverse(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of each matrix. A singular one is refused.
    """

def linalg_makediag(A: Symbol | None = None, offset: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return square matrices of zeros, with the vectors of `A` on the diagonal at `offset`.

    Attributes:
    - `offset`: an integer
    """

def linalg_maketrian(A: Symbol | None = None, offset: int = 0, lower: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the triangular matrices of which `extracttrian` would give the vectors of `A`.

    Attributes:
    - `offset`: an integer
    - `lower`: True or False
    """

def linalg_potrf(A: Symbol | None = None, lower: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the Cholesky factor of a positive definite A: the lower triangle L with L @ L.T = A.

    Without `lower`, read the upper triangle of A and return L.T.

    Attributes:
    - `lower`: True or False
    """

def linalg_potri(A: Symbol | None = None, lower: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the inverse of the matrix whose Cholesky factor, as `potrf` gives it, is A.

    Attributes:
    - `lower`: True or False
    """

def linalg_slogdet(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the sign of each determinant, and the logarithm of its magnitude.
    """

def linalg_sumlogdiag(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add up the logarithms of each matrix's diagonal.
    """

def linalg_syevd(A: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the eigenvectors of a symmetric A, as rows, and their eigenvalues in rising order.

    In each vector, the first element of the greatest magnitude is positive.
    """

def linalg_syrk(A: Symbol | None = None, transpose: bool = False, alpha: float = 1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * A @ A.T, or with `transpose` alpha * A.T @ A.

    Attributes:
    - `transpose`: True or False
    - `alpha`: a number
    """

def linalg_trmm(A: Symbol | None = None, B: Symbol | None = None, transpose: bool = False, rightside: bool = False, lower: bool = True, alpha: float = 1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * T @ B, or with `rightside` alpha * B @ T.

    T is the `lower` or else the upper triangle of A, transposed if `transpose` says so.

    Attributes:
    - `transpose`: True or False
    - `rightside`: True or False
    - `lower`: True or False
    - `alpha`: a number
    """

def linalg_trsm(A: Symbol | None = None, B: Symbol | None = None, transpose: bool = False, rightside: bool = False, lower: bool = True, alpha: float = 1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return alpha * inverse(T) @ B, or with `rightside` alpha * B @ inverse(T).

    T is the `lower` or else the upper triangle of A, transposed if `transpose` says so.

    Attributes:
    - `transpose`: True or False
    - `rightside`: True or False
    - `lower`: True or False
    - `alpha`: a number
    """

def log(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the natural logarithm.
    """

def log10(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the logarithm to base 10.
    """

def log1p(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return log(1 + x), precise near 0.
    """

def log2(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the logarithm to base 2.
    """

def log_softmax(data: Symbol | None = None, axis: int = -1, temperature: float | None = None, dtype: Literal['float16', 'float32', 'float64'] | None = None, use_length: bool | None = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the logarithm of the softmax, which stays finite where that rounds to 0.

    Attributes:
    - `axis`: an integer
    - `temperature`: a number or None
    - `dtype`: one of 'float16', 'float32', 'float64' or None
    - `use_length`: True or False or None
    """

def logical_not(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 where x is 0, and 0 elsewhere.
    """

def make_loss(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a copy whose gradient is 1, whatever follows it.
    """

def max(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Find the greatest element over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def max_axis(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Find the greatest element over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def mean(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Average the elements over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def min(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Find the least element over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def min_axis(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Find the least element over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def moments(data: Symbol | None = None, axes: int | Sequence[int] | None = None, keepdims: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the mean and the variance over `axes` (default: all).

    Attributes:
    - `axes`: a tuple, each item an integer or None
    - `keepdims`: True or False
    """

def mp_lamb_update_phase1(weight: Symbol | None = None, grad: Symbol | None = None, mean: Symbol | None = None, var: Symbol | None = None, weight32: Symbol | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-06, t: int | None = None, bias_correction: bool = True, wd: float | None = None, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `lamb_update_phase1`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `t`: an integer, required
    - `bias_correction`: True or False
    - `wd`: a number, required
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def mp_lamb_update_phase2(weight: Symbol | None = None, g: Symbol | None = None, r1: Symbol | None = None, r2: Symbol | None = None, weight32: Symbol | None = None, lr: float | None = None, lower_bound: float = -1.0, upper_bound: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `lamb_update_phase2`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `lr`: a number, required
    - `lower_bound`: a number
    - `upper_bound`: a number
    """

def mp_nag_mom_update(weight: Symbol | None = None, grad: Symbol | None = None, mom: Symbol | None = None, weight32: Symbol | None = None, lr: float | None = None, momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `nag_mom_update`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `lr`: a number, required
    - `momentum`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def mp_sgd_mom_update(weight: Symbol | None = None, grad: Symbol | None = None, mom: Symbol | None = None, weight32: Symbol | None = None, lr: float | None = None, momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `sgd_mom_update`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `lr`: a number, required
    - `momentum`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - Ignored, since they only tune MXNet's engine: lazy_update
    """

def mp_sgd_update(weight: Symbol | None = None, grad: Symbol | None = None, weight32: Symbol | None = None, lr: float | None = None, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `sgd_update`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `lr`: a number, required
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - Ignored, since they only tune MXNet's engine: lazy_update
    """

def multi_all_finite(*data: Symbol, num_arrays: int = 1, init_output: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Like `all_finite`, with one answer for several arrays.

    Attributes:
    - `num_arrays`: an integer
    - `init_output`: True or False
    """

def multi_lars(lrs: Symbol | None = None, weights_sum_sq: Symbol | None = None, grads_sum_sq: Symbol | None = None, wds: Symbol | None = None, eta: float | None = None, eps: float | None = None, rescale_grad: float = 1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Scale each layer's rate by eta * |weight| / (rescale_grad * |grad| + wd * |weight| + eps).

    A rate stays as it is where either sum of squares is 0.

    Attributes:
    - `eta`: a number, required
    - `eps`: a number, required
    - `rescale_grad`: a number
    """

def multi_mp_sgd_mom_update(*data: Symbol, lrs: float | Sequence[float] | None = None, wds: float | Sequence[float] | None = None, momentum: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_mom_update`. The inputs are (weight, grad, mom, weight32) for each weight.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `wds`: a tuple, each item a number, required
    - `momentum`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def multi_mp_sgd_update(*data: Symbol, lrs: float | Sequence[float] | None = None, wds: float | Sequence[float] | None = None, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_update`. The inputs are (weight, grad, weight32) for each weight.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `wds`: a tuple, each item a number, required
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def multi_sgd_mom_update(*data: Symbol, lrs: float | Sequence[float] | None = None, wds: float | Sequence[float] | None = None, momentum: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_mom_update`. The inputs are (weight, grad, mom) for each weight.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `wds`: a tuple, each item a number, required
    - `momentum`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def multi_sgd_update(*data: Symbol, lrs: float | Sequence[float] | None = None, wds: float | Sequence[float] | None = None, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_update`. The inputs are (weight, grad) for each weight.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `wds`: a tuple, each item a number, required
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def multi_sum_sq(*data: Symbol, num_arrays: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a float32 vector with the sum of each array's squares.

    Attributes:
    - `num_arrays`: an integer, required
    """

def nag_mom_update(weight: Symbol | None = None, grad: Symbol | None = None, mom: Symbol | None = None, lr: float | None = None, momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take Nesterov's step: update `mom` as `sgd_mom_update` does, and look one step ahead.

    Attributes:
    - `lr`: a number, required
    - `momentum`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def nanprod(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Multiply all but NaNs over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def nansum(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add up all but NaNs over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def negative(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return -x.
    """

def norm(data: Symbol | None = None, ord: int = 2, axis: int | Sequence[int] | None = None, out_dtype: Literal['float16', 'float32', 'float64', 'int32', 'int64', 'int8'] | None = None, keepdims: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the sum of magnitudes (`ord` 1) or the Euclidean length (`ord` 2) over `axis`.

    Attributes:
    - `ord`: an integer
    - `axis`: a tuple, each item an integer or None
    - `out_dtype`: one of 'float16', 'float32', 'float64', 'int32', 'int64', 'int8' or None
    - `keepdims`: True or False
    """

def normal(loc: float = 0.0, scale: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the normal distribution of mean `loc` and standard deviation `scale`.

    Attributes:
    - `loc`: a number
    - `scale`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def one_hot(indices: Symbol | None = None, depth: int | None = None, on_value: float = 1.0, off_value: float = 0.0, dtype: DTypeLike = ..., name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add a last axis of size `depth`, with `on_value` at each index and `off_value` elsewhere.

    An index out of range marks nothing.

    Attributes:
    - `depth`: an integer, required
    - `on_value`: a number
    - `off_value`: a number
    - `dtype`: a dtype such as 'float32'
    """

def ones_like(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return ones of x's shape and dtype.
    """

def pad(data: Symbol | None = None, mode: Literal['constant', 'edge', 'reflect'] | None = None, pad_width: int | Sequence[int] | None = None, constant_value: float = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Extend each axis with a constant, the edge's value, or a reflection about the edge.

    `pad_width` has the widths before and after the first axis, then the second, and so on.

    Attributes:
    - `mode`: one of 'constant', 'edge', 'reflect', required
    - `pad_width`: a tuple, each item an integer, required
    - `constant_value`: a number
    """

def pick(data: Symbol | None = None, index: Symbol | None = None, axis: int | None = -1, keepdims: bool = False, mode: Literal['clip', 'wrap'] = 'clip', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take one element from each line along `axis`. `index` has the other axes of `data`.

    An index out of range moves to the nearest end ("clip"), or wraps round.

    Attributes:
    - `axis`: an integer or None
    - `keepdims`: True or False
    - `mode`: one of 'clip', 'wrap'
    """

def preloaded_multi_mp_sgd_mom_update(*data: Symbol, momentum: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_mom_update`. The inputs are (weight, grad, mom, weight32) for each weight, and then lrs and wds.

    Attributes:
    - `momentum`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def preloaded_multi_mp_sgd_update(*data: Symbol, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_update`. The inputs are (weight, grad, weight32) for each weight, and then lrs and wds.

    Attributes:
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def preloaded_multi_sgd_mom_update(*data: Symbol, momentum: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_mom_update`. The inputs are (weight, grad, mom) for each weight, and then lrs and wds.

    Attributes:
    - `momentum`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def preloaded_multi_sgd_update(*data: Symbol, rescale_grad: float = 1.0, clip_gradient: float = -1.0, num_weights: int = 1, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Apply `sgd_update`. The inputs are (weight, grad) for each weight, and then lrs and wds.

    Attributes:
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def prod(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Multiply the elements over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def radians(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return degrees as radians.
    """

def random_exponential(lam: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the exponential distribution of rate `lam`.

    Attributes:
    - `lam`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_gamma(alpha: float = 1.0, beta: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`.

    Attributes:
    - `alpha`: a number
    - `beta`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_generalized_negative_binomial(mu: float = 1.0, alpha: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the negative binomial distribution of mean `mu` and dispersion `alpha`.

    Attributes:
    - `mu`: a number
    - `alpha`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_negative_binomial(k: int = 1, p: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the distribution of the failures before `k` successes of probability `p`.

    Attributes:
    - `k`: an integer
    - `p`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_normal(loc: float = 0.0, scale: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the normal distribution of mean `loc` and standard deviation `scale`.

    Attributes:
    - `loc`: a number
    - `scale`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_pdf_dirichlet(sample: Symbol | None = None, alpha: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the Dirichlet density, or its logarithm, at the points along the last axis.

    The other axes of `alpha` are the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_exponential(sample: Symbol | None = None, lam: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the exponential distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_gamma(sample: Symbol | None = None, alpha: Symbol | None = None, beta: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the gamma distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`. Unlike the samplers, it takes `beta` as a rate: the inverse of a scale.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_generalized_negative_binomial(sample: Symbol | None = None, mu: Symbol | None = None, alpha: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the generalized negative binomial distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_negative_binomial(sample: Symbol | None = None, k: Symbol | None = None, p: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the negative binomial distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_normal(sample: Symbol | None = None, mu: Symbol | None = None, sigma: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the normal distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_poisson(sample: Symbol | None = None, lam: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the poisson distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_pdf_uniform(sample: Symbol | None = None, low: Symbol | None = None, high: Symbol | None = None, is_log: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the uniform distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def random_poisson(lam: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the Poisson distribution of mean `lam`.

    Attributes:
    - `lam`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_randint(low: int | None = None, high: int | None = None, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw integers from `low` up to, but not including, `high`. The default dtype is int32.

    Attributes:
    - `low`: an integer, required
    - `high`: an integer, required
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def random_uniform(low: float = 0.0, high: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the uniform distribution from `low` up to, but not including, `high`.

    Attributes:
    - `low`: a number
    - `high`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def ravel_multi_index(data: Symbol | None = None, shape: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Turn coordinates, one row for each axis of `shape`, into positions in the flattened array.

    The first size is not needed, and may be -1.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def rcbrt(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 / cbrt(x).
    """

def reciprocal(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 / x.
    """

def relu(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return max(x, 0).
    """

def repeat(data: Symbol | None = None, repeats: int | None = None, axis: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Repeat each element along `axis`; with no axis, give a vector.

    Attributes:
    - `repeats`: an integer, required
    - `axis`: an integer or None
    """

def reset_arrays(*data: Symbol, num_arrays: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Fill arrays with zeros, in place.

    Attributes:
    - `num_arrays`: an integer, required
    """

def reshape(data: Symbol | None = None, shape: int | Sequence[int] = (), reverse: bool = False, target_shape: int | Sequence[int] = (), keep_highest: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Give the same elements another shape.

    In `shape`, 0 keeps an axis, -1 takes the size that is left, -2 keeps all remaining axes, -3
    merges two, and -4 splits one into the next two sizes. With `reverse` the codes are matched
    to the axes from the right.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `reverse`: True or False
    - `target_shape`: a tuple, each item an integer
    - `keep_highest`: True or False
    """

def reshape_like(lhs: Symbol | None = None, rhs: Symbol | None = None, lhs_begin: int | None = None, lhs_end: int | None = None, rhs_begin: int | None = None, rhs_end: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Give `lhs` the shape of `rhs`, or replace a range of its axes by a range of the other's.

    Attributes:
    - `lhs_begin`: an integer or None
    - `lhs_end`: an integer or None
    - `rhs_begin`: an integer or None
    - `rhs_end`: an integer or None
    """

def reverse(data: Symbol | None = None, axis: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Reverse the order of the elements along the given axes.

    Attributes:
    - `axis`: a tuple, each item an integer, required
    """

def rint(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round to the nearest integer, and halves down.
    """

def rmsprop_update(weight: Symbol | None = None, grad: Symbol | None = None, n: Symbol | None = None, lr: float | None = None, gamma1: float = 0.95, epsilon: float = 1e-08, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, clip_weights: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Average g * g into `n`, and return weight - lr * g / sqrt(n + epsilon).

    g is rescale_grad * grad + wd * weight, clipped. `clip_weights` limits the result.

    Attributes:
    - `lr`: a number, required
    - `gamma1`: a number
    - `epsilon`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `clip_weights`: a number
    """

def rmspropalex_update(weight: Symbol | None = None, grad: Symbol | None = None, n: Symbol | None = None, g: Symbol | None = None, delta: Symbol | None = None, lr: float | None = None, gamma1: float = 0.95, gamma2: float = 0.9, epsilon: float = 1e-08, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, clip_weights: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take the step of Graves's RMSProp, which divides by the gradient's standard deviation.

    `n` and `g` average the gradient's square and itself, and `delta` is a momentum.

    Attributes:
    - `lr`: a number, required
    - `gamma1`: a number
    - `gamma2`: a number
    - `epsilon`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `clip_weights`: a number
    """

def round(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round to the nearest integer, and halves away from zero.
    """

def rsqrt(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 / sqrt(x).
    """

def sample_exponential(lam: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the exponential distribution of rate `lam`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_gamma(alpha: Symbol | None = None, beta: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_generalized_negative_binomial(mu: Symbol | None = None, alpha: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the negative binomial distribution of mean `mu` and dispersion `alpha`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_multinomial(data: Symbol | None = None, shape: int | Sequence[int] = (), get_prob: bool = False, dtype: DTypeLike = ..., name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw classes, whose probabilities lie along the last axis of `data`.

    The result has the other axes of `data`, and then `shape`. With `get_prob`, a second output
    holds the logarithm of each drawn class's probability, and carries a gradient.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `get_prob`: True or False
    - `dtype`: a dtype such as 'float32'
    """

def sample_negative_binomial(k: Symbol | None = None, p: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the distribution of the failures before `k` successes of probability `p`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_normal(mu: Symbol | None = None, sigma: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the normal distribution of mean `mu` and standard deviation `sigma`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_poisson(lam: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the Poisson distribution of mean `lam`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def sample_uniform(low: Symbol | None = None, high: Symbol | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the uniform distribution from `low` up to, but not including, `high`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def scatter_nd(data: Symbol | None = None, indices: Symbol | None = None, shape: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return zeros of `shape`, with `data` written at `[indices[0], indices[1], ...]`.

    Of several blocks for one place, the last is kept.

    Attributes:
    - `shape`: a tuple, each item an integer, required
    """

def sgd_mom_update(weight: Symbol | None = None, grad: Symbol | None = None, mom: Symbol | None = None, lr: float | None = None, momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Set mom = momentum * mom - lr * (g + wd * weight), and return weight + mom.

    Attributes:
    - `lr`: a number, required
    - `momentum`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - Ignored, since they only tune MXNet's engine: lazy_update
    """

def sgd_update(weight: Symbol | None = None, grad: Symbol | None = None, lr: float | None = None, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return weight - lr * (g + wd * weight), where g is `grad`, rescaled and clipped.

    Attributes:
    - `lr`: a number, required
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - Ignored, since they only tune MXNet's engine: lazy_update
    """

def shape_array(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the shape as an int64 vector.
    """

def shuffle(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the rows of `data` in a random order.
    """

def sigmoid(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return 1 / (1 + exp(-x)).
    """

def sign(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return -1, 0 or 1, as x is negative, zero or positive.
    """

def signsgd_update(weight: Symbol | None = None, grad: Symbol | None = None, lr: float | None = None, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return weight - lr * (sign(g) + wd * weight), where g is `grad`, rescaled and clipped.

    Attributes:
    - `lr`: a number, required
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    """

def signum_update(weight: Symbol | None = None, grad: Symbol | None = None, mom: Symbol | None = None, lr: float | None = None, momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, wd_lh: float = 0.0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Average -(g + wd * weight) into `mom`, and move by its sign.

    `wd_lh` is a decay that is applied to the weight directly.

    Attributes:
    - `lr`: a number, required
    - `momentum`: a number
    - `wd`: a number
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `wd_lh`: a number
    """

def sin(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the sine.
    """

def sinh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the hyperbolic sine.
    """

def size_array(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the number of elements, as int64.
    """

def slice(data: Symbol | None = None, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take `begin[i]:end[i]:step[i]` of each leading axis i.

    Attributes:
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def slice_axis(data: Symbol | None = None, axis: int | None = None, begin: int | None = None, end: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take `begin:end` of one axis.

    Attributes:
    - `axis`: an integer, required
    - `begin`: an integer, required
    - `end`: an integer or None, required
    """

def slice_like(data: Symbol | None = None, shape_like: Symbol | None = None, axes: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Keep as much of the start of `axes` (default: all) as `shape_like` has of them.

    Attributes:
    - `axes`: a tuple, each item an integer
    """

def smooth_l1(data: Symbol | None = None, scalar: float = 1.0, is_int: Any = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return (scalar * x) ** 2 / 2 near 0, continued by straight lines of slope 1 and -1.

    Attributes:
    - `scalar`: a number
    - Ignored, since they only tune MXNet's engine: is_int
    """

def softmax(data: Symbol | None = None, length: Symbol | None = None, axis: int = -1, temperature: float | None = None, dtype: Literal['float16', 'float32', 'float64'] | None = None, use_length: bool | None = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return exp(x / temperature), scaled to add up to 1 along `axis`.

    With `use_length`, `length` has the shape of `data` without that axis. It says how many
    leading elements take part; the others get 0.

    Attributes:
    - `axis`: an integer
    - `temperature`: a number or None
    - `dtype`: one of 'float16', 'float32', 'float64' or None
    - `use_length`: True or False or None
    """

def softmax_cross_entropy(data: Symbol | None = None, label: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the sum over the rows of -log(softmax(row)[label]). `label` holds class numbers.

    A probability below 1e-8 counts as 1e-8 in the value, though not in the gradient.
    """

def softmin(data: Symbol | None = None, axis: int = -1, temperature: float | None = None, dtype: Literal['float16', 'float32', 'float64'] | None = None, use_length: bool | None = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the softmax of -x.

    Attributes:
    - `axis`: an integer
    - `temperature`: a number or None
    - `dtype`: one of 'float16', 'float32', 'float64' or None
    - `use_length`: True or False or None
    """

def softsign(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return x / (1 + |x|).
    """

def sort(data: Symbol | None = None, axis: int | None = -1, is_ascend: bool = True, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Sort along `axis`; with None, sort all elements into a vector.

    Attributes:
    - `axis`: an integer or None
    - `is_ascend`: True or False
    """

def space_to_depth(data: Symbol | None = None, block_size: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Gather blocks of pixels into channels.

    Attributes:
    - `block_size`: an integer, required
    """

def split(data: Symbol | None = None, num_outputs: int | None = None, axis: int = 1, squeeze_axis: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Cut an axis into equal parts. With `squeeze_axis`, parts of size 1 lose that axis.

    Attributes:
    - `num_outputs`: an integer, required
    - `axis`: an integer
    - `squeeze_axis`: True or False
    """

def sqrt(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the square root.
    """

def square(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return x * x.
    """

def squeeze(data: Symbol | None = None, axis: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Remove the given axes of size 1, or all of them.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    """

def stack(*data: Symbol, axis: int = 0, num_args: int | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Join arrays of one shape along a new axis.

    Attributes:
    - `axis`: an integer
    """

def stop_gradient(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return a copy through which no gradient flows.
    """

def sum(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add up the elements over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def sum_axis(data: Symbol | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Add up the elements over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def swapaxes(data: Symbol | None = None, dim1: int = 0, dim2: int = 0, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Exchange two axes.

    Attributes:
    - `dim1`: an integer
    - `dim2`: an integer
    """

def take(a: Symbol | None = None, indices: Symbol | None = None, axis: int = 0, mode: Literal['clip', 'wrap', 'raise'] = 'clip', name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take the slices at `indices` along an axis, which the axes of `indices` replace.

    An index out of range moves to the nearest end ("clip"), wraps round, or is refused.

    Attributes:
    - `axis`: an integer
    - `mode`: one of 'clip', 'wrap', 'raise'
    """

def tan(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the tangent.
    """

def tanh(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return the hyperbolic tangent.
    """

def tile(data: Symbol | None = None, reps: int | Sequence[int] | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Repeat the whole array `reps[i]` times along each axis i, matched from the right.

    Attributes:
    - `reps`: a tuple, each item an integer, required
    """

def topk(data: Symbol | None = None, axis: int | None = -1, k: int = 1, ret_typ: Literal['both', 'indices', 'mask', 'value'] = 'indices', is_ascend: bool = False, dtype: DTypeLike = ..., name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Find the k greatest elements along `axis` in order, or with `is_ascend` the least.

    `ret_typ` asks for their positions (in `dtype`), their values, both, or a mask of the input's
    shape. A k below 1 means all.

    Attributes:
    - `axis`: an integer or None
    - `k`: an integer
    - `ret_typ`: one of 'both', 'indices', 'mask', 'value'
    - `is_ascend`: True or False
    - `dtype`: a dtype such as 'float32'
    """

def transpose(data: Symbol | None = None, axes: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Put the axes in the order `axes`; by default, reverse them.

    Attributes:
    - `axes`: a tuple, each item an integer
    """

def trunc(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Round towards zero.
    """

def uniform(low: float = 0.0, high: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Draw from the uniform distribution from `low` up to, but not including, `high`.

    Attributes:
    - `low`: a number
    - `high`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def unravel_index(data: Symbol | None = None, shape: int | Sequence[int] = (), name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Turn positions in a flattened array into coordinates, one row for each axis of `shape`.

    The first size is not needed, and may be -1.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def where(condition: Symbol | None = None, x: Symbol | None = None, y: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Take x where `condition` is not 0, and y elsewhere. A vector of conditions chooses rows.
    """

def zeros_like(data: Symbol | None = None, name: str | None = None, attr: Mapping[str, str] | None = None, out: Symbol | Sequence[Symbol] | None = None, **kwargs: Any) -> Symbol:
    """Return zeros of x's shape and dtype.
    """

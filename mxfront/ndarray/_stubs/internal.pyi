# Generated from the operator table by `make stubs`.

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import DTypeLike

from mxfront.context import Context
from mxfront.ndarray._array import NDArray

__all__ = ['_CustomFunction', '_Div', '_DivScalar', '_Equal', '_EqualScalar', '_Greater', '_GreaterEqualScalar', '_GreaterScalar', '_Greater_Equal', '_Hypot', '_HypotScalar', '_Lesser', '_LesserEqualScalar', '_LesserScalar', '_Lesser_Equal', '_LogicalAndScalar', '_LogicalOrScalar', '_LogicalXorScalar', '_Logical_And', '_Logical_Or', '_Logical_Xor', '_Maximum', '_MaximumScalar', '_Minimum', '_MinimumScalar', '_Minus', '_MinusScalar', '_Mod', '_ModScalar', '_Mul', '_MulScalar', '_NotEqualScalar', '_Not_Equal', '_Plus', '_PlusScalar', '_Power', '_PowerScalar', '_RDivScalar', '_RMinusScalar', '_RModScalar', '_RPowerScalar', '_adamw_update', '_add', '_add_to_classes', '_apply', '_arange', '_at_region_maxima', '_average_regions', '_backward_gather_nd', '_batch_norm_gradient', '_blank_rows', '_call', '_cast_like', '_channel_dot', '_channel_scale', '_channel_shift', '_channel_size', '_channel_sum', '_clip_gradient', '_cofactors', '_col2im_like', '_cond', '_constant', '_contrib_AdaptiveAvgPooling2D', '_contrib_BatchNormWithReLU', '_contrib_BilinearResize2D', '_contrib_CTCLoss', '_contrib_DeformableConvolution', '_contrib_DeformablePSROIPooling', '_contrib_ModulatedDeformableConvolution', '_contrib_MultiBoxDetection', '_contrib_MultiBoxPrior', '_contrib_MultiBoxTarget', '_contrib_MultiProposal', '_contrib_PSROIPooling', '_contrib_Proposal', '_contrib_ROIAlign', '_contrib_RROIAlign', '_contrib_SyncBatchNorm', '_contrib_allclose', '_contrib_arange_like', '_contrib_bipartite_matching', '_contrib_boolean_mask', '_contrib_box_decode', '_contrib_box_encode', '_contrib_box_iou', '_contrib_box_nms', '_contrib_box_non_maximum_suppression', '_contrib_count_sketch', '_contrib_ctc_loss', '_contrib_div_sqrt_dim', '_contrib_fft', '_contrib_gradientmultiplier', '_contrib_group_adagrad_update', '_contrib_ifft', '_contrib_index_array', '_contrib_index_copy', '_contrib_interleaved_matmul_encdec_qk', '_contrib_interleaved_matmul_encdec_valatt', '_contrib_interleaved_matmul_selfatt_qk', '_contrib_interleaved_matmul_selfatt_valatt', '_contrib_quadratic', '_contrib_round_ste', '_contrib_sign_ste', '_convolution_data_gradient', '_convolution_output', '_convolution_weight_gradient', '_copy', '_copyto', '_correlation_change', '_crop_assign', '_crop_assign_scalar', '_crop_like', '_custom_gradient', '_cut_like', '_cvcopyMakeBorder', '_cvimdecode', '_cvimresize', '_deformed_points', '_div', '_div_scalar', '_dot_factor', '_equal', '_equal_scalar', '_eye', '_fit', '_foreach', '_frame_like', '_full', '_fully_connected_data_gradient', '_fully_connected_output', '_fully_connected_weight_gradient', '_gather_kept', '_gather_maxima', '_grad_add', '_greater', '_greater_equal', '_greater_equal_scalar', '_greater_scalar', '_grid_basis', '_grid_unit', '_histogram', '_hypot', '_hypot_scalar', '_identity_with_attr_like_rhs', '_if', '_if_float', '_image_adjust_lighting', '_image_crop', '_image_flip_left_right', '_image_flip_top_bottom', '_image_normalize', '_image_random_brightness', '_image_random_color_jitter', '_image_random_contrast', '_image_random_flip_left_right', '_image_random_flip_top_bottom', '_image_random_hue', '_image_random_lighting', '_image_random_saturation', '_image_resize', '_image_to_tensor', '_index', '_interpolate', '_khatri_rao_factor', '_layer_norm_gradient', '_lesser', '_lesser_equal', '_lesser_equal_scalar', '_lesser_scalar', '_linalg_det', '_linalg_extractdiag', '_linalg_extracttrian', '_linalg_gelqf', '_linalg_gemm', '_linalg_gemm2', '_linalg_inverse', '_linalg_makediag', '_linalg_maketrian', '_linalg_potrf', '_linalg_potri', '_linalg_slogdet', '_linalg_sumlogdiag', '_linalg_syevd', '_linalg_syrk', '_linalg_trmm', '_linalg_trsm', '_linspace', '_logical_and', '_logical_and_scalar', '_logical_or', '_logical_or_scalar', '_logical_xor', '_logical_xor_scalar', '_loss_target', '_loss_weight', '_matmul', '_matmul_factor', '_maximum', '_maximum_scalar', '_merge_heads', '_minimum', '_minimum_scalar', '_minus', '_minus_scalar', '_mod', '_mod_scalar', '_move_rows', '_mp_adamw_update', '_mul', '_mul_scalar', '_multi_adamw_update', '_multi_lamb_update', '_multi_mp_adamw_update', '_multi_mp_lamb_update', '_nearby_sum', '_normal_cdf', '_not_equal', '_not_equal_scalar', '_np_cumsum', '_npx_multibox_detection', '_npx_multibox_prior', '_npx_multibox_target', '_onehot_encode', '_ones', '_per_element', '_place', '_place_last', '_plus', '_plus_scalar', '_polygamma', '_power', '_power_scalar', '_precise_mean', '_prelu_slopes', '_product_of_others', '_pullback', '_put', '_put_along', '_quotient', '_random_exponential', '_random_exponential_like', '_random_gamma', '_random_gamma_like', '_random_generalized_negative_binomial', '_random_generalized_negative_binomial_like', '_random_negative_binomial', '_random_negative_binomial_like', '_random_normal', '_random_normal_like', '_random_pdf_dirichlet', '_random_pdf_exponential', '_random_pdf_gamma', '_random_pdf_generalized_negative_binomial', '_random_pdf_negative_binomial', '_random_pdf_normal', '_random_pdf_poisson', '_random_pdf_uniform', '_random_poisson', '_random_poisson_like', '_random_randint', '_random_uniform', '_random_uniform_like', '_ravel_multi_index', '_rdiv_scalar', '_record', '_relu_gradient', '_resize_like', '_rminus_scalar', '_rmod_scalar', '_rnn_param_concat', '_rpower_scalar', '_sample_exponential', '_sample_gamma', '_sample_generalized_negative_binomial', '_sample_multinomial', '_sample_negative_binomial', '_sample_normal', '_sample_poisson', '_sample_uniform', '_sample_unique_zipfian', '_scatter_elemwise_div', '_scatter_maxima', '_scatter_minus_scalar', '_scatter_plus_scalar', '_scatter_set_nd', '_set_value', '_shuffle', '_sigmoid_gradient', '_slice_assign', '_slice_assign_scalar', '_softmax_gradient', '_softrelu_gradient', '_softsign_gradient', '_splat', '_split_channels', '_split_heads', '_split_like', '_split_v2', '_spread', '_spread_over_samples', '_square_sum', '_step', '_stretch_to', '_sub', '_sum_over_samples', '_sum_to', '_take_along', '_take_classes', '_tanh_gradient', '_tied', '_triangle', '_uncrop', '_undiag', '_ungather', '_unmask', '_unpad', '_unpick', '_unpool', '_unravel_index', '_unrepeat', '_untake', '_untile', '_while_loop', '_widened', '_zeros', '_zeros_without_dtype']

def _CustomFunction(carrier: NDArray | None = None, *data: NDArray, dtypes: str | Sequence[str] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Stand on the tape for a call of an `autograd.Function`.

    Attributes:
    - `dtypes`: a tuple, each item a string, required
    """

def _Div(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs / rhs (for integers, rounded towards zero) for arrays of one shape.
    """

def _DivScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data / scalar (for integers, rounded towards zero), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs == rhs, else 0 for arrays of one shape.
    """

def _EqualScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data == scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Greater(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs > rhs, else 0 for arrays of one shape.
    """

def _GreaterEqualScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data >= scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _GreaterScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data > scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Greater_Equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs >= rhs, else 0 for arrays of one shape.
    """

def _Hypot(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the length of the vector (lhs, rhs) for arrays of one shape.
    """

def _HypotScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the length of the vector (data, scalar), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Lesser(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs < rhs, else 0 for arrays of one shape.
    """

def _LesserEqualScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data <= scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _LesserScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data < scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Lesser_Equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs <= rhs, else 0 for arrays of one shape.
    """

def _LogicalAndScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where neither data nor scalar is 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _LogicalOrScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data or scalar is not 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _LogicalXorScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where just one of data and scalar is 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Logical_And(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where neither lhs nor rhs is 0, else 0 for arrays of one shape.
    """

def _Logical_Or(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs or rhs is not 0, else 0 for arrays of one shape.
    """

def _Logical_Xor(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where just one of lhs and rhs is 0, else 0 for arrays of one shape.
    """

def _Maximum(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the greater of lhs and rhs for arrays of one shape.
    """

def _MaximumScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the greater of data and scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Minimum(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the lesser of lhs and rhs for arrays of one shape.
    """

def _MinimumScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the lesser of data and scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Minus(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs - rhs for arrays of one shape.
    """

def _MinusScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data - scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Mod(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs % rhs (0 where the divisor is 0) for arrays of one shape.
    """

def _ModScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data % scalar (0 where the divisor is 0), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Mul(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs * rhs for arrays of one shape.
    """

def _MulScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data * scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _NotEqualScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data != scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Not_Equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs != rhs, else 0 for arrays of one shape.
    """

def _Plus(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs + rhs for arrays of one shape.
    """

def _PlusScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data + scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _Power(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs ** rhs for arrays of one shape.
    """

def _PowerScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data ** scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _RDivScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar / data (for integers, rounded towards zero), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _RMinusScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar - data, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _RModScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar % data (0 where the divisor is 0), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _RPowerScalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar ** data, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _adamw_update(weight: NDArray | None = None, grad: NDArray | None = None, mean: NDArray | None = None, var: NDArray | None = None, rescale_grad: NDArray | None = None, lr: float | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wd: float = 0.0, eta: float | None = None, clip_gradient: float = -1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Take Adam's step, with the decay kept out of the averages, and scale both by `eta`.

    If `rescale_grad`, an array of one element, is 0 or not finite, nothing changes.

    Attributes:
    - `lr`: a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wd`: a number
    - `eta`: a number, required
    - `clip_gradient`: a number
    """

def _add(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs + rhs for arrays of one shape.
    """

def _add_to_classes(values: NDArray | None = None, classes: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Sum `values` into the entries that `_take_classes` would read from `like`.
    """

def _apply(*args: NDArray, primitive: str | None = None, detail: Any = (), num_args: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Apply one of `ir.values.PRIMITIVES`: build or read data, or do what Python does.

    Attributes:
    - `primitive`: a string, required
    - `detail`: nested tuples of numbers and strings
    """

def _arange(start: float | None = None, stop: float | None = None, step: float = 1, repeat: int = 1, infer_range: bool = False, ctx: Context | str | None = None, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Count from `start` up to `stop`, giving each value `repeat` times.

    Attributes:
    - `start`: a number, required
    - `stop`: a number or None
    - `step`: a number
    - `repeat`: an integer
    - `infer_range`: True or False
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    """

def _at_region_maxima(data: NDArray | None = None, images: NDArray | None = None, rois: NDArray | None = None, pooled_size: int | Sequence[int] | None = None, spatial_scale: float | None = None, transposed: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Read `data` where `ROIPooling` finds the first maxima of `images`; or add it there.

    Attributes:
    - `pooled_size`: a tuple, each item an integer, required
    - `spatial_scale`: a number, required
    - `transposed`: True or False
    """

def _average_regions(data: NDArray | None = None, like: NDArray | None = None, *geometry: NDArray, num_args: int | None = None, method: Literal['aligned', 'rotated', 'sensitive', 'deformed'] | None = None, settings: Any = None, slopes: int | Sequence[int] = (0, 0), transposed: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Pool images to the shape of `like` or, if `transposed`, apply the adjoint of that.

    `geometry` and `settings` are the further inputs and the attributes of a pooling operator.

    Attributes:
    - `method`: one of 'aligned', 'rotated', 'sensitive', 'deformed', required
    - `settings`: nested tuples of numbers and strings, required
    - `slopes`: a tuple, each item an integer
    - `transposed`: True or False
    """

def _backward_gather_nd(data: NDArray | None = None, indices: NDArray | None = None, shape: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `scatter_nd`, but blocks for one place are added up.

    Attributes:
    - `shape`: a tuple, each item an integer, required
    """

def _batch_norm_gradient(head: NDArray | None = None, data: NDArray | None = None, gamma: NDArray | None = None, mean: NDArray | None = None, inverse: NDArray | None = None, mean_head: NDArray | None = None, inverse_head: NDArray | None = None, axis: int | None = None, of_batch: bool | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the gradients of `BatchNorm`'s data, gamma and beta, from those of its outputs.

    `inverse` is 1 / sqrt(var + eps). Only statistics `of_batch` depend on the data.

    Attributes:
    - `axis`: an integer, required
    - `of_batch`: True or False, required
    """

def _blank_rows(*args: NDArray, loop: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Give the stacked outputs of a loop that takes no step: zeros, of the inferred shapes.

    Attributes:
    - `loop`: a loop, required
    """

def _call(*args: NDArray, function: Any = None, numpy: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Call a function. `numpy` tells inference that the arrays are those of `mx.np`.

    Attributes:
    - `function`: a function of the module, required
    - `numpy`: True or False
    """

def _cast_like(data: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Convert to the dtype of `like`.
    """

def _channel_dot(lhs: NDArray | None = None, rhs: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up each channel of lhs * rhs.

    Attributes:
    - `axis`: an integer, required
    """

def _channel_scale(data: NDArray | None = None, vector: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply each channel by its element of `vector`.

    Attributes:
    - `axis`: an integer, required
    """

def _channel_shift(data: NDArray | None = None, vector: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add to each channel its element of `vector`.

    Attributes:
    - `axis`: an integer, required
    """

def _channel_size(like: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Count the elements of each channel.

    Attributes:
    - `axis`: an integer, required
    """

def _channel_sum(data: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up each channel.

    Attributes:
    - `axis`: an integer, required
    """

def _clip_gradient(passed: NDArray | None = None, data: NDArray | None = None, a_min: float | None = None, a_max: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `passed` by 1 where `data` is within [a_min, a_max], and by 0 elsewhere.

    Attributes:
    - `a_min`: a number, required
    - `a_max`: a number, required
    """

def _cofactors(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the derivative of the determinant, which a singular matrix has too.
    """

def _col2im_like(data: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `col2im`, for an image of the shape of `like`.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    """

def _cond(*args: NDArray, cond: Any = None, then_branch: Any = None, else_branch: Any = None, num_args: int | None = None, num_outputs: int | None = None, cond_input_locs: int | Sequence[int] | None = None, then_input_locs: int | Sequence[int] | None = None, else_input_locs: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Run one of two subgraphs, as a third is true or false. `contrib.cond` makes this node.

    Attributes:
    - `cond`: a function of the module, required
    - `then_branch`: a function of the module, required
    - `else_branch`: a function of the module, required
    - `num_outputs`: an integer, required
    - `cond_input_locs`: a tuple, each item an integer, required
    - `then_input_locs`: a tuple, each item an integer, required
    - `else_input_locs`: a tuple, each item an integer, required
    """

def _constant(value: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Give an array, a number, a string, None, or a tuple of those but arrays.

    Attributes:
    - `value`: a literal or an encoded array, required
    """

def _contrib_AdaptiveAvgPooling2D(data: NDArray | None = None, output_size: int | Sequence[int] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Average images down to `output_size`: one size for both sides, or two. The default is 1.

    Of n pixels, output i of m covers those from floor(i * n / m) up to ceil((i + 1) * n / m).

    Attributes:
    - `output_size`: a tuple, each item an integer
    """

def _contrib_BatchNormWithReLU(data: NDArray | None = None, gamma: NDArray | None = None, beta: NDArray | None = None, moving_mean: NDArray | None = None, moving_var: NDArray | None = None, eps: float = 0.001, momentum: float = 0.9, fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, axis: int = 1, cudnn_off: Any = None, min_calib_range: Any = None, max_calib_range: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Apply `BatchNorm`, and then set the output's negative elements to 0.

    Attributes:
    - `eps`: a number
    - `momentum`: a number
    - `fix_gamma`: True or False
    - `use_global_stats`: True or False
    - `output_mean_var`: True or False
    - `axis`: an integer
    - Ignored, since they only tune MXNet's engine: cudnn_off, min_calib_range, max_calib_range
    """

def _contrib_BilinearResize2D(data: NDArray | None = None, like: NDArray | None = None, height: int = 1, width: int = 1, scale_height: float | None = None, scale_width: float | None = None, mode: Literal['like', 'odd_scale', 'size', 'to_even_down', 'to_even_up', 'to_odd_down', 'to_odd_up'] = 'size', align_corners: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Resize images (batch, channel, height, width) by bilinear interpolation.

    In the mode "size" a side is its old size times its scale or, with no scale, `height` or
    `width`. "odd_scale" is alike, but takes an odd side n to (n - 1) * scale + 1. "like" takes
    the sides of `like`, and the other modes move each by one if it is not even, or not odd.
    `align_corners` matches the centres of the corner pixels, rather than the images' edges.

    Attributes:
    - `height`: an integer
    - `width`: an integer
    - `scale_height`: a number or None
    - `scale_width`: a number or None
    - `mode`: one of 'like', 'odd_scale', 'size', 'to_even_down', 'to_even_up', 'to_odd_down', 'to_odd_up'
    - `align_corners`: True or False
    """

def _contrib_CTCLoss(data: NDArray | None = None, label: NDArray | None = None, data_lengths: NDArray | None = None, label_lengths: NDArray | None = None, use_data_lengths: bool = False, use_label_lengths: bool = False, blank_label: Literal['first', 'last'] = 'first', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return, for each sample, -log of the probability of all alignments of its label.

    `data` is (time, batch, class), before the softmax, and `label` is (batch, length). The blank
    is class 0 ("first") or the last class. Without `label_lengths`, a label ends at its first 0
    ("first") or -1 ("last"). A label that cannot fit its data has a loss and a gradient of 0.

    Attributes:
    - `use_data_lengths`: True or False
    - `use_label_lengths`: True or False
    - `blank_label`: one of 'first', 'last'
    """

def _contrib_DeformableConvolution(data: NDArray | None = None, offset: NDArray | None = None, weight: NDArray | None = None, bias: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_filter: int | None = None, num_group: int = 1, num_deformable_group: int = 1, workspace: Any = None, no_bias: bool = False, layout: Literal['NCHW'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Convolve images, with each tap of each window moved by its own offset.

    `offset` has the output's height and width. Its channels run over `num_deformable_group`
    groups of the data's channels, then the kernel's taps, then y and x. Taps read between pixels
    by interpolation, and read 0 outside [0, size). All else is as in `Convolution`.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_filter`: an integer, required
    - `num_group`: an integer
    - `num_deformable_group`: an integer
    - `no_bias`: True or False
    - `layout`: one of 'NCHW' or None
    - Ignored, since they only tune MXNet's engine: workspace
    """

def _contrib_DeformablePSROIPooling(data: NDArray | None = None, rois: NDArray | None = None, trans: NDArray | None = None, spatial_scale: float | None = None, output_dim: int | None = None, group_size: int | None = None, pooled_size: int | None = None, part_size: int = 0, sample_per_part: int = 1, trans_std: float = 0.0, no_trans: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `PSROIPooling`, with bins that are shifted, and read by bilinear samples.

    `trans` is (region, 2 * classes, part_size, part_size). It holds x and y for each class of
    channels, in units of `trans_std` times the region's size. A bin has `sample_per_part` samples
    a side, and averages those that fall on the image.

    Attributes:
    - `spatial_scale`: a number, required
    - `output_dim`: an integer, required
    - `group_size`: an integer, required
    - `pooled_size`: an integer, required
    - `part_size`: an integer
    - `sample_per_part`: an integer
    - `trans_std`: a number
    - `no_trans`: True or False
    """

def _contrib_ModulatedDeformableConvolution(data: NDArray | None = None, offset: NDArray | None = None, mask: NDArray | None = None, weight: NDArray | None = None, bias: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_filter: int | None = None, num_group: int = 1, num_deformable_group: int = 1, workspace: Any = None, no_bias: bool = False, im2col_step: Any = None, layout: Literal['NCHW'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `DeformableConvolution`, with each tap also multiplied by its own factor in `mask`.

    `mask` has one channel where `offset` has two. Here images fade into the zeros round them.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_filter`: an integer, required
    - `num_group`: an integer
    - `num_deformable_group`: an integer
    - `no_bias`: True or False
    - `layout`: one of 'NCHW' or None
    - Ignored, since they only tune MXNet's engine: workspace, im2col_step
    """

def _contrib_MultiBoxDetection(cls_prob: NDArray | None = None, loc_pred: NDArray | None = None, anchor: NDArray | None = None, clip: bool = True, threshold: float = 0.01, background_id: int = 0, nms_threshold: float = 0.5, force_suppress: bool = False, variances: float | Sequence[float] = (0.1, 0.1, 0.2, 0.2), nms_topk: int = -1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Turn predictions into rows (B, N, 6) of a class, a score and corners, best first.

    `cls_prob` is (B, classes, N), `loc_pred` (B, 4N) and `anchor` (1, N, 4). Classes are numbered
    without the background. An anchor whose best class scores under `threshold` leaves a row of -1
    at the end. A row has class -1 if it is not among the `nms_topk` best, or if a better one of
    its class (of any, with `force_suppress`) overlaps it by `nms_threshold` or more. With that
    outside (0, 1], nothing is sorted or suppressed.

    Attributes:
    - `clip`: True or False
    - `threshold`: a number
    - `background_id`: an integer
    - `nms_threshold`: a number
    - `force_suppress`: True or False
    - `variances`: a tuple, each item a number
    - `nms_topk`: an integer
    """

def _contrib_MultiBoxPrior(data: NDArray | None = None, sizes: float | Sequence[float] = (1.0,), ratios: float | Sequence[float] = (1.0,), clip: bool = False, steps: float | Sequence[float] = (-1.0, -1.0), offsets: float | Sequence[float] = (0.5, 0.5), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return anchors (1, count, 4) round each pixel of an NCHW map, as corners from 0 to 1.

    A pixel gets every size with the first ratio, then the first size with each other ratio. Sizes
    are shares of the image's height. `steps` (y, x) are the distances between pixels, by default
    such that the map covers the image, and `offsets` place a centre within its pixel.

    Attributes:
    - `sizes`: a tuple, each item a number
    - `ratios`: a tuple, each item a number
    - `clip`: True or False
    - `steps`: a tuple, each item a number
    - `offsets`: a tuple, each item a number
    """

def _contrib_MultiBoxTarget(anchor: NDArray | None = None, label: NDArray | None = None, cls_pred: NDArray | None = None, overlap_threshold: float = 0.5, ignore_label: float = -1.0, negative_mining_ratio: float = -1.0, negative_mining_thresh: float = 0.5, minimum_negative_samples: int = 0, variances: float | Sequence[float] = (0.1, 0.1, 0.2, 0.2), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Assign objects to anchors. Return offsets (B, 4N), their mask (B, 4N) and classes (B, N).

    `anchor` is (1, N, 4). `label` (B, M, 5) has rows of a class and corners, padded with -1. Each
    object gets its best free anchor, and any other anchor its best object if they overlap by over
    `overlap_threshold`. Such anchors have the object's class plus 1; the rest are background, 0.

    With a positive `negative_mining_ratio`, only that many anchors for each assigned one (at least
    `minimum_negative_samples`) are background: those that `cls_pred` (B, classes, N) gets most
    wrong, among the ones that overlap every object by less than `negative_mining_thresh`. The
    others, and all anchors of an image without objects, get `ignore_label`.

    Attributes:
    - `overlap_threshold`: a number
    - `ignore_label`: a number
    - `negative_mining_ratio`: a number
    - `negative_mining_thresh`: a number
    - `minimum_negative_samples`: an integer
    - `variances`: a tuple, each item a number
    """

def _contrib_MultiProposal(cls_prob: NDArray | None = None, bbox_pred: NDArray | None = None, im_info: NDArray | None = None, rpn_pre_nms_top_n: int = 6000, rpn_post_nms_top_n: int = 300, threshold: float = 0.7, rpn_min_size: int = 16, scales: float | Sequence[float] = (4.0, 8.0, 16.0, 32.0), ratios: float | Sequence[float] = (0.5, 1.0, 2.0), feature_stride: int = 16, output_score: bool = False, iou_loss: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return `rpn_post_nms_top_n` regions for each image, as rows of its number and corners.

    Each cell of the feature map has an anchor for each of the A pairs of a ratio and a scale.
    `cls_prob` (B, 2A, H, W) has their background scores and then their object scores, `bbox_pred`
    (B, 4A, H, W) their offsets (with `iou_loss`, plain shifts of the corners), and `im_info` (B, 3)
    each image's height, width and scale. Regions outside the image or under `rpn_min_size` score
    -1. The `rpn_pre_nms_top_n` best are suppressed at `threshold`, and the survivors repeated to
    fill the result. `output_score` adds their scores as a second output.

    Attributes:
    - `rpn_pre_nms_top_n`: an integer
    - `rpn_post_nms_top_n`: an integer
    - `threshold`: a number
    - `rpn_min_size`: an integer
    - `scales`: a tuple, each item a number
    - `ratios`: a tuple, each item a number
    - `feature_stride`: an integer
    - `output_score`: True or False
    - `iou_loss`: True or False
    """

def _contrib_PSROIPooling(data: NDArray | None = None, rois: NDArray | None = None, spatial_scale: float | None = None, output_dim: int | None = None, pooled_size: int | None = None, group_size: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Average the pixels of each bin of each region, in channels that depend on the bin's place.

    `data` has output_dim * group_size ** 2 channels, and `group_size` defaults to `pooled_size`.
    `rois` is as in `ROIPooling`. The output is (region, output_dim, pooled_size, pooled_size).

    Attributes:
    - `spatial_scale`: a number, required
    - `output_dim`: an integer, required
    - `pooled_size`: an integer, required
    - `group_size`: an integer
    """

def _contrib_Proposal(cls_prob: NDArray | None = None, bbox_pred: NDArray | None = None, im_info: NDArray | None = None, rpn_pre_nms_top_n: int = 6000, rpn_post_nms_top_n: int = 300, threshold: float = 0.7, rpn_min_size: int = 16, scales: float | Sequence[float] = (4.0, 8.0, 16.0, 32.0), ratios: float | Sequence[float] = (0.5, 1.0, 2.0), feature_stride: int = 16, output_score: bool = False, iou_loss: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return `rpn_post_nms_top_n` regions for each image, as rows of its number and corners.

    Each cell of the feature map has an anchor for each of the A pairs of a ratio and a scale.
    `cls_prob` (B, 2A, H, W) has their background scores and then their object scores, `bbox_pred`
    (B, 4A, H, W) their offsets (with `iou_loss`, plain shifts of the corners), and `im_info` (B, 3)
    each image's height, width and scale. Regions outside the image or under `rpn_min_size` score
    -1. The `rpn_pre_nms_top_n` best are suppressed at `threshold`, and the survivors repeated to
    fill the result. `output_score` adds their scores as a second output.

    Attributes:
    - `rpn_pre_nms_top_n`: an integer
    - `rpn_post_nms_top_n`: an integer
    - `threshold`: a number
    - `rpn_min_size`: an integer
    - `scales`: a tuple, each item a number
    - `ratios`: a tuple, each item a number
    - `feature_stride`: an integer
    - `output_score`: True or False
    - `iou_loss`: True or False
    """

def _contrib_ROIAlign(data: NDArray | None = None, rois: NDArray | None = None, pooled_size: int | Sequence[int] | None = None, spatial_scale: float | None = None, sample_ratio: int = -1, position_sensitive: bool = False, aligned: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Average bilinear samples in each bin of each region, giving (region, channel, *pooled_size).

    A row of `rois` is (image, x1, y1, x2, y2), which `spatial_scale` takes to pixels of `data`.
    A bin has `sample_ratio` samples a side or, unless that is positive, about one for each pixel.
    With `position_sensitive` each bin reads channels of its own. `aligned` puts the centres of
    pixels at halves, and lets regions be smaller than a pixel.

    Attributes:
    - `pooled_size`: a tuple, each item an integer, required
    - `spatial_scale`: a number, required
    - `sample_ratio`: an integer
    - `position_sensitive`: True or False
    - `aligned`: True or False
    """

def _contrib_RROIAlign(data: NDArray | None = None, rois: NDArray | None = None, pooled_size: int | Sequence[int] | None = None, spatial_scale: float | None = None, sampling_ratio: int = -1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `ROIAlign`, for turned regions: (image, centre x, centre y, width, height, degrees).

    Attributes:
    - `pooled_size`: a tuple, each item an integer, required
    - `spatial_scale`: a number, required
    - `sampling_ratio`: an integer
    """

def _contrib_SyncBatchNorm(data: NDArray | None = None, gamma: NDArray | None = None, beta: NDArray | None = None, moving_mean: NDArray | None = None, moving_var: NDArray | None = None, eps: float = 0.001, momentum: float = 0.9, fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, ndev: int = 1, key: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Like `BatchNorm_v1`. Statistics cannot be shared among devices, so training needs ndev=1.

    Attributes:
    - `eps`: a number
    - `momentum`: a number
    - `fix_gamma`: True or False
    - `use_global_stats`: True or False
    - `output_mean_var`: True or False
    - `ndev`: an integer
    - Ignored, since they only tune MXNet's engine: key
    """

def _contrib_allclose(a: NDArray | None = None, b: NDArray | None = None, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 if |a - b| <= atol + rtol * |b| everywhere, else 0.

    Attributes:
    - `rtol`: a number
    - `atol`: a number
    - `equal_nan`: True or False
    """

def _contrib_arange_like(data: NDArray | None = None, start: float = 0, step: float = 1, repeat: int = 1, ctx: Context | str | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Count from `start` through the shape of `data`, or the length of one axis, in its dtype.

    Attributes:
    - `start`: a number
    - `step`: a number
    - `repeat`: an integer
    - `ctx`: a context such as cpu(0)
    - `axis`: an integer or None
    """

def _contrib_bipartite_matching(data: NDArray | None = None, is_ascend: bool = False, threshold: float | None = None, topk: int = -1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Pair the rows and columns of score matrices greedily, the highest score first.

    Only scores above `threshold` count; with `is_ascend`, the lowest come first and those below it
    count. A positive `topk` limits the number of pairs. Return each row's column and each column's
    row, or -1.

    Attributes:
    - `is_ascend`: True or False
    - `threshold`: a number, required
    - `topk`: an integer
    """

def _contrib_boolean_mask(data: NDArray | None = None, index: NDArray | None = None, axis: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Keep the slices along `axis` for which the vector `index` is not 0.

    Attributes:
    - `axis`: an integer
    """

def _contrib_box_decode(data: NDArray | None = None, anchors: NDArray | None = None, std0: float = 1.0, std1: float = 1.0, std2: float = 1.0, std3: float = 1.0, clip: float = -1.0, format: Literal['corner', 'center'] = 'center', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Apply predicted offsets (B, N, 4) to anchors (1, N, 4) in `format`, and return corners.

    The offsets are first multiplied by `std0` to `std3`. A positive `clip` limits the logarithm of
    the factor by which an anchor grows. The gradient is zero.

    Attributes:
    - `std0`: a number
    - `std1`: a number
    - `std2`: a number
    - `std3`: a number
    - `clip`: a number
    - `format`: one of 'corner', 'center'
    """

def _contrib_box_encode(samples: NDArray | None = None, matches: NDArray | None = None, anchors: NDArray | None = None, refs: NDArray | None = None, means: NDArray | None = None, stds: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the offsets from anchors to their matches, as training targets, and a mask for them.

    `anchors` (B, N, 4) and `refs` (B, M, 4) are corners, and `matches` (B, N) indexes `refs`. An
    offset is standardised by `means` and `stds`. Where `samples` (B, N) is not above 0.5, both
    results are 0. The gradient is zero.
    """

def _contrib_box_iou(lhs: NDArray | None = None, rhs: NDArray | None = None, format: Literal['corner', 'center'] = 'corner', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the intersection over union of every box of `lhs` with every box of `rhs`.

    Shapes (*A, 4) and (*B, 4) give (*A, *B). A box is (left, top, right, bottom), or with
    `format="center"` (x, y, width, height). The gradient is zero.

    Attributes:
    - `format`: one of 'corner', 'center'
    """

def _contrib_box_nms(data: NDArray | None = None, overlap_thresh: float = 0.5, valid_thresh: float = 0.0, topk: int = -1, coord_start: int = 2, score_index: int = 1, id_index: int = -1, background_id: int = -1, force_suppress: bool = False, in_format: Literal['corner', 'center'] = 'corner', out_format: Literal['corner', 'center'] = 'corner', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Sort detections by score, and drop each that a better one overlaps by over `overlap_thresh`.

    `data` is (..., count, width): a row holds a score, four coordinates and, if `id_index` is not
    negative, a class. Only the `topk` best rows that score over `valid_thresh` and are not of
    class `background_id` compete, and only within a class unless `force_suppress` is set. Rows of
    -1 follow the survivors. The gradient of a row goes, unchanged, to where the row came from.

    Attributes:
    - `overlap_thresh`: a number
    - `valid_thresh`: a number
    - `topk`: an integer
    - `coord_start`: an integer
    - `score_index`: an integer
    - `id_index`: an integer
    - `background_id`: an integer
    - `force_suppress`: True or False
    - `in_format`: one of 'corner', 'center'
    - `out_format`: one of 'corner', 'center'
    """

def _contrib_box_non_maximum_suppression(data: NDArray | None = None, overlap_thresh: float = 0.5, valid_thresh: float = 0.0, topk: int = -1, coord_start: int = 2, score_index: int = 1, id_index: int = -1, background_id: int = -1, force_suppress: bool = False, in_format: Literal['corner', 'center'] = 'corner', out_format: Literal['corner', 'center'] = 'corner', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Sort detections by score, and drop each that a better one overlaps by over `overlap_thresh`.

    `data` is (..., count, width): a row holds a score, four coordinates and, if `id_index` is not
    negative, a class. Only the `topk` best rows that score over `valid_thresh` and are not of
    class `background_id` compete, and only within a class unless `force_suppress` is set. Rows of
    -1 follow the survivors. The gradient of a row goes, unchanged, to where the row came from.

    Attributes:
    - `overlap_thresh`: a number
    - `valid_thresh`: a number
    - `topk`: an integer
    - `coord_start`: an integer
    - `score_index`: an integer
    - `id_index`: an integer
    - `background_id`: an integer
    - `force_suppress`: True or False
    - `in_format`: one of 'corner', 'center'
    - `out_format`: one of 'corner', 'center'
    """

def _contrib_count_sketch(data: NDArray | None = None, h: NDArray | None = None, s: NDArray | None = None, out_dim: int | None = None, processing_batch_size: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Hash the last axis into `out_dim` sums: feature i, times s[0, i], goes to sum h[0, i].

    Attributes:
    - `out_dim`: an integer, required
    - Ignored, since they only tune MXNet's engine: processing_batch_size
    """

def _contrib_ctc_loss(data: NDArray | None = None, label: NDArray | None = None, data_lengths: NDArray | None = None, label_lengths: NDArray | None = None, use_data_lengths: bool = False, use_label_lengths: bool = False, blank_label: Literal['first', 'last'] = 'first', out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return, for each sample, -log of the probability of all alignments of its label.

    `data` is (time, batch, class), before the softmax, and `label` is (batch, length). The blank
    is class 0 ("first") or the last class. Without `label_lengths`, a label ends at its first 0
    ("first") or -1 ("last"). A label that cannot fit its data has a loss and a gradient of 0.

    Attributes:
    - `use_data_lengths`: True or False
    - `use_label_lengths`: True or False
    - `blank_label`: one of 'first', 'last'
    """

def _contrib_div_sqrt_dim(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Divide by the square root of the last axis's size.
    """

def _contrib_fft(data: NDArray | None = None, compute_size: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Transform real rows of n elements into n pairs of a real and an imaginary part.

    Attributes:
    - Ignored, since they only tune MXNet's engine: compute_size
    """

def _contrib_gradientmultiplier(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy whose gradient is multiplied by `scalar`.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _contrib_group_adagrad_update(weight: NDArray | None = None, grad: NDArray | None = None, history: NDArray | None = None, lr: float | None = None, rescale_grad: float = 1.0, clip_gradient: float = -1.0, epsilon: float = 1e-05, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Take AdaGrad's step on a matrix, where `history` adds up each row's mean squared gradient.

    Attributes:
    - `lr`: a number, required
    - `rescale_grad`: a number
    - `clip_gradient`: a number
    - `epsilon`: a number
    """

def _contrib_ifft(data: NDArray | None = None, compute_size: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the real part of the inverse transform, not divided by n.

    Attributes:
    - Ignored, since they only tune MXNet's engine: compute_size
    """

def _contrib_index_array(data: NDArray | None = None, axes: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return each element's own position along `axes` (default: all), on a new last axis.

    Attributes:
    - `axes`: a tuple, each item an integer or None
    """

def _contrib_index_copy(old_tensor: NDArray | None = None, index_vector: NDArray | None = None, new_tensor: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Copy `old_tensor`, with its rows `index_vector` replaced by those of `new_tensor`.
    """

def _contrib_interleaved_matmul_encdec_qk(queries: NDArray | None = None, keys_values: NDArray | None = None, heads: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return each query's dot product with each key, divided by sqrt(depth).

    `queries` is (time, batch, heads * depth), and `keys_values` (key time, batch, heads * 2 *
    depth), with each head's key and value side by side. The output is (batch * heads, time, key
    time).

    Attributes:
    - `heads`: an integer, required
    """

def _contrib_interleaved_matmul_encdec_valatt(keys_values: NDArray | None = None, attention: NDArray | None = None, heads: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the sums of the values weighted by `attention`, as (time, batch, heads * depth).

    The inputs are like the second input and the output of `interleaved_matmul_encdec_qk`.

    Attributes:
    - `heads`: an integer, required
    """

def _contrib_interleaved_matmul_selfatt_qk(queries_keys_values: NDArray | None = None, heads: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return each query's dot product with each key, divided by sqrt(depth).

    The input is (time, batch, heads * 3 * depth), with each head's query, key and value side by
    side. The output is (batch * heads, time, time).

    Attributes:
    - `heads`: an integer, required
    """

def _contrib_interleaved_matmul_selfatt_valatt(queries_keys_values: NDArray | None = None, attention: NDArray | None = None, heads: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the sums of the values weighted by `attention`, as (time, batch, heads * depth).

    The inputs are like the input and the output of `interleaved_matmul_selfatt_qk`.

    Attributes:
    - `heads`: an integer, required
    """

def _contrib_quadratic(data: NDArray | None = None, a: float = 0.0, b: float = 0.0, c: float = 0.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a * x ** 2 + b * x + c.

    Attributes:
    - `a`: a number
    - `b`: a number
    - `c`: a number
    """

def _contrib_round_ste(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `round(x)`, but pass the gradient straight through.
    """

def _contrib_sign_ste(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `sign(x)`, but pass the gradient straight through.
    """

def _convolution_data_gradient(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_group: int = 1, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, centred: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of a convolution's data, given that of its output, and its weight.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_group`: an integer
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - `centred`: True or False
    """

def _convolution_output(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_group: int = 1, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, centred: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a convolution's output, given its data and weight.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_group`: an integer
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - `centred`: True or False
    """

def _convolution_weight_gradient(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_group: int = 1, layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, centred: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of a convolution's weight, given that of its output, and its data.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_group`: an integer
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - `centred`: True or False
    """

def _copy(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy.
    """

def _copyto(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy, or write one to an `out` of any dtype.
    """

def _correlation_change(data: NDArray | None = None, data1: NDArray | None = None, data2: NDArray | None = None, search: int | Sequence[int] | None = None, side: int | None = None, transposed: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Apply the derivative of `Correlation` by input number `side`, or its adjoint, to `data`.

    Attributes:
    - `search`: a tuple, each item an integer, required
    - `side`: an integer, required
    - `transposed`: True or False
    """

def _crop_assign(lhs: NDArray | None = None, rhs: NDArray | None = None, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy of `lhs` in which `rhs` replaces the block that `slice` would take.

    Attributes:
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def _crop_assign_scalar(data: NDArray | None = None, scalar: float = 0, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy in which `scalar` fills the block that `slice` would take.

    Attributes:
    - `scalar`: a number
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def _crop_like(data: NDArray | None = None, like: NDArray | None = None, x: int | None = None, y: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the box of the shape of `like` at column `x` and row `y`.

    Attributes:
    - `x`: an integer, required
    - `y`: an integer, required
    """

def _custom_gradient(token: NDArray | None = None, *values: NDArray, count: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Run a custom operator's `backward`, on `count` inputs, the outputs and their gradients.

    Attributes:
    - `count`: an integer, required
    """

def _cut_like(data: NDArray | None = None, like: NDArray | None = None, offset: int | Sequence[int] = (), centred: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Take a block of the shape of `like`.

    Attributes:
    - `offset`: a tuple, each item an integer
    - `centred`: True or False
    """

def _cvcopyMakeBorder(data: NDArray | None = None, top: int | None = None, bot: int | None = None, left: int | None = None, right: int | None = None, type: int = 0, value: float = 0.0, values: float | Sequence[float] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Pad a picture. `type` is one of OpenCV's borders: 0 fills with `value`, or `values`.

    Attributes:
    - `top`: an integer, required
    - `bot`: an integer, required
    - `left`: an integer, required
    - `right`: an integer, required
    - `type`: an integer
    - `value`: a number
    - `values`: a tuple, each item a number
    """

def _cvimdecode(buf: NDArray | None = None, flag: int = 1, to_rgb: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Decode the bytes of a picture file: grey if `flag` is 0, and else RGB, or BGR.

    Attributes:
    - `flag`: an integer
    - `to_rgb`: True or False
    """

def _cvimresize(data: NDArray | None = None, w: int | None = None, h: int | None = None, interp: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Resize a picture to width `w` and height `h`. `interp` is as for `image.resize`.

    Attributes:
    - `w`: an integer, required
    - `h`: an integer, required
    - `interp`: an integer
    """

def _deformed_points(offset: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] = (), dilate: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), num_deformable_group: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the points that a deformable convolution reads, as `_interpolate` takes them.

    Only "SAME" needs `like`, which has the shape of the images.

    Attributes:
    - `kernel`: a tuple, each item an integer, required
    - `stride`: a tuple, each item an integer
    - `dilate`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `num_deformable_group`: an integer
    """

def _div(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs / rhs (for integers, rounded towards zero) for arrays of one shape.
    """

def _div_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data / scalar (for integers, rounded towards zero), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _dot_factor(data: NDArray | None = None, other: NDArray | None = None, like: NDArray | None = None, left: bool | None = None, transpose_a: bool | None = None, transpose_b: bool | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of the `left` or right factor of `dot`; `data` is its result's.

    Attributes:
    - `left`: True or False, required
    - `transpose_a`: True or False, required
    - `transpose_b`: True or False, required
    """

def _equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs == rhs, else 0 for arrays of one shape.
    """

def _equal_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data == scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _eye(N: int | None = None, M: int = 0, k: int = 0, ctx: Context | str | None = None, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return an N by M matrix (square, if M is 0) with ones on the k-th diagonal.

    Attributes:
    - `N`: an integer, required
    - `M`: an integer
    - `k`: an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    """

def _fit(like: NDArray | None = None, data: NDArray | None = None, final: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Undo a broadcast and a promotion: give the gradient `data` the shape and dtype of `like`.

    In a graph, `like` may be a number. A `final` one is an input, which may be data too.

    Attributes:
    - `final`: True or False
    """

def _foreach(*args: NDArray, fn: Any = None, num_args: int | None = None, num_outputs: int | None = None, num_out_data: int | None = None, in_state_locs: int | Sequence[int] | None = None, in_data_locs: int | Sequence[int] | None = None, remain_locs: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Run a subgraph on each row of some inputs. `contrib.foreach` makes this node.

    Attributes:
    - `fn`: a function of the module, required
    - `num_outputs`: an integer, required
    - `num_out_data`: an integer, required
    - `in_state_locs`: a tuple, each item an integer, required
    - `in_data_locs`: a tuple, each item an integer, required
    - `remain_locs`: a tuple, each item an integer, required
    """

def _frame_like(data: NDArray | None = None, like: NDArray | None = None, offset: int | Sequence[int] = (), centred: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Surround with zeros up to the shape of `like`: the adjoint of `_cut_like`.

    Attributes:
    - `offset`: a tuple, each item an integer
    - `centred`: True or False
    """

def _full(shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike = ..., value: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return an array in which every element is `value`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    - `value`: a number, required
    """

def _fully_connected_data_gradient(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, flatten: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of a FullyConnected's data, given that of its output, and its weight.

    Attributes:
    - `flatten`: True or False
    """

def _fully_connected_output(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, flatten: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a FullyConnected's output, given its data and weight.

    Attributes:
    - `flatten`: True or False
    """

def _fully_connected_weight_gradient(lhs: NDArray | None = None, rhs: NDArray | None = None, like: NDArray | None = None, flatten: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of a FullyConnected's weight, given that of its output, and its data.

    Attributes:
    - `flatten`: True or False
    """

def _gather_kept(data: NDArray | None = None, indices: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `gather_nd`, with zeros for the points that a later one repeats.
    """

def _gather_maxima(values: NDArray | None = None, data: NDArray | None = None, kernel: int | Sequence[int] = (), global_pool: bool = False, pooling_convention: Literal['valid', 'full', 'same'] = 'valid', stride: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Pick from `values` at the place of each window's first maximum in `data`.

    Attributes:
    - `kernel`: a tuple, each item an integer
    - `global_pool`: True or False
    - `pooling_convention`: one of 'valid', 'full', 'same'
    - `stride`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    """

def _grad_add(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs + rhs for arrays of one shape.
    """

def _greater(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs > rhs, else 0 for arrays of one shape.
    """

def _greater_equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs >= rhs, else 0 for arrays of one shape.
    """

def _greater_equal_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data >= scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _greater_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data > scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _grid_basis(like: NDArray | None = None, target_shape: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return (x, y, 1) for each place of an even grid from -1 to 1.

    Attributes:
    - `target_shape`: a tuple, each item an integer, required
    """

def _grid_unit(like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return how many pixels, along x and y, one unit of a grid from -1 to 1 spans.
    """

def _histogram(data: NDArray | None = None, bins: NDArray | None = None, bin_cnt: int | None = None, range: float | Sequence[float] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return counts and edges, for the edges `bins` or for `bin_cnt` equal bins over `range`.

    Attributes:
    - `bin_cnt`: an integer or None
    - `range`: a tuple, each item a number or None
    """

def _hypot(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the length of the vector (lhs, rhs) for arrays of one shape.
    """

def _hypot_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the length of the vector (data, scalar), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _identity_with_attr_like_rhs(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy of `lhs`, which a graph infers to have the shape and dtype of `rhs`.
    """

def _if(*args: NDArray, then: Any = None, otherwise: Any = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Call one of two functions on the inputs after the first, as that is true or false.

    Attributes:
    - `then`: a function of the module, required
    - `otherwise`: a function of the module, required
    """

def _if_float(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return floats as they are, and zeros for integers, whose remainders have no gradient.
    """

def _image_adjust_lighting(data: NDArray | None = None, alpha: float | Sequence[float] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add the principal components of ImageNet's colours, weighted by `alpha`.

    Attributes:
    - `alpha`: a tuple, each item a number, required
    """

def _image_crop(data: NDArray | None = None, x: int | None = None, y: int | None = None, width: int | None = None, height: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the box whose top left corner is in column `x` and row `y`.

    Attributes:
    - `x`: an integer, required
    - `y`: an integer, required
    - `width`: an integer, required
    - `height`: an integer, required
    """

def _image_flip_left_right(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Flip a picture from left to right.
    """

def _image_flip_top_bottom(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Flip a picture upside down.
    """

def _image_normalize(data: NDArray | None = None, mean: float | Sequence[float] = (0.0,), std: float | Sequence[float] = (1.0,), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Subtract each channel's `mean` and divide by its `std`. Channels come before height.

    Attributes:
    - `mean`: a tuple, each item a number
    - `std`: a tuple, each item a number
    """

def _image_random_brightness(data: NDArray | None = None, min_factor: float | None = None, max_factor: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply every value by a factor, drawn evenly from `min_factor` to `max_factor`.

    Attributes:
    - `min_factor`: a number, required
    - `max_factor`: a number, required
    """

def _image_random_color_jitter(data: NDArray | None = None, brightness: float | None = None, contrast: float | None = None, saturation: float | None = None, hue: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Change each of the four by up to the given amount either way, in a random order.

    Attributes:
    - `brightness`: a number, required
    - `contrast`: a number, required
    - `saturation`: a number, required
    - `hue`: a number, required
    """

def _image_random_contrast(data: NDArray | None = None, min_factor: float | None = None, max_factor: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply each value's distance from the mean grey by a factor, drawn evenly from `min_factor` to `max_factor`.

    Attributes:
    - `min_factor`: a number, required
    - `max_factor`: a number, required
    """

def _image_random_flip_left_right(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Flip a picture from left to right, half of the time.
    """

def _image_random_flip_top_bottom(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Flip a picture upside down, half of the time.
    """

def _image_random_hue(data: NDArray | None = None, min_factor: float | None = None, max_factor: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Rotate every hue by a fraction of a turn, drawn evenly from `min_factor` to `max_factor`.

    Attributes:
    - `min_factor`: a number, required
    - `max_factor`: a number, required
    """

def _image_random_lighting(data: NDArray | None = None, alpha_std: float = 0.05, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `adjust_lighting`, with normal weights of standard deviation `alpha_std`.

    Attributes:
    - `alpha_std`: a number
    """

def _image_random_saturation(data: NDArray | None = None, min_factor: float | None = None, max_factor: float | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply each pixel's distance from its grey by a factor, drawn evenly from `min_factor` to `max_factor`.

    Attributes:
    - `min_factor`: a number, required
    - `max_factor`: a number, required
    """

def _image_resize(data: NDArray | None = None, size: int | Sequence[int] = (), keep_ratio: bool = False, interp: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Resize to `size`: (width, height), a square's side or, with `keep_ratio`, the shorter side.

    `interp` is 0 (nearest), 1 (linear), 2 (cubic), 3 (area) or 4 (Lanczos).

    Attributes:
    - `size`: a tuple, each item an integer
    - `keep_ratio`: True or False
    - `interp`: an integer
    """

def _image_to_tensor(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Put the channels before height and width, and divide by 255, giving float32.
    """

def _index(data: NDArray | None = None, *indices: NDArray, key: Any = None, flat: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `data[key]`.

    Attributes:
    - `key`: nested tuples of numbers and strings, required
    - `flat`: True or False
    """

def _interpolate(data: NDArray | None = None, points: NDArray | None = None, border: Literal['zeros', 'cells', 'half', 'whole'] = 'zeros', slopes: int | Sequence[int] = (0, 0), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Read images between their pixels, giving (batch, group, channel / group, point).

    `points` is (batch, group, 2, point), with x and then y in pixels for each group of channels.
    A 1 in `slopes` asks for the derivative by x or by y instead.

    Attributes:
    - `border`: one of 'zeros', 'cells', 'half', 'whole'
    - `slopes`: a tuple, each item an integer
    """

def _khatri_rao_factor(data: NDArray | None = None, *args: NDArray, position: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of one factor of `khatri_rao`; `data` is its result's.

    Attributes:
    - `position`: an integer, required
    """

def _layer_norm_gradient(head: NDArray | None = None, data: NDArray | None = None, gamma: NDArray | None = None, mean: NDArray | None = None, std: NDArray | None = None, mean_head: NDArray | None = None, std_head: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the gradients of `LayerNorm`'s data, gamma and beta, from those of its outputs.

    Attributes:
    - `axis`: an integer, required
    """

def _lesser(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs < rhs, else 0 for arrays of one shape.
    """

def _lesser_equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs <= rhs, else 0 for arrays of one shape.
    """

def _lesser_equal_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data <= scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _lesser_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data < scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _linalg_det(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the determinant of each matrix.
    """

def _linalg_extractdiag(A: NDArray | None = None, offset: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the diagonal that lies `offset` places above the main one.

    Attributes:
    - `offset`: an integer
    """

def _linalg_extracttrian(A: NDArray | None = None, offset: int = 0, lower: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return, row by row, the elements from the diagonal at `offset` outwards.

    For the main diagonal, `lower` chooses the side.

    Attributes:
    - `offset`: an integer
    - `lower`: True or False
    """

def _linalg_gelqf(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return Q, with orthonormal rows, and the lower triangle L, for which L @ Q = A.
    """

def _linalg_gemm(A: NDArray | None = None, B: NDArray | None = None, C: NDArray | None = None, transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, beta: float = 1.0, axis: int = -2, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return alpha * A @ B + beta * C, with A or B transposed first. Rows lie along `axis`.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `alpha`: a number
    - `beta`: a number
    - `axis`: an integer
    """

def _linalg_gemm2(A: NDArray | None = None, B: NDArray | None = None, transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, axis: int = -2, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return alpha * A @ B, with either factor transposed first. Rows lie along `axis`.

    Attributes:
    - `transpose_a`: True or False
    - `transpose_b`: True or False
    - `alpha`: a number
    - `axis`: an integer
    """

def _linalg_inverse(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the inverse of each matrix. A singular one is refused.
    """

def _linalg_makediag(A: NDArray | None = None, offset: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return square matrices of zeros, with the vectors of `A` on the diagonal at `offset`.

    Attributes:
    - `offset`: an integer
    """

def _linalg_maketrian(A: NDArray | None = None, offset: int = 0, lower: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the triangular matrices of which `extracttrian` would give the vectors of `A`.

    Attributes:
    - `offset`: an integer
    - `lower`: True or False
    """

def _linalg_potrf(A: NDArray | None = None, lower: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the Cholesky factor of a positive definite A: the lower triangle L with L @ L.T = A.

    Without `lower`, read the upper triangle of A and return L.T.

    Attributes:
    - `lower`: True or False
    """

def _linalg_potri(A: NDArray | None = None, lower: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the inverse of the matrix whose Cholesky factor, as `potrf` gives it, is A.

    Attributes:
    - `lower`: True or False
    """

def _linalg_slogdet(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the sign of each determinant, and the logarithm of its magnitude.
    """

def _linalg_sumlogdiag(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up the logarithms of each matrix's diagonal.
    """

def _linalg_syevd(A: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the eigenvectors of a symmetric A, as rows, and their eigenvalues in rising order.

    In each vector, the first element of the greatest magnitude is positive.
    """

def _linalg_syrk(A: NDArray | None = None, transpose: bool = False, alpha: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return alpha * A @ A.T, or with `transpose` alpha * A.T @ A.

    Attributes:
    - `transpose`: True or False
    - `alpha`: a number
    """

def _linalg_trmm(A: NDArray | None = None, B: NDArray | None = None, transpose: bool = False, rightside: bool = False, lower: bool = True, alpha: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return alpha * T @ B, or with `rightside` alpha * B @ T.

    T is the `lower` or else the upper triangle of A, transposed if `transpose` says so.

    Attributes:
    - `transpose`: True or False
    - `rightside`: True or False
    - `lower`: True or False
    - `alpha`: a number
    """

def _linalg_trsm(A: NDArray | None = None, B: NDArray | None = None, transpose: bool = False, rightside: bool = False, lower: bool = True, alpha: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return alpha * inverse(T) @ B, or with `rightside` alpha * B @ inverse(T).

    T is the `lower` or else the upper triangle of A, transposed if `transpose` says so.

    Attributes:
    - `transpose`: True or False
    - `rightside`: True or False
    - `lower`: True or False
    - `alpha`: a number
    """

def _linspace(start: float | None = None, stop: float | None = None, num: int | None = None, endpoint: bool = True, ctx: Context | str | None = None, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `num` evenly spaced values from `start` to `stop`, which `endpoint` includes.

    Attributes:
    - `start`: a number, required
    - `stop`: a number, required
    - `num`: an integer, required
    - `endpoint`: True or False
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    """

def _logical_and(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where neither lhs nor rhs is 0, else 0 for arrays of one shape.
    """

def _logical_and_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where neither data nor scalar is 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _logical_or(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs or rhs is not 0, else 0 for arrays of one shape.
    """

def _logical_or_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data or scalar is not 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _logical_xor(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where just one of lhs and rhs is 0, else 0 for arrays of one shape.
    """

def _logical_xor_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where just one of data and scalar is 0, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _loss_target(like: NDArray | None = None, label: NDArray | None = None, grad_scale: float = 1, ignore_label: float = -1, multi_output: bool = False, use_ignore: bool = False, preserve_shape: bool = False, normalization: Literal['null', 'batch', 'valid'] = 'null', smooth_alpha: float = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Return the probabilities that SoftmaxOutput is trained towards, and each label's weight.

    Attributes:
    - `grad_scale`: a number
    - `ignore_label`: a number
    - `multi_output`: True or False
    - `use_ignore`: True or False
    - `preserve_shape`: True or False
    - `normalization`: one of 'null', 'batch', 'valid'
    - `smooth_alpha`: a number
    """

def _loss_weight(data: NDArray | None = None, grad_scale: float | None = None, valid_thresh: float | None = None, normalization: Literal['null', 'batch', 'valid'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of `MakeLoss`.

    Attributes:
    - `grad_scale`: a number, required
    - `valid_thresh`: a number, required
    - `normalization`: one of 'null', 'batch', 'valid', required
    """

def _matmul(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `lhs @ rhs`, by NumPy's rules.
    """

def _matmul_factor(data: NDArray | None = None, other: NDArray | None = None, like: NDArray | None = None, left: bool | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of the `left` or right factor of `@`; `data` is its result's.

    Attributes:
    - `left`: True or False, required
    """

def _maximum(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the greater of lhs and rhs for arrays of one shape.
    """

def _maximum_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the greater of data and scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _merge_heads(data: NDArray | None = None, heads: int | None = None, parts: int = 1, part: int = 0, scaled: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a projection whose other parts are 0: the adjoint of `_split_heads`.

    Attributes:
    - `heads`: an integer, required
    - `parts`: an integer
    - `part`: an integer
    - `scaled`: True or False
    """

def _minimum(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the lesser of lhs and rhs for arrays of one shape.
    """

def _minimum_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the lesser of data and scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _minus(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs - rhs for arrays of one shape.
    """

def _minus_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data - scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _mod(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs % rhs (0 where the divisor is 0) for arrays of one shape.
    """

def _mod_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data % scalar (0 where the divisor is 0), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _move_rows(data: NDArray | None = None, sources: NDArray | None = None, back: bool | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Fetch each row from its source, or with `back` send it there. A source of -1 gives zeros.

    Attributes:
    - `back`: True or False, required
    """

def _mp_adamw_update(weight: NDArray | None = None, grad: NDArray | None = None, mean: NDArray | None = None, var: NDArray | None = None, weight32: NDArray | None = None, rescale_grad: NDArray | None = None, lr: float | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wd: float = 0.0, eta: float | None = None, clip_gradient: float = -1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `_adamw_update`, on `weight32`, the float32 copy of the weight.

    Attributes:
    - `lr`: a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wd`: a number
    - `eta`: a number, required
    - `clip_gradient`: a number
    """

def _mul(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs * rhs for arrays of one shape.
    """

def _mul_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data * scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _multi_adamw_update(*data: NDArray, lrs: float | Sequence[float] | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wds: float | Sequence[float] | None = None, etas: float | Sequence[float] | None = None, clip_gradient: float = -1.0, num_weights: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Apply AdamW. The inputs are (weight, grad, mean, var) for each weight, and then rescale_grad.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wds`: a tuple, each item a number, required
    - `etas`: a tuple, each item a number, required
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def _multi_lamb_update(*data: NDArray, learning_rates: float | Sequence[float] | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-06, wds: float | Sequence[float] | None = None, rescale_grad: float = 1.0, lower_bound: float = -1.0, upper_bound: float = -1.0, clip_gradient: float = -1.0, bias_correction: bool = True, step_count: int | Sequence[int] | None = None, num_tensors: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Apply both phases of LAMB. The inputs are (weight, grad, mean, var) for each weight.

    Attributes:
    - `learning_rates`: a tuple, each item a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wds`: a tuple, each item a number, required
    - `rescale_grad`: a number
    - `lower_bound`: a number
    - `upper_bound`: a number
    - `clip_gradient`: a number
    - `bias_correction`: True or False
    - `step_count`: a tuple, each item an integer, required
    - `num_tensors`: an integer
    """

def _multi_mp_adamw_update(*data: NDArray, lrs: float | Sequence[float] | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wds: float | Sequence[float] | None = None, etas: float | Sequence[float] | None = None, clip_gradient: float = -1.0, num_weights: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Apply AdamW. The inputs are (weight, grad, mean, var, weight32) for each weight, and then rescale_grad.

    Attributes:
    - `lrs`: a tuple, each item a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wds`: a tuple, each item a number, required
    - `etas`: a tuple, each item a number, required
    - `clip_gradient`: a number
    - `num_weights`: an integer
    """

def _multi_mp_lamb_update(*data: NDArray, learning_rates: float | Sequence[float] | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-06, wds: float | Sequence[float] | None = None, rescale_grad: float = 1.0, lower_bound: float = -1.0, upper_bound: float = -1.0, clip_gradient: float = -1.0, bias_correction: bool = True, step_count: int | Sequence[int] | None = None, num_tensors: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Apply both phases of LAMB. The inputs are (weight, grad, mean, var, weight32) for each weight.

    Attributes:
    - `learning_rates`: a tuple, each item a number, required
    - `beta1`: a number
    - `beta2`: a number
    - `epsilon`: a number
    - `wds`: a tuple, each item a number, required
    - `rescale_grad`: a number
    - `lower_bound`: a number
    - `upper_bound`: a number
    - `clip_gradient`: a number
    - `bias_correction`: True or False
    - `step_count`: a tuple, each item an integer, required
    - `num_tensors`: an integer
    """

def _nearby_sum(data: NDArray | None = None, nsize: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add to each channel those within (nsize - 1) // 2 of it.

    Attributes:
    - `nsize`: an integer, required
    """

def _normal_cdf(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the probability that a standard normal variable is less than x.
    """

def _not_equal(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where lhs != rhs, else 0 for arrays of one shape.
    """

def _not_equal_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where data != scalar, else 0, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _np_cumsum(a: NDArray | None = None, axis: int | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the running sums along `axis`; with no axis, of all elements as a vector.

    Attributes:
    - `axis`: an integer or None
    - `dtype`: a dtype such as 'float32' or None
    """

def _npx_multibox_detection(cls_prob: NDArray | None = None, loc_pred: NDArray | None = None, anchor: NDArray | None = None, clip: bool = True, threshold: float = 0.01, background_id: int = 0, nms_threshold: float = 0.5, force_suppress: bool = False, variances: float | Sequence[float] = (0.1, 0.1, 0.2, 0.2), nms_topk: int = -1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Turn predictions into rows (B, N, 6) of a class, a score and corners, best first.

    `cls_prob` is (B, classes, N), `loc_pred` (B, 4N) and `anchor` (1, N, 4). Classes are numbered
    without the background. An anchor whose best class scores under `threshold` leaves a row of -1
    at the end. A row has class -1 if it is not among the `nms_topk` best, or if a better one of
    its class (of any, with `force_suppress`) overlaps it by `nms_threshold` or more. With that
    outside (0, 1], nothing is sorted or suppressed.

    Attributes:
    - `clip`: True or False
    - `threshold`: a number
    - `background_id`: an integer
    - `nms_threshold`: a number
    - `force_suppress`: True or False
    - `variances`: a tuple, each item a number
    - `nms_topk`: an integer
    """

def _npx_multibox_prior(data: NDArray | None = None, sizes: float | Sequence[float] = (1.0,), ratios: float | Sequence[float] = (1.0,), clip: bool = False, steps: float | Sequence[float] = (-1.0, -1.0), offsets: float | Sequence[float] = (0.5, 0.5), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return anchors (1, count, 4) round each pixel of an NCHW map, as corners from 0 to 1.

    A pixel gets every size with the first ratio, then the first size with each other ratio. Sizes
    are shares of the image's height. `steps` (y, x) are the distances between pixels, by default
    such that the map covers the image, and `offsets` place a centre within its pixel.

    Attributes:
    - `sizes`: a tuple, each item a number
    - `ratios`: a tuple, each item a number
    - `clip`: True or False
    - `steps`: a tuple, each item a number
    - `offsets`: a tuple, each item a number
    """

def _npx_multibox_target(anchor: NDArray | None = None, label: NDArray | None = None, cls_pred: NDArray | None = None, overlap_threshold: float = 0.5, ignore_label: float = -1.0, negative_mining_ratio: float = -1.0, negative_mining_thresh: float = 0.5, minimum_negative_samples: int = 0, variances: float | Sequence[float] = (0.1, 0.1, 0.2, 0.2), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Assign objects to anchors. Return offsets (B, 4N), their mask (B, 4N) and classes (B, N).

    `anchor` is (1, N, 4). `label` (B, M, 5) has rows of a class and corners, padded with -1. Each
    object gets its best free anchor, and any other anchor its best object if they overlap by over
    `overlap_threshold`. Such anchors have the object's class plus 1; the rest are background, 0.

    With a positive `negative_mining_ratio`, only that many anchors for each assigned one (at least
    `minimum_negative_samples`) are background: those that `cls_pred` (B, classes, N) gets most
    wrong, among the ones that overlap every object by less than `negative_mining_thresh`. The
    others, and all anchors of an image without objects, get `ignore_label`.

    Attributes:
    - `overlap_threshold`: a number
    - `ignore_label`: a number
    - `negative_mining_ratio`: a number
    - `negative_mining_thresh`: a number
    - `minimum_negative_samples`: an integer
    - `variances`: a tuple, each item a number
    """

def _onehot_encode(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the one-hot rows of the indices `lhs`, in the shape and dtype of the matrix `rhs`.
    """

def _ones(shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return ones.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    """

def _per_element(data: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Divide `data` by the number of elements that `like` has for each of its own.
    """

def _place(data: NDArray | None = None, like: NDArray | None = None, *indices: NDArray, key: Any = None, flat: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add `data` at `key` to zeros of the shape of `like`: the adjoint of `_index`.

    Attributes:
    - `key`: nested tuples of numbers and strings, required
    - `flat`: True or False
    """

def _place_last(data: NDArray | None = None, like: NDArray | None = None, *lengths: NDArray, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Put each sequence's last step into zeros like `like`: the adjoint of `SequenceLast`.

    Attributes:
    - `axis`: an integer, required
    """

def _plus(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs + rhs for arrays of one shape.
    """

def _plus_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data + scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _polygamma(data: NDArray | None = None, order: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the derivative of `gammaln`, differentiated a further `order` times.

    Attributes:
    - `order`: an integer
    """

def _power(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs ** rhs for arrays of one shape.
    """

def _power_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data ** scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _precise_mean(mean: NDArray | None = None, data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the means of equal runs of `data`: as given, unless float16 has rounded them.
    """

def _prelu_slopes(gamma: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Shape prelu's slopes to broadcast against its data, `like`.
    """

def _product_of_others(data: NDArray | None = None, *directions: NDArray, axis: int | Sequence[int] | None = None, exclude: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return each element's partial derivative of `prod`, differentiated along `directions`.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `exclude`: True or False
    """

def _pullback(*data: NDArray, num_args: int | None = None, of: str | None = None, attributes: Any = None, fixed: int | None = None, width: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Run the backward pass `of` an operator, or differentiate it along some directions.

    `data` has `fixed` inputs, then the `width` arrays of the point, and as many for each direction.

    Attributes:
    - `of`: a string, required
    - `attributes`: nested tuples of numbers and strings, required
    - `fixed`: an integer, required
    - `width`: an integer, required
    """

def _put(data: NDArray | None = None, values: NDArray | None = None, *indices: NDArray, key: Any = None, flat: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy of `data` with `values` at `key`, which selects no element twice.

    Attributes:
    - `key`: nested tuples of numbers and strings, required
    - `flat`: True or False
    """

def _put_along(data: NDArray | None = None, positions: NDArray | None = None, like: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Put `data` at `positions` in zeros of the shape of `like`: the adjoint of `_take_along`.

    Attributes:
    - `axis`: an integer or None, required
    """

def _quotient(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return how many times `%` takes away the divisor: 0 if that is 0, and for integers.
    """

def _random_exponential(lam: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the exponential distribution of rate `lam`.

    Attributes:
    - `lam`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_exponential_like(data: NDArray | None = None, lam: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the exponential distribution of rate `lam`, in the shape and dtype of `data`.

    Attributes:
    - `lam`: a number
    """

def _random_gamma(alpha: float = 1.0, beta: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`.

    Attributes:
    - `alpha`: a number
    - `beta`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_gamma_like(data: NDArray | None = None, alpha: float = 1.0, beta: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`, in the shape and dtype of `data`.

    Attributes:
    - `alpha`: a number
    - `beta`: a number
    """

def _random_generalized_negative_binomial(mu: float = 1.0, alpha: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the negative binomial distribution of mean `mu` and dispersion `alpha`.

    Attributes:
    - `mu`: a number
    - `alpha`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_generalized_negative_binomial_like(data: NDArray | None = None, mu: float = 1.0, alpha: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the negative binomial distribution of mean `mu` and dispersion `alpha`, in the shape and dtype of `data`.

    Attributes:
    - `mu`: a number
    - `alpha`: a number
    """

def _random_negative_binomial(k: int = 1, p: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the distribution of the failures before `k` successes of probability `p`.

    Attributes:
    - `k`: an integer
    - `p`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_negative_binomial_like(data: NDArray | None = None, k: int = 1, p: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the distribution of the failures before `k` successes of probability `p`, in the shape and dtype of `data`.

    Attributes:
    - `k`: an integer
    - `p`: a number
    """

def _random_normal(loc: float = 0.0, scale: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the normal distribution of mean `loc` and standard deviation `scale`.

    Attributes:
    - `loc`: a number
    - `scale`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_normal_like(data: NDArray | None = None, loc: float = 0.0, scale: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the normal distribution of mean `loc` and standard deviation `scale`, in the shape and dtype of `data`.

    Attributes:
    - `loc`: a number
    - `scale`: a number
    """

def _random_pdf_dirichlet(sample: NDArray | None = None, alpha: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the Dirichlet density, or its logarithm, at the points along the last axis.

    The other axes of `alpha` are the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_exponential(sample: NDArray | None = None, lam: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the exponential distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_gamma(sample: NDArray | None = None, alpha: NDArray | None = None, beta: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gamma distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`. Unlike the samplers, it takes `beta` as a rate: the inverse of a scale.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_generalized_negative_binomial(sample: NDArray | None = None, mu: NDArray | None = None, alpha: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the generalized negative binomial distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_negative_binomial(sample: NDArray | None = None, k: NDArray | None = None, p: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the negative binomial distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_normal(sample: NDArray | None = None, mu: NDArray | None = None, sigma: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the normal distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_poisson(sample: NDArray | None = None, lam: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the poisson distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_pdf_uniform(sample: NDArray | None = None, low: NDArray | None = None, high: NDArray | None = None, is_log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the uniform distribution's density at `sample`, or its logarithm.

    The parameters span the first axes of `sample`.

    Attributes:
    - `is_log`: True or False
    """

def _random_poisson(lam: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the Poisson distribution of mean `lam`.

    Attributes:
    - `lam`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_poisson_like(data: NDArray | None = None, lam: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the Poisson distribution of mean `lam`, in the shape and dtype of `data`.

    Attributes:
    - `lam`: a number
    """

def _random_randint(low: int | None = None, high: int | None = None, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw integers from `low` up to, but not including, `high`. The default dtype is int32.

    Attributes:
    - `low`: an integer, required
    - `high`: an integer, required
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_uniform(low: float = 0.0, high: float = 1.0, shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the uniform distribution from `low` up to, but not including, `high`.

    Attributes:
    - `low`: a number
    - `high`: a number
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32' or None
    """

def _random_uniform_like(data: NDArray | None = None, low: float = 0.0, high: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the uniform distribution from `low` up to, but not including, `high`, in the shape and dtype of `data`.

    Attributes:
    - `low`: a number
    - `high`: a number
    """

def _ravel_multi_index(data: NDArray | None = None, shape: int | Sequence[int] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Turn coordinates, one row for each axis of `shape`, into positions in the flattened array.

    The first size is not needed, and may be -1.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def _rdiv_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar / data (for integers, rounded towards zero), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _record(*args: NDArray, function: Any = None, varied: int | Sequence[int] | None = None, copies: bool = False, infers: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Call a function on the tape, and give a tuple of that recording and the results.

    `varied` has the positions of the inputs to differentiate by. A function that writes needs
    `copies` of its arguments, and one that `infers` is a symbol's graph with sizes left open.

    Attributes:
    - `function`: a function of the module, required
    - `varied`: a tuple, each item an integer, required
    - `copies`: True or False
    - `infers`: True or False
    """

def _relu_gradient(data: NDArray | None = None, value: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `data` by the function's slope where it gives `value`.
    """

def _resize_like(data: NDArray | None = None, like: NDArray | None = None, method: Literal['nearest', 'corners', 'centres', 'mean'] | None = None, transposed: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Resize every axis to that of `like`; if `transposed`, apply the adjoint of the way back.

    Attributes:
    - `method`: one of 'nearest', 'corners', 'centres', 'mean', required
    - `transposed`: True or False
    """

def _rminus_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar - data, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _rmod_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar % data (0 where the divisor is 0), in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _rnn_param_concat(*data: NDArray, num_args: int | None = None, dim: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `Concat`, but inputs of unknown size are inferred to be equal.

    Attributes:
    - `dim`: an integer
    """

def _rpower_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return scalar ** data, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _sample_exponential(lam: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the exponential distribution of rate `lam`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_gamma(alpha: NDArray | None = None, beta: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_generalized_negative_binomial(mu: NDArray | None = None, alpha: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the negative binomial distribution of mean `mu` and dispersion `alpha`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_multinomial(data: NDArray | None = None, shape: int | Sequence[int] = (), get_prob: bool = False, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Draw classes, whose probabilities lie along the last axis of `data`.

    The result has the other axes of `data`, and then `shape`. With `get_prob`, a second output
    holds the logarithm of each drawn class's probability, and carries a gradient.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `get_prob`: True or False
    - `dtype`: a dtype such as 'float32'
    """

def _sample_negative_binomial(k: NDArray | None = None, p: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the distribution of the failures before `k` successes of probability `p`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_normal(mu: NDArray | None = None, sigma: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the normal distribution of mean `mu` and standard deviation `sigma`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_poisson(lam: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the Poisson distribution of mean `lam`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_uniform(low: NDArray | None = None, high: NDArray | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Draw from the uniform distribution from `low` up to, but not including, `high`.

    Each position of the inputs is one distribution, and its samples fill further axes of `shape`.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32' or None
    """

def _sample_unique_zipfian(range_max: int | None = None, shape: int | Sequence[int] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Fill each row with distinct classes below `range_max`, from a log-uniform distribution.

    The second output says how many draws each row took, repeats included.

    Attributes:
    - `range_max`: an integer, required
    - `shape`: a tuple, each item an integer
    """

def _scatter_elemwise_div(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs / rhs (for integers, rounded towards zero) for arrays of one shape.
    """

def _scatter_maxima(values: NDArray | None = None, data: NDArray | None = None, kernel: int | Sequence[int] = (), global_pool: bool = False, pooling_convention: Literal['valid', 'full', 'same'] = 'valid', stride: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add each of `values` to the place of its window's first maximum in `data`.

    Attributes:
    - `kernel`: a tuple, each item an integer
    - `global_pool`: True or False
    - `pooling_convention`: one of 'valid', 'full', 'same'
    - `stride`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    """

def _scatter_minus_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data - scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _scatter_plus_scalar(data: NDArray | None = None, scalar: float = 1, is_int: bool = True, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return data + scalar, in the array's dtype.

    Attributes:
    - `scalar`: a number
    - `is_int`: True or False
    """

def _scatter_set_nd(lhs: NDArray | None = None, rhs: NDArray | None = None, indices: NDArray | None = None, shape: int | Sequence[int] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Like `scatter_nd`, but write the blocks `rhs` into a copy of `lhs`.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def _set_value(src: float | None = None, shape: int | Sequence[int] = (), dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Fill `out` with the value `src`.

    Attributes:
    - `src`: a number, required
    - `shape`: a tuple, each item an integer
    - `dtype`: a dtype such as 'float32'
    """

def _shuffle(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the rows of `data` in a random order.
    """

def _sigmoid_gradient(data: NDArray | None = None, value: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `data` by the function's slope where it gives `value`.
    """

def _slice_assign(lhs: NDArray | None = None, rhs: NDArray | None = None, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy of `lhs` in which `rhs` replaces the block that `slice` would take.

    Attributes:
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def _slice_assign_scalar(data: NDArray | None = None, scalar: float = 0, begin: int | None | Sequence[int | None] | None = None, end: int | None | Sequence[int | None] | None = None, step: int | None | Sequence[int | None] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy in which `scalar` fills the block that `slice` would take.

    Attributes:
    - `scalar`: a number
    - `begin`: a tuple, each item an integer or None, required
    - `end`: a tuple, each item an integer or None, required
    - `step`: a tuple, each item an integer or None
    """

def _softmax_gradient(head: NDArray | None = None, result: NDArray | None = None, axis: int | None = None, log: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the gradient of the scores, from the `result` of a softmax and that one's gradient.

    Attributes:
    - `axis`: an integer, required
    - `log`: True or False
    """

def _softrelu_gradient(data: NDArray | None = None, value: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `data` by the function's slope where it gives `value`.
    """

def _softsign_gradient(data: NDArray | None = None, value: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `data` by the function's slope where it gives `value`.
    """

def _splat(data: NDArray | None = None, points: NDArray | None = None, like: NDArray | None = None, border: Literal['zeros', 'cells', 'half', 'whole'] = 'zeros', slopes: int | Sequence[int] = (0, 0), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Share out values among the pixels round their points: the adjoint of `_interpolate`.

    Attributes:
    - `border`: one of 'zeros', 'cells', 'half', 'whole'
    - `slopes`: a tuple, each item an integer
    """

def _split_channels(data: NDArray | None = None, *parts: NDArray, num_args: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Cut `data` into pieces with as many channels as each of two or more `parts` has.
    """

def _split_heads(data: NDArray | None = None, heads: int | None = None, parts: int = 1, part: int = 0, scaled: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a part of a projection as (batch * heads, time, depth), if `scaled` / sqrt(depth).

    Attributes:
    - `heads`: an integer, required
    - `parts`: an integer
    - `part`: an integer
    - `scaled`: True or False
    """

def _split_like(data: NDArray | None = None, *parts: NDArray, num_args: int | None = None, dim: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Cut `data` along `dim` into pieces of the shapes of `parts`: the adjoint of `Concat`.

    Attributes:
    - `dim`: an integer, required
    """

def _split_v2(data: NDArray | None = None, indices: int | Sequence[int] | None = None, axis: int = 1, squeeze_axis: bool = False, sections: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Cut an axis into `sections` parts, or into parts that start at `indices`.

    Attributes:
    - `indices`: a tuple, each item an integer, required
    - `axis`: an integer
    - `squeeze_axis`: True or False
    - `sections`: an integer
    """

def _spread(data: NDArray | None = None, like: NDArray | None = None, axis: int | Sequence[int] | None = None, exclude: bool = False, share: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Repeat a reduction's result over the axes of `like` that it removed, or `share` it out.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `exclude`: True or False
    - `share`: True or False
    """

def _spread_over_samples(data: NDArray | None = None, like: NDArray | None = None, kept: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Repeat `data` along new axes, put before its last `kept`, to the shape of `like`.

    Attributes:
    - `kept`: an integer
    """

def _square_sum(data: NDArray | None = None, axis: int | Sequence[int] | None = None, keepdims: bool = False, exclude: bool = False, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up the squares over `axis` (default: all), or with `exclude` over the other axes.

    Attributes:
    - `axis`: a tuple, each item an integer or None
    - `keepdims`: True or False
    - `exclude`: True or False
    """

def _step(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return 1 where x > 0 and 0 elsewhere, keeping NaN: the slope of relu.
    """

def _stretch_to(data: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Broadcast to the shape of `like`, by NumPy's rule.
    """

def _sub(lhs: NDArray | None = None, rhs: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return lhs - rhs for arrays of one shape.
    """

def _sum_over_samples(data: NDArray | None = None, like: NDArray | None = None, kept: int = 0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Sum `data` along the axes over which `_spread_over_samples` would repeat `like`.

    Attributes:
    - `kept`: an integer
    """

def _sum_to(data: NDArray | None = None, like: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Undo a broadcast: add up over the axes along which `like` would be stretched.
    """

def _take_along(data: NDArray | None = None, positions: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Take the elements at distinct `positions` along an axis.

    Attributes:
    - `axis`: an integer or None, required
    """

def _take_classes(data: NDArray | None = None, classes: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the entries of the classes drawn from each row of `data`.
    """

def _tanh_gradient(data: NDArray | None = None, value: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Multiply `data` by the function's slope where it gives `value`.
    """

def _tied(data: NDArray | None = None, *others: NDArray, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return `data`. On the tape, the other inputs get a gradient of zero from it.
    """

def _triangle(data: NDArray | None = None, lower: bool | None = None, diagonal: float = 1.0, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Keep one triangle of each square matrix, with its diagonal multiplied by `diagonal`.

    Attributes:
    - `lower`: True or False, required
    - `diagonal`: a number
    """

def _uncrop(data: NDArray | None = None, like: NDArray | None = None, x: int | None = None, y: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return zeros in the shape of `like`, with `data` at column `x` and row `y`.

    Attributes:
    - `x`: an integer, required
    - `y`: an integer, required
    """

def _undiag(data: NDArray | None = None, like: NDArray | None = None, k: int = 0, axis1: int = 0, axis2: int = 1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return the elements to where `diag` took them from.

    Attributes:
    - `k`: an integer
    - `axis1`: an integer
    - `axis2`: an integer
    """

def _ungather(data: NDArray | None = None, like: NDArray | None = None, indices: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add blocks at `indices` to zeros of the shape of `like`: the adjoint of `gather_nd`.
    """

def _unmask(data: NDArray | None = None, like: NDArray | None = None, index: NDArray | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Put slices of zeros back where `index` is 0: the adjoint of `boolean_mask`.

    Attributes:
    - `axis`: an integer, required
    """

def _unpad(data: NDArray | None = None, like: NDArray | None = None, mode: Literal['constant', 'edge', 'reflect'] | None = None, pad_width: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Cut off the padding, adding each part of it to the element that it repeated.

    Attributes:
    - `mode`: one of 'constant', 'edge', 'reflect', required
    - `pad_width`: a tuple, each item an integer, required
    """

def _unpick(data: NDArray | None = None, like: NDArray | None = None, index: NDArray | None = None, axis: int | None = None, mode: Literal['clip', 'wrap', 'raise'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Put one element in each line of zeros of the shape of `like`: the adjoint of `pick`.

    Attributes:
    - `axis`: an integer, required
    - `mode`: one of 'clip', 'wrap', 'raise', required
    """

def _unpool(data: NDArray | None = None, like: NDArray | None = None, kernel: int | Sequence[int] = (), global_pool: bool = False, pooling_convention: Literal['valid', 'full', 'same'] = 'valid', stride: int | Sequence[int] = (), pad: int | Sequence[int] | Literal['SAME', 'VALID'] = (), layout: Literal['NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC'] | None = None, average: bool = False, count_include_pad: bool | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Apply the transpose of pooling `like` by sums, or by means.

    Attributes:
    - `kernel`: a tuple, each item an integer
    - `global_pool`: True or False
    - `pooling_convention`: one of 'valid', 'full', 'same'
    - `stride`: a tuple, each item an integer
    - `pad`: an integer, a tuple of them, 'SAME' or 'VALID'
    - `layout`: one of 'NCW', 'NCHW', 'NCDHW', 'NWC', 'NHWC', 'NDHWC' or None
    - `average`: True or False
    - `count_include_pad`: True or False or None
    """

def _unravel_index(data: NDArray | None = None, shape: int | Sequence[int] = (), out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Turn positions in a flattened array into coordinates, one row for each axis of `shape`.

    The first size is not needed, and may be -1.

    Attributes:
    - `shape`: a tuple, each item an integer
    """

def _unrepeat(data: NDArray | None = None, like: NDArray | None = None, repeats: int | None = None, axis: int | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up each element's repetitions.

    Attributes:
    - `repeats`: an integer, required
    - `axis`: an integer or None
    """

def _untake(data: NDArray | None = None, like: NDArray | None = None, indices: NDArray | None = None, axis: int | None = None, mode: Literal['clip', 'wrap', 'raise'] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add slices at `indices` to zeros of the shape of `like`: the adjoint of `take`.

    Attributes:
    - `axis`: an integer, required
    - `mode`: one of 'clip', 'wrap', 'raise', required
    """

def _untile(data: NDArray | None = None, like: NDArray | None = None, reps: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Add up the tiles.

    Attributes:
    - `reps`: a tuple, each item an integer, required
    """

def _while_loop(*args: NDArray, cond: Any = None, func: Any = None, num_args: int | None = None, num_outputs: int | None = None, num_out_data: int | None = None, max_iterations: int | None = None, cond_input_locs: int | Sequence[int] | None = None, func_input_locs: int | Sequence[int] | None = None, func_var_locs: int | Sequence[int] | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> Any:
    """Run a subgraph for as long as another is true. `contrib.while_loop` makes this node.

    Attributes:
    - `cond`: a function of the module, required
    - `func`: a function of the module, required
    - `num_outputs`: an integer, required
    - `num_out_data`: an integer, required
    - `max_iterations`: an integer, required
    - `cond_input_locs`: a tuple, each item an integer, required
    - `func_input_locs`: a tuple, each item an integer, required
    - `func_var_locs`: a tuple, each item an integer, required
    """

def _widened(data: NDArray | None = None, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return a copy, in float32 if it is float16.
    """

def _zeros(shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: DTypeLike = ..., out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return zeros.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: a dtype such as 'float32'
    """

def _zeros_without_dtype(shape: int | Sequence[int] = (), ctx: Context | str | None = None, dtype: int = -1, out: NDArray | Sequence[NDArray] | None = None, name: str | None = None, **kwargs: Any) -> NDArray:
    """Return zeros of the dtype that a graph infers from their use.

    Attributes:
    - `shape`: a tuple, each item an integer
    - `ctx`: a context such as cpu(0)
    - `dtype`: an integer
    """

"""The operator table. Importing a family declares its operators.

The families that give arrays their methods are imported at once. The others wait until a name is
not found, so that `import mxfront` stays quick.
"""

from importlib import import_module

from mxfront._ops.registry import DEFERRED

_AT_ONCE = (
    "arithmetic",
    "creation",
    "elementwise",
    "joining",
    "keys",
    "ordering",
    "precision",
    "products",
    "rearranging",
    "reductions",
    "reshaping",
    "selecting",
    "slicing",
    "transcendental",
    "nn.softmax",
    "cross_entropy",  # It has rules for `pick`.
)
_WHEN_NEEDED = (  # The most used first. Some bring in others of their package.
    "nn.fully_connected",
    "nn.activation",
    "nn.convolution",
    "nn.pooling",
    "nn.batch_norm",
    "nn.attention",
    "nn.channels",
    "nn.ctc",
    "nn.dropout",
    "nn.losses",
    "nn.normalization",
    "nn.group_norm",
    "nn.local_norm",
    "nn.patches",
    "nn.rnn",
    "random.samplers",
    "random.choices",
    "random.densities",
    "sequences",
    "coordinates",
    "updates.grouped",
    "updates.adaptive",
    "linalg.factorizations",
    "linalg.inverses",
    "image.colour",
    "image.opencv",
    "vision.boxes",
    "vision.correlation",
    "vision.deformable",
    "vision.multibox",
    "vision.proposal",
    "vision.regions",
    "vision.resizing",
    "vision.sampling",
    "fourier",
    "quantization.linear",
    "quantization.entropy",
)

DEFERRED.extend(f"{__name__}.{family}" for family in _WHEN_NEEDED)
for _family in _AT_ONCE:
    import_module(f"{__name__}.{_family}")

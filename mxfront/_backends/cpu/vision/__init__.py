"""The rows of the operators of computer vision."""

from mxfront._backends.cpu.vision import detection as detection
from mxfront._backends.cpu.vision import resizing as resizing
from mxfront._backends.cpu.vision import sampling as sampling

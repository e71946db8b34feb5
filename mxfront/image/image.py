"""Functions on pictures, augmenters and `ImageIter`, under MXNet's import path."""

from mxfront._core import pickling as _pickling
from mxfront.image._augmenters import Augmenter as Augmenter
from mxfront.image._augmenters import BrightnessJitterAug as BrightnessJitterAug
from mxfront.image._augmenters import CastAug as CastAug
from mxfront.image._augmenters import CenterCropAug as CenterCropAug
from mxfront.image._augmenters import ColorJitterAug as ColorJitterAug
from mxfront.image._augmenters import ColorNormalizeAug as ColorNormalizeAug
from mxfront.image._augmenters import ContrastJitterAug as ContrastJitterAug
from mxfront.image._augmenters import CreateAugmenter as CreateAugmenter
from mxfront.image._augmenters import ForceResizeAug as ForceResizeAug
from mxfront.image._augmenters import HorizontalFlipAug as HorizontalFlipAug
from mxfront.image._augmenters import HueJitterAug as HueJitterAug
from mxfront.image._augmenters import LightingAug as LightingAug
from mxfront.image._augmenters import RandomCropAug as RandomCropAug
from mxfront.image._augmenters import RandomGrayAug as RandomGrayAug
from mxfront.image._augmenters import RandomOrderAug as RandomOrderAug
from mxfront.image._augmenters import RandomSizedCropAug as RandomSizedCropAug
from mxfront.image._augmenters import ResizeAug as ResizeAug
from mxfront.image._augmenters import SaturationJitterAug as SaturationJitterAug
from mxfront.image._augmenters import SequentialAug as SequentialAug
from mxfront.image._augmenters import color_normalize as color_normalize
from mxfront.image._geometry import _get_interp_method as _get_interp_method
from mxfront.image._geometry import center_crop as center_crop
from mxfront.image._geometry import copyMakeBorder as copyMakeBorder
from mxfront.image._geometry import fixed_crop as fixed_crop
from mxfront.image._geometry import imdecode as imdecode
from mxfront.image._geometry import imread as imread
from mxfront.image._geometry import imresize as imresize
from mxfront.image._geometry import imrotate as imrotate
from mxfront.image._geometry import random_crop as random_crop
from mxfront.image._geometry import random_rotate as random_rotate
from mxfront.image._geometry import random_size_crop as random_size_crop
from mxfront.image._geometry import resize_short as resize_short
from mxfront.image._geometry import scale_down as scale_down
from mxfront.image._iterator import ImageIter as ImageIter
from mxfront.image._iterator import _Records

_pickling.publish(globals(), _Records)

"""Image classifiers, with the layers and parameter names of MXNet's."""

from typing import Any

from mxfront.gluon.model_zoo import model_store
from mxfront.gluon.model_zoo.vision._variants import look_up as _look_up
from mxfront.gluon.model_zoo.vision.alexnet import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.densenet import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.inception import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.mobilenet import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.resnet import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.squeezenet import *  # noqa: F403
from mxfront.gluon.model_zoo.vision.vgg import *  # noqa: F403

# A model's function is named like its weights, but for the punctuation.
_MODELS = {
    name: globals()[name.replace(".", "_").replace("netv2", "net_v2").replace("nv3", "n_v3")]
    for name in model_store._model_sha1
}


def get_model(name: str, **kwargs: Any) -> Any:
    """Return a network by name, such as "resnet18_v1" or "mobilenetv2_0.5".

    The options are `classes`, and `pretrained` with its `ctx` and its folder `root`.
    """
    return _look_up(_MODELS, name.lower(), "model", ValueError)(**kwargs)

"""A ready-made training loop, which handlers extend."""

from mxfront.gluon.contrib.estimator.batch_processor import *  # noqa: F403
from mxfront.gluon.contrib.estimator.estimator import *  # noqa: F403
from mxfront.gluon.contrib.estimator.event_handler import *  # noqa: F403

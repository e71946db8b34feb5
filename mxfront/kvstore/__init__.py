"""A store of arrays by key, which adds up what several contexts push to it."""

from mxfront.kvstore.base import *  # noqa: F403
from mxfront.kvstore.kvstore import *  # noqa: F403

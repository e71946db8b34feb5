"""Training and running symbols: `Module`, and modules made of modules."""

from mxfront.module import executor_group as executor_group
from mxfront.module.base_module import BaseModule as BaseModule
from mxfront.module.bucketing_module import *  # noqa: F403
from mxfront.module.module import *  # noqa: F403
from mxfront.module.python_module import *  # noqa: F403
from mxfront.module.sequential_module import *  # noqa: F403

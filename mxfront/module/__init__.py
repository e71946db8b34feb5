"""Training and running symbols: `Module`, and modules made of modules."""

from mxfront.module import executor_group as executor_group
from mxfront.module.base_module import BaseModule as BaseModule
from mxfront.module.bucketing_module import BucketingModule as BucketingModule
from mxfront.module.module import Module as Module
from mxfront.module.python_module import PythonLossModule as PythonLossModule
from mxfront.module.python_module import PythonModule as PythonModule
from mxfront.module.sequential_module import SequentialModule as SequentialModule

"""The rules of ONNX's operators, one family a file. `table` says how one is written."""

from importlib import import_module
from pkgutil import iter_modules

for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

"""Prepare a child process, and then run the `sitecustomize` that this one hides.

The child gets the alias, and what `mxfront profile` or `mxfront compare` needs in it. Nothing here
imports mxfront, which would change the program and slow it.

Any Python that inherits PYTHONPATH runs this, so its syntax is old. One from another environment,
which may have the real MXNet, is only sampled.
"""

import os
import sys
from importlib import import_module

if __name__ == "sitecustomize":
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    alias = os.path.dirname(folder)

    trees = os.environ.get("MXFRONT_PROFILE_FOLDER", "")
    is_ours = os.environ.get("MXFRONT_ALIAS_PREFIX") == os.path.realpath(sys.prefix)
    is_sampled = sys.hexversion >= 0x030B0000 and os.access(trees, os.W_OK)
    is_compared = is_ours and "MXFRONT_COMPARING" in os.environ

    if (is_sampled or is_compared) and "_mxfront_profiling" not in sys.modules:
        package = sys.modules["_mxfront_profiling"] = type(sys)("_mxfront_profiling")
        package.__path__ = [os.path.join(os.path.dirname(alias), "_profiling")]
        if is_sampled:
            import_module("_mxfront_profiling._sampling").Sampling(trees, is_main=False)
        if is_compared:
            import_module("_mxfront_profiling._twins").install()
            if "MXFRONT_SURVEY" in os.environ:
                import_module("_mxfront_profiling._survey").start(os.environ["MXFRONT_SURVEY"])

    if is_ours:
        from importlib.util import module_from_spec, spec_from_file_location

        spec = spec_from_file_location("mxfront._alias", os.path.join(alias, "__init__.py"))
        if spec and spec.loader and spec.name not in sys.modules:
            sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[spec.name])
        sys.modules["mxfront._alias"].install(os.environ.get("MXFRONT_ALIAS_FLAGS", "").split())

    # If there is no other, `site` takes the ImportError as it would have without us.
    this_module = sys.modules.pop(__name__)
    __import__(__name__)

"""Sample a Python that a profiled program starts, and run the `sitecustomize` that this one hides.

Any Python that inherits PYTHONPATH runs this, so its syntax is old.
"""

import os
import sys

if __name__ == "sitecustomize":
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]

    trees = os.environ.get("MXFRONT_PROFILE_FOLDER", "")
    if sys.hexversion >= 0x030B0000 and os.access(trees, os.W_OK):
        from importlib import import_module

        # Under another name, since importing mxfront would change the program and slow it.
        package = sys.modules["_mxfront_profiling"] = type(sys)("_mxfront_profiling")
        package.__path__ = [os.path.dirname(folder)]
        import_module("_mxfront_profiling._sampling").Sampling(trees, is_main=False)

    # If there is no other, `site` takes the ImportError as it would have without us.
    this_module = sys.modules.pop(__name__)
    __import__(__name__)

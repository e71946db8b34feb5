"""Prepare a process for `compare`, and then run the `sitecustomize` that this one hides.

Any Python that inherits PYTHONPATH runs this, but one from another environment is left as it is.
"""

import os
import sys

if __name__ == "sitecustomize":
    if os.environ.get("MXFRONT_ALIAS_PREFIX") == os.path.realpath(sys.prefix):
        __import__("mxfront_twins").install()
        if "MXFRONT_SURVEY" in os.environ:
            __import__("mxfront_survey").start(os.environ["MXFRONT_SURVEY"])

    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    this_module = sys.modules.pop(__name__)
    __import__(__name__)

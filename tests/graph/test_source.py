"""Finding a function's source."""

import subprocess
import sys

PROGRAM = """
import os
import mxfront as mx

def double(x):
    return x * 2

os.chdir("..")
print(mx.graph.function(double)(mx.nd.ones(1)).item())
"""


def test_a_relative_file_is_found_after_chdir(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-c", "import runpy; runpy.run_path('program.py')"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "2.0"

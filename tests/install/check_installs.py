"""Install the committed tree in each supported way, and use it from elsewhere.

This compiles three times and needs a package index, so `make test-install` runs it and
`make test` does not.
"""

import json
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("MXFRONT_", "PYTHONPATH"))
}
NO_COMPILER = {"CC": "/no/such/compiler"}

PROGRAM = """
import json
import mxfront as mx

net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, no_bias=True, name="fc")
mx.model.save_checkpoint("net", 0, net, {"fc_weight": mx.nd.array([[1, 2]])}, {})
net, args, _ = mx.model.load_checkpoint("net", 0)
(output,) = net.eval(data=mx.nd.array([[3, 4]]), **args)
print(json.dumps([output.asnumpy().tolist(), mx.accelerators(), mx.__path__[0]]))
"""


def run(*command, cwd, succeeds=True, **variables):
    result = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True, check=False
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


def assert_has_stubs(package):
    """Assert that every stub which the package's modules import is there, and is filled."""
    sources = "".join(file.read_text("utf-8") for file in Path(package).rglob("*.py"))
    imported = set(re.findall(r"from mxfront\.(\w+)\._stubs\.(\w+) import", sources))
    assert {("ndarray", "op"), ("symbol", "methods")} <= imported
    for folder, name in imported:
        assert "def " in Path(package, folder, "_stubs", f"{name}.pyi").read_text("utf-8")


class Site:
    """A fresh virtual environment, used from a directory of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "env" / "bin"
        venv.create(folder / "env", with_pip=True)

    def run(self, program, *arguments, **options):
        return run(self.bin / program, *arguments, cwd=self.folder, **options)

    def install(self, source, **options):
        # Without the cache, pip cannot reuse a wheel that was built under other conditions.
        return self.run("pip", "install", "--no-cache-dir", source, **options)

    def check(self, backend):
        """Assert that the package works on `backend`, and return what it wrote to stderr."""
        result = self.run("python", "-c", PROGRAM)
        output, accelerators, package = json.loads(result.stdout)
        assert output == [[11]]
        assert set(accelerators.values()) == {backend}
        assert Path(package).is_relative_to(self.folder)
        assert Path(package, "py.typed").is_file()
        assert Path(package, "_cy", "array.pxd").is_file()
        assert_has_stubs(package)
        assert "fc" in self.run("mxfront", "inspect", "net").stdout
        return result.stderr


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    clone = tmp_path_factory.mktemp("clone")
    run("git", "clone", ROOT, ".", cwd=clone)
    run(sys.executable, "-m", "build", "--sdist", cwd=clone)
    (path,) = clone.glob("dist/*.tar.gz")
    return path


def test_wheel(site, sdist):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist, cwd=site.folder)
    (wheel,) = site.folder.glob("*.whl")
    site.install(wheel, **NO_COMPILER)
    assert site.check("cython") == ""


def test_sdist(site, sdist):
    site.install(sdist)
    assert site.check("cython") == ""


def test_git_url(site):
    site.install(f"git+{ROOT.as_uri()}")
    assert site.check("cython") == ""


def test_editable(site):
    run("git", "clone", ROOT, "clone", cwd=site.folder)
    site.install("--editable=./clone", MXFRONT_BUILD="twins")
    assert site.check("python").count("Warning:") == 1


def test_no_compiler(site, sdist):
    refused = site.install(sdist, succeeds=False, MXFRONT_REQUIRE_CYTHON="1", **NO_COMPILER)
    assert NO_COMPILER["CC"] in refused.stderr
    site.install(sdist, **NO_COMPILER)
    assert site.check("python").count("Warning:") == 1
    refused = site.run("python", "-c", "import mxfront", succeeds=False, MXFRONT_REQUIRE_CYTHON="1")
    assert "MXFRONT_REQUIRE_CYTHON" in refused.stderr

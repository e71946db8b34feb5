"""Build the Cython accelerators and the stubs. Everything declarative is in pyproject.toml.

``MXFRONT_BUILD`` selects the kind of build:

* ``release`` (the default): optimised and portable.
* ``checked``: under ASan and UBSan, with the accelerators' own assertions on.
* ``debug``: unoptimised, with symbols that point to the lines of the .pyx files.
* ``twins``: nothing is compiled.

An accelerator that cannot be compiled is left to its pure-Python twin, unless
``MXFRONT_REQUIRE_CYTHON=1`` makes that an error.
"""

import os
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

SOURCES = Path("mxfront", "_cy")
NATIVE = SOURCES / "native"
DIRECTIVES = {"language_level": 3, "annotation_typing": False}
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# EXACT: integers wrap, and each product is rounded, as in NumPy. -fno-plt shortens small calls, and
# the alignments make their time depend less on where an edit has shifted their code. Only without
# errno does a loop of square roots use vectors.
ALIGNMENTS = ["-falign-functions=64", "-falign-loops=32"]
EXACT = ["-fwrapv", "-ffp-contract=off"]
COMPILE_FLAGS = {
    "release": ["-O3", *EXACT, "-fno-plt", "-fno-math-errno", *ALIGNMENTS, "-g0"],
    "checked": ["-O1", *EXACT, "-g1", "-fno-omit-frame-pointer", *SANITIZERS],
    "debug": ["-O0", *EXACT, "-g"],
}
KIND = os.environ.get("MXFRONT_BUILD", "release")
JOBS = os.cpu_count() or 1

# The kernels are built once for each instruction set, and the best is chosen at run time.
ISAS = {"baseline": ["-DMX_DISPATCHES"]}
if sysconfig.get_platform().endswith("x86_64"):
    ISAS |= {"avx2": ["-mavx2", "-mfma"], "avx512": ["-mavx512f", "-mavx512dq", "-mfma"]}
# Those on integers need more of a set, and are built again with its dot products of bytes.
INTEGER_BUILDS: dict[str, list[str]] = {"baseline": ISAS["baseline"]}
if "avx2" in ISAS:
    INTEGER_BUILDS |= {"avx2": ISAS["avx2"], "avx512": [*ISAS["avx512"], "-mavx512bw"]}
    INTEGER_BUILDS["avx2_dots"] = [*ISAS["avx2"], "-DMX_AVX_VNNI"]
    INTEGER_BUILDS["avx512_dots"] = [*INTEGER_BUILDS["avx512"], "-mavx512vnni"]
elif sysconfig.get_platform() == "linux-aarch64":
    INTEGER_BUILDS["baseline_dots"] = ["-march=armv8.2-a+dotprod"]
BUILDS = {"runtime": {"baseline": ISAS["baseline"]}, "vector": ISAS, "integer": INTEGER_BUILDS}
NATIVE_FLAGS = ["-std=gnu11", "-ffp-contract=fast", "-fno-math-errno", "-fvisibility=hidden"]
NATIVE_FLAGS += ["-fno-wrapv", *(["-DMX_SEVERAL_ISAS"] if len(ISAS) > 1 else [])]


class BuildWithStubs(build_py):
    """Add the operators' stubs: to the package that is built or, if editable, to the source."""

    def run(self) -> None:
        super().run()
        folder = "." if self.editable_mode else self.build_lib
        # Nothing is compiled yet. The stubs hold docstrings, and `-m` must search this folder.
        settings = {"MXFRONT_PYTHON": "all", "PYTHONOPTIMIZE": "", "PYTHONSAFEPATH": ""}
        command = [sys.executable, "-B", "-m", "tools.stubs", folder]
        subprocess.run(command, env=os.environ | settings, check=True)


class BuildAccelerators(build_ext):
    """Translate to C only when compiling, so that an sdist holds no generated code."""

    def run(self) -> None:
        translated = cythonize(
            self.extensions,
            build_dir="build/debug/cython" if KIND == "debug" else "build/cython",
            compiler_directives=DIRECTIVES,
            emit_linenums=KIND == "debug",
            force=self.force,
            nthreads=JOBS,
        )
        by_name = {extension.name: extension for extension in translated}
        for extension in self.extensions:
            extension.sources = by_name[extension.name].sources
        self.parallel = self.parallel or JOBS
        super().run()

    def build_extension(self, extension: Extension) -> None:
        if extension.name.endswith(".kernels"):
            sources = sorted(NATIVE.glob("*/*.c"))
            units = [(source, build) for source in sources for build in BUILDS[source.parent.name]]
            with ThreadPoolExecutor(JOBS) as pool:
                extension.extra_objects = list(pool.map(self._object, *zip(*units, strict=True)))
            extension.depends += extension.extra_objects
            extension.extra_link_args = [*extension.extra_link_args, "-pthread", "-lm"]
        super().build_extension(extension)

    def _object(self, source: Path, build: str) -> str:
        """Compile one file of the kernels for one instruction set, unless that is done."""
        folder = os.path.join(self.build_temp, build)
        (target,) = self.compiler.object_filenames([str(source)], output_dir=folder)
        changed = max(path.stat().st_mtime for path in (source, *NATIVE.rglob("*.h")))
        if self.force or not os.path.exists(target) or os.path.getmtime(target) < changed:
            flags = [*COMPILE_FLAGS[KIND], *NATIVE_FLAGS, *BUILDS[source.parent.name][build]]
            flags += [f"-DMX_ISA={build.removesuffix('_dots')}"]
            flags += [f"-DMX_BUILD={build}"] * (source.parent.name == "integer")
            self.compiler.compile(
                [str(source)], folder, include_dirs=[str(NATIVE / "include")], extra_postargs=flags
            )
        return target


def accelerators(kind: str) -> list[Extension]:
    """Return one extension for each .pyx file, configured for a kind of build."""
    if kind == "twins":
        return []
    if kind not in COMPILE_FLAGS:
        raise SystemExit(f"MXFRONT_BUILD is {kind!r}; expected release, checked, debug or twins")
    checked = kind == "checked"
    macros: list[tuple[str, str | None]] = [("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")]
    macros.append(("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"))
    if checked:
        macros.append(("MXFRONT_CHECKED", "1"))
    return [
        Extension(
            f"mxfront._cy.{source.stem}",
            [source.as_posix()],
            depends=[header.as_posix() for header in sorted(SOURCES.glob("*.h"))],
            include_dirs=[SOURCES.as_posix(), (NATIVE / "include").as_posix(), np.get_include()],
            define_macros=macros,
            undef_macros=["NDEBUG"] if checked else [],
            extra_compile_args=COMPILE_FLAGS[kind],
            extra_link_args=SANITIZERS if checked else [],
            optional=os.environ.get("MXFRONT_REQUIRE_CYTHON") != "1",
        )
        for source in sorted(SOURCES.glob("*.pyx"))
    ]


def sampler(kind: str) -> list[Extension]:
    """Return the extension behind `mxfront profile`, where it can work."""
    if kind in ("twins", "checked") or sys.platform != "linux":
        return []
    return [
        Extension(
            "mxfront._profiling._sampler",
            ["mxfront/_profiling/_sampler.c"],
            depends=[path.as_posix() for path in Path("mxfront/_profiling/native").glob("*.h")],
            libraries=["rt"],
            extra_compile_args=COMPILE_FLAGS[kind],
            # An unwinder of its own, whose locks the interrupted code cannot be holding.
            extra_link_args=["-static-libgcc"],
            # It reads the interpreter's frames, which a later Python may lay out differently.
            optional=True,
        )
    ]


if __name__ == "__main__":
    setup(
        ext_modules=[*accelerators(KIND), *sampler(KIND)],
        cmdclass={"build_ext": BuildAccelerators, "build_py": BuildWithStubs},
    )

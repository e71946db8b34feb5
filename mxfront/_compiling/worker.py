"""Builds one module, in a process of its own and an empty folder. It does not import mxfront.

The order comes as JSON on the standard input, and is a `build.Order`.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from Cython.Build import cythonize
from Cython.Compiler import Options
from setuptools import Extension, setup

HERE = Path(__file__).parent
EMBEDDED = HERE / "embedded"
# The profiler reads the table of lines. A fused multiply-add would round otherwise than Python.
FLAGS = ["-O3", "-g1", "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"]
FLAGS += ["-fno-plt", "--param=large-function-growth=1000", "--param=inline-unit-growth=200"]


def main(order: dict[str, Any]) -> None:
    """Leave the module in `built`, and Cython's page in `page.html` if that is wanted."""
    source, name = Path(order["source"]), order["name"]
    given = Path(order["translation"] or source)
    root = source.parents[name.count(".") + (source.stem == "__init__")]
    Options.error_on_uninitialized = not order["translation"]  # There, it is in dead code.
    (extension,) = cythonize(
        [Extension(name, [str(given)], include_dirs=[np.get_include(), str(EMBEDDED)])],
        build_dir="c",
        include_path=[str(source.parent), str(root), str(HERE.parents[1])],
        compiler_directives={"language_level": 3},
        emit_linenums=True,
        annotate=order["annotate"],
        quiet=True,
    )
    generated = Path(extension.sources[0])
    if order["annotate"]:
        shutil.copy(generated.with_suffix(".html"), "page.html")
    text = generated.read_text("utf-8")
    if order["translation"]:
        text = tuned(relocated(text, given.name, source, order["lines"]), name)
        needed = [order["types"]]
    else:
        text = text.replace(f' "{source.relative_to(root)}"\n', f" {literal(str(source))}\n")
        needed = [*imported_by(given, root), *extension.depends, *extension.sources[1:]]
        needed += [source.with_suffix(".pxd"), order["types"]]
    generated.write_text(guarded(text, name, source, needed, bool(order["translation"])), "utf-8")
    extension.include_dirs.append(str(source.parent))
    flags = [*FLAGS, *shlex.split(os.environ.get("CFLAGS", ""))] * (os.name == "posix")
    extension.extra_compile_args = flags + extension.extra_compile_args
    arguments = ["--quiet", "build_ext", "--build-lib", "built", "--build-temp", "objects"]
    setup(name=name, ext_modules=[extension], packages=[], script_args=arguments)


def imported_by(source: Path, root: Path) -> list[str]:
    """Return the files of the user's and of mxfront's that a source includes or cimports."""
    from Cython.Build.Dependencies import create_dependency_tree

    files = map(os.path.abspath, create_dependency_tree().all_dependencies(str(source)))
    return [file for file in files if file.startswith((str(root), str(HERE.parent)))]


def relocated(text: str, translation: str, source: Path, lines: list[int]) -> str:
    """Make tracebacks and profiles show the source's lines in place of its translation's."""
    file = rf'"[^"\n]*{re.escape(translation)}"'
    shown = literal(str(source))
    places = [f"{line} {shown}" if line else '1 "runtime.c"' for line in lines]
    text = re.sub(rf"(?<=#line )(\d+) {file}", lambda m: places[int(m[1]) - 1], text)
    text = re.sub(r"(?<=__PYX_ERR\(0, )\d+", lambda m: str(lines[int(m[0]) - 1]), text)
    # Only the user's functions belong in a traceback. Their C names are like `f0_name`.
    text = re.sub(r'(?<=__Pyx_AddTraceback\(")[^"]*\.f\d+_', "", text)
    text = re.sub(r'__Pyx_AddTraceback\("[^"]*\..*', "", text)
    return re.sub(rf"(?m)^  {file},$", lambda _: f"  {shown},", text)


def tuned(text: str, name: str) -> str:
    """Add to a translation's C what Cython has no words for."""
    text = re.sub(
        r"CYTHON_INLINE(?= [\w *]+__pyx_f_)", "inline __attribute__((always_inline))", text
    )
    vectors = np.show_config("dicts")["SIMD Extensions"]
    if {"AVX2", "X86_V3"} & {*vectors.get("baseline", ()), *vectors.get("found", ())}:
        own = r"(?m)^static (?=[\w *()]+__pyx_(?:f_\w+_f\d+_|pf_\w+__mxfront_))"
        text = "#define MX_AVX2\n" + re.sub(own, 'static __attribute__((target("avx2"))) ', text)
    # In a namespace package, Cython would list the module under its short name too.
    return text.replace(f'!PyDict_GetItemString(modules, "{name}")', "0")


def guarded(text: str, name: str, source: Path, needed: list[Any], has_asserts: bool) -> str:
    """Put `loader.py` in front of a module's own code."""
    loader = EMBEDDED / "loader.py"
    digest = runpy.run_path(str(loader))["digest"]
    digests = {
        str(path if path.is_relative_to(HERE.parent) else os.path.relpath(path, source.parent)): (
            digest(path)
        )
        for path in (Path(each).absolute() for each in (source, *needed))
    }
    call = (
        f"admit(module, {name!r}, {digests!r}, {source.with_suffix('.py').name!r}, {has_asserts})"
    )
    entry = re.findall(r"\b(PyInitU?_\w+)\(void\)\s*(?:#|\{)", text)[-1]
    return "\n".join(
        (
            f"#define {entry} mx_cython_entry\n{text}\n#undef {entry}\n#define MX_ENTRY {entry}",
            "#define MX_LOADER " + literal(f"{loader.read_text('utf-8')}\nis_current = {call}"),
            (EMBEDDED / "entry.c").read_text("utf-8"),
        )
    )


def literal(text: str) -> str:
    """Return a string of C."""
    characters = (
        chr(x) if re.match(rb"[\w ./]", bytes([x])) else f"\\{x:03o}" for x in os.fsencode(text)
    )
    return f'"{"".join(characters)}"'


if __name__ == "__main__":
    main(json.load(sys.stdin))

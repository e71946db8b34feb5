"""Build modules with Cython. Python then imports the builds, and each .py stays as the twin."""

import argparse
from pathlib import Path

from mxfront._cli._terminal import say
from mxfront._compiling import build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="MODULE", help="a .py or .pyx file"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--annotate", action="store_true", help="also write Cython's page, MODULE.cython.html"
    )
    choice.add_argument("--clean", action="store_true", help="remove the builds and their pages")


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    if options.clean:
        for source in options.sources:
            removed = build.clean(source)
            say(f"Removed {', '.join(map(str, removed))}" if removed else f"{source} has no build.")
        return
    build.check_tools()
    for source in options.sources:
        build.check_source(source)
    for source in options.sources:
        for function, reason in build.build(source, options.annotate).items():
            say(f"{function} stays in Python: it {reason}.")
        say(f"Compiled {source} to {build.build_of(source)}")
        if options.annotate:
            say(f"Cython's annotated page is {build.page_of(source)}")

"""What a profile comes to: shares, candidates for conversion and a verdict, for every format."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mxfront._profiling import _sources
from mxfront._profiling._attribution import Profile, Spot
from mxfront._profiling._places import Place

# The gain for which a module is kept in Cython.
WORTHWHILE = 1.1
_ROWS = 10
_LEAST_SHARE = 0.005
_LONGEST_CODE = 60
# With fewer, a share's 95% interval can be wider than ten points each way.
_ENOUGH_SAMPLES = 100


class Split(NamedTuple):
    """Shares of the whole run, by the kind of time."""

    interpreter: float = 0.0  # What compiling could remove.
    compiled: float = 0.0  # The user's own Cython.
    library: float = 0.0  # Other people's Python, our front end, and long builtins.
    kernel: float = 0.0
    waiting: float = 0.0


WHERE = {
    "interpreter": "in the interpreter",
    "compiled": "in your compiled code",
    "library": "in libraries and builtins",
    "kernel": "in kernels",
    "waiting": "waiting",
}


class Function(NamedTuple):
    """A function, or one line of it. The share of the user's includes the libraries called."""

    name: str
    file: str
    line: int
    share: float
    split: Split
    part: str = "user"


class Table(NamedTuple):
    """Text in columns, of which those named in `numeric` align to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[str]


class Findings:
    """The figures that the terminal, the JSON and the page all show. Lists are largest first."""

    def __init__(self, program: str, profile: Profile) -> None:
        self.program, self.profile = program, profile
        self._total = sum(profile.parts.values())
        self.shares = {part: self._share(seconds) for part, seconds in profile.parts.items()}
        if not self._total:
            self.shares["user"] = 1.0
        self.split = self._split(profile.spots)
        by_function: dict[Place, list[Spot]] = defaultdict(list)
        by_line: dict[Place, list[Spot]] = defaultdict(list)
        for spot in profile.spots:
            if spot.function:
                by_function[spot.function].append(spot)
                by_line[spot.function._replace(line=spot.line)].append(spot)
        self.functions, self.lines = self._users(by_function), self._users(by_line)
        self._ours = _ranked(
            Function(name, file, line, share, Split(share), twin or "frontend")
            for (_, name, file, line, twin), seconds in profile.convertible.items()
            if (share := self._share(seconds))
        )
        self.candidates = _leading(_ranked((*self.functions, *self._ours)))

    def _share(self, seconds: float) -> float:
        return seconds / self._total if self._total else 0.0

    def _split(self, spots: Iterable[Spot]) -> Split:
        shares: dict[str, float] = defaultdict(float)
        for spot in spots:
            shares[spot.kind] += self._share(self.profile.spots[spot])
        return Split(**shares)

    def _users(self, groups: dict[Place, list[Spot]]) -> list[Function]:
        splits = {place: self._split(spots) for place, spots in groups.items()}
        return _ranked(
            Function(place.name, place.file, place.line, sum(split), split)
            for place, split in splits.items()
        )

    def bound(self, share: float) -> float:
        """Return Amdahl's bound. Samples cannot show that less than one of them is left."""
        return 1 / max(1 - share, 1 / max(self.profile.samples, 1))

    def as_json(self) -> dict[str, Any]:
        """Return the figures as plain data."""

        def plain(each: Function) -> dict[str, Any]:
            return {
                "function": each.name,
                "file": each.file,
                "line": each.line,
                "part": each.part,
                "share": each.share,
                "bound": self.bound(each.share),
                "split": each.split._asdict(),
                "compile_bound": self.bound(each.split.interpreter),
            }

        profile = self.profile
        return {
            "verdict": self.verdict(),
            "shares": self.shares,
            "split": self.split._asdict(),
            "candidates": list(map(plain, self.candidates)),
            "functions": list(map(plain, self.functions)),
            "lines": list(map(plain, self.lines)),
            "accelerators": profile.accelerators,
            "seconds": profile.seconds,
            "import_seconds": profile.import_seconds,
            "waiting_seconds": self.split.waiting * self._total,
            "samples": profile.samples,
            "sampler": profile.sampler,
            "processes": profile.processes,
        }

    def summary(self) -> list[str]:
        """Return sentences on the run, and on what the shares leave out."""
        profile = self.profile
        where = f" in {profile.processes} processes" * (profile.processes > 1)
        lines = [
            f"{self.program} ran for {profile.seconds:.2f} s ({profile.samples:,} samples{where})."
        ]
        if profile.import_seconds >= _LEAST_SHARE * profile.seconds:
            lines.append(f"Imports took {profile.import_seconds:.2f} s, and are left out below.")
        kinds = sorted(zip(self.split, WHERE.values(), strict=True), reverse=True)
        if spent := [f"{share:.0%} {where}" for share, where in kinds if share > _LEAST_SHARE]:
            lines.append(f"It spent {', '.join(spent)}.")
        if profile.sampler == "python":
            lines.append(
                "The Python sampler was used: compiled code counts for its caller, and a loop's "
                "time gathers on its calls and its last line."
            )
        if profile.lost_seconds:
            lines.append(f"{profile.lost_seconds:.2f} s is missing: the sampler ran out of room.")
        if profile.samples * self._total <= _ENOUGH_SAMPLES * (
            self._total + profile.import_seconds
        ):
            lines.append("That is too short for exact shares: give it more work.")
        return lines

    def tables(self) -> list[Table]:
        """Return those of the parts, the functions and the lines that have any rows."""
        functions = [(each, each.name) for each in self.candidates]
        lines = [(each, _code_at(each)) for each in _leading(self.lines)]
        tables = self._part_table(), self._table("Function", functions), self._table("Line", lines)
        return [table for table in tables if table.rows]

    def _part_table(self) -> Table:
        rows = []
        for part, share in sorted(self.shares.items(), key=lambda item: -item[1]):
            backend = self.profile.accelerators.get(part)
            code = {"cython": "Cython", "python": "Python twin"}[backend] if backend else ""
            in_python = backend == "python" or part == "frontend"
            bound = f"{self.bound(share):.2f}x" if in_python else ""
            if share:
                rows.append((part, code, f"{share:.1%}", f"{self.profile.parts[part]:.3f}", bound))
        header = ("Part", "Runs as", "Share", "Seconds", "Gain at most")
        return Table(header, rows, header[2:])

    def _table(self, title: str, named: list[tuple[Function, str]]) -> Table:
        kinds = [
            kind
            for kind in Split._fields
            if any(getattr(each.split, kind) >= _LEAST_SHARE for each, _ in named)
        ]
        rows = [
            (
                name,
                f"{short(each.file)}:{each.line}",
                f"{each.share:.1%}",
                *(f"{getattr(each.split, kind):.1%}" for kind in kinds),
                f"{self.bound(each.share):.2f}x",
                f"{self.bound(each.split.interpreter):.2f}x",
            )
            for each, name in named
        ]
        header = (title, "Where", "Share", *map(str.title, kinds), "Gain at most", "By compiling")
        return Table(header, rows, header[2:])

    def verdict(self) -> str:
        """Say whether anything is worth converting."""
        sentences = []
        if (gain := self.bound(self.split.interpreter)) >= WORTHWHILE:
            best = max(self.functions, key=lambda each: each.split.interpreter)
            sentences.append(
                f"Compiling {best.name} ({short(best.file)}:{best.line}) could gain "
                f"{self.bound(best.split.interpreter):.2f}x at most, and all of your Python "
                f"{gain:.2f}x. `mxfront optimize` tries it."
            )
        ours = self.bound(sum(each.share for each in self._ours))
        twins = self.bound(sum(each.share for each in self._ours if each.part != "frontend"))
        together = f"compiling all of the front end's Python could gain {ours:.2f}x at most"
        if twins >= WORTHWHILE:
            sentences.append(
                f"Python twins are in use. Their Cython modules could gain {twins:.2f}x at most."
            )
        elif ours >= WORTHWHILE and (bound := self.bound(self._ours[0].share)) >= WORTHWHILE:
            name = self._ours[0].name
            sentences.append(f"Converting {name} could gain {bound:.2f}x at most; {together}.")
        elif ours >= WORTHWHILE and not sentences:
            sentences.append(f"No single function is worth converting; {together}.")
        share, where = max(zip(self.split, WHERE.values(), strict=True))
        reason = f"{share:.0%} of the time is spent {where}, and " * bool(share)
        return " ".join(sentences) or (
            f"Nothing is worth converting: {reason}compiling your Python could gain "
            f"{gain:.2f}x at most."
        )


def short(file: str) -> str:
    """Name a file from the working folder, if it lies within."""
    return file.removeprefix(os.getcwd() + os.sep)


def _ranked(functions: Iterable[Function]) -> list[Function]:
    return sorted(functions, key=lambda each: -each.share)


def _leading(ranked: list[Function]) -> list[Function]:
    return [each for each in ranked[:_ROWS] if each.share >= _LEAST_SHARE]


def _code_at(line: Function) -> str:
    code = "".join(_sources.lines_of(line.file)[line.line - 1 : line.line]).strip() or line.name
    return code if len(code) <= _LONGEST_CODE else code[: _LONGEST_CODE - 3] + "..."

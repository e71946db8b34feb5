"""What a profile comes to: shares, candidates for conversion and a verdict, for every format."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mxfront.profiling._attribution import Profile

# The gain for which a module is kept in Cython.
WORTHWHILE = 1.1
_CANDIDATES = 10
_LEAST_SHARE = 0.005
# With fewer, a share's 95% interval can be wider than ten points each way.
_ENOUGH_SAMPLES = 100


class Candidate(NamedTuple):
    """A front-end function that ran in Python."""

    function: str
    file: str
    line: int
    part: str
    share: float
    bound: float


class Split(NamedTuple):
    """Shares of the whole run, by the kind of time."""

    interpreter: float = 0.0  # What compiling could remove.
    compiled: float = 0.0
    library: float = 0.0
    kernel: float = 0.0
    waiting: float = 0.0


class Function(NamedTuple):
    """One of the user's functions. Its share includes the libraries that it calls."""

    name: str
    file: str
    line: int
    share: float
    split: Split


class Table(NamedTuple):
    """Text in columns, of which those named in `numeric` align to the right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[str]


class Findings:
    """The figures that the terminal, the JSON and the page all show."""

    def __init__(self, program: str, profile: Profile) -> None:
        self.program, self.profile = program, profile
        self._total = sum(profile.parts.values())
        self.shares = {part: self._share(seconds) for part, seconds in profile.parts.items()}
        if not self._total:
            self.shares["user"] = 1.0
        self.functions = [
            Function(
                *place[1:4],
                self._share(sum(kinds.values())),
                Split(**{kind: self._share(seconds) for kind, seconds in kinds.items()}),
            )
            for place, kinds in profile.own.items()
        ]
        self.functions.sort(key=lambda each: -each.share)
        self.split = Split(*map(sum, zip(*(each.split for each in self.functions), strict=True)))
        ranked = sorted(profile.convertible.items(), key=lambda item: -item[1])[:_CANDIDATES]
        self.candidates = [
            Candidate(name, file, line, twin or "frontend", share, self._bound(share))
            for (_, name, file, line, twin), seconds in ranked
            if (share := self._share(seconds)) >= _LEAST_SHARE
        ]

    def _share(self, seconds: float) -> float:
        return seconds / self._total if self._total else 0.0

    def _bound(self, share: float) -> float:
        """Amdahl's bound. Samples cannot show that less than one of them is left."""
        return 1 / max(1 - share, 1 / max(self.profile.samples, 1))

    def as_json(self) -> dict[str, Any]:
        """Return the figures as plain data."""
        profile = self.profile
        return {
            "shares": self.shares,
            "candidates": [candidate._asdict() for candidate in self.candidates],
            "accelerators": profile.accelerators,
            "seconds": profile.seconds,
            "import_seconds": profile.import_seconds,
            "waiting_seconds": profile.waiting_seconds,
            "samples": profile.samples,
        }

    def summary(self) -> list[str]:
        """Return sentences on the run, and on what the shares leave out."""
        profile = self.profile
        lines = [f"{self.program} ran for {profile.seconds:.2f} s ({profile.samples:,} samples)."]
        if profile.import_seconds >= _LEAST_SHARE * profile.seconds:
            lines.append(f"Imports took {profile.import_seconds:.2f} s, and are left out below.")
        if self._share(profile.waiting_seconds) >= 0.05:
            lines.append(f"It slept or waited for {profile.waiting_seconds:.2f} s.")
        if profile.lost_seconds:
            lines.append(f"{profile.lost_seconds:.2f} s is missing: the sampler ran out of room.")
        if profile.samples * (1 - profile.import_seconds / profile.seconds) < _ENOUGH_SAMPLES:
            lines.append("That is too short for exact shares: give it more work.")
        return lines

    def share_table(self) -> Table:
        """Return the parts that took any time, the largest first."""
        rows = []
        for part, share in sorted(self.shares.items(), key=lambda item: -item[1]):
            backend = self.profile.accelerators.get(part)
            code = {"cython": "Cython", "python": "Python twin"}[backend] if backend else ""
            in_python = backend == "python" or part == "frontend"
            bound = f"{self._bound(share):.2f}x" if in_python else ""
            if share:
                rows.append((part, code, f"{share:.1%}", f"{self.profile.parts[part]:.3f}", bound))
        header = ("Part", "Runs as", "Share", "Seconds", "Gain at most")
        return Table(header, rows, header[2:])

    def candidate_table(self) -> Table:
        """Return the candidates, the best first."""
        rows = [
            (each.function, f"{each.file}:{each.line}", f"{each.share:.1%}", f"{each.bound:.2f}x")
            for each in self.candidates
        ]
        header = ("Front-end function in Python", "Where", "Share", "Gain at most")
        return Table(header, rows, header[2:])

    def verdict(self) -> str:
        """Say whether anything is worth converting."""
        convertible = self.profile.convertible
        everything = self._bound(self._share(sum(convertible.values())))
        together = f"compiling all of the front end's Python could gain {everything:.2f}x at most"
        if everything < WORTHWHILE:
            return f"Nothing is worth converting: {together}."
        twins = sum(seconds for place, seconds in convertible.items() if place.accelerator)
        if (gain := self._bound(self._share(twins))) >= WORTHWHILE:
            return f"Python twins are in use. Their Cython modules could gain {gain:.2f}x at most."
        if self.candidates and (best := self.candidates[0]).bound >= WORTHWHILE:
            return f"Converting {best.function} could gain {best.bound:.2f}x at most; {together}."
        return f"No single function is worth converting; {together}."

"""The share of the processors that Linux's control groups allow this process, as in a container."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# By the type of the file system: the files whose words are a quota and its period.
_FILES = {"cgroup": ("cpu.cfs_quota_us", "cpu.cfs_period_us"), "cgroup2": ("cpu.max",)}


def cpu_quota(process: Path = Path("/proc/self")) -> int | None:
    """Return the cores that the tightest quota of a process's groups is worth, rounded up."""
    quotas = []
    with suppress(OSError, ValueError):  # There are no control groups.
        for folder, names in _groups(process):
            with suppress(OSError, ValueError):  # This one has no quota, or it is "max".
                quota, period = map(int, " ".join(_text(folder / n) for n in names).split())
                if quota > 0 and period > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


def _groups(process: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield the folders of the process's groups and of those above them, with the files to read."""
    paths = {}
    for line in _text(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in _text(process / "mountinfo").splitlines():
        mount, _, system = line.partition(" - ")
        kind = system.partition(" ")[0]
        if kind in paths:
            top, folder = map(_unescaped, mount.split()[3:5])
            # A container may be shown its own group alone, at the top.
            own = (
                paths[kind].relative_to(top) if paths[kind].is_relative_to(top) else PurePosixPath()
            )
            yield from ((Path(folder, each), _FILES[kind]) for each in (own, *own.parents))


def _text(file: Path) -> str:
    return file.read_text(errors="surrogateescape")


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), path)

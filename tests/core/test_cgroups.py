"""A container's quota, read from mock files."""

import pytest

from mxfront._core.cgroups import cpu_quota

V1 = "37 36 0:33 {top} {root}/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct"
V2 = "46 36 0:42 {top} {root}/unified rw - cgroup2 cgroup2 rw"


def v1(folder, quota):
    stem = f"cpu,cpuacct/{folder}/cpu.cfs"
    return {f"{stem}_quota_us": quota, f"{stem}_period_us": 100000}


def v2(folder, text):
    return {f"unified/{folder}/cpu.max": text}


@pytest.mark.parametrize(
    ("groups", "top", "files", "expected"),
    [
        ("0::/", "/", v2("", "150000 100000"), 2),
        ("0::/", "/", v2("", "max 100000"), None),
        ("0::/a/b", "/", v2("a/b", "max 100000") | v2("a", "300000 100000"), 3),
        ("0::/a/b", "/", v2("a/b", "1000 100000") | v2("a", "300000 100000"), 1),
        ("0::/a/b", "/", v2("a/c", "100000 100000") | v2("a/b/c", "100000 100000"), None),
        ("0::/", "/", v2("", "1 0"), None),
        ("2:cpuset:/x\n1:cpu,cpuacct:/a:b", "/", v1("a:b", 400000) | v1("x", 100000), 4),
        ("1:cpu,cpuacct:/a/b", "/", v1("a/b", -1) | v1("a", 250000), 3),
        ("1:cpu,cpuacct:/docker/1f", "/docker/1f", v1("", 200000), 2),
        ("1:cpu,cpuacct:/docker/1f/a", "/docker/1f", v1("", 800000) | v1("a", 500000), 5),
        ("1:cpu,cpuacct:/", "/docker/1f", v1("", 200000), 2),
        ("1:cpu,cpuacct:/\n0::/", "/", v1("", -1), None),
        ("nonsense", "/", {}, None),
    ],
)
def test_the_tightest_quota_counts(tmp_path, groups, top, files, expected):
    root = tmp_path / "with space"
    mounts = f"1 0 8:1 / / rw - ext4 /dev/sda rw\n{V1}\n{V2}"
    escaped = str(root).replace(" ", r"\040")
    files = files | {"cgroup": groups, "mountinfo": mounts.format(top=top, root=escaped)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    assert cpu_quota(root) == expected


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert cpu_quota(tmp_path) is None

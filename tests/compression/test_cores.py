"""The default number of threads, on mock files of /proc and of cgroups."""

import os

import pytest

from huffpack.compression import cores
from huffpack.compression.parallel import thread_count

V2 = "30 24 0:26 {root} {mount} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = "33 25 0:29 {root} {mount} rw,nosuid - cgroup cgroup rw,cpu,cpuacct\n"
OTHERS = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n34 25 0:30 / {mount}/set rw - cgroup cgroup rw,cpuset\n"


def v1(folder, quota):
    return {f"{folder}cpu.cfs_quota_us": f"{quota}\n", f"{folder}cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("mounted", "root", "groups", "files", "expected"),
    [
        (V2, "/", "0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        (V2, "/", "0::/\n", {"cpu.max": "max 100000\n"}, None),
        (V2, "/", "0::/\n", {"cpu.max": "125000 50000\n"}, 3),
        (V2, "/", "0::/\n", {"cpu.max": "1000 100000\n"}, 1),
        (V2, "/", "0::/a/b/c\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "500000 100000\n"}, 3),
        (V2, "/", "0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "200000 100000\n"}, 2),
        (V2, "/", "0::/a\n", {"other/cpu.max": "100000 100000\n", "a/child/cpu.max": "100000 100000\n"}, None),
        (V2, "/a\\134x2db", "0::/a\\x2db/c:d\n", {"c:d/cpu.max": "200000 100000\n"}, 2),
        (V1, "/", "3:cpuset:/x\n2:cpu,cpuacct:/a/b\n0::/x\n", v1("", -1) | v1("a/", 400_000) | v1("x/", 1000), 4),
        (V1, "/docker/id", "2:cpu,cpuacct:/docker/id\n", v1("", 150_000), 2),
        (V1, "/docker/id", "2:cpu,cpuacct:/docker/id/job\n", v1("", 600_000) | v1("job/", 300_000), 3),
        (V1, "/", "2:cpu,cpuacct:/\n", v1("", -1) | v1("set/", 1000), None),
    ],
)
@pytest.mark.skipif(os.name != "posix", reason="these names are not valid on Windows")
def test_the_least_quota_above_a_process(tmp_path, mounted, root, groups, files, expected):
    mount = tmp_path / "control groups"
    for name, text in files.items():
        (mount / name).parent.mkdir(parents=True, exist_ok=True)
        (mount / name).write_text(text)
    (tmp_path / "cgroup").write_text(groups)
    (tmp_path / "mountinfo").write_text((OTHERS + mounted).format(root=root, mount=str(mount).replace(" ", "\\040")))
    assert min(cores.cpu_quotas(str(tmp_path)), default=None) == expected


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert cores.cpu_quotas(str(tmp_path)) == []


@pytest.mark.parametrize(("allowed", "quotas", "expected"), [(64, [5, 3], 3), (2, [3], 2), (6, [], 6), (64, [20], 8)])
def test_the_default_follows_the_mask_and_the_quota(monkeypatch, allowed, quotas, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    monkeypatch.setattr(cores, "_quotas", quotas)
    assert thread_count(None) == expected
    assert thread_count(12) == 12

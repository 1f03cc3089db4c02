"""How many cores this process may keep busy. A container with a CPU quota still sees all those of its machine."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_own_quotas()])


_quotas: list[int] | None = None


def _own_quotas() -> list[int]:
    """They are read once, since that takes as long as compressing a megabyte."""
    global _quotas
    if _quotas is None:
        _quotas = cpu_quotas("/proc/self")
    return _quotas


def cpu_quotas(process: str) -> list[int]:
    """The quotas of a process's cgroups, and of all those above them, in cores, rounded up.

    `process` is its folder in /proc. The files are those of cgroups(7) and proc_pid_mountinfo(5).
    """
    found = []
    for folder in _cgroup_folders(process):
        limit = _read(f"{folder}/cpu.max") or _read(f"{folder}/cpu.cfs_quota_us") + _read(f"{folder}/cpu.cfs_period_us")
        match limit.split():
            case quota, period if quota.isdigit():  # "max" in version 2, and -1 in version 1, set no limit
                found.append(-(-int(quota) // int(period)))
    return found


def _cgroup_folders(process: str) -> Iterator[str]:
    groups = {}
    for line in _read(f"{process}/cgroup").split("\n")[:-1]:
        _, controllers, group = line.split(":", 2)
        groups.update(dict.fromkeys(controllers.split(","), group))  # version 2 names no controller
    for line in _read(f"{process}/mountinfo").splitlines():
        mount, _, system = line.partition(" - ")
        if system.startswith("cgroup2 "):
            controller = ""
        elif system.startswith("cgroup ") and "cpu" in system.split()[-1].split(","):
            controller = "cpu"
        else:
            continue
        # A container may be given only the part of the hierarchy that lies under `root`.
        root, folder = (field.replace("\\040", " ").replace("\\134", "\\") for field in mount.split(" ")[3:5])
        yield folder
        if (group := groups.get(controller, "")).startswith(root := root.rstrip("/") + "/"):
            for name in group.removeprefix(root).split("/"):
                yield (folder := f"{folder}/{name}")


def _read(path: str) -> str:
    """Empty where there is no such file, as on systems other than Linux."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""

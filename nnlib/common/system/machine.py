"""What this machine, or the container around this process, has to offer."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_PROCESS = Path("/proc/self")
# By file system: a cgroup's limit, its use, and the parts of that use which the kernel gives up when it must.
_CGROUP_FILES = {
    "cgroup2": ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
}
_UNLIMITED = 2**62  # version 1 writes a number above this, where version 2 writes "max"


def cores() -> int:
    """Cores that this process may use, counting affinity and container quotas."""
    from joblib import cpu_count

    return int(cpu_count())


def memory() -> int:
    """Bytes that a job may take: the least that is free in the machine, a cgroup or the process's limits."""
    free = [psutil.virtual_memory().available]
    if psutil.LINUX:
        free += [*_free_in_cgroups(), *_free_in_process()]
    return max(0, min(free))


def _free_in_process() -> Iterator[int]:
    process = psutil.Process()
    for resource, use in ((psutil.RLIMIT_AS, "vms"), (psutil.RLIMIT_DATA, "data")):
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - getattr(process.memory_info(), use)


def _free_in_cgroups() -> Iterator[int]:
    for folder, kind in _cgroups(_PROCESS):
        limit_file, use_file, reclaimable = _CGROUP_FILES[kind]
        with suppress(OSError, ValueError):
            if (free := int((folder / limit_file).read_text())) < _UNLIMITED:
                with suppress(OSError):  # a sandbox may show the limit alone
                    free -= int((folder / use_file).read_text())
                    counts = map(str.split, (folder / "memory.stat").read_text().splitlines())
                    free += sum(int(count) for name, count in counts if name in reclaimable)
                yield free


@cache
def _cgroups(process: Path) -> list[tuple[Path, str]]:
    """The folder and file system of the process's memory cgroup and of those above it: any may set a limit."""
    own, folders = {}, []
    with suppress(OSError):
        for line in (process / "cgroup").read_text(errors="replace").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                own["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
        for line in (process / "mountinfo").read_text(errors="replace").splitlines():
            _, _, _, root, mount, *_, kind, _, options = line.split(" ")
            if kind in own and (kind == "cgroup2" or "memory" in options.split(",")):
                # A container has only its own branch of the tree mounted.
                branch = own[kind].relative_to(root) if own[kind].is_relative_to(root) else PurePosixPath()
                folders += [(Path(mount, level), kind) for level in (branch, *branch.parents)]
    return folders


def size_text(size: float) -> str:
    """Bytes as people write them."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"

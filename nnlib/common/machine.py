"""What this machine, or the container around this process, has to offer."""

from pathlib import Path

import psutil

_CGROUP_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def cores() -> int:
    """Cores that this process may use, counting affinity and container quotas."""
    from joblib import cpu_count

    return int(cpu_count())


def memory() -> int:
    """Bytes that a job may take: what is free, within any container or process limit."""
    limits = [psutil.virtual_memory().available]
    for path in map(Path, _CGROUP_MEMORY_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    if psutil.LINUX:
        address_space, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            limits.append(address_space)
    return min(limits)


def size_text(size: float) -> str:
    """Bytes as people write them."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"

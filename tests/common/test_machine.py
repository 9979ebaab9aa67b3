import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from nnlib.common.system import machine

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="these limits are Linux's")
MB = 10**6


def version_1(limit, used, cache=0):
    return {
        "memory.limit_in_bytes": limit * MB if limit else 9223372036854771712,
        "memory.usage_in_bytes": used * MB,
        "memory.stat": f"inactive_file 1\ntotal_shmem 7\ntotal_active_file {cache * MB // 4}\n"
        f"total_inactive_file {cache * MB * 3 // 4}",
    }


def version_2(limit, used, cache=0):
    return {
        "memory.max": limit * MB if limit else "max",
        "memory.current": used * MB,
        "memory.stat": f"shmem 7\nactive_file {cache * MB // 4}\ninactive_file {cache * MB * 3 // 4}",
    }


@pytest.fixture(params=[version_1, version_2])
def free_within(request, tmp_path, monkeypatch):
    """Megabytes that a process in /slurm/job/step may take, on a machine with 8,000 free."""

    def free(cgroups, root="/"):
        for name, figures in cgroups.items():
            (folder := tmp_path / "tree" / name).mkdir(parents=True, exist_ok=True)
            for file, content in request.param(*figures).items():
                (folder / file).write_text(f"{content}\n")
        is_old = request.param is version_1
        member = "4:memory:/slurm/job/step\n1:cpu:/\n0::/" if is_old else "0::/slurm/job/step"
        system = "cgroup cgroup rw,memory" if is_old else "cgroup2 cgroup2 rw"
        (tmp_path / "cgroup").write_text(f"{member}\n")
        (tmp_path / "mountinfo").write_text(
            f"1 0 8:1 / / rw - ext4 /dev/sda rw\n40 36 0:36 {root} {tmp_path}/tree rw shared:9 - {system}\n"
        )
        monkeypatch.setattr(machine, "_PROCESS", tmp_path)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8000 * MB))
        return machine.memory() / MB

    return free


@pytest.mark.parametrize(
    ("cgroups", "expected"),
    [
        ({"slurm/job/step": (None, 100), "slurm/other": (10, 1)}, 8000),
        ({"slurm/job/step": (1000, 100)}, 900),
        ({"slurm/job/step": (None, 100), "slurm/job": (1000, 300)}, 700),
        ({"slurm/job/step": (1000, 100), "slurm": (5000, 4800)}, 200),
        ({"slurm/job": (1000, 1000, 800)}, 800),
        ({"slurm/job": (1000, 1001)}, 0),
        ({"slurm/job": (64_000, 100)}, 8000),
    ],
)
def test_the_tightest_cgroup_counts_less_what_is_in_use_there(free_within, cgroups, expected):
    assert free_within(cgroups) == expected


def test_a_container_sees_its_own_cgroup_as_the_root(free_within):
    assert free_within({"": (2000, 500), "step": (1000, 400)}, root="/slurm/job") == 600


@pytest.mark.parametrize(("limit", "use"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_limit_on_the_process_counts_less_what_it_has_mapped(limit, use):
    code = f"""
import psutil
from nnlib.common.system.machine import memory
process = psutil.Process()
process.rlimit(psutil.{limit}, [process.memory_info().{use} + {200 * MB}] * 2)
held = bytes({120 * MB})
print(memory())
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) == pytest.approx(80 * MB, abs=5 * MB)

import os
import subprocess
import sys

import pytest
from llvmlite.binding import get_host_cpu_features


@pytest.mark.skipif(not get_host_cpu_features().get("avx512f"), reason="needs AVX-512")
def test_loops_for_an_intel_processor_use_whole_vectors():
    script = """
import numba
from nnlib.core import compiling

@numba.njit("void(float32[::1])")
def halve(numbers):
    for at in range(len(numbers)):
        numbers[at] *= numba.float32(0.5)

print(halve.inspect_asm(halve.signatures[0]))
"""
    intel = os.environ | {"NUMBA_CPU_NAME": "skylake-avx512"}
    done = subprocess.run([sys.executable, "-c", script], env=intel, capture_output=True, text=True, check=True)
    assert "zmm" in done.stdout

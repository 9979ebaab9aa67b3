"""The versions that a result depends on."""

import platform
from importlib.metadata import version


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "optuna", "mlflow")}
    return {"nnlib": version("nnlib-lab"), "python": platform.python_version(), **libraries}

"""The versions that a result depends on."""

import platform
from importlib.metadata import version


def own_version() -> str:
    return version("nnlib-lab")


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "optuna", "mlflow")}
    return {"nnlib": own_version(), "python": platform.python_version(), **libraries}

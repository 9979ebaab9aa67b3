"""A saved model as the folder that MLflow stores: it holds no pickle, and runs without nnlib installed."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
from mlflow.models import Model as Manifest
from mlflow.models import ModelSignature
from mlflow.types import ParamSchema, ParamSpec, Schema, TensorSpec

from nnlib.common.errors import NnlibError
from nnlib.models import Model
from nnlib.tracking.process import folder_size, watchdog

_SOURCE = Path(__file__).parents[2]
_SHIPPED = ("core", "data", "models", "common")  # all that `nnlib.models.Model` may import
_REQUIREMENTS = ("mlflow", "numpy", "pandas", "pillow", "psutil", "pyarrow")


def download(uri: str, folder: Path) -> Path:
    """The .npz inside a logged model. None of the model's code is run."""
    with ThreadPoolExecutor(1) as thread:
        transfer, arrived = thread.submit(mlflow.artifacts.download_artifacts, uri, dst_path=str(folder)), 0
        while wait([transfer], timeout=1).not_done:
            with suppress(FileNotFoundError):  # renamed meanwhile
                if arrived != (arrived := folder_size(folder)):
                    watchdog.reset()
    found = next(Path(transfer.result()).rglob("model.npz"), None)
    if found is None:
        raise NnlibError("it holds no nnlib model.")
    return found


def package_model(model: Model, weights: Path, manifest: Manifest) -> Path:
    """Write MLflow's folder for the model, beside its weights."""
    folder = weights.with_name("model")
    example = model.example()
    labels = model.predict(example)
    signature = ModelSignature(
        # The model checks its inputs itself. Given a schema for them, MLflow either takes only one dtype, or cuts
        # off the last columns of a row that is too long, so that a leading label or id would pass for a feature.
        outputs=Schema([TensorSpec(np.dtype(labels.dtype.type), (-1,))]),
        params=ParamSchema([ParamSpec("probabilities", "boolean", False)]),
    )
    package, entry = _copy_source(weights.parent)
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(entry),
        code_paths=[str(package)],
        artifacts={"model": weights.as_uri()},
        mlflow_model=manifest,
        signature=signature,
        input_example=example,
        metadata={"inputs": f"{example.shape[1]} unscaled features a row", "classes": model.classes},
        pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
    )
    return folder


def _copy_source(folder: Path) -> tuple[Path, Path]:
    """The source that predicts, as a package and its entry script.

    The package is renamed after its content, so that it neither hides an installed nnlib nor is hidden by one.
    """
    sources = {path: path.read_bytes() for name in _SHIPPED for path in sorted((_SOURCE / name).rglob("*.py"))}
    package = folder / f"nnlib_{hashlib.sha256(b''.join(sources.values())).hexdigest()[:12]}"
    entry = folder / "served.py"
    copies = {package / path.relative_to(_SOURCE): source for path, source in sources.items()}
    copies |= {package / "__init__.py": b"", entry: Path(__file__).with_name(entry.name).read_bytes()}
    for path, source in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(re.sub(rb"(?<=from )nnlib\b", package.name.encode(), source))
    return package, entry

"""Top-level runs as plain data: what each says about itself, and those that wait on disk for MLflow."""

import json
import shutil
import time
import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nnlib.common.metrics import ACCURACY
from nnlib.common.passwords import hide_passwords
from nnlib.common.records import About, Axis, DataFacts, Value
from nnlib.common.shell import pasteable
from nnlib.common.system.files import replacing

KEY = "nnlib.key"  # run ids are random, so this tag is what finds a run again
OUR_EXPERIMENT = "nnlib.experiment"  # the tag of an experiment that nnlib made
STANDING = "mlflow.nnlib.rank"  # the tag that the views sort by; the UI hides tags with this prefix
_PENDING = ".mlflow-pending"


@dataclass(frozen=True)
class RunSpec:
    experiment: str
    key: str
    name: str
    params: dict[str, Value]
    tags: dict[str, str]
    data: dict[str, Value] | None  # name, fingerprint and sizes
    curves: dict[str, list[float]] = field(default_factory=dict)
    outcome: str | None = None  # the MLflow status, if known from the start
    started: float = field(default_factory=time.time)


@dataclass(frozen=True)
class ModelCard:
    """What a model's page says that its file does not."""

    metric: str = ACCURACY.name
    score: float | None = None  # on the test rows
    option: str = ""  # the one that its study recommends
    is_cross_fitted: bool = False
    baselines: dict[str, float] = field(default_factory=dict)  # scores on the same rows, by noun


@dataclass
class PendingRun:
    """All that a single network's run holds. It is saved with copies of its files, as the next may replace them."""

    spec: RunSpec
    model: Path | None = None
    card: ModelCard = field(default_factory=ModelCard)
    register_as: str | None = None
    verdict: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    files: dict[str, Path | str] = field(default_factory=dict)

    def save(self, workspace: Path) -> None:
        folder = workspace / _PENDING / f"{self.spec.started:017.6f}-{self.spec.key}"
        folder.mkdir(parents=True)
        copy_files(self.files, folder / "files")
        if self.model:
            shutil.copyfile(self.model, folder / "model.npz")
        record = asdict(self) | {"model": bool(self.model), "files": list(self.files)}
        with replacing(folder / "run.json") as scratch:  # last, since it says that the rest is there
            scratch.write_text(json.dumps(record, default=lambda number: number.item()))  # NumPy's scalars

    @classmethod
    def load(cls, folder: Path) -> "PendingRun":
        record = json.loads((folder / "run.json").read_bytes())
        record["spec"] = RunSpec(**record["spec"])
        record["card"] = ModelCard(**record.get("card", {}))
        record["model"] = folder / "model.npz" if record["model"] else None
        record["files"] = {name: folder / "files" / name for name in record["files"]}
        return cls(**record)


def pending_folders(workspace: Path) -> list[Path]:
    """Oldest first."""
    return sorted(record.parent for record in workspace.glob(f"{_PENDING}/*/run.json"))


def copy_files(files: dict[str, Path | str], folder: Path) -> None:
    """Files, or text, by name."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())


def study_spec(about: About) -> RunSpec:
    params = {
        **{f"compare.{name}": _axis_text(axis) for name, axis in about.compare.items()},
        **{f"tune.{name}": _axis_text(axis) for name, axis in about.tune.items()},
        **about.fixed,
        "seed": about.seed,
        "seeds": about.seeds,
        "sampler": about.sampler,
        "halving": about.halving,
    }
    # These can change within a revision, and MLflow's params cannot.
    changeable = {
        "question": about.question,
        "title": about.title,
        "author": about.author,
        "notes": about.notes,
        "final_seeds": str(about.final_seeds),
        "command": hide_passwords(pasteable(about.command)),
    }
    tags = {"kind": "study", "revision": str(about.revision), "metric": about.metric}
    tags |= changeable | _version_tags(about.versions)
    return RunSpec(about.name, study_key(about), f"{about.name}@{about.revision}", params, tags, _dataset(about.data))


def study_key(about: About) -> str:
    return about.key + about.fresh


def network_spec(
    name: str,
    params: dict[str, Value],
    curves: dict[str, list[float]],
    data: DataFacts | None,
    versions: dict[str, str],
    failed: bool,
) -> RunSpec:
    tags = {"kind": "network", **_version_tags(versions)}
    outcome = "FAILED" if failed else "FINISHED"
    title = _network_name(params, data) if data else name
    return RunSpec(name, uuid.uuid4().hex, title, params, tags, _dataset(data) if data else None, curves, outcome)


def _network_name(params: dict[str, Value], data: DataFacts) -> str:
    """What tells it from its neighbours: the data, the shape, and each setting that is not the default."""
    from nnlib.core import Settings

    usual = Settings().written() | {"hidden": params["hidden"], "seed": 0} | ({} if data.classes else {"loss": "mse"})
    changed = [f"{name}={value}" for name, value in params.items() if value != usual.get(name)]
    return " ".join([data.name, str(params["hidden"]), *changed])


def _dataset(data: DataFacts) -> dict[str, Value]:
    sizes = {"num_rows": data.train_rows, "test_rows": data.test_rows, "features": data.features}
    return {"name": data.name, "fingerprint": data.fingerprint, **sizes}


def _axis_text(axis: Axis) -> str:
    if axis.bundles:
        return json.dumps(axis.bundles, ensure_ascii=False)
    if axis.low is None:
        return ",".join(map(str, axis.values))
    return f"{axis.low:g}..{axis.high:g}" + (f":{len(axis.values)}" if axis.values else "")


def _version_tags(versions: dict[str, str]) -> dict[str, str]:
    return {f"version.{package}": version for package, version in versions.items()}

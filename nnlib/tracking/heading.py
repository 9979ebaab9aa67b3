"""What a top-level run says about itself: that of a study's revision, or of a single network."""

import re
import time
import uuid
from dataclasses import dataclass, field

from nnlib.common.passwords import hide_passwords
from nnlib.common.records import About, Axis, DataFacts, Value

KEY = "nnlib.key"  # run ids are random, so this tag is what finds a run again
DESCRIPTION = "mlflow.note.content"


@dataclass(frozen=True)
class Heading:
    experiment: str
    key: str
    name: str
    params: dict[str, Value]
    tags: dict[str, str]
    data: DataFacts | None
    curves: dict[str, list[float]] = field(default_factory=dict)
    outcome: str | None = None  # the MLflow status, if known from the start
    started: float = field(default_factory=time.time)


def study_heading(about: About) -> Heading:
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
        "command": hide_passwords(about.command),
    }
    tags = {"kind": "study", "revision": str(about.revision), **changeable, **_version_tags(about.versions)}
    return Heading(about.name, about.key, f"{about.name}@{about.revision}", params, tags, about.data)


def network_heading(
    name: str,
    params: dict[str, Value],
    curves: dict[str, list[float]],
    data: DataFacts | None,
    versions: dict[str, str],
    failed: bool,
) -> Heading:
    tags = {"kind": "network", **_version_tags(versions)}
    return Heading(name, uuid.uuid4().hex, name, params, tags, data, curves, "FAILED" if failed else "FINISHED")


def description(*paragraphs: str) -> str:
    """Plain text as the Markdown that the UI shows at the top of a run."""
    return re.sub(r"[\\`*_\[\]<>&#|~]", lambda mark: f"&#{ord(mark[0])};", "\n\n".join(filter(None, paragraphs)))


def _axis_text(axis: Axis) -> str:
    if axis.low is None:
        return ",".join(map(str, axis.values))
    return f"{axis.low:g}..{axis.high:g}" + (f":{len(axis.values)}" if axis.values else "")


def _version_tags(versions: dict[str, str]) -> dict[str, str]:
    return {f"version.{package}": version for package, version in versions.items()}

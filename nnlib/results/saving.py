"""The model that a study or `train` leaves, and its submission."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.files import file_stem
from nnlib.common.records import Params
from nnlib.common.workspace import model_path
from nnlib.core import Network
from nnlib.execution.jobs import Purpose
from nnlib.models import Model, confusion, submission_name, write_submission
from nnlib.search.plan import Plan
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial

Train = Callable[[Params, int, Purpose], Network | None]  # from a configuration and a seed; None if it diverges


class Models:
    """A workspace's models of one study. Each is named after what made it: trained once, and never overwritten."""

    def __init__(self, plan: Plan, workspace: Path, train: Train, say: Callable[[str], object]) -> None:
        self._plan, self._workspace, self._train, self._say = plan, workspace, train, say

    def stem(self, params: Params, seed: int, purpose: Purpose) -> str:
        origin = [self._plan.jobs(params, purpose)[0].key, seed, self._plan.dataset.preparation.written()]
        return f"{file_stem(self._plan.study.name)}-{digest(origin)[:8]}"

    def path(self, params: Params, seed: int, purpose: Purpose) -> Path:
        return model_path(self._workspace, self.stem(params, seed, purpose))

    def get(self, params: Params, seed: int, purpose: Purpose) -> Model | None:
        """From its file, unless that is missing or damaged."""
        with suppress(InputError):
            return Model.load(path := self.path(params, seed, purpose))
        if not (network := self._train(params, seed, purpose)):
            return None
        Model.of(network, self._plan.settings(params), self._plan.dataset).save(path)
        return Model.load(path)

    def submit(self, model: Model, params: Params, seed: int, stem: str) -> Path | None:
        """Predict any unlabelled rows, by the model refitted on all labelled ones unless that diverges."""
        if (dataset := self._plan.dataset).unlabelled is None:
            return None
        path = self._workspace / "reports" / submission_name(stem, dataset)
        if refitted := self.get(params, seed, "refit"):
            self._say(f"The submission comes from a refit on all {len(dataset.labels):,} labelled rows.")
        return write_submission(refitted or model, dataset, path)

    def save_winner(self, revision: Revision, final: Trial) -> None:
        """Its first seed that did not diverge: a test score never picks it."""
        seed = final.seeds[int(final.diverged.argmin())]
        if final.diverged.all() or not (model := self.get(final.params, seed, "final")):
            revision.set("model", None)
            return
        saved = revision.get("model") or {}
        if saved.get("path") != (path := f"models/{self.path(final.params, seed, 'final').name}"):
            saved = {"path": path, **asdict(confusion(model, self._plan.dataset))}
        submission = self.submit(model, final.params, seed, revision.file_stem)
        revision.set("model", saved | {"submission": submission and f"reports/{submission.name}"})

"""The model that a study or `train` leaves, and its submission."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.files import file_stem
from nnlib.common.records import Params
from nnlib.common.workspace import model_path
from nnlib.core import Network
from nnlib.execution.folds import Purpose
from nnlib.models import Model, errors_of, submission_name, write_submission
from nnlib.search.plan import Plan
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial

Train = Callable[[Params, int, Purpose], Network | None]  # from a configuration and a seed; None if it diverges


class Models:
    """A workspace's models of one study. Each is named after what made it: trained once, and never overwritten."""

    def __init__(self, plan: Plan, workspace: Path, train: Train) -> None:
        self._plan, self._workspace, self._train = plan, workspace, train

    def stem(self, params: Params, seed: int, purpose: Purpose) -> str:
        dataset = self._plan.dataset
        origin = [self._plan.jobs(params, purpose)[0].key, seed, dataset.preparation.written(), dataset.classes]
        return f"{file_stem(self._plan.study.name)}-{digest(origin)[:8]}"

    def path(self, params: Params, seed: int, purpose: Purpose) -> Path:
        return model_path(self._workspace, self.stem(params, seed, purpose))

    def get(self, params: Params, seed: int, purpose: Purpose) -> Model | None:
        """From its file, unless that is missing or damaged."""
        with suppress(InputError):
            return Model.load(path := self.path(params, seed, purpose))
        if not (network := self._train(params, seed, purpose)):
            return None
        Model.of(network, self._plan.settings(params), self._plan.dataset, self._plan.data.fold(purpose).prepared).save(
            path
        )
        return Model.load(path)

    def submit(self, model: Model, params: Params, seed: int, stem: str) -> tuple[Path | None, bool]:
        """Predict any unlabelled rows, and say whether by a refit on all labelled ones: that might diverge."""
        if (dataset := self._plan.dataset).unlabelled is None:
            return None, False
        path, refitted = self._workspace / "reports" / submission_name(stem, dataset), self.get(params, seed, "refit")
        return write_submission(refitted or model, dataset, path), refitted is not None

    def save_winner(self, revision: Revision, final: Trial) -> None:
        """Its first seed that did not diverge: a test score never picks it. Cross-fitted, it learns from all rows."""
        at, dataset = int(final.diverged.argmin()), self._plan.dataset
        seed = final.seeds[at]
        purpose: Purpose = "refit" if dataset.folds > 1 else "final"
        if final.diverged.all() or not (model := self.get(final.params, seed, purpose)):
            revision.set("model", None)
            return
        saved: dict[str, object] = {"path": f"models/{self.path(final.params, seed, purpose).name}"}
        if dataset.classes:
            saved |= asdict(
                errors_of(np.exp(np.asarray(final.predictions)[at], dtype=float), dataset, dataset.scored_rows())
            )
        submission, saved["is_refitted"] = self.submit(model, final.params, seed, revision.file_stem)
        revision.set("model", saved | {"submission": submission and f"reports/{submission.name}"})

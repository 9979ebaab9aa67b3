"""The model that a study or `train` leaves, and its submission."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.influence import averaged
from nnlib.common.records import Params
from nnlib.common.system.files import file_stem
from nnlib.common.system.workspace import model_path
from nnlib.core import Network
from nnlib.execution.folds import Purpose
from nnlib.models import Model, errors_of, submission_name, write_submission
from nnlib.results.train_command import train_command
from nnlib.search.plan import Plan
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial

Train = Callable[[Params, Sequence[int], Purpose], list[Network | None]]  # one for each seed; None if it diverges


class Models:
    """A workspace's models of one study. Each is named after what made it: trained once, and never overwritten."""

    def __init__(self, plan: Plan, workspace: Path, train: Train, revision: Revision | None = None) -> None:
        self._plan, self._workspace, self._train, self._revision = plan, workspace, train, revision

    def stem(self, params: Params, seeds: Sequence[int], purpose: Purpose) -> str:
        dataset = self._plan.dataset
        origin = [self._plan.jobs(params, purpose)[0].key, *seeds, dataset.preparation.written(), dataset.classes]
        if self._revision and self._revision.about.fresh:
            origin.append(self._revision.about.fresh)
        return f"{file_stem(self._plan.study.name)}-{digest(origin)[:8]}"

    def path(self, params: Params, seeds: Sequence[int], purpose: Purpose) -> Path:
        return model_path(self._workspace, self.stem(params, seeds, purpose))

    def get(self, params: Params, seeds: Sequence[int], purpose: Purpose) -> Model | None:
        """With a network for each seed that does not diverge. From its file, unless that is missing or damaged."""
        plan, path = self._plan, self.path(params, seeds, purpose)
        if self._revision:
            self._revision.note_file(path)
        saved, missing = self._saved(params, seeds, purpose)
        if not missing:
            return saved
        networks = [*(saved.networks if saved else []), *filter(None, self._train(params, missing, purpose))]
        if not networks:
            return None
        settings = plan.settings(params)
        fold = plan.data.fold(purpose, seeds[0], share=settings.train_share)
        replace(Model.of(networks[0], settings, plan.dataset, fold.prepared), networks=networks).save(path)
        return Model.load(path)

    def submit(self, model: Model, params: Params, seeds: Sequence[int], stem: str) -> tuple[Path | None, bool]:
        """Predict any unlabelled rows, and say whether by a refit on all labelled ones: that might diverge."""
        if (dataset := self._plan.dataset).unlabelled is None:
            return None, False
        path, refitted = self._workspace / "reports" / submission_name(stem, dataset), self.get(params, seeds, "refit")
        path = write_submission(refitted or model, dataset, path)
        if self._revision:
            self._revision.note_file(path, path.read_bytes())
        return path, refitted is not None

    def save(self, revision: Revision) -> Trial | None:
        """The recommended option's model, with its submission, and one network of each other. Returns its final."""
        from nnlib.analysis.verdict import judge, recommended_option  # pandas and SciPy would delay the first trial
        from nnlib.store.tables import read_record

        record, finals = read_record(revision), {option: final for option, (_, final) in revision.chosen().items()}
        winner = recommended_option(record, judge(record, finals))
        saved = self._save_winner(revision, winner, finals[winner]) if winner else {}
        others = {option: self._save_first_seed(final) for option, final in finals.items() if option != winner}
        revision.set("model", saved | {"others": {option: path for option, path in others.items() if path}})
        return finals[winner] if winner else None

    @property
    def _purpose(self) -> Purpose:
        """Cross-fitted, a model learns from all rows."""
        return "refit" if self._plan.dataset.folds > 1 else "final"

    def _save_first_seed(self, final: Trial) -> str | None:
        seeds = [final.seeds[at] for at in np.flatnonzero(~final.diverged)[:1]]
        is_saved = seeds and self.get(final.params, seeds, self._purpose)
        return f"models/{self.path(final.params, seeds, self._purpose).name}" if is_saved else None

    def _save_winner(self, revision: Revision, option: str, final: Trial) -> dict[str, object]:
        """Its first seed that did not diverge, or all of those: a test score picks none."""
        dataset, purpose = self._plan.dataset, self._purpose
        members = np.flatnonzero(~final.diverged)[: None if self._plan.study.ensemble else 1]
        seeds = [final.seeds[at] for at in members]
        if not (model := self.get(final.params, seeds, purpose)):
            return {"networks": 0}
        saved: dict[str, object] = {"option": option, "path": f"models/{self.path(final.params, seeds, purpose).name}"}
        saved |= {"networks": len(model.networks), "command": train_command(self._plan, final.params)}
        if dataset.classes:
            probabilities = np.exp(averaged(np.asarray(final.predictions)[members[: len(model.networks)]]), dtype=float)
            saved |= asdict(errors_of(probabilities, dataset, dataset.scored_rows()))
        submission, saved["is_refitted"] = self.submit(model, final.params, seeds, revision.file_stem)
        return saved | {"submission": submission and f"reports/{submission.name}"}

    def _saved(self, params: Params, seeds: Sequence[int], purpose: Purpose) -> tuple[Model | None, Sequence[int]]:
        """The largest model that begins with the same seeds, and the seeds that it lacks."""
        for count in range(len(seeds), 0, -1):
            with suppress(InputError):
                return Model.load(self.path(params, seeds[:count], purpose)), seeds[count:]
        return None, seeds

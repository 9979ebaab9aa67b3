"""The record of a study: for each revision, one Optuna study of trials, one of finals, and one of outer folds."""

import json
import re
import time
import uuid
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import BaseStorage

from nnlib.common.errors import InputError, unknown
from nnlib.common.records import About
from nnlib.common.system.files import file_stem
from nnlib.common.system.workspace import checksum, journal_path
from nnlib.store.backends import Store, create_study
from nnlib.store.encoding import FORMAT, Stored, about_from, to_optuna, trial_from
from nnlib.store.migration import upgraded
from nnlib.store.trials import Trial


class Revision:
    """One definition on one dataset. Besides trials and finals it keeps notes, by key:

    about, recipe   the definition, as reports show it and as it can be run again
    last_run        Unix time
    search_seconds  spent so far, for a time budget
    scored          the rows that the finals predict, as in ScoredRows
    choice          the trials left out by the last run's budget; each final so far, as its option and the numbers of
                    its trial and of itself; and the settings that each outer fold chose
    model           the recommended option; its file and submission within the workspace, and what it gets wrong; the
                    other options' files
    baselines       each one's predictions
    importance      of each column, and the final that it was measured for
    files           every model and submission that it has had, by path within the workspace; a submission's checksum
    finished
    """

    def __init__(self, storage: BaseStorage, study: optuna.Study) -> None:
        self.reference = study.study_name
        self._storage, self._study = storage, study
        # Apart from the trials, so that Optuna's best trial is never a test score.
        self._finals_name, self._folds_name = f"{self.reference} finals", f"{self.reference} folds"
        contents = study.user_attrs, self._stored(self.reference), self._stored(self._finals_name)
        self._notes, *kinds = upgraded(self.reference, contents)
        self.about = about_from(self._notes["about"]["content"])
        self.trials, self.finals = ({number: trial_from(one, number) for number, one in kind.items()} for kind in kinds)

    @property
    def file_stem(self) -> str:
        """For its report: `shape`, then `shape@2`."""
        return file_stem(self.about.name) + (f"@{self.about.revision}" if self.about.revision > 1 else "")

    def add(self, trial: Trial) -> Trial:
        """Record a trial or a final, unless it is there. It goes in whole, so that a kill leaves none running."""
        if known := self._by_identity.get(_identity(trial)):
            return known
        self.set("finished", False)
        if trial.fold is not None:
            study, recorded = self._folds_study, self._of_folds
        elif trial.is_final:
            study, recorded = self._finals_study, self.finals
        else:
            self.set("choice", None)
            study, recorded = self._study, self.trials
        trial = replace(trial, number=next(reversed(recorded), -1) + 1)
        study.add_trial(to_optuna(trial, self.about, trial.values(study)))
        recorded[trial.number] = self._by_identity[_identity(trial)] = trial
        return trial

    def recorded(self) -> list[Trial]:
        return [*self.trials.values(), *self.finals.values(), *self._of_folds.values()]

    def counted(self) -> list[Trial]:
        """The trials of the last run, or all if that did not get as far as choosing."""
        left_out = set((self.get("choice") or {}).get("left_out", ()))
        return [trial for trial in self.trials.values() if trial.number not in left_out]

    def chosen(self) -> dict[str, tuple[Trial, Trial]]:
        """Each option's best trial and its final, as far as the finals have got."""
        finals = (self.get("choice") or {}).get("finals", ())
        return {option: (self.trials[best], self.finals[final]) for option, best, final in finals}

    def get(self, key: str, default: Any = None) -> Any:
        return self._notes.get(key, default)

    def set(self, key: str, value: Any) -> None:
        value = json.loads(json.dumps(value))
        if self._notes.get(key) != value:
            self._study.set_user_attr(key, value)
            self._notes[key] = value

    def note_file(self, path: Path, content: bytes = b"") -> None:
        """Remember a model or a submission as its own, to be removed with it."""
        self.set("files", self.get("files", {}) | {f"{path.parent.name}/{path.name}": checksum(content)})

    @property
    def study_names(self) -> list[str]:
        """Optuna's. Deleted in this order, they leave no finals for the next revision of this number to inherit."""
        return [self._finals_name, self._folds_name, self.reference]

    def _stored(self, name: str) -> dict[int, Stored]:
        try:
            trials = self._storage.get_all_trials(self._storage.get_study_id_from_name(name), deepcopy=False)
        except KeyError:
            return {}
        return {trial.number: trial.user_attrs for trial in trials if "scores" in trial.user_attrs}

    @cached_property
    def _by_identity(self) -> dict[object, Trial]:
        return {_identity(trial): trial for trial in self.recorded()}

    @cached_property
    def _of_folds(self) -> dict[int, Trial]:
        """The outer folds' own trials and finals. Only a search reads them."""
        return {number: trial_from(one, number) for number, one in self._stored(self._folds_name).items()}

    @cached_property
    def _folds_study(self) -> optuna.Study:
        directions = self.about.scoring.directions(self.about.trade_off)
        return create_study(directions, storage=self._storage, study_name=self._folds_name)

    @cached_property
    def _finals_study(self) -> optuna.Study:
        return create_study([self.about.scoring.direction], storage=self._storage, study_name=self._finals_name)


def _identity(trial: Trial) -> object:
    return trial.key, *trial.params.values(), trial.epochs_run, trial.seeds


def revisions(storage: BaseStorage, name: str | None = None) -> list[Revision]:
    """In the order in which they were last run."""
    found = []
    for reference in optuna.get_all_study_names(storage):
        stem, number = split_reference(reference)
        if number is not None and name in (None, stem):
            study = optuna.load_study(study_name=reference, storage=storage)
            if "about" in study.user_attrs:  # else it is someone else's, or was killed at birth
                found.append(Revision(storage, study))
    return sorted(found, key=lambda revision: revision.get("last_run", 0))


def begin(storage: BaseStorage, about: About, *, fresh: bool = False) -> tuple[Revision, list[Revision]]:
    """The revision for this definition and data, new if need be or if `fresh`, and the others of its name.

    Of several with the same definition it is the one whose number `about` has, or else the one that was run last.
    """
    known = revisions(storage, about.name)
    alike = [one for one in known if one.about.key == about.key]
    if alike and not fresh:
        revision = next((one for one in alike if one.about.revision == about.revision), alike[-1])
        kept = {name: getattr(revision.about, name) for name in ("revision", "versions", "fresh")}
        revision.about = about = replace(about, **kept)
        revision.set("about", {"format": FORMAT, "content": asdict(about)})
    else:
        number = 1 + max((one.about.revision for one in known), default=0)
        about = replace(about, revision=number, fresh=uuid.uuid4().hex[:8] if fresh else "")
        directions = about.scoring.directions(about.trade_off)
        study = create_study(directions, storage=storage, study_name=f"{about.name}@{about.revision}")
        study.set_user_attr("about", {"format": FORMAT, "content": asdict(about)})
        revision = Revision(storage, study)
    revision.set("last_run", time.time())
    return revision, [other for other in known if other is not revision]


def delete_revisions(store: Store, storage: BaseStorage, doomed: list[Revision]) -> None:
    """Of one name. A kill on the way leaves them unfinished, but readable."""
    known = set(optuna.get_all_study_names(storage))
    names = [name for revision in doomed for name in revision.study_names if name in known]
    if names and not store.url and known == set(names):
        journal_path(store.workspace, doomed[0].about.name).unlink()
        return
    for revision in doomed:
        for key in ("finished", "choice", "model"):
            revision.set(key, None)
    for name in names:
        optuna.delete_study(study_name=name, storage=storage)


def stored_revisions(store: Store, name: str | None = None) -> list[Revision]:
    with store.reading(name) as storages:
        return [revision for storage in storages for revision in revisions(storage, name)]


def find(store: Store, reference: str) -> Revision:
    """`shape@2`, or for a bare name the revision that was run last."""
    name, number = split_reference(reference)
    matches = [revision for revision in stored_revisions(store, name) if number in (None, revision.about.revision)]
    if matches:
        return matches[-1]
    if not (known := stored_revisions(store)):
        raise InputError(f"There is no study {reference!r}: nothing has been run in {store!r} yet.")
    raise unknown(
        "study", reference, dict.fromkeys(one.about.name if number is None else one.reference for one in known)
    )


def split_reference(reference: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.+)@([0-9]+)", reference)
    return (match[1], int(match[2])) if match else (reference, None)

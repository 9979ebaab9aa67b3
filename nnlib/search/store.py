"""The record of a study: for each revision, one Optuna study of trials and one of finals."""

import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import optuna
from optuna.storages import BaseStorage
from optuna.study import StudyDirection

from nnlib.common.errors import InputError, unknown
from nnlib.common.files import file_stem
from nnlib.common.records import About
from nnlib.search.encoding import FORMAT, about_from, from_optuna, to_optuna
from nnlib.search.storage import Storage
from nnlib.search.trials import Result, Trial


class Shelf:
    """Results by slot. Each is added whole, so that a kill leaves no trial running."""

    def __init__(self, storage: BaseStorage, name: str, about: About, directions: Sequence[StudyDirection]) -> None:
        self._storage, self._name, self._about, self._directions = storage, name, about, directions

    @cached_property
    def results(self) -> dict[str, Result]:
        try:
            trials = optuna.load_study(study_name=self._name, storage=self._storage).get_trials(deepcopy=False)
        except KeyError:
            trials = []
        results = (from_optuna(trial) for trial in trials if "scores" in trial.user_attrs)
        return {result.trial.slot: result for result in results}

    def add(self, result: Result) -> Result:
        number = len(self.results)
        self._study.add_trial(to_optuna(result, self._about, result.objectives(self._directions)))
        self._group_counts[result.group] += 1
        self.results[result.trial.slot] = replace(result, number=number)
        return self.results[result.trial.slot]

    def is_settled(self, trial: Trial) -> bool:
        """Whether it is here, with all that it was trained with."""
        result = self.results.get(trial.slot)
        return result is not None and self._group_counts[result.group] >= result.group_size

    @cached_property
    def _group_counts(self) -> Counter[str]:
        return Counter(result.group for result in self.results.values())

    @cached_property
    def _study(self) -> optuna.Study:
        return optuna.create_study(
            storage=self._storage, study_name=self._name, directions=self._directions, load_if_exists=True
        )


class Revision:
    """One definition on one dataset. Besides trials and finals it keeps notes, by key:

    about, recipe   the definition, as reports show it and as it can be run again
    last_run        Unix time
    probe:<work>    seconds an epoch: low, typical, high
    search_seconds  spent so far, for a time budget
    choice          the trials that counted, each option with the slots of its best trial and its final, and the winner
    model           the winner's file and submission within the workspace, and its portrait
    finished
    """

    def __init__(self, storage: BaseStorage, study: optuna.Study) -> None:
        self._study = study
        self._notes = study.user_attrs
        stored = self._notes["about"]
        if stored["format"] > FORMAT:
            raise InputError(
                f"{study.study_name} was stored in format {stored['format']} by a newer nnlib; "
                f"this one reads up to format {FORMAT}. Upgrade nnlib."
            )
        self.about = about_from(stored["content"])
        self.trials = Shelf(storage, study.study_name, self.about, study.directions)
        # Apart from the trials, so that Optuna's best trial is never a test score.
        self.finals = Shelf(storage, f"{study.study_name} finals", self.about, [StudyDirection.MAXIMIZE])

    @property
    def reference(self) -> str:
        return self._study.study_name

    @property
    def file_stem(self) -> str:
        """For its report: `shape`, then `shape@2`."""
        return file_stem(self.about.name) + (f"@{self.about.revision}" if self.about.revision > 1 else "")

    def timing(self, trial: Trial) -> list[float] | None:
        timing: list[float] | None = self.get(f"probe:{trial.work}")
        return timing

    def chosen(self) -> dict[str, tuple[Result, Result]]:
        """Each option's best trial and its final, as far as the finals have got."""
        return {
            option: (self.trials.results[trial], self.finals.results[final])
            for option, trial, final in (self.get("choice") or {}).get("finals", [])
            if final in self.finals.results
        }

    def get(self, key: str, default: Any = None) -> Any:
        return self._notes.get(key, default)

    def set(self, key: str, value: Any) -> None:
        value = json.loads(json.dumps(value))
        if self._notes.get(key) != value:
            self._study.set_user_attr(key, value)
            self._notes[key] = value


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


def begin(storage: BaseStorage, about: About, directions: Sequence[StudyDirection]) -> tuple[Revision, list[Revision]]:
    """The revision for this definition and data, new if need be, and the others of its name."""
    known = revisions(storage, about.name)
    same = next((revision.about for revision in known if revision.about.key == about.key), None)
    if same:
        about = replace(about, revision=same.revision, versions=same.versions)
    else:
        about = replace(about, revision=1 + max((revision.about.revision for revision in known), default=0))
    study = optuna.create_study(
        storage=storage, study_name=f"{about.name}@{about.revision}", directions=directions, load_if_exists=True
    )
    if about != same:
        study.set_user_attr("about", {"format": FORMAT, "content": asdict(about)})
    revision = Revision(storage, study)
    revision.set("last_run", time.time())
    return revision, [other for other in known if other.about.key != about.key]


def stored_revisions(storage: Storage, name: str | None = None) -> list[Revision]:
    with storage.reading(name) as storages:
        return [revision for one in storages for revision in revisions(one, name)]


def find(storage: Storage, reference: str) -> Revision:
    """`shape@2`, or for a bare name the revision that was run last."""
    name, number = split_reference(reference)
    matches = [revision for revision in stored_revisions(storage, name) if number in (None, revision.about.revision)]
    if matches:
        return matches[-1]
    if not (known := stored_revisions(storage)):
        raise InputError(f"There is no study {reference!r}: nothing has been run in {storage!r} yet.")
    raise unknown(
        "study", reference, dict.fromkeys(one.about.name if number is None else one.reference for one in known)
    )


def split_reference(reference: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.+)@([0-9]+)", reference)
    return (match[1], int(match[2])) if match else (reference, None)

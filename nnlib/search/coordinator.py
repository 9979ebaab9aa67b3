"""A study from its first trial to its saved model: search, choose on validation, train the finals."""

import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.files import file_stem
from nnlib.common.workspace import model_path
from nnlib.models import Model, confusion, submission_name, write_submission
from nnlib.search.estimate import finals_cost, trials_cost
from nnlib.search.jobs import Purpose
from nnlib.search.listener import Listener
from nnlib.search.probes import MOST_PROBES
from nnlib.search.problem import Problem
from nnlib.search.rounds import Rounds
from nnlib.search.runs import final_run, trial_run
from nnlib.search.selection import MOST_ACCURATE, best_of_each, pareto_front, recommend
from nnlib.search.store import Revision
from nnlib.search.trainer import Trainer
from nnlib.search.trials import Result, Trial, best_of


class Coordinator:
    def __init__(
        self, problem: Problem, revision: Revision, trainer: Trainer, workspace: Path, listener: Listener
    ) -> None:
        self._problem = problem
        self._revision = revision
        self._trainer = trainer
        self._workspace = workspace
        self._listener = listener

    def run(self) -> None:
        """Every step takes from the store what is there, so running again resumes."""
        rounds = Rounds(self._problem, self._revision.trials.results)
        results = self._search(rounds)
        if self._problem.study.trade_off:
            chosen = recommend(results)
            self._trainer.time_alone([result.trial for result in pareto_front(results)])
        elif self._problem.study.tune and not self._problem.study.compare:
            chosen = {MOST_ACCURATE: best_of(results)}
        else:
            chosen = best_of_each(rounds.options, results)
        winner = next(option for option, result in chosen.items() if result is best_of(chosen.values()))
        seeds = self._problem.study.final_seeds
        finals = {option: replace(best.trial, slot=f"{best.trial.slot} x{seeds}") for option, best in chosen.items()}
        choice = {
            "trials": sorted(result.number for result in results),
            "finals": [[option, best.trial.slot, finals[option].slot] for option, best in chosen.items()],
            "winner": winner,
        }
        self._revision.set("choice", choice)
        self._train_finals(finals, chosen, winner)
        self._save_model(self._revision.finals.results[finals[winner].slot])
        self._revision.set("finished", True)

    def _search(self, rounds: Rounds) -> list[Result]:
        revision, budget = self._revision, self._problem.study.time
        results: list[Result] = []
        kinds: set[str] = set()
        for trials in rounds:
            missing = [trial for trial in trials if trial.slot not in revision.trials.results]
            spent = revision.get("search_seconds", 0.0)
            if budget and results and spent >= budget and len(missing) == len(trials):
                break
            started = time.monotonic()
            kinds |= {trial.work for trial in trials}
            if missing:
                revision.set("choice", None)
                later = 0 if budget else max(0, rounds.expected() - len(results) - len(trials)) / len(trials)
                share = len(missing) / len(trials) + later
                self._listener.expecting(
                    share * trials_cost(self._problem, trials) + finals_cost(self._problem, trials)
                )
                if len(kinds) <= MOST_PROBES:
                    self._trainer.time_alone(trials)
            for group in self._trainer.results(trials, "trial"):
                self._listener.recorded([trial_run(revision, result) for result in group])
            results += [revision.trials.results[trial.slot] for trial in trials]
            if missing:
                revision.set("search_seconds", spent + time.monotonic() - started)
        if self._problem.study.halving:  # a smaller budget than before might hold only the losers of a contest
            contests = {result.group for result in results}
            return [result for result in revision.trials.results.values() if result.group in contests]
        return results

    def _train_finals(self, finals: dict[str, Trial], chosen: dict[str, Result], winner: str) -> None:
        options = {trial.slot: option for option, trial in finals.items()}
        trials = list(finals.values())
        self._trainer.time_alone(trials)
        if missing := [trial for trial in trials if trial.slot not in self._revision.finals.results]:
            self._listener.expecting(trials_cost(self._problem, missing, "final"))
        for group in self._trainer.results(trials, "final", model_of=finals[winner]):
            names = [options[final.trial.slot] for final in group]
            runs = [final_run(self._revision, *one, chosen[one[1]]) for one in zip(group, names, strict=True)]
            self._listener.recorded(runs)

    def _save_model(self, final: Result) -> None:
        """The winner's first seed that did not diverge: a test score never picks it."""
        dataset, seeds = self._problem.dataset, self._problem.design.seeds(final=True)
        sound = [seed for seed, diverged in zip(seeds, final.scores.diverged, strict=True) if not diverged]
        if not (sound and (model := self._model(final, sound[0], "final"))):
            self._revision.set("model", None)
            return
        saved = dict(self._revision.get("model") or {})
        if saved.get("path") != (path := self._model_path(final, "final")):
            saved = {"path": path, "portrait": asdict(confusion(model, dataset))}
        saved["submission"] = None
        if dataset.unlabelled is not None:
            wanted = self._workspace / "reports" / submission_name(self._revision.file_stem, dataset)
            refitted = self._model(final, seeds[0], "refit")
            saved["submission"] = f"reports/{write_submission(refitted or model, dataset, wanted).name}"
        self._revision.set("model", saved)

    def _model(self, final: Result, seed: int, purpose: Purpose) -> Model | None:
        """From its file, unless that is missing or damaged. None if it diverges."""
        path = self._workspace / self._model_path(final, purpose)
        with suppress(InputError):
            return Model.load(path)
        if not (network := self._trainer.network(final, seed, purpose)):
            return None
        Model.of(network, self._problem.settings(final.trial), self._problem.dataset).save(path)
        return Model.load(path)

    def _model_path(self, final: Result, purpose: Purpose) -> str:
        """Named after what made it, so that a model is trained once and never overwritten by another."""
        origin = digest([final.group, final.position, purpose, self._problem.dataset.scaling.written()])
        return f"models/{model_path(self._workspace, f'{file_stem(self._problem.study.name)}-{origin[:8]}').name}"

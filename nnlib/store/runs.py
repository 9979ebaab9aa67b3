"""Recorded trials as runs for MLflow: means over seeds, under readable names."""

import math
from collections import Counter
from dataclasses import replace

from nnlib.common.colours import option_colours
from nnlib.common.metrics import METRICS
from nnlib.common.records import About, Mark, Run, Standing
from nnlib.core.settings import applicable
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial, rounded

Colours = dict[str, str]  # by option


def stored_runs(revision: Revision) -> list[Run]:
    colours = _colours(revision)
    finals = [final_run(option, best, final, colours) for option, (best, final) in revision.chosen().items()]
    return [*(trial_run(revision.about, trial, colours) for trial in revision.trials.values()), *finals]


def standings(revision: Revision, recommended: str | None) -> dict[str, Standing]:
    """Of every trial and of the current finals, by their runs' keys."""
    colours, trials = _colours(revision), revision.trials.values()
    rivals = Counter(trial.option for trial in trials)
    found = {_trial_key(trial): _standing(trial, colours.get(trial.option, "")) for trial in trials}
    for option, (best, final) in revision.chosen().items():
        is_recommended, colour = option == recommended, colours[option]
        mark: Mark = "recommended" if is_recommended else "best of its option" if rivals[best.option] > 1 else ""
        found[_trial_key(best)] = _standing(best, colour, mark)
        found[_final_key(option, final)] = _standing(final, colour, mark if is_recommended else "")
    return found


def trial_run(about: About, trial: Trial, colours: Colours) -> Run:
    tuned = [f"{name}={trial.params[name]}" for name in about.tune if name in trial.params]
    name = " ".join([f"#{trial.number}", *([trial.option] if about.compare else []), *tuned])
    return _run(trial, name, "val", colours.get(trial.option, "") if about.compare else "")


def final_run(option: str, best: Trial, final: Trial, colours: Colours) -> Run:
    run = _run(final, f"final: {option}", "test", colours[option])
    params = run.params | {"trial": best.number}
    return replace(run, kind="final", key=_final_key(option, final), option=option, params=params)


def _colours(revision: Revision) -> Colours:
    """As in the report."""
    compared = [trial.option for trial in revision.counted()] if revision.about.compare else []
    return option_colours([*revision.chosen(), *compared])


def _standing(trial: Trial, colour: str, mark: Mark = "") -> Standing:
    return Standing(trial.order(is_chosen=bool(mark)), colour, mark)


def _trial_key(trial: Trial) -> str:
    return f"trial-{trial.number}"


def _final_key(option: str, final: Trial) -> str:
    return f"final-{final.number}-{option}"


def _run(trial: Trial, name: str, rows: str, colour: str) -> Run:
    means = {name: curve.mean(axis=0, dtype=float) for name, curve in trial.curves._asdict().items()}
    curves = {"train_loss": means["train_loss"]}
    curves |= {column: means[name] for column, name in METRICS[trial.metric].curves(rows).items()}
    curves |= {"solo_seconds": means["seconds"].cumsum()} if trial.epoch_seconds else {}
    summary = {"parameters": trial.parameters, "flops": trial.flops, "diverged_seeds": int(trial.diverged.sum())}
    return Run(
        kind="trial",
        key=_trial_key(trial),
        name=name,
        option=trial.option,
        status=trial.status,
        params={**applicable(trial.settings), **trial.final_params, "seeds": len(trial.seeds)},
        summary={name: float(value) for name, value in summary.items()},
        curves={name: [rounded(x) for x in curve.tolist() if math.isfinite(x)] for name, curve in curves.items()},
        started=trial.started,
        ended=trial.ended,
        standing=_standing(trial, colour),
    )

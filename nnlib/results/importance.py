"""Which of a table's columns matter: how much worse networks score, on rows new to them, once one is shuffled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from nnlib.analysis.estimates import Sample, score
from nnlib.common.influence import Array
from nnlib.common.records import Importance, Params, ScoredRows
from nnlib.core import Settings
from nnlib.core.network import Network
from nnlib.data import Dataset
from nnlib.data.splits import FOLDS
from nnlib.execution.folds import Fold
from nnlib.search.objective import Objective
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial

_PREDICTIONS = 100_000  # over all columns and shuffles: about a second's worth
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 1000, 5000, 5

Judge = tuple[Network, Settings, Fold]  # a network, and the fold whose scored rows it did not learn from


def record_importance(objective: Objective, revision: Revision, final: Trial) -> None:
    """Of the recommended option, unless the record has it."""
    if (revision.get("importance") or {}).get("final") == final.key:
        return
    by_fold = revision.get("choice")["folds"].get(revision.get("model").get("option"), ())
    judges = list(held_out_networks(objective, final.params, by_fold))
    measured = asdict(column_importance(objective.plan.dataset, judges)) if judges else None
    revision.set("importance", {"final": final.key, "measured": measured})


def held_out_networks(objective: Objective, params: Params, fold_params: Sequence[Params]) -> Iterator[Judge]:
    """Those of the winner's trial. Cross-fitted, each fold's first final, so that every row counts."""
    plan = objective.plan
    for outer, own in enumerate(fold_params):
        job = plan.jobs(own, "final", fold=outer)[0]
        for network in filter(None, objective.without(outer).networks(own, [job.seed], "final")):
            yield network, job.settings, plan.data.fold(*job.rows)
    if not fold_params:
        enough = math.ceil(_rows_wanted(plan.dataset) / len(plan.data.split("trial").scored))
        jobs = plan.jobs(params, "trial")[: min(enough, FOLDS)]  # further seeds would score the same rows again
        for job, found in zip(jobs, objective.networks(params, [job.seed for job in jobs], "trial"), strict=True):
            if found:
                yield found, job.settings, plan.data.fold(*job.rows)


def column_importance(dataset: Dataset, judges: Sequence[Judge]) -> Importance:
    """A column is shuffled as it was read, so all the inputs that are made of it move together."""
    random, metric, columns = np.random.default_rng(0), judges[0][2].metric, dataset.raw.schema.features
    picks = [
        random.permutation(fold.split.scored)[: math.ceil(_rows_wanted(dataset) / len(judges))] for *_, fold in judges
    ]
    rows = np.concatenate(picks)
    shuffles = int(np.clip(_PREDICTIONS // (columns * len(rows)), 1, _MOST_SHUFFLES))
    ends = np.cumsum([len(own) for own in picks])
    spans = [np.arange(end - len(own), end) for own, end in zip(picks, ends, strict=True)]
    donors = np.hstack([random.permuted(np.tile(span, (shuffles, 1)), axis=1) for span in spans])  # (shuffle, row)
    values, labels = dataset.raw.values[rows], dataset.labels[rows]

    def terms(tables: Array) -> Array:
        each = [_predictions(dataset, judge, tables[:, span]) for judge, span in zip(judges, spans, strict=True)]
        return metric.terms(np.concatenate(each, axis=1), labels)

    intact, sample, estimates = terms(values[None]), Sample(metric, ScoredRows(labels, dataset.groups[rows])), []
    for column in range(columns):
        tables = np.tile(values, (shuffles, 1, 1))
        tables[..., column] = values[donors, column]
        losses = metric.sign * (intact - terms(tables))
        # A row sways the mean twice: by the value that it gets, and by the one that it gives to another.
        given = np.take_along_axis(losses, np.argsort(donors), axis=1)
        estimates.append(score(losses + given - losses.mean(axis=1, keepdims=True), sample))
    names = list(dataset.raw.schema.columns or (f"feature {number + 1}" for number in range(columns)))
    # Where no prediction changed, nothing was lost on these rows, and that is all that is known.
    margins = [one.margin if one.row_variance else 0.0 for one in estimates]
    return Importance(names, [one.mean for one in estimates], margins, len(rows), shuffles)


def _rows_wanted(dataset: Dataset) -> int:
    return int(np.clip(_PREDICTIONS // dataset.raw.schema.features, _FEWEST_ROWS, _MOST_ROWS))


def _predictions(dataset: Dataset, judge: Judge, tables: Array) -> Array:
    """From raw values as (shuffle, row, column)."""
    network, settings, fold = judge
    inputs = fold.prepared.preparation.inputs(replace(dataset.raw, values=tables.reshape(-1, tables.shape[-1])))
    return fold.predictions(network.scores(inputs).reshape(*tables.shape[:2], -1), settings)

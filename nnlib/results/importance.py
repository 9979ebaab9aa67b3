"""Which of a table's columns matter: how much worse networks score, on rows new to them, once one is shuffled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nnlib.analysis.estimates import Sample, score
from nnlib.common.influence import Array
from nnlib.common.records import Importance, Params, ScoredRows
from nnlib.core import Settings
from nnlib.core.network import Network
from nnlib.data import Dataset
from nnlib.data.splits import FOLDS, Rows
from nnlib.data.tables.encoding import Encoding
from nnlib.execution.folds import Fold
from nnlib.search.objective import Objective
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial

_PREDICTIONS = 100_000  # over all columns and shuffles: about a second's worth
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 1000, 5000, 5


class Judge(NamedTuple):
    """A network, and the fold whose scored rows it did not learn from."""

    network: Network
    settings: Settings
    fold: Fold

    def predictions(self, rows: Rows, column: int | None, donors: Rows) -> Array:
        """For each shuffle, in which the rows take all of a column's inputs from their donors."""
        prepared = self.fold.prepared
        assert isinstance(prepared.preparation, Encoding), "only a table has columns"
        own = np.flatnonzero(prepared.preparation.sources == column)
        inputs = np.tile(prepared.inputs[rows], (len(donors), 1))
        inputs[:, own] = prepared.inputs[np.ix_(donors.ravel(), own)]
        return self.fold.predictions(self.network.scores(inputs).reshape(*donors.shape, -1), self.settings)


def record_importance(objective: Objective, revision: Revision, final: Trial) -> None:
    """Of the recommended option, unless the record has it."""
    if (revision.get("importance") or {}).get("final") == final.key:
        return
    by_fold = revision.get("choice")["folds"].get(revision.get("model").get("option"), ())
    judges = list(held_out_networks(objective, final.params, by_fold))
    with threadpool_limits(1):  # on such small products, BLAS's threads mostly wait for each other
        measured = asdict(column_importance(objective.plan.dataset, judges)) if judges else None
    revision.set("importance", {"final": final.key, "measured": measured})


def held_out_networks(objective: Objective, params: Params, fold_params: Sequence[Params]) -> Iterator[Judge]:
    """Those of the winner's trial. Cross-fitted, each fold's first final, so that every row counts."""
    plan = objective.plan
    for outer, own in enumerate(fold_params):
        job = plan.jobs(own, "final", fold=outer)[0]
        for network in filter(None, objective.without(outer).networks(own, [job.seed], "final")):
            yield Judge(network, job.settings, plan.data.fold(*job.rows))
    if not fold_params:
        enough = math.ceil(_rows_wanted(plan.dataset) / len(plan.data.split("trial").scored))
        jobs = plan.jobs(params, "trial")[: min(enough, FOLDS)]  # further seeds would score the same rows again
        for job, found in zip(jobs, objective.networks(params, [job.seed for job in jobs], "trial"), strict=True):
            if found:
                yield Judge(found, job.settings, plan.data.fold(*job.rows))


def column_importance(dataset: Dataset, judges: Sequence[Judge]) -> Importance:
    """Each network's rows are shuffled among themselves, and scored together with the others'."""
    random, metric, columns = np.random.default_rng(0), judges[0].fold.metric, dataset.raw.schema.features
    share = math.ceil(_rows_wanted(dataset) / len(judges))
    picks = [random.permutation(judge.fold.split.scored)[:share] for judge in judges]
    rows = np.concatenate(picks)
    shuffles = int(np.clip(_PREDICTIONS // (columns * len(rows)), 1, _MOST_SHUFFLES))
    donors = [random.permuted(np.tile(own, (shuffles, 1)), axis=1) for own in picks]  # each (shuffle, row)
    takers = np.argsort(np.hstack(donors))[:, np.argsort(np.argsort(rows))]  # the place that each row's value goes to

    def terms(column: int | None) -> Array:
        each = [judge.predictions(own, column, given) for judge, own, given in zip(judges, picks, donors, strict=True)]
        return metric.terms(np.concatenate(each, axis=1), dataset.labels[rows])

    intact, sample, estimates = terms(None), Sample(metric, ScoredRows(dataset.labels[rows], dataset.groups[rows])), []
    for column in range(columns):
        losses = metric.sign * (intact - terms(column))
        # A row sways the mean twice: by the value that it gets, and by the one that it gives to another.
        passed_on = np.take_along_axis(losses, takers, axis=1)
        estimates.append(score(losses + passed_on - losses.mean(axis=1, keepdims=True), sample))
    names = list(dataset.raw.schema.columns or (f"feature {number + 1}" for number in range(columns)))
    # Where no prediction changed, nothing was lost on these rows, and that is all that is known.
    margins = [one.margin if one.row_variance else 0.0 for one in estimates]
    return Importance(names, [one.mean for one in estimates], margins, len(rows), shuffles)


def _rows_wanted(dataset: Dataset) -> int:
    return int(np.clip(_PREDICTIONS // dataset.raw.schema.features, _FEWEST_ROWS, _MOST_ROWS))

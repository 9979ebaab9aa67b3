"""What a study will take, before any of it is trained or written."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from nnlib.common.errors import InputError
from nnlib.common.system import machine
from nnlib.core.settings import SETTINGS
from nnlib.data.splits import FOLDS
from nnlib.engine import Training
from nnlib.execution.costs import FLOPS_A_SECOND
from nnlib.execution.jobs import Job
from nnlib.search.definition.checks import check_conditions, check_size
from nnlib.search.definition.space import MOST_TRIALS
from nnlib.search.halving import SHARE_OF_EPOCHS
from nnlib.search.plan import Plan
from nnlib.search.rounds import Rounds

_BYTES_A_POINT = 200  # an epoch of one network: as arrays, as text in the store, and in the tables
_BYTES_A_PREDICTION = 12  # likewise
_PROCESS_BYTES = 600_000_000  # this process and MLflow's, with their libraries
_TIMED_NETWORKS = 8
_TIMED_COST = 0.02 * FLOPS_A_SECOND
_RECOMMENDATIONS = 3


@dataclass(frozen=True)
class Forecast:
    """For a whole study in a new workspace, without any widening. The seconds are those of training all epochs."""

    study: str
    trials: int
    networks: int
    seconds: float
    memory: int


def check_feasible(plan: Plan, memory: int, *, validates: bool = True) -> None:
    """Refuse a study if any network that it could try is impossible, or larger than a worker's `memory`."""
    study, dataset = plan.study, plan.dataset
    if set(plan.values_of("augment")) != {"none"} and dataset.image_shape is None:
        raise InputError(f"augment distorts images, but {dataset.name} holds other numbers.")
    check_conditions(plan.space)
    memory -= 2 * (dataset.train.inputs.nbytes + dataset.test.inputs.nbytes)  # as read, and as the workers hold it
    memory -= _fold_memory(plan, machine.cores()) if validates else 0
    names = [name for name, one in plan.space.dimensions.items() if one.bundles or SETTINGS[name].takes_memory]
    sizing = {name: plan.values_of(name) for name in names}
    if (layouts := math.prod(map(len, sizing.values()))) > MOST_TRIALS:
        raise InputError(f"The study allows {layouts:,} layouts; the limit is {MOST_TRIALS:,}.")
    for values in itertools.product(*sizing.values()):
        job = plan.jobs(params := dict(zip(sizing, values, strict=True)), "trial")[0]
        check_size(job.settings, plan.stated(params).get("parameters"), plan.costs.parameters(job.settings))
        if (needed := job.peak_memory) > memory:
            raise InputError(
                f"A network with hidden={job.settings.written()['hidden']} needs {machine.size_text(needed)} to train, "
                f"but {machine.size_text(max(memory, 0))} is free. Use fewer neurons, or a smaller batch_size."
            )
    trials = Rounds(plan).expected if study.trials or not study.time else 1
    finals = len(plan.space.options) * study.final_seeds
    needed = (
        _BYTES_A_POINT
        * (plan.searches * trials * study.seeds + dataset.folds * finals)
        * max(map(int, plan.values_of("epochs")))
    )
    needed += _BYTES_A_PREDICTION * finals * len(dataset.scored_rows()) * max(dataset.outputs, 4)
    if needed > machine.memory():
        raise InputError(
            f"The predictions and the curves of {trials:,} trials would take {machine.size_text(needed)}, "
            f"but {machine.size_text(machine.memory())} is free. Use fewer trials, seeds or epochs."
        )


def estimate(plan: Plan, workers: int) -> Forecast:
    """Plan the first round, time a few of its networks for some steps, and scale up."""
    study, rounds = plan.study, Rounds(plan)
    batch = next(iter(rounds))
    jobs = sorted((plan.jobs(params, "trial")[0] for params in batch), key=lambda job: -job.cost)
    timed = jobs[:: math.ceil(len(jobs) / _TIMED_NETWORKS)]
    pace = sum(job.until * _epoch_seconds(plan, job) for job in timed) / sum(job.cost for job in timed)
    network_seconds = pace * sum(job.cost for job in jobs) / len(jobs) / workers

    trained_share = 1 - 1 / FOLDS  # of the rows: the rest validate
    trial_seconds = network_seconds * study.seeds * trained_share * (SHARE_OF_EPOCHS if study.halving else 1)
    trials, trial_seconds = rounds.expected, trial_seconds * plan.searches
    if study.time:
        trials = min(trials, len(batch) * (1 + int(study.time / (trial_seconds * len(batch)))))
    options = min(_RECOMMENDATIONS, trials) if study.trade_off else len(plan.space.options)
    finals = study.final_seeds * options * plan.dataset.folds
    finals += (plan.dataset.folds > 1) * (options - 1 + (study.final_seeds if study.ensemble else 1))  # the models' own
    data_bytes = 3 * plan.data.examples.inputs.nbytes + _fold_memory(plan, workers)
    return Forecast(
        study=study.name,
        trials=trials,
        networks=plan.searches * trials * study.seeds + finals,
        seconds=trials * trial_seconds + finals * network_seconds,
        memory=workers * max(job.peak_memory for job in jobs) + data_bytes + _PROCESS_BYTES,
    )


def _fold_memory(plan: Plan, workers: int) -> int:
    """The prepared folds that are kept, and those that workers still train on."""
    each = plan.data.fold_bytes
    folds = plan.searches * plan.study.seeds + plan.dataset.folds
    is_shared = plan.values_of("train_share") == [1]  # else each seed of each share has rows of its own
    return int(min(folds * each if is_shared else math.inf, plan.data.room + workers * each))


def _epoch_seconds(plan: Plan, job: Job) -> float:
    """On a final's rows, from a few batches of them."""
    rows = plan.costs.train_rows(job.settings)
    some = min(rows, max(3 * job.settings.batch_rows(rows), int(rows * _TIMED_COST / job.epoch_cost)))
    picks = np.linspace(0, plan.costs.rows - 1, some).astype(np.intp)  # a file may be sorted by label
    training = Training(plan.data.examples, replace(job.settings, learning_rate=1e-3, epochs=2), 0, picks)
    training.advance(2)
    return float(training.curves.seconds[-1]) * rows / some  # the first epoch warms up

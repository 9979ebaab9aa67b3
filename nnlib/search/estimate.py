"""What a study will take, before any of it is trained or written."""

from collections.abc import Sequence
from dataclasses import dataclass

from nnlib.common import machine
from nnlib.common.errors import InputError
from nnlib.core import Stack
from nnlib.search.design import combinations, grid_size
from nnlib.search.dispatch import memory_of
from nnlib.search.halving import SHARE_OF_EPOCHS
from nnlib.search.jobs import Data, Job, Purpose
from nnlib.search.probes import probe
from nnlib.search.problem import Problem
from nnlib.search.rounds import Rounds
from nnlib.search.space import MOST_TRIALS
from nnlib.search.stacking import make_group, plan_groups, plan_jobs
from nnlib.search.trials import Trial
from nnlib.search.workers import PROCESS_BYTES

_SIZING = ("hidden", "width", "depth", "batch_size", "batch_norm", "optimizer")
_BYTES_A_POINT = 150  # an epoch of one network: as arrays, as text in the store, and in the tables
_PROBED_STACKS = 8
_RECOMMENDATIONS = 3


@dataclass(frozen=True)
class Estimate:
    """For a whole study in a new workspace, without any widening. The seconds are those of training."""

    study: str
    trials: int
    networks: int
    seconds: float
    memory: int


def check_feasible(problem: Problem, memory: int) -> None:
    """Refuse a study if any network that it could try is impossible or too large."""
    design = problem.design
    if set(design.values_of("augment")) != {"none"} and problem.dataset.image_shape is None:
        raise InputError(f"augment distorts images, but {problem.dataset.name} holds other numbers.")
    sizing = {name: dimension for name, dimension in (design.compare | design.tune).items() if name in _SIZING}
    if grid_size(sizing) > MOST_TRIALS:
        raise InputError(f"The study allows {grid_size(sizing):,} layouts; the limit is {MOST_TRIALS:,}.")
    for params in combinations(sizing):
        stack = Stack((design.settings(params),), (0,))
        if (needed := memory_of(problem.costs, stack)) > memory:
            raise InputError(
                f"A network with hidden={stack.shared.written()['hidden']} needs {machine.size_text(needed)} to train, "
                f"but {machine.size_text(max(memory, 0))} is free. Use fewer neurons, or a smaller batch_size."
            )
    study = problem.study
    trials = Rounds(problem, {}).expected() if study.trials or not study.time else 1
    points = (trials * study.seeds + study.final_seeds) * max(map(int, design.values_of("epochs")))
    if points * _BYTES_A_POINT > machine.memory():
        raise InputError(
            f"The curves of {trials:,} trials would take {machine.size_text(points * _BYTES_A_POINT)}, "
            f"but {machine.size_text(machine.memory())} is free. Use fewer trials, seeds or epochs."
        )


def estimate(problem: Problem, workers: int) -> Estimate:
    """Plan the first round, time a few of its stacks for some steps, and scale up."""
    study, costs = problem.study, problem.costs
    rounds = Rounds(problem, {})
    trials = next(iter(rounds))
    finals = _likely_finals(problem, trials)
    jobs = sorted(_jobs(problem, trials, "trial"), key=lambda job: -_cost(problem, job))
    probed = [job.stack for job in jobs[:: -(-len(jobs) // _PROBED_STACKS)]]
    timings = probe(Data.of(problem.dataset), probed)
    pace = sum(typical for _, typical, _ in timings) / sum(map(costs.stack_epoch_cost, probed)) / workers

    round_seconds = pace * trials_cost(problem, trials)
    count = rounds.expected()
    if study.time:
        count = min(count, len(trials) * (1 + int(study.time / round_seconds)))
    sizes = sorted(memory_of(costs, job.stack) for job in [*jobs, *_jobs(problem, finals, "final")])
    data = 2 * (problem.dataset.train.inputs.nbytes + problem.dataset.test.inputs.nbytes)
    return Estimate(
        study=study.name,
        trials=count,
        networks=count * study.seeds + len(finals) * study.final_seeds,
        seconds=round_seconds * count / len(trials) + pace * finals_cost(problem, trials),
        memory=sum(sizes[-workers:]) + data + (workers + 3) * PROCESS_BYTES,
    )


def trials_cost(problem: Problem, trials: Sequence[Trial], purpose: Purpose = "trial") -> float:
    cost = sum(_cost(problem, job) for job in _jobs(problem, trials, purpose))
    return cost * SHARE_OF_EPOCHS if purpose == "trial" and problem.study.halving else cost


def finals_cost(problem: Problem, trials: Sequence[Trial]) -> float:
    return trials_cost(problem, _likely_finals(problem, trials), "final")


def _likely_finals(problem: Problem, trials: Sequence[Trial]) -> list[Trial]:
    if problem.study.trade_off:
        return list(trials[:_RECOMMENDATIONS])
    return list({trial.option: trial for trial in trials}.values())


def _jobs(problem: Problem, trials: Sequence[Trial], purpose: Purpose) -> list[Job]:
    groups = (make_group(problem, mates, purpose) for mates in plan_groups(problem, trials, purpose))
    return [job for group in groups for job in plan_jobs(problem, group)]


def _cost(problem: Problem, job: Job) -> float:
    return job.until * problem.costs.stack_epoch_cost(job.stack)

"""Every sentence is true of its own figures."""

from dataclasses import replace

import numpy as np
import pytest

from nnlib.analysis import analyse
from nnlib.analysis.effects import score_grid
from nnlib.common.metrics import METRICS
from nnlib.common.records import Axis
from tests.analysis.claims import check
from tests.analysis.rescored import rescored
from tests.analysis.synthetic import LONG, RATES, SHAPES, WIDE_SEARCH, study, with_model

COMPARED = [
    SHAPES,
    {"activation": Axis(["tanh", "relu"])},
    {"activation": Axis([f"{name} {name}" for name in LONG[:7]])},
    {"batch_size": Axis([1, 2, 4, 8, 16, 32, 64])},
    {"batch_norm": Axis([False, True]), "dropout": Axis([0.0, 0.5])},
    {},
]


def simulated(seed):
    """Near ties, exact ties, failures, diverged options, and test rows that disagree with validation."""
    random = np.random.default_rng(seed)
    compare, name = COMPARED[seed % len(COMPARED)], list(METRICS)[seed % len(METRICS)]
    top, spread = random.choice([0.6, 0.93, 0.99]), random.choice([0, 0.005, 0.05, 0.3])
    trade_off = not compare and bool(random.integers(2))
    record = study(
        compare,
        [{}, RATES][random.integers(2)] if compare else WIDE_SEARCH,
        lambda _: np.round(max(top - spread * random.exponential(), 0.1), 3) * (random.random() > 0.05),
        seconds=lambda _: random.choice([0.001, 0.002, 0.03]),
        seed_noise=random.choice([0, 0.003, 0.03]),
        rows=random.choice([25, 300]),
        sampled=0 if compare else 12,
        fixed={"epochs": 6},
        trade_off=trade_off,
        final_seeds=random.choice([1, 3, 10]),
    )
    sound = list(record.finals["option"][record.finals["diverged_seeds"] == 0])
    if random.random() < 0.3:
        record = with_model(
            replace(
                record, correct=record.correct | dict(zip(sound, map(record.correct.get, sound[::-1]), strict=True))
            )
        )
    record = record if name == "accuracy" else rescored(record, name)
    target = float(f"{record.final_curves[record.about.scoring.test].median():.2g}") if random.random() < 0.3 else None
    return replace(record, about=replace(record.about, target=target))


@pytest.mark.parametrize("seed", range(3 * len(METRICS)))
def test_in_simulated_studies_of_every_metric(seed):
    check(analyse(simulated(seed)))


def test_effects_leave_out_pruned_trials_and_are_those_of_the_heat_map():
    rates = {"learning_rate": Axis([], 0.001, 1, log=True)}
    record = study(tune=rates, sampled=24, fixed={"epochs": 2}, halving=True)
    is_pruned = record.trials["learning_rate"] < 0.01
    record.trials.loc[is_pruned, ["status", "val_accuracy"]] = ["pruned", 0.2]
    findings = analyse(record)
    cells = score_grid(record, record.trials["option"], "learning_rate")
    assert cells.min(axis=None) > 0.6
    assert findings.effects.set_index("setting")["effect"].to_dict() == pytest.approx(
        {"hidden": np.ptp(cells.max(axis=1)), "learning_rate": (cells.max(axis=1) - cells.min(axis=1)).mean()}
    )


@pytest.fixture(scope="module")
def findings():
    return analyse(study(fixed={"epochs": 2}))


@pytest.mark.parametrize(
    ("true", "false"),
    [("Use 20x1", "Use 10x2"), ("with 9", "with 8"), ("by ", "by 1"), ("and 4x5", "and 20x1"), ("wins", "won")],
)
def test_the_checker_catches_a_false_sentence(true, false, findings):
    with pytest.raises(AssertionError):
        check(replace(findings, sentences=[sentence.replace(true, false) for sentence in findings.sentences]))

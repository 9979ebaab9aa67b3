"""Made-up study records of every shape, from a rule that gives each configuration's accuracy."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from nnlib.analysis.verdict import judge, recommended_option
from nnlib.common.records import About, Axis, DataFacts, ErrorAnalysis, Mistake, StudyRecord

FIXED = {
    "hidden": "20x1",
    "activation": "tanh",
    "learning_rate": 0.05,
    "optimizer": "sgd",
    "batch_size": 8,
    "epochs": 20,
    "batch_norm": False,
    "dropout": 0.0,
    "weight_decay": 0.0,
}
SHAPES = {"hidden": Axis(["20x1", "10x2", "5x4", "4x5"])}
RATES = {"learning_rate": Axis([0.01, 0.03, 0.1], 0.01, 0.1, log=True)}
TRIAL_COLUMNS = [
    *("trial", "option", "status", "val_accuracy", "diverged_seeds", "epochs_trained", "parameters", "flops", "cost"),
    *("memory", "epoch_seconds", "epoch_seconds_low", "epoch_seconds_high", "widening", "on_front"),
]


def by_shape(settings):
    """Shallower is better, and so is the middle rate."""
    shape = {"10x2": 0.86, "5x4": 0.8, "4x5": 0.7}.get(settings["hidden"], 0.93)
    return shape - 0.02 * abs(np.log(settings["learning_rate"] / 0.03))


def study(
    compare=SHAPES,
    tune=RATES,
    skill=by_shape,
    *,
    seconds=lambda settings: 0.002,
    pace=2.0,
    seed_noise=0.003,
    rows=600,
    sampled=0,
    classes=tuple("0123456789"),
    pictures=True,
    finals=None,
    **about,
):
    """`skill` gives a configuration's accuracy, 0 meaning that it diverges. `finals` keeps only the first so many."""
    random = np.random.default_rng(0)
    about = _about(compare, tune, rows, classes, sampled, about)
    trials = _trials(about, skill, seconds, sampled, random)
    trials["rank"] = trials["val_accuracy"].rank(method="first", ascending=False).astype(int)
    chosen = trials.loc[trials.groupby("option", sort=False)["val_accuracy"].idxmax()].reset_index(drop=True)
    if not compare:
        chosen["option"] = "most accurate"
    if about.trade_off:
        cheapest = trials.loc[[trials["cost"].idxmin()]].assign(option="fastest within a point, best balance")
        chosen = pd.concat([chosen, cheapest], ignore_index=True)
    chosen = chosen.iloc[:finals].assign(diverged_seeds=lambda f: (f["val_accuracy"] == 0) * about.final_seeds)

    trials["chosen"], chosen["chosen"] = trials["trial"].isin(chosen["trial"]), True

    difficulty = random.permutation(rows) / rows
    correct = {}
    for final in chosen.itertuples():
        ability = final.val_accuracy + random.normal(0, seed_noise, (about.final_seeds, 1))
        wobble = random.normal(0, 3 * seed_noise, (about.final_seeds, rows))
        correct[final.option] = (difficulty + wobble < ability) & (final.val_accuracy > 0)
    test_scores = {option: right.mean(axis=1) for option, right in correct.items()}
    val_scores = {final.option: [final.val_accuracy] * about.seeds for final in chosen.itertuples()}
    trial_seeds = trials[["trial", "val_accuracy"]].merge(pd.DataFrame({"seed": range(about.seeds)}), how="cross")
    trial_seeds["val_accuracy"] += seed_noise * (trial_seeds["seed"] - (about.seeds - 1) / 2)
    has_model = len(chosen) and chosen["val_accuracy"].max() > 0
    record = StudyRecord(
        about=about,
        finished=finals is None,
        trials=trials,
        trial_seeds=trial_seeds,
        finals=chosen,
        final_curves=_curves(about, chosen, test_scores, pace, "test_accuracy").drop(columns="val_loss"),
        tuning_curves=_curves(about, chosen, val_scores, pace, "val_accuracy"),
        correct=correct,
        winner=None,
        errors=error_analysis(classes, pictures) if has_model else None,
    )
    return with_model(record)


def with_model(record):
    """As a finished study leaves it: with the recommended option saved."""
    if not record.finished:
        return record
    return replace(record, winner=recommended_option(record, judge(record, record.finals["option"])))


def error_analysis(classes, pictures=True):
    random = np.random.default_rng(0)
    confusion = random.poisson(0.4, (len(classes), len(classes))) + 50 * np.eye(len(classes), dtype=int) + 1
    picture = random.integers(0, 256, (8, 8)).tolist() if pictures else None
    mistakes = [Mistake(row, classes[0], classes[-1], 1 - row / 50, picture) for row in range(1, 13)]
    return ErrorAnalysis(confusion.tolist(), mistakes)


def _about(compare, tune, rows, classes, sampled, overrides):
    fixed = FIXED | overrides.pop("fixed", {})
    values = {
        "name": "shape",
        "revision": 1,
        "key": "0" * 16,
        "question": "One wide layer, or several narrow ones?",
        "title": "",
        "author": "",
        "notes": "",
        "data": DataFacts("digits", "f" * 16, 1200, rows, 64, list(classes), 1 / len(classes), []),
        "compare": compare,
        "tune": tune,
        "fixed": {name: value for name, value in fixed.items() if name not in compare | tune},
        "seed": 0,
        "seeds": 5,
        "final_seeds": 10,
        "validation_rows": 240,
        "sampler": "tpe" if sampled else "grid",
        "halving": False,
        "trade_off": False,
        "target": None,
        "command": "nnlib run shape",
        "versions": {"numpy": np.__version__},
        "activation_curves": {"tanh": np.tanh(np.linspace(-4, 4, 41)).tolist()},
    }
    return About(**values | overrides)


def _trials(about, skill, seconds, sampled, random):
    def draw(axis):
        if axis.values:
            return axis.values[random.integers(len(axis.values))]
        return float(np.exp(random.uniform(np.log(axis.low), np.log(axis.high))))

    rows = []
    for option in itertools.product(*(axis.values for axis in about.compare.values())):
        drawn = [[draw(axis) for axis in about.tune.values()] for _ in range(sampled)]
        for tuned in drawn or itertools.product(*(axis.values for axis in about.tune.values())):
            varied = dict(zip(about.compare | about.tune, [*option, *tuned], strict=True))
            settings = about.fixed | varied
            score, time = skill(settings), seconds(settings)
            ranges = [(axis, varied[name]) for name, axis in (about.compare | about.tune).items() if axis.high]
            facts = [
                *(len(rows), ", ".join(map(str, option)) or "all", "complete" if score else "diverged", score),
                *(0 if score else about.seeds, settings["epochs"], 1510, time * 1e10, time * 1e10, 2e6),
                *(time, 0.95 * time, 1.05 * time, int(any(value > axis.high for axis, value in ranges)), False),
            ]
            rows.append(dict(zip(TRIAL_COLUMNS, facts, strict=True)) | varied)
    trials = pd.DataFrame(rows)
    by_cost = trials.sort_values(["cost", "val_accuracy"], ascending=[True, False])["val_accuracy"]
    return trials.assign(on_front=about.trade_off & (by_cost > by_cost.cummax().shift(fill_value=0)))


def _curves(about, finals, scores, pace, name):
    rows = []
    for final in finals.itertuples():
        epochs = np.arange(1, final.epochs_trained + 1)
        progress = (1 - np.exp(-epochs / pace)) / (1 - np.exp(-epochs[-1] / pace))
        for seed, score in enumerate(scores[final.option]):
            accuracy = about.data.chance + (score - about.data.chance) * progress if score else 0.0 * progress
            loss = 2.6 - 2.5 * accuracy if score else np.nan * progress
            rows += zip(itertools.repeat(final.option), itertools.repeat(seed), epochs, loss / 2, loss, accuracy)
    return pd.DataFrame(rows, columns=["option", "seed", "epoch", "train_loss", "val_loss", name])


def _pruned():
    record = study(tune={"learning_rate": Axis([], 0.001, 1, log=True)}, sampled=12, halving=True)
    losers = ~record.trials["trial"].isin(record.finals["trial"])
    record.trials.loc[losers, ["status", "epochs_trained", "epoch_seconds"]] = ["pruned", 3, np.nan]
    record.trials["rank"] = (record.trials["rank"] + losers * len(losers)).rank().astype(int)
    return record


def _no_trials():
    record = study(finals=0)
    return StudyRecord(**vars(record) | {"trials": record.trials[:0], "trial_seeds": record.trial_seeds[:0]})


HOSTILE = "=<script>alert(1)</script> $\\frac{ & 猫\x07"
LONG = [f"{index} is an activation with a really quite unreasonably long name" for index in range(20)]
WIDE_SEARCH = {
    "width": Axis([8, 16, 32, 64]),
    "depth": Axis([1, 2, 3]),
    "activation": Axis(["tanh", "relu"]),
    "epochs": Axis([5, 10, 20]),
    "learning_rate": Axis([], 0.001, 1, log=True),
}


def efficiency(trials=60):
    return study(
        {},
        WIDE_SEARCH,
        lambda s: by_shape(s) - 1 / s["width"] + 0.01 * s["depth"],
        seconds=lambda s: 1e-4 * s["width"] * s["depth"],
        sampled=trials,
        trade_off=True,
    )


def widened():
    rates = [round(rate, 2) for rate in np.linspace(0.01, 0.1, 10)] + [0.15, 0.22, 0.32, 0.46, 0.68, 1.0]
    return study(
        {"learning_rate": Axis(rates, 0.01, 0.1)}, {}, lambda s: 0.95 - 0.06 * abs(np.log(s["learning_rate"] / 0.32))
    )


EVERY_SHAPE = {
    "usual": study,
    "one option": lambda: study({"hidden": Axis(["20x1"])}),
    "twenty long options": lambda: study({"activation": Axis(LONG)}, classes=[f"class {n}" for n in range(100)]),
    "two compared": lambda: study(SHAPES | {"batch_norm": Axis([False, True])}, target=0.9),
    "mixed values": lambda: study({"batch_size": Axis([8, 32, "all"])}, {"batch_norm": Axis([False, True])}),
    "widened": widened,
    "nothing compared": lambda: study({}, classes=["no", "yes"], pictures=False),
    "nothing varied": lambda: study({}, {}, fixed={"epochs": 1}),
    "trade-off": efficiency,
    "one seed": lambda: study(seeds=1, final_seeds=1),
    "all diverged": lambda: study(skill=lambda settings: 0.0),
    "identical": lambda: study(skill=lambda settings: 1.0, seed_noise=0),
    "pruned": _pruned,
    "some finals": lambda: study(finals=2),
    "no finals": lambda: study(finals=0),
    "no trials": _no_trials,
    "hostile": lambda: study(
        {"activation": Axis([HOSTILE, "_tanh"])},
        classes=[HOSTILE, "$b$"],
        activation_curves={HOSTILE: [0, 1, 2], "_tanh": [-1, 0, 1]},
        **dict.fromkeys(["name", "question", "title", "author", "notes", "command"], HOSTILE),
    ),
}

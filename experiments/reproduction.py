"""What the reproductions share: three seeds of each recipe, set beside the published figure."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nnlib import load_dataset, publish_experiment, train

SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Recipe:
    name: str
    published: float
    settings: dict[str, Any]
    is_best_of_three: bool = False  # what was published; ours is then given in both ways


def reproduce(name: str, title: str, recipes: list[Recipe], notes: str, data: Any = "mnist", test: Any = None) -> None:
    dataset = load_dataset(data, test)
    rows, curves, findings = [], [], []
    for recipe in recipes:
        runs = [train(dataset, name=name, seed=seed, report=False, **recipe.settings) for seed in SEEDS]
        curves += [run.record.curves.assign(network=recipe.name, seed=run.record.seed) for run in runs]
        accuracy = {f"accuracy, seed {run.record.seed}": run.test_accuracy for run in runs}
        mean = sum(accuracy.values()) / len(runs)
        seconds = sum(run.record.curves["epoch_seconds"].sum() for run in runs) / len(runs)
        best = f" and {max(accuracy.values()):.2%} at best" if recipe.is_best_of_three else ""
        findings.append(f"{recipe.name} gets {mean:.2%} on average{best}, where {recipe.published:.1%} was published")
        rows.append(
            {"network": recipe.name, "published accuracy": recipe.published, "mean accuracy": mean}
            | accuracy
            | {"seconds a network": round(seconds, 1)}
        )
    answer = f"Test accuracy over {len(SEEDS)} seeds: {'; '.join(findings)}."
    tidy = pd.concat(curves)[["network", "seed", "epoch", "test_accuracy"]]
    publish_experiment(name, title, answer, pd.DataFrame(rows), tidy, notes)

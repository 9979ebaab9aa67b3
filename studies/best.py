"""What `nnlib run --data FILE` runs. The recipes were chosen on validation rows, and are in order of promise."""

from typing import Any

from nnlib import Study
from nnlib.common.metrics import choose_metric
from nnlib.data import Dataset
from nnlib.search.budget import Recipes, within_budget

ADAMW = {"optimizer": "adamw", "beta2": 0.95, "weight_decay": 0.02}
ANNEALED = {"schedule": "cosine_by_step", "warmup": 0.05}
SCALED = {"input_scales": True, "layer_rates": "fan_in", "learning_rate": 0.06}  # after RealMLP


def for_table(data: Dataset) -> tuple[Recipes, dict[str, Any]]:
    rows = len(data.train)
    width, epochs = 128 if rows < 20_000 else 256, 160 if rows < 2000 else 80
    deep, wide = SCALED | {"hidden": f"{width}x3"}, {"hidden": f"{2 * width}x2", "dropout": 0.1}
    recipes = {
        "binned": deep | {"bins": 16},
        "wide": wide | ANNEALED | {"learning_rate": 0.006},
        "finely binned": deep | {"bins": 48, "dropout": 0.05},
        "regularised": deep | ANNEALED | {"activation": "selu", "dropout": 0.2},
        "coarsely binned": deep | {"bins": 4, "dropout": 0.05},
        "wide and scaled": wide | SCALED,
        "binned with dropout": deep | {"bins": 16, "dropout": 0.15},
        "binned and annealed": deep | ANNEALED | {"bins": 16, "dropout": 0.1, "learning_rate": 0.15},
    }
    recipes = {name: {"activation": "mish"} | recipe for name, recipe in recipes.items()}
    batch_size = min(max(rows // 8, 4), 64) if rows < 2000 else 128 if rows < 20_000 else 256
    stopping = {"ema_decay": 0.99 if rows < 20_000 else 0.998, "early_stopping": True, "patience": epochs // 4}
    return recipes, ADAMW | {"init": "lecun", "batch_size": batch_size, "epochs": epochs} | stopping


def for_images(data: Dataset) -> tuple[Recipes, dict[str, Any]]:
    recipes: Recipes = {"elastic": {"augment": "elastic"}, "plain": {"dropout": 0.1}, "affine": {"augment": "affine"}}
    few = {"hidden": "256x2", "batch_size": 32, "epochs": 100}
    many = {"hidden": "512x2", "batch_size": 256, "epochs": 50}
    size = few if len(data.train) < 5000 else many
    return recipes, ADAMW | ANNEALED | size | {"batch_norm": True, "learning_rate": 0.003}


def for_data(data: Dataset, study: Study) -> dict[str, Any]:
    recipes, fixed = for_images(data) if data.image_shape else for_table(data)
    if len(data.classes) > 2 and choose_metric(study.metric, data.task, data.train.labels).name != "log_loss":
        fixed["label_smoothing"] = 0.02  # more, or for two classes, mostly makes the probabilities timid
    question = study.question if data.name == "arrays" else study.question.replace("this data", data.name)
    return within_budget(data, recipes, fixed, study) | {"question": question}


study = Study(
    "best",
    question="What is the best network for this data, and is it worth it?",
    for_data=for_data,
    ensemble=True,
    baselines=True,
)

if __name__ == "__main__":
    study.main()

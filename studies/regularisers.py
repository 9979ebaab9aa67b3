"""Four regularisers on MNIST, alone and together, each at its best rate. Without decay, AdamW is Adam."""

from nnlib import Study

regularisers = {
    "dropout": {"dropout": 0.2},
    "weight decay": {"weight_decay": 0.05},
    "label smoothing": {"label_smoothing": 0.1},
    "weight average": {"ema_decay": 0.999},
}
together = {name: value for bundle in regularisers.values() for name, value in bundle.items()}

study = Study(
    "regularisers",
    question="Which regulariser helps most, and do they add up?",
    data="mnist",
    compare={"regulariser": {"none": {}, **regularisers, "all four": together}},
    tune={"learning_rate": [0.001, 0.003, 0.01]},
    fixed={"hidden": 256, "activation": "relu", "optimizer": "adamw", "batch_size": 128, "epochs": 16},
    seeds=1,
)

if __name__ == "__main__":
    study.main()

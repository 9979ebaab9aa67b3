"""Chooses, on validation, the settings with which experiments/simard.py trains 784-800-10."""

from nnlib import Study

study = Study(
    "best-mlp",
    question="How far do distorted training images take a plain MLP?",
    data="mnist",
    compare={"augment": ["none", "affine", "elastic"]},
    tune={"learning_rate": [0.001, 0.002, 0.004]},
    fixed={
        "hidden": 800,
        "activation": "relu",
        "optimizer": "adam",
        "schedule": "cosine",
        "batch_size": 128,
        "epochs": 60,
    },
    seeds=1,
    final_seeds=3,
)

if __name__ == "__main__":
    study.main()

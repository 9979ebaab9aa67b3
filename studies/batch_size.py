"""Four batch sizes on MNIST, each at its best rate: a larger batch wants a larger one."""

from nnlib import Study

study = Study(
    "batch-size",
    question="Which batch size works best?",
    data="mnist",
    compare={"batch_size": [16, 32, 128, 256]},
    tune={"learning_rate": [0.03, 0.1, 0.3, 0.6, 1.0]},
    fixed={"hidden": 100, "activation": "relu", "optimizer": "sgd", "epochs": 10},
    seeds=3,
)

if __name__ == "__main__":
    study.main()

"""Three optimizers on MNIST. Their best rates lie far apart, so the range is wide."""

from nnlib import Range, Study

study = Study(
    "optimizer",
    question="SGD, Adam or RMSprop?",
    data="mnist",
    compare={"optimizer": ["sgd", "adam", "rmsprop"]},
    tune={"learning_rate": Range(0.0003, 1.0, points=8)},
    fixed={"hidden": 100, "activation": "relu", "batch_size": 128, "epochs": 10},
    seeds=3,
)

if __name__ == "__main__":
    study.main()

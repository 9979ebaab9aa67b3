"""One hidden layer, from tiny to enormous."""

from nnlib import Range, Study

study = Study(
    "width",
    question="One hidden layer of 10, 1000 or 10000 neurons: does wider mean better?",
    data="digits",
    compare={"hidden": [10, 1000, 10000]},
    tune={"learning_rate": Range(0.01, 0.1, points=3)},
    fixed={"activation": "tanh", "optimizer": "sgd", "batch_size": 32, "epochs": 30},
    seeds=3,
)

if __name__ == "__main__":
    study.main()

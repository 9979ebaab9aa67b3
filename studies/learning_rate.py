"""Ten rates, with an update after every example. Where an edge scores as well as the best, the range widens."""

from nnlib import Range, Study

study = Study(
    "learning-rate",
    question="How much does the learning rate matter, and which is best?",
    data="digits",
    compare={"learning_rate": Range(0.01, 0.1, points=10)},
    fixed={"hidden": "20x1", "activation": "sigmoid", "optimizer": "sgd", "batch_size": 1, "epochs": 30},
    seeds=5,
    widen=2,
)

if __name__ == "__main__":
    study.main()

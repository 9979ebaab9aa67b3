"""Five activations in one layer of twenty neurons, each at its best rate."""

from nnlib import Range, Study

study = Study(
    "activation",
    question="Which activation function works best?",
    data="digits",
    compare={"activation": ["sigmoid", "tanh", "isru", "hardtanh", "relu"]},
    tune={"learning_rate": Range(0.01, 0.1, points=10)},
    fixed={"hidden": "20x1", "optimizer": "sgd", "batch_size": 8, "epochs": 60},
    seeds=5,
)

if __name__ == "__main__":
    study.main()

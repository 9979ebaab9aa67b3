"""The depths of the study `shape`, each as wide as makes it as large as one layer of twenty neurons."""

from nnlib import Range, Study

study = Study(
    "depth",
    question="With the same number of parameters: one wide layer, or several narrow ones?",
    data="digits",
    compare={"depth": [1, 2, 4, 5]},
    tune={"activation": ["sigmoid", "tanh", "isru", "hardtanh"], "learning_rate": Range(0.01, 0.1, points=10)},
    fixed={"parameters": 1510, "optimizer": "sgd", "batch_size": 8, "epochs": 60},
    seeds=5,
)

if __name__ == "__main__":
    study.main()

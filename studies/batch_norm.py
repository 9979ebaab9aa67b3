"""Three sigmoid layers on MNIST, with and without batch normalisation, timed to 97%."""

from nnlib import Range, Study

study = Study(
    "batch-norm",
    question="Does batch normalisation make a network converge sooner?",
    data="mnist",
    compare={"batch_norm": [False, True]},
    tune={"learning_rate": Range(0.1, 6.4, points=7)},
    fixed={"hidden": "100x3", "activation": "sigmoid", "optimizer": "sgd", "batch_size": 64, "epochs": 15},
    seeds=3,
    target=0.97,
)

if __name__ == "__main__":
    study.main()

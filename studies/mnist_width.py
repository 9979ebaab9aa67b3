"""One hidden layer of sigmoid units on MNIST: accuracy, time and memory."""

from nnlib import Study

study = Study(
    "mnist-width",
    question="10, 1000 or 10000 sigmoid units: what does width buy, and what does it cost?",
    data="mnist",
    compare={"hidden": [10, 1000, 10000]},
    tune={"learning_rate": [0.001, 0.003, 0.01]},
    fixed={"activation": "sigmoid", "optimizer": "adam", "batch_size": 128, "epochs": 5},
    seeds=1,
    final_seeds=3,
)

if __name__ == "__main__":
    study.main()

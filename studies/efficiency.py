"""Depth, width, activation and rate, searched together for score against cost."""

from nnlib import Range, Study

study = Study(
    "efficiency",
    question="Which network best balances accuracy against training time?",
    data="digits",
    tune={
        "depth": [1, 2, 3],
        "width": [4, 8, 16, 32, 64, 128],
        "activation": ["sigmoid", "tanh", "isru", "hardtanh", "relu"],
        "learning_rate": Range(0.02, 1.0),
    },
    fixed={"optimizer": "sgd", "batch_size": 32, "epochs": 30},
    seeds=5,
    trade_off=True,
    trials=80,
)

if __name__ == "__main__":
    study.main()

"""Simard, Steinkraus and Platt (2003): 784-800-10 on plain, affine and elastically distorted MNIST.

The rate is the one that `studies/best_mlp.py` chooses on validation for plain images.
"""

from reproduction import Recipe, reproduce

SETTINGS = {"hidden": 800, "schedule": "cosine", "batch_size": 128, "epochs": 60, "learning_rate": 0.002}

if __name__ == "__main__":
    reproduce(
        "simard",
        "The best plain MLP: Simard's distortions, reproduced",
        [
            Recipe("plain", 0.984, SETTINGS),
            Recipe("affine", 0.989, {**SETTINGS, "augment": "affine"}),
            Recipe("elastic", 0.993, {**SETTINGS, "augment": "elastic"}),
        ],
        notes="The layers and the loss are the paper's. ReLU, Adam and a cosine schedule get there in 60 epochs.",
    )

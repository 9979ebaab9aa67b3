"""Keras' `mnist_mlp` example."""

from reproduction import Recipe, reproduce

SETTINGS = {
    "hidden": "512x2",
    "dropout": 0.2,
    "init": "glorot",
    "optimizer": "rmsprop",
    "rms_decay": 0.9,
    "learning_rate": 0.001,
    "batch_size": 128,
    "epochs": 20,
}

if __name__ == "__main__":
    reproduce(
        "keras-mlp",
        "Keras' MNIST example, reproduced",
        [Recipe("784-512-512-10", 0.984, SETTINGS)],
        notes="ReLU, dropout of 0.2, and RMSprop at 0.001 with a decay of 0.9, for 20 epochs in batches of 128.",
    )

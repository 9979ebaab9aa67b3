"""The network of chapter 1 of Michael Nielsen's *Neural Networks and Deep Learning*."""

from reproduction import Recipe, reproduce

from nnlib import load_dataset

SETTINGS = {
    "hidden": 30,
    "activation": "sigmoid",
    "loss": "squared_error",
    "init": "normal",
    "optimizer": "sgd",
    "learning_rate": 3.0,
    "batch_size": 10,
    "epochs": 30,
}

if __name__ == "__main__":
    mnist = load_dataset("mnist")
    reproduce(
        "nielsen",
        "Nielsen's first network, reproduced",
        [Recipe("784-30-10", 0.954, SETTINGS, is_best_of_three=True)],
        notes="Trained on the first 50,000 images. The published figure is the best of three runs, and with reason: "
        "large first weights can saturate an output so that squared error never teaches it its digit.",
        data=(mnist.train.inputs[:50_000], mnist.train.labels[:50_000]),
        test=(mnist.test.inputs, mnist.test.labels),
    )

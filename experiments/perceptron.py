"""A perceptron as a hand-set rule for buying a car, and then learning "5 or not 5" on 14x14 MNIST."""

from itertools import product

import pandas as pd

from nnlib import load_dataset, publish_experiment, train
from nnlib.core import Perceptron

EPOCHS = 10


def car_rule() -> str:
    buyer = Perceptron(weights=[1, 0.75, 0.25], threshold=1.24)
    cars = pd.DataFrame(list(product([0, 1], repeat=3)), columns=["cheap", "red", "ford"])
    cars["buys"] = buyer.predict(cars.to_numpy())
    print(cars.to_string(index=False), end="\n\n")
    agreeing = (cars["buys"] == cars["cheap"] & (cars["red"] | cars["ford"])).sum()
    return (
        "With weights 1, 0.75 and 0.25 for cheap, red and Ford, and a threshold of 1.24, the perceptron agrees with "
        f'"buy when cheap and either red or a Ford" on {agreeing} of the {len(cars)} kinds of car.'
    )


def main() -> None:
    notes = car_rule()
    mnist = load_dataset("mnist", shrink=14)
    five = mnist.classes.index("5")
    training, test = ((part.inputs, (part.labels == five).astype(int)) for part in (mnist.train, mnist.test))

    perceptron = Perceptron(weights=[0] * mnist.features)
    learning = []
    for epoch in range(EPOCHS):
        perceptron.learn(*training, epoch=epoch)
        learning.append((perceptron.predict(test[0]) == test[1]).mean())
    mlp = train(
        training,
        test,
        name="perceptron",
        metric="accuracy",
        hidden=25,
        activation="sigmoid",
        epochs=EPOCHS,
        report=False,
    )

    accuracy = {
        "always no": [(test[1] == 0).mean()] * EPOCHS,
        "perceptron": learning,
        "sigmoid MLP": mlp.record.curves["test_accuracy"].tolist(),
    }
    by_epoch = pd.DataFrame({"epoch": range(1, EPOCHS + 1), **accuracy})
    curves = by_epoch.melt("epoch", var_name="network", value_name="test_accuracy")
    table = curves.loc[curves["epoch"] == EPOCHS, ["network", "test_accuracy"]]
    never, learnt, deeper = table["test_accuracy"]
    answer = f"The perceptron gets {learnt:.1%} right, against {never:.1%} for always no and {deeper:.1%} for an MLP."
    publish_experiment("perceptron", "Is it a 5? The perceptron rule", answer, table, curves, notes)


if __name__ == "__main__":
    main()

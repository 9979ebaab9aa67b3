"""64-20-10 on the 8x8 digits: sigmoid units, a rate of 0.02, and an update after every example."""

from nnlib import train

if __name__ == "__main__":
    result = train(
        "digits",
        name="small-sigmoid",
        hidden=20,
        activation="sigmoid",
        optimizer="sgd",
        learning_rate=0.02,
        batch_size=1,
    )
    print(result.record.curves[["epoch", "test_accuracy"]].round(4).to_string(index=False))
    print(f"Test accuracy {result.test_accuracy:.1%}, where chance is {result.record.data.chance:.1%}.")
    print(f"Report: {result.report}")

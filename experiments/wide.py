"""784-784-10 on MNIST: ReLU, softmax and Adam."""

from nnlib import train

if __name__ == "__main__":
    result = train("mnist", name="wide", hidden=784, batch_size=128, epochs=15, schedule="cosine")
    print(f"Test accuracy {result.test_accuracy:.2%}.\nReport: {result.report}")

"""784-512-512-512-10 on MNIST, with integer labels. The report maps the last 512 features with t-SNE.

If Kaggle's train.csv and test.csv are in the current folder, it also writes their submission.
"""

from pathlib import Path
from typing import Any

from nnlib import train

SETTINGS: dict[str, Any] = {"hidden": "512x3", "batch_size": 128, "epochs": 10, "schedule": "cosine"}

if __name__ == "__main__":
    result = train("mnist", name="deep", **SETTINGS)
    print(f"Test accuracy {result.test_accuracy:.2%}.\nReport: {result.report}")
    if Path("train.csv").exists() and Path("test.csv").exists():
        kaggle = train("train.csv", "test.csv", name="deep", report=False, **SETTINGS)
        print(f"Held-out accuracy on train.csv {kaggle.test_accuracy:.2%}.\nSubmission: {kaggle.submission}")
    else:
        print("For a submission, put Kaggle's train.csv and test.csv here, or run experiments/kaggle_files.py.")

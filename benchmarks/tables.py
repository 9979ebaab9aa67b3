"""Public tables, and their splits. `NNLIB_DATA` must hold them, under `tables/`."""

import gzip
import os
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

MOST_ROWS = 4000


@dataclass(frozen=True)
class Table:
    file: str
    label: str
    task: str
    left_out: tuple[str, ...] = ()  # ids and free text, for the peers; nnlib is told nothing
    has_header: bool = True
    separator: str = ","
    dropped: tuple[str, ...] = ()  # by all, as they give the label away

    def write(self, folder: Path) -> tuple[Path, Path]:
        """The file's own lines, shuffled: the first 70% to train on and the next to test on, at most 4,000 each."""
        source = Path(os.environ["NNLIB_DATA"]) / "tables" / self.file
        with (gzip.open if source.suffix == ".gz" else open)(source, "rt") as text:
            lines = [line for line in text.read().splitlines() if line.strip()]
        header, body = lines[: self.has_header], lines[self.has_header :]
        random.Random(1).shuffle(body)
        cut, paths = min(int(0.7 * len(body)), MOST_ROWS), (folder / "train.csv", folder / "test.csv")
        for path, rows in zip(paths, (body[:cut], body[cut:]), strict=True):
            path.write_text("\n".join(header + rows[:MOST_ROWS]) + "\n")
        return paths

    def frames(self, paths: tuple[Path, Path]) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]:
        """For the peers: numbers filled with the training rows' median, and the rest as categories."""
        read = {"header": 0 if self.has_header else None, "sep": self.separator, "skipinitialspace": True}
        frame = pd.concat([pd.read_csv(path, **read) for path in paths], keys=["train", "test"]).rename(columns=str)
        labels = frame.pop(self.label if self.has_header else frame.columns[-1])
        frame = frame.drop(columns=[*self.left_out, *self.dropped])
        for name, column in frame.items():
            if pd.api.types.is_numeric_dtype(column):
                frame[name] = column.fillna(column["train"].median()).astype(float)
            else:
                frame[name] = column.fillna("missing").astype("category")
        return (
            frame.loc["train"],
            np.array(labels["train"].tolist()),
            frame.loc["test"],
            np.array(labels["test"].tolist()),
        )

    def error(self, predicted: np.ndarray, truth: np.ndarray) -> float:
        if self.task == "regression":
            return float(np.sqrt(np.mean((np.ravel(predicted) - truth) ** 2)))
        return float(np.mean(np.ravel(predicted) != truth))


TABLES = {
    "titanic": Table("titanic_train.csv", "Survived", "classification", ("PassengerId", "Name", "Ticket", "Cabin")),
    "adult": Table("adult_train.csv.gz", "last", "classification", has_header=False),
    "telco": Table("telco_churn.csv", "Churn", "classification", ("customerID",)),
    "letter": Table("letter.csv", "letter", "classification"),
    "vehicle": Table("vehicle.csv", "Class", "classification"),
    "california": Table("california_housing.csv.gz", "median_house_value", "regression"),
    "houses": Table("house_prices_train.csv", "SalePrice", "regression", ("Id",)),
    "concrete": Table("concrete.csv", "strength", "regression"),
    "wine": Table("winequality_white.csv", "quality", "regression"),
}
UNSEEN = {  # while the recipes were chosen
    "penguins": Table("penguins.csv", "species", "classification"),
    "mammography": Table("mammography.csv", "last", "classification", has_header=False),
    "parkinsons": Table(
        "parkinsons_updrs.data", "total_UPDRS", "regression", separator="\t", dropped=("subject#", "motor_UPDRS")
    ),
}

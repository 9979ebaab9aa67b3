"""What was read from a source, as plain values."""

from collections import Counter
from typing import Any

import numpy as np

from nnlib.data.loading import assemble, fingerprint, read_raw
from nnlib.data.options import DataOptions
from nnlib.data.preparation import fit_preparation


def summarise(data: Any, test: Any = None, **given: Any) -> dict[str, Any]:
    """`rows` and `classes` count all labelled rows; for a file with no labels, `rows` counts its rows."""
    options = DataOptions(**given)
    read = read_raw(data, test, options)
    raw = read.train
    if raw.labels is None and not (read.test or read.unlabelled):
        preparation = fit_preparation(raw, np.arange(len(raw)), options.shrink)
        found: dict[str, Any] = {
            "rows": len(raw),
            "train_rows": 0,
            "test_rows": 0,
            "unlabelled_rows": len(raw),
            "folds": 1,
            "task": None,
            "classes": {},
            "fingerprint": fingerprint(raw, preparation, np.empty(0), []),
            "notes": [*raw.notes, "No labels were found. If a column holds them, name it with --label."],
        }
    else:
        dataset = assemble(read, options)
        preparation = dataset.preparation
        counts = np.bincount(dataset.labels).tolist() if dataset.classes else []
        found = {
            "rows": len(dataset.labels),
            "train_rows": len(dataset.train),
            "test_rows": len(dataset.test),
            "unlabelled_rows": len(read.unlabelled or ()),
            "folds": dataset.folds,
            "task": dataset.task,
            "classes": dict(zip(dataset.classes, counts, strict=True)),
            "fingerprint": dataset.fingerprint,
            "notes": list(dataset.notes),
        }
    uses = Counter(column.name for column in raw.columns)
    columns = {c.name + f" ({at})" * (uses[c.name] > 1): c for at, c in enumerate(raw.columns, 1)}
    return {
        "name": read.name,
        "features": preparation.width,
        "image_shape": preparation.image_shape,
        "scaling": preparation.describe(),
        **found,
        "columns": {name: column.role for name, column in columns.items()},
        "gaps": {name: column.gaps for name, column in columns.items() if column.gaps},
        "examples": {name: column.examples for name, column in columns.items() if column.examples},
    }

"""What was read from a source, as plain values."""

import math
from typing import Any

import numpy as np

from nnlib.data.loading import assemble, fingerprint, read_raw
from nnlib.data.scaling import Scaling


def summarise(data: Any, test: Any = None, *, label: str | None = None, shrink: int | None = None) -> dict[str, Any]:
    """`rows` and `classes` count all labelled rows; for a file with no labels, `rows` counts its rows."""
    read = read_raw(data, test, label)
    if read.train.labels is None and len(read.all()) == 1:
        raw = read.train
        scaling = Scaling.fit(raw, np.arange(len(raw)), shrink)
        rows = {"rows": len(raw), "train_rows": 0, "test_rows": 0, "unlabelled_rows": len(raw)}
        classes, digest = {}, fingerprint([raw], scaling, np.empty(0, np.int64), [])
        notes = [*raw.notes, "No labels were found. If a column holds them, name it with --label."]
    else:
        dataset = assemble(read, shrink)
        scaling, digest, notes = dataset.scaling, dataset.fingerprint, dataset.facts().notes
        counts = np.bincount(np.concatenate([dataset.train.labels, dataset.test.labels]))
        classes = dict(zip(dataset.classes, counts.tolist(), strict=True))
        rows = {
            "rows": int(counts.sum()),
            "train_rows": len(dataset.train),
            "test_rows": len(dataset.test),
            "unlabelled_rows": len(read.unlabelled or ()),
        }
    return {
        "name": read.name,
        **rows,
        "features": math.prod(scaling.image_shape or [scaling.schema.features]),
        "image_shape": scaling.image_shape,
        "scaling": scaling.describe(),
        "classes": classes,
        "fingerprint": digest,
        "notes": notes,
    }

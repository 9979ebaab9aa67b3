"""What was read from a source, as plain values."""

import math
from typing import Any

import numpy as np

from nnlib.data.loading import assemble, fingerprint, read_parts
from nnlib.data.scaling import Scaling


def summarise(data: Any, test: Any = None, *, label: str | None = None, shrink: int | None = None) -> dict[str, Any]:
    """`rows` and `classes` count all labelled rows; for a file with no labels, `rows` counts its rows."""
    parts = read_parts(data, test, label)
    if parts.train.labels is None and len(parts.all()) == 1:
        part = parts.train
        scaling = Scaling.fit(part, np.arange(len(part)), shrink)
        rows = {"rows": len(part), "train_rows": 0, "test_rows": 0, "unlabelled_rows": len(part)}
        classes, digest = {}, fingerprint([part], scaling, np.empty(0, np.int64), [])
        notes = [*part.notes, "No labels were found. If a column holds them, name it with --label."]
    else:
        dataset = assemble(parts, shrink)
        scaling, digest, notes = dataset.scaling, dataset.fingerprint, dataset.facts().notes
        counts = np.bincount(np.concatenate([dataset.train.labels, dataset.test.labels]))
        classes = dict(zip(dataset.classes, counts.tolist(), strict=True))
        rows = {
            "rows": int(counts.sum()),
            "train_rows": len(dataset.train),
            "test_rows": len(dataset.test),
            "unlabelled_rows": len(parts.unlabelled or ()),
        }
    return {
        "name": parts.name,
        **rows,
        "features": math.prod(scaling.image_shape or [scaling.schema.features]),
        "image_shape": scaling.image_shape,
        "scaling": scaling.describe(),
        "classes": classes,
        "fingerprint": digest,
        "notes": notes,
    }

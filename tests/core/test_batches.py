import numpy as np
import pytest

from nnlib.core.batches import grouped_by_class


@pytest.mark.parametrize(("rows", "classes", "size"), [(50, 2, 8), (1000, 10, 128), (70_000, 3, 12), (99, 4, 500)])
def test_grouping_by_class_keeps_each_batch_its_own_rows(rows, classes, size):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows).astype(np.uint8)
    order = np.array([random.permutation(rows), random.permutation(rows)])
    grouped = grouped_by_class(order, labels, classes, size)
    for start in range(0, rows, size):
        batch = np.s_[:, start : start + size]
        np.testing.assert_array_equal(np.sort(grouped[batch]), np.sort(order[batch]))
        np.testing.assert_array_equal(labels[grouped[batch]], np.sort(labels[order[batch]]))

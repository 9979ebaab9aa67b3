"""The graph's raw inputs, and their way to those of the networks."""

from typing import Any

import numpy as np

from nnlib.data import Preparation
from nnlib.data.images.scaling import Scaling
from nnlib.data.tables.encoding import Category, Number, number_inputs
from nnlib.models.export.graph import Graph
from nnlib.models.export.text_cells import DATE_FORM, days, one_hot
from nnlib.models.export.tracing import Traced


def prepared_inputs(graph: Graph, preparation: Preparation) -> tuple[Any, type[np.floating]]:
    """The networks' inputs, and the type of the graph's numbers: a table's are doubles, as a timestamp needs."""
    schema = preparation.schema

    def given(name: str, dtype: type, takes: str, width: int = 1) -> Any:
        example: Any = np.zeros((1, width), dtype)
        return Traced(graph, graph.input(name, example, takes), example)

    if isinstance(preparation, Scaling) and schema.shape:
        span = f"from 0 to {preparation.pixel_range}" if preparation.pixel_range else "in the training data's units"
        takes = f"{'x'.join(map(str, schema.shape))} pixel values {span}, row by row"
        return preparation.apply(given("X", np.float32, takes, schema.features)), np.float32

    number = "a number" if isinstance(preparation, Scaling) else "a number, or NaN for a gap"
    takes_by_kind = {"number": number, "category": "text, spelt as in the training data", "date": DATE_FORM}
    if schema.is_numeric and not schema.columns:
        columns = [given("X", np.float64, f"the features in order, each {number}", schema.features)]
        values = columns[0]
    else:
        names = schema.columns or [f"x{feature}" for feature in range(schema.features)]
        kinds = schema.kinds or ["number"] * schema.features
        columns = [
            given(name, np.float64 if kind == "number" else str, takes_by_kind[kind])
            for name, kind in zip(names, kinds, strict=True)
        ]
        each = zip(columns, kinds, strict=True)
        numeric = [days(column) if kind == "date" else column for column, kind in each if kind != "category"]
        values = np.hstack(numeric) if numeric else None
    if isinstance(preparation, Scaling):
        return preparation.apply(values), np.float64

    numbers = [one for one in preparation.columns if isinstance(one, Number)]
    parts: list[Any] = [number_inputs(numbers)(values)] if numbers else []
    parts += [one_hot(columns[at], one) for at, one in enumerate(preparation.columns) if isinstance(one, Category)]
    return np.hstack(parts), np.float64

"""From a table's raw rows to a network's inputs, column by column. Learnt from training rows; plain data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.data.raw import RawExamples, Schema, blocks
from nnlib.data.tables.categories import counts_in_any_case, positions_among

MOST_CATEGORIES = 64  # a column
_RAREST = 1 / 2000  # of the rows
_CLIP = 3
_CYCLES = (365.2425, 7.0, 1.0)  # in days
_SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Number:
    """z = (x - median) * scale, clipped smoothly to z / sqrt(1 + (z/3)²). A gap is filled with the median."""

    median: float
    scale: float  # 0 for a column that never varied
    marks_gaps: bool  # with an input of its own
    cycles: list[float]  # of a date: the periods that get a sine and a cosine each

    @classmethod
    def fit(cls, values: NDArray[Any], is_date: bool) -> "Number":
        known = values[~np.isnan(values)].astype(np.float64).clip(-1e300, 1e300)  # so that no sum overflows
        median = float(np.median(_sample(known))) if len(known) else 0.0
        # Twice the median distance is the interquartile range of a symmetric column, but it stands more stray values.
        distances = np.abs(_sample(known[known != median]) - median)
        spread = float(min(2 * np.median(distances), distances.max())) if len(distances) else 0.0
        cycles = [period for period in _CYCLES if is_date and _goes_round(_sample(known), period)]
        return cls(median, 1 / spread if spread > 1e-300 else 0.0, len(known) < len(values), cycles)

    @property
    def width(self) -> int:
        return 1 + self.marks_gaps + 2 * len(self.cycles)


@dataclass(frozen=True)
class Category:
    """An input for each common value. Rare and new values share one more, if training had any rare ones."""

    values: list[str]  # the commonest first
    pools: bool

    @classmethod
    def fit(cls, codes: NDArray[Any], names: list[str]) -> "Category":
        counts = counts_in_any_case(np.bincount(codes.astype(np.intp), minlength=len(names)), names)
        common = np.flatnonzero(counts >= max(2, _RAREST * len(codes))).tolist()
        kept = sorted(common, key=lambda code: (-counts[code], names[code]))[:MOST_CATEGORIES]
        return cls([names[code] for code in kept], bool(counts[kept].sum() < len(codes)))

    @property
    def width(self) -> int:
        return len(self.values) + self.pools

    def places(self, names: list[str]) -> NDArray[np.intp]:
        """Each one's position in `values`, or for a rare or new one the next after them."""
        positions = positions_among(names, self.values)
        return np.where(positions >= 0, positions, len(self.values))


@dataclass(frozen=True, eq=False)
class Encoding:
    """The inputs are the numbers, then their gaps' marks, then the dates' cycles, then the categories."""

    schema: Schema
    columns: list[Number | Category]

    image_shape = None
    pixel_range = None

    @classmethod
    def fit(cls, raw: RawExamples, rows: NDArray[np.intp]) -> "Encoding":
        columns: list[Number | Category] = []
        for feature, kind in enumerate(raw.schema.kinds or ()):
            values = raw.values[:, feature][rows]
            if kind == "category":
                columns.append(Category.fit(values, raw.categories[feature]))
            else:
                columns.append(Number.fit(values, is_date=kind == "date"))
        return cls(raw.schema, columns)

    @property
    def width(self) -> int:
        return sum(one.width for one in self.columns)

    @property
    def sources(self) -> NDArray[np.intp]:
        """For each input, the column that it is made of."""
        numbers = {feature: one for feature, one in enumerate(self.columns) if isinstance(one, Number)}
        marked = [feature for feature, one in numbers.items() if one.marks_gaps]
        dated = [feature for feature, one in numbers.items() for _ in one.cycles]
        lit = [feature for feature, one in enumerate(self.columns) if feature not in numbers for _ in range(one.width)]
        return np.array([*numbers, *marked, *dated, *dated, *lit], np.intp)

    def inputs(self, raw: RawExamples) -> NDArray[np.float32]:
        numbers = {feature: one for feature, one in enumerate(self.columns) if isinstance(one, Number)}
        start, scaled = sum(one.width for one in numbers.values()), number_inputs(list(numbers.values()))
        places = self._category_inputs(raw, start)

        inputs = np.zeros((len(raw), self.width), np.float32)
        for block in blocks(len(raw), self.width):
            values, filled = raw.values[block], inputs[block]
            filled[:, :start] = scaled(values[:, list(numbers)].astype(np.float64, copy=False))
            for feature, by_code in places.items():
                place = by_code[values[:, feature].astype(np.intp)]
                filled[np.flatnonzero(place >= 0), place[place >= 0]] = 1
        return inputs

    def _category_inputs(self, raw: RawExamples, start: int) -> dict[int, NDArray[np.intp]]:
        """For each category's values in `raw`, the input that it lights, or -1."""
        places = {}
        for feature, one in enumerate(self.columns):
            if isinstance(one, Category):
                own = one.places(raw.categories[feature])
                places[feature] = np.where(own < one.width, start + own, -1)
                start += one.width
        return places

    def conformed(self, raw: RawExamples) -> RawExamples:
        return raw

    def example(self) -> Any:
        """Three plausible raw rows: an array, or a DataFrame unless all are numbers."""
        cells = [
            np.resize(one.values or [""], 3) if isinstance(one, Category) else np.full(3, one.median)
            for one in self.columns
        ]
        if self.schema.is_numeric:
            return np.column_stack(cells)

        import pandas as pd

        for feature in np.flatnonzero(np.array(self.schema.kinds) == "date"):
            cells[feature] = cells[feature].astype(int).astype("datetime64[D]").astype(str)
        return pd.DataFrame(dict(zip(self.schema.columns or range(len(cells)), cells, strict=True)))

    def describe(self) -> str:
        plurals = {"number": "numbers", "category": "categories", "date": "dates"}
        counts = Counter(self.schema.kinds)
        return ", ".join(f"{count:,} {plurals[kind] if count > 1 else kind}" for kind, count in counts.items())

    def written(self) -> dict[str, Any]:
        return asdict(self) | {"kind": "columns"}

    @classmethod
    def from_written(cls, written: dict[str, Any]) -> "Encoding":
        schema = Schema.from_written(written["schema"])
        each = zip(schema.kinds or (), written["columns"], strict=True)
        return cls(schema, [Category(**one) if kind == "category" else Number(**one) for kind, one in each])


def number_inputs(numbers: list[Number]) -> Callable[[NDArray[np.float64]], NDArray[np.float32]]:
    """From these columns' values to their inputs. The export to ONNX traces it."""
    medians, scales = np.array([[one.median, one.scale] for one in numbers]).reshape(-1, 2).T
    marked = [at for at, one in enumerate(numbers) if one.marks_gaps]
    dated = [at for at, one in enumerate(numbers) for _ in one.cycles]
    periods = np.array([period for one in numbers for period in one.cycles])

    def inputs(values: NDArray[np.float64]) -> NDArray[np.float32]:
        with np.errstate(over="ignore", invalid="ignore"):
            z = np.clip((values - medians) * scales, -1e6, 1e6).astype(np.float32)
        angles = (2 * np.pi * (values[:, dated] / periods % 1)).astype(np.float32)
        parts = [z / np.sqrt(1 + (z / _CLIP) ** 2), np.isnan(values[:, marked]), np.sin(angles), np.cos(angles)]
        dense = np.hstack(parts)
        return np.where(np.isnan(dense), 0, dense)

    return inputs


def _sample(values: NDArray[Any]) -> NDArray[Any]:
    """Drawn at random, since every so-manyth row may fall in step with the file's own order."""
    return values if len(values) <= _SAMPLE_ROWS else np.random.default_rng(0).choice(values, _SAMPLE_ROWS)


def _goes_round(days: NDArray[Any], period: float) -> bool:
    return len(days) > 0 and bool(np.ptp(days) >= period and np.ptp(days % period) > 0)

"""One model on the test rows: what it confuses, and where it is surest when wrong."""

import numpy as np
import seaborn as sns
from matplotlib.colors import PowerNorm
from numpy.typing import NDArray

from nnlib.analysis.wording import count, percent
from nnlib.common.records import Confusion, Mistake
from nnlib.report.blocks import Block, Column, Figure, Gallery, Panel, Table
from nnlib.report.canvas import ACCENT, INK, PANEL_INCHES, new_axes, panel, picture, row_axes, short, text_inches

_MOST_CLASSES = 20
_MOST_MISTAKES = 20


def confusion_blocks(confusion: Confusion, classes: list[str]) -> list[Block | None]:
    counts = np.array(confusion.counts)
    errors = counts - np.diag(counts.diagonal())
    summary = f"It gets {errors.sum():,} of {count(counts.sum(), 'test row')} wrong."
    if errors.any():
        truth, guess = np.unravel_index(errors.argmax(), errors.shape)
        summary += f" Most often it takes “{classes[truth]}” for “{classes[guess]}” ({count(errors.max(), 'time')})."

    shown = np.sort(np.argsort(-errors.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    labels = [short(classes[index], 14) for index in shown]
    caption = f"{summary} (a) Test rows by true and predicted class. (b) The share of each class that it gets right."
    if len(shown) < len(classes):
        caption += f" Of {len(classes)} classes, these are the {len(shown)} with the most errors."
    panels = [_confusion(counts[np.ix_(shown, shown)], labels, summary), _by_class(counts, shown, labels)]
    return [Figure("Confusion matrix and accuracy by class", caption, panels), _mistakes(confusion.mistakes)]


def _grid_inches(labels: list[str]) -> float:
    return min(3.0, 0.6 * len(labels) + 0.5)


def _confusion(counts: NDArray[np.int64], labels: list[str], summary: str) -> Panel:
    margin = text_inches(labels)
    is_turned = margin > (PANEL_INCHES - 0.6 - margin) / len(labels)
    bottom = 0.36 + (margin if is_turned else 0.12)
    axes = new_axes(_grid_inches(labels) + bottom, left=margin + 0.38, bottom=bottom, right=0.1)
    sns.heatmap(counts, cmap="Blues", norm=PowerNorm(0.4, 0), cbar=False, xticklabels=False, yticklabels=False, ax=axes)
    if len(labels) <= 12:
        size = min(8.5, 300 / len(labels) / len(str(counts.max())))
        for (row, column), number in np.ndenumerate(counts):
            if number:
                colour = "white" if number > 0.3 * counts.max() else INK
                axes.text(column + 0.5, row + 0.5, str(number), size=size, color=colour, ha="center", va="center")
    middles = np.arange(len(labels)) + 0.5
    axes.set_xticks(middles, labels, rotation=90 * is_turned, size=8 if is_turned else 9)
    axes.set_yticks(middles, labels, size=8 if is_turned else 9)
    axes.tick_params(length=0)
    axes.grid(visible=False)
    return panel(axes, f"Confusion matrix. {summary}", "Predicted class", "True class")


def _by_class(confusion: NDArray[np.int64], shown: NDArray[np.intp], labels: list[str]) -> Panel:
    totals = confusion.sum(axis=1)[shown]
    rows = np.flatnonzero(totals)
    shares = confusion.diagonal()[shown][rows] / totals[rows]
    axes = row_axes(labels, height=_grid_inches(labels) + 0.48)
    axes.bar_label(axes.barh(rows, 100 * shares, height=0.68, color=ACCENT, alpha=0.75), fmt="%.1f", padding=3, size=8)
    axes.set(xlim=(0, 112), xticks=range(0, 101, 25))
    axes.grid(visible=False)
    alt = f"Accuracy by class, from {percent(shares.min())} to {percent(shares.max())}."
    return panel(axes, alt, "Test accuracy (%)")


def _mistakes(mistakes: list[Mistake]) -> Block | None:
    title, mistakes = "The most confident mistakes", mistakes[:_MOST_MISTAKES]
    if not mistakes:
        return None
    if mistakes[0].picture is None:
        columns = [
            Column("Row", [str(mistake.row) for mistake in mistakes]),
            Column("True class", [mistake.truth for mistake in mistakes], is_numeric=False),
            Column("Predicted", [mistake.predicted for mistake in mistakes], is_numeric=False),
            Column("Confidence (%)", [f"{100 * mistake.confidence:.1f}" for mistake in mistakes]),
        ]
        return Table(title, "Rows are counted from 1 in the data that they came from, below any header.", columns)
    pictures = [
        (
            picture(np.array(m.picture, np.uint8), f"Row {m.row}: “{m.truth}” taken for “{m.predicted}”"),
            f"{m.truth} → {m.predicted}\n{m.confidence:.1%}",
        )
        for m in mistakes
    ]
    return Gallery(title, "Under each test image: its true class → the prediction, and the confidence in it.", pictures)

"""One model on the test rows: what it confuses, how it ranks two classes, or how far off its numbers are."""

from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from numpy.typing import NDArray

from nnlib.analysis.wording import count
from nnlib.common.influence import Array, log_odds
from nnlib.common.metrics import ACCURACY, METRICS
from nnlib.common.records import DataFacts, ErrorAnalysis, Mistake, ScoredRows
from nnlib.report.drawing.axes import new_axes, panel, row_axes
from nnlib.report.drawing.labels import short, text_inches
from nnlib.report.drawing.marks import dots, shade_cells
from nnlib.report.drawing.style import GREY, INK
from nnlib.report.page.blocks import PANEL_INCHES, Block, Column, Figure, Gallery, Panel, Table
from nnlib.report.page.images import picture

_MOST_CLASSES = 20
_MOST_PICTURES, _MOST_LISTED = 20, 10  # of the mistakes
_MOST_DOTS = 5000
_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "dashes": (2, 2)}


def error_blocks(
    data: DataFacts, errors: ErrorAnalysis | None, scored: ScoredRows | None, predictions: Array | None, colour: str
) -> list[Block | None]:
    figure = None
    if scored and predictions is not None and not data.classes:
        figure = _residuals(data.label or "value", scored.labels, predictions, colour)
    elif scored and predictions is not None and len(data.classes) == len(np.unique(scored.labels)) == 2:
        figure = _ranking(data.classes, scored.labels, predictions, colour)
    return [_confusions(errors, data.classes, colour), figure, _mistakes(errors.mistakes)] if errors else [figure]


def _residuals(name: str, labels: Array, predictions: Array, colour: str) -> Figure:
    scores = [METRICS[metric] for metric in ("rmse", "mae", "r2")]
    summary = ", ".join(f"{one.noun} {one.text(float(one.score(predictions, labels)))}" for one in scores)
    caption = (
        f"A dot is a test row; this model has {summary}. (a) Perfect predictions would lie on the dashes. (b) A "
        "residual is the true value less the prediction: a bend shows a pattern that was missed, and a funnel errors "
        "that grow with the value."
    )
    if len(labels) > _MOST_DOTS:
        caption += f" A random {_MOST_DOTS:,} of the {len(labels):,} rows are drawn."
    rows, name = np.random.default_rng(0).permutation(len(labels))[:_MOST_DOTS], short(name)
    true, predicted, opacity = labels[rows], predictions[rows], 0.6 if len(rows) < 1000 else 0.25
    against, residuals = new_axes(3.2), new_axes(3.2)
    dots(against, true, predicted, colour, size=10, alpha=opacity)
    against.plot(*[[true.min(), true.max()]] * 2, **_GUIDE)
    dots(residuals, predicted, true - predicted, colour, size=10, alpha=opacity)
    residuals.axhline(0, **_GUIDE)
    panels = [
        panel(against, f"Predicted against true values, with {summary}.", f"True {name}", f"Predicted {name}"),
        panel(residuals, "Residuals against predicted values.", f"Predicted {name}", "Residual"),
    ]
    return Figure("Predicted against true values, and residuals", caption, panels)


def _ranking(classes: list[str], labels: Array, predictions: Array, colour: str) -> Figure:
    from sklearn import metrics

    rarer = int(labels.mean() <= 0.5)
    is_rare, odds = labels == rarer, log_odds(predictions) * (1 if rarer else -1)
    false_rate, true_rate, _ = metrics.roc_curve(is_rare, odds)
    precision, recall, _ = metrics.precision_recall_curve(is_rare, odds, drop_intermediate=True)
    is_called = predictions.argmax(axis=1) == rarer
    roc, precise = new_axes(3.2), new_axes(3.2)
    roc.plot(false_rate, true_rate, color=colour)
    roc.plot([0, 1], [0, 1], **_GUIDE)
    precise.step(recall, precision, where="post", color=colour)
    precise.axhline(is_rare.mean(), **_GUIDE)
    dots(roc, [is_called[~is_rare].mean()], [is_called[is_rare].mean()], INK, size=36, zorder=3)
    if is_called.any():
        dots(precise, [is_called[is_rare].mean()], [is_rare[is_called].mean()], INK, size=36, zorder=3)
    for axes in (roc, precise):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    area = f"AUC {METRICS['auc'].text(metrics.auc(false_rate, true_rate))}"
    average = f"average precision {metrics.average_precision_score(is_rare, odds):.3f}"
    caption = (
        f"Finding the rarer class, “{classes[rarer]}”, as the threshold moves: (a) {area}; (b) {average}. "
        "The dot is the model as it predicts, and the dashes are guessing."
    )
    panels = [
        panel(roc, f"ROC curve, with {area}.", "False positive rate", "True positive rate (recall)"),
        panel(precise, f"Precision against recall, with {average}.", "Recall", "Precision"),
    ]
    return Figure("ROC and precision-recall curves", caption, panels)


def _confusions(analysis: ErrorAnalysis, classes: list[str], colour: str) -> Figure:
    confusion = np.array(analysis.confusion)
    errors = confusion - np.diag(confusion.diagonal())
    summary = f"It gets {errors.sum():,} of {count(confusion.sum(), 'test row')} wrong."
    if errors.any():
        truth, guess = np.unravel_index(errors.argmax(), errors.shape)
        summary += f" Most often it takes “{classes[truth]}” for “{classes[guess]}” ({count(errors.max(), 'time')})."

    shown = np.sort(np.argsort(-errors.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    labels = [short(classes[index], 14) for index in shown]
    caption = f"{summary} (a) Test rows by true and predicted class. (b) The share of each class that it gets right."
    if len(shown) < len(classes):
        caption += f" Of {len(classes)} classes, these are the {len(shown)} with the most errors."
    panels = [_confusion(confusion[np.ix_(shown, shown)], labels, summary), _by_class(confusion, shown, labels, colour)]
    return Figure("Confusion matrix and recall by class", caption, panels)


def _grid_inches(labels: list[str]) -> float:
    return min(3.0, 0.6 * len(labels) + 0.5)


def _confusion(counts: NDArray[np.int64], labels: list[str], summary: str) -> Panel:
    margin = text_inches(labels)
    is_turned = margin > (PANEL_INCHES - 0.6 - margin) / len(labels)
    bottom = 0.36 + (margin if is_turned else 0.12)
    axes = new_axes(_grid_inches(labels) + bottom, left=margin + 0.38, bottom=bottom, right=0.1)
    shade_cells(axes, counts, norm=PowerNorm(0.4, 0), linewidths=0)
    if len(labels) <= 12:
        size = min(8.5, 300 / len(labels) / len(str(counts.max())))
        for (row, column), number in np.ndenumerate(counts):
            if number:
                colour = "white" if number > 0.3 * counts.max() else INK
                axes.text(column + 0.5, row + 0.5, str(number), size=size, color=colour, ha="center", va="center")
    middles = np.arange(len(labels)) + 0.5
    axes.set_xticks(middles, labels, rotation=90 * is_turned, size=8 if is_turned else 9)
    axes.set_yticks(middles, labels, size=8 if is_turned else 9)
    return panel(axes, f"Confusion matrix. {summary}", "Predicted class", "True class")


def _by_class(confusion: NDArray[np.int64], shown: NDArray[np.intp], labels: list[str], colour: str) -> Panel:
    totals = confusion.sum(axis=1)[shown]
    rows = np.flatnonzero(totals)
    shares = confusion.diagonal()[shown][rows] / totals[rows]
    axes = row_axes(labels, height=_grid_inches(labels) + 0.48)
    axes.bar_label(axes.barh(rows, 100 * shares, height=0.68, color=colour, alpha=0.75), fmt="%.1f", padding=3, size=8)
    axes.set(xlim=(0, 112), xticks=range(0, 101, 25))
    axes.grid(visible=False)
    alt = f"Recall by class, from {ACCURACY.text(shares.min())} to {ACCURACY.text(shares.max())}."
    return panel(axes, alt, "Recall (%)")


def _mistakes(mistakes: list[Mistake]) -> Block | None:
    title, mistakes = "The most confident mistakes", mistakes[:_MOST_PICTURES]
    if not mistakes:
        return None
    if mistakes[0].picture is None:
        mistakes = mistakes[:_MOST_LISTED]
        columns = [
            Column("Row", [str(mistake.row) for mistake in mistakes]),
            Column("True class", [mistake.truth for mistake in mistakes], is_numeric=False),
            Column("Predicted", [mistake.predicted for mistake in mistakes], is_numeric=False),
            Column(
                "Confidence (%)", [f"{100 * mistake.confidence:.1f}" for mistake in mistakes], is_higher_better=True
            ),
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

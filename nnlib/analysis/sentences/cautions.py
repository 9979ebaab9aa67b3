"""What a score does not say by itself, of a study and of a single network alike."""

import numpy as np

from nnlib.analysis.estimates import Estimate
from nnlib.analysis.wording import count, listing
from nnlib.common.influence import Array
from nnlib.common.metrics import ACCURACY, Metric
from nnlib.common.records import DataFacts, ErrorAnalysis, NetworkRecord, StudyRecord

_ENOUGH_ROWS = 30  # below this, the spread between rows is itself little more than a guess


def constant_answer(data: DataFacts, metric: Metric) -> str:
    return f"Always answering {metric.constant} scores {metric.phrase(metric.text(data.chance))}."


def missed_classes(data: DataFacts, errors: ErrorAnalysis | None) -> str:
    """Those of which the model gets most rows wrong, the worst first."""
    if errors is None:
        return ""
    found, rows = np.diagonal(errors.confusion), np.sum(errors.confusion, axis=1)
    missed = sorted(np.flatnonzero(2 * found < rows), key=lambda one: found[one] / rows[one])
    recalls = listing(
        f"“{data.classes[one]}” (recall {ACCURACY.text(found[one] / rows[one])}: {found[one]:,} of {rows[one]:,})"
        for one in missed
    )
    return recalls and f"The model misses most test rows of {recalls}."


def few_rows(data: DataFacts, score: Estimate) -> str:
    scored, few = score.sample.scored, count(score.rows, "test row")
    sizes = np.bincount(scored.labels) if scored and score.sample.metric.is_by_class else np.zeros(0, int)
    if score.rows >= _ENOUGH_ROWS:
        if (rarest := sizes[sizes > 0].min(initial=_ENOUGH_ROWS)) == _ENOUGH_ROWS:
            return ""
        few = f"{count(rarest, 'test row')} of “{data.classes[list(sizes).index(rarest)]}”"
    elif scored and score.rows < len(scored.labels):
        few = f"{count(score.rows, 'group')} of test rows"
    return f"With only {few}, the intervals may be far too narrow."


def other_choices(record: StudyRecord) -> str:
    """Where the answer names tuned settings, a cross-fitted score may be that of others."""
    named = record.finals.set_index("option")[record.chosen_on_validation].to_dict("index")
    if record.about.compare or all(
        own.items() <= named[name].items() for name in named for own in record.fold_params.get(str(name), ())
    ):
        return ""
    return "The settings named were chosen on all rows; scores and times are of those that each fold chose for itself."


def absent_classes(record: StudyRecord | NetworkRecord) -> str:
    about = record.about if isinstance(record, StudyRecord) else record
    if record.scored is None:
        return ""
    present = set(np.unique(record.scored.labels))
    absent = [f"“{name}”" for place, name in enumerate(about.data.classes) if place not in present]
    return f"No test row is of {listing(absent)}, so {'they are' if absent[1:] else 'it is'} not scored." * bool(absent)


def repeated_rows(record: StudyRecord | NetworkRecord, subject: str, predictions: Array | None) -> str:
    """Test rows that were trained on."""
    about, scored = record.about if isinstance(record, StudyRecord) else record, record.scored
    if scored is None or predictions is None or scored.repeats is None or not (repeats := scored.repeats.sum()):
        return ""
    if scored.repeats.all():
        return "Every test row repeats a training row, so the score says nothing about new rows."
    is_new, metric = ~scored.repeats, about.scoring
    score = metric.score(predictions.compress(is_new, -2 if about.data.classes else -1), scored.labels[is_new])
    return (
        f"Of the {len(is_new):,} test rows, {repeats:,} {'repeat' if repeats > 1 else 'repeats'} a training row; "
        f"on the rest, {subject} scores {metric.text(score.mean())}."
    )


def refit(record: StudyRecord | NetworkRecord) -> str:
    """A cross-fitted study's saved model has learnt from all rows, and makes the submission itself."""
    if not record.is_refitted or (isinstance(record, StudyRecord) and record.about.folds > 1):
        return ""
    return "The submission comes from a refit: the same model, trained again on all labelled rows."

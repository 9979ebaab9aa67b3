"""Notes on a tie that more seeds, or scoring every row, would probably break."""

import math
from collections.abc import Iterator

from scipy.special import ndtr

from nnlib.analysis.advice.notes import Diagnosis, point, rerun
from nnlib.analysis.effects import merits
from nnlib.analysis.estimates import Estimate, split_inflation
from nnlib.analysis.verdict import ENOUGH_SEEDS, Verdict, does_not_matter
from nnlib.analysis.wording import count, named
from nnlib.common.records import StudyRecord
from nnlib.data.splits import FOLDS

_LIKELY = 0.75
_SEEDS = 50  # offered once: adding seeds until a tie breaks would find differences that are not there


def ties(record: StudyRecord, verdict: Verdict) -> Iterator[Diagnosis]:
    about, data = record.about, record.about.data
    if not about.compare or verdict.score.seeds < 2 or does_not_matter(record, verdict):
        return
    leads = {option: verdict.leads[option] for option in verdict.tied if verdict.leads[option].mean >= point(about)}
    top = named(about, verdict.top)

    by_seeds = tuple(option for option, lead in leads.items() if _chance_with_seeds(lead) >= _LIKELY)
    if by_seeds and verdict.score.seeds <= ENOUGH_SEEDS:
        text = f"More final seeds would probably tell {top} from {named(about, *by_seeds)}."
        yield Diagnosis("Close call", text, rerun(about, "--final-seeds", _SEEDS), by_seeds)

    scores = merits(about, record.finals.set_index("option"))
    chances = {one: _chance_with_folds(leads[one], scores[verdict.top] - scores[one], about.seeds) for one in leads}
    by_folds = tuple(option for option, chance in chances.items() if chance >= _LIKELY)
    if by_folds and data.held_out and about.folds == 1 and verdict.score.rows >= FOLDS:
        text = (
            f"The {count(data.test_rows, 'test row')} are too few to tell {top} from {named(about, *by_folds)}. "
            f"Cross-fitting scores all {data.train_rows + data.test_rows:,} rows, and probably would."
        )
        yield Diagnosis("Too few rows", text, rerun(about, "--folds", FOLDS), by_folds)


def _chance_with_seeds(lead: Estimate) -> float:
    """That the lead, which the new seeds will move, then exceeds the narrower margin."""
    drift = lead.seed_variance * max(1 / lead.seeds - 1 / _SEEDS, 0)
    return _chance(lead.mean - lead.margin_with(_SEEDS), drift)


def _chance_with_folds(lead: Estimate, validation_lead: float, trial_seeds: int) -> float:
    """Likewise. The rows that would be added have mostly been validated on, which shows what they would say."""
    seeds, rows = lead.seed_variance / lead.seeds, lead.row_variance / lead.rows
    now, then = seeds + lead.sample.inflation * rows, seeds + split_inflation(FOLDS, 1 / FOLDS) * rows / FOLDS
    expected = (lead.mean + (FOLDS - 1) * validation_lead) / FOLDS
    drift = (rows + lead.seed_variance) / min(trial_seeds, FOLDS)
    return _chance(expected - lead.margin * math.sqrt(then / now), drift) if now else 0.0


def _chance(room: float, variance: float) -> float:
    return float(ndtr(room / math.sqrt(variance))) if variance else float(room > 0)

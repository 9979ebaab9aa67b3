"""What to run next. A note is given only where following it would probably change the answer.

Each note uses something up or adds to what was tried, so following them ends. `benchmarks/advice.py` counts how
often each kind delivers. Advice on settings rests on validation, never on test scores.
"""

from nnlib.analysis.advice.edges import edges
from nnlib.analysis.advice.epochs import still_improving
from nnlib.analysis.advice.failures import failures
from nnlib.analysis.advice.notes import Diagnosis, conclusion
from nnlib.analysis.advice.ties import ties
from nnlib.analysis.verdict import Verdict
from nnlib.common.records import StudyRecord

__all__ = ["Diagnosis", "conclusion", "diagnose"]


def diagnose(record: StudyRecord, verdict: Verdict | None) -> list[Diagnosis]:
    """The one to follow first comes first: mend what failed, then train better, and only then settle ties."""
    if not record.finished:
        return [Diagnosis("Unfinished", "The same command goes on from where it stopped.", record.about.command)]
    if verdict is None:
        return []
    found = list(failures(record))
    if not found and not record.about.trade_off:  # there, a better score at a higher cost is no better answer
        found = [*still_improving(record), *edges(record)]
    return [note for note in [*found, *ties(record, verdict)] if note.is_new_to(record.about)]

"""Notes on finals that failed: a rate that nobody tuned, or gradients that fade."""

from collections.abc import Iterator

from nnlib.analysis.advice.edges import further
from nnlib.analysis.advice.notes import Diagnosis, vary
from nnlib.analysis.causes import Cause, study_causes
from nnlib.analysis.wording import rounded
from nnlib.common.records import About, StudyRecord

_SGD_RATES, _ADAPTIVE_RATES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0), (0.001, 0.003, 0.01, 0.03)


def failures(record: StudyRecord) -> Iterator[Diagnosis]:
    about, causes = record.about, study_causes(record)
    if "learning_rate" in about.compare and len(causes) < len(record.finals):
        return  # that some rates fail is the answer
    if fading := _of_kind(causes, "Fading gradients"):
        if about.fixed.get("activation") == "sigmoid":
            text = f"{_said(about, fading)} Tanh passes them on better."
            yield Diagnosis("Fading gradients", text, vary(about, "activation", ["sigmoid", "tanh"]), tuple(fading))
            return
        causes = {option: cause for option, cause in causes.items() if option not in fading}
    if causes and "learning_rate" in about.fixed:
        yield _untuned(record, causes)
    elif causes:
        yield from _out_of_range(record, causes)


def _untuned(record: StudyRecord, causes: dict[str, Cause]) -> Diagnosis:
    about, rate = record.about, float(record.about.fixed["learning_rate"])
    optimizers = set(record.trials.get("optimizer", [about.fixed.get("optimizer")]))
    usual = {one for optimizer in optimizers for one in (_SGD_RATES if optimizer == "sgd" else _ADAPTIVE_RATES)}
    untuned = "The learning rate was not tuned" if about.tune else "Nothing was tuned"
    text = f"{_said(about, causes)} {untuned}: every network trained at a rate of {rounded(rate)}."
    return Diagnosis("Rate not tuned", text, vary(about, "learning_rate", sorted({rate, *usual})), tuple(causes))


def _out_of_range(record: StudyRecord, causes: dict[str, Cause]) -> Iterator[Diagnosis]:
    """Where the option's rates all lie on the wrong side, as far as its best one shows."""
    about, trials = record.about, record.trials
    if "learning_rate" not in about.compare | about.tune:
        return
    chosen = record.finals.set_index("option")["learning_rate"]
    for upward, edge in ((False, trials["learning_rate"].min()), (True, trials["learning_rate"].max())):
        failed = {option: cause for option, cause in causes.items() if cause.wants_lower_rate != upward}
        if upward:
            failed = {option: cause for option, cause in failed.items() if chosen[option] >= edge / 2}
        elif edge <= 0.001:  # a low rate was tried, so the failure has another reason
            continue
        else:
            failed = {option: cause for option, cause in failed.items() if chosen[option] <= 10 * edge}
        if failed and (command := further(record, "learning_rate", upward=upward)):
            text = f"{_said(about, failed)} No rate {'above' if upward else 'below'} {rounded(edge)} was tried."
            yield Diagnosis("Rates out of range", text, command, tuple(failed))
            return


def _of_kind(causes: dict[str, Cause], kind: str) -> dict[str, Cause]:
    return {option: cause for option, cause in causes.items() if cause.kind == kind}


def _said(about: About, causes: dict[str, Cause]) -> str:
    """Of the worst option with each of two causes; the report tells of the others."""
    worst: dict[str, str] = {}
    for option, cause in causes.items():
        worst.setdefault(cause.kind, cause.sentence(about, option))
    return " ".join(list(worst.values())[:2])

"""The answer in words: a headline that names the recommended option, and as much of the rest as fits after it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from nnlib.analysis.effects import is_off_scale
from nnlib.analysis.estimates import Estimate
from nnlib.analysis.saved_model import SavedModel, sole_ensemble
from nnlib.analysis.sentences import cautions
from nnlib.analysis.sentences.standings import standings
from nnlib.analysis.speed import Speed
from nnlib.analysis.verdict import ENOUGH_SEEDS, Verdict, recommended_option
from nnlib.analysis.wording import Printed, Sentence, Urgency, briefly, count, settings_text, stated_ranges
from nnlib.common.records import About, StudyRecord

MOST_WORDS = 60
_FEW_REPEATS = 0.05  # of the test rows


class Answer(NamedTuple):
    sentences: list[str]
    details: list[str]  # to be read below it


def answer(
    record: StudyRecord, verdict: Verdict | None, options: pd.DataFrame, speed: Speed | None, model: SavedModel | None
) -> Answer:
    about = record.about
    if verdict is None:
        return fitted(_without_finals(record))
    if (recommended := recommended_option(record, verdict)) is None:
        said = [Sentence("There is no answer: every seed of every final diverged.", Urgency.HEADLINE)]
    else:
        if ensemble := sole_ensemble(about, model):
            said = [*_of_an_ensemble(record, ensemble, verdict, options)]
        else:
            said = [*standings(record, verdict, options, recommended), *_of_the_model(record, model, recommended)]
            said.append(Sentence(_unlucky_seed(record, verdict, model), Urgency.WARNING))
        said += _cautions(record, verdict, options, recommended, ensemble)
        if speed and about.target is not None:
            first, *more = speed.sentences
            said = [Sentence(first, Urgency.HEADLINE), *(Sentence(one, Urgency.VERDICT) for one in more), *said]
    if not record.finished:
        said[0] = said[0]._replace(text=f"Unfinished, so provisional. {said[0].text}")
    return fitted(said)


def fitted(sentences: Iterable[Sentence]) -> Answer:
    """The most urgent get the room. Both parts keep the order of `sentences`."""
    said, room, kept = [one for one in sentences if one.text], MOST_WORDS, set()
    for sentence in sorted(said, key=lambda one: one.urgency):
        if sentence.urgency < Urgency.DETAIL and (words := len(sentence.text.split())) <= room:
            room -= words
            kept.add(sentence)
    return Answer([one.text for one in said if one in kept], [one.text for one in said if one not in kept])


def _without_finals(record: StudyRecord) -> Iterator[Sentence]:
    about, metric, trials = record.about, record.about.scoring, record.trials
    opening = "There is no answer" if record.finished else "This study is unfinished"
    if trials.empty:
        yield Sentence(f"{opening}: no trial has been recorded.", Urgency.HEADLINE)
        return
    after = f"after {count(len(trials), 'trial')}, nothing has been scored on the test rows"
    yield Sentence(f"{opening}: {after}.", Urgency.HEADLINE)
    score, settings = _leader(about, trials)
    yield Sentence(f"The best validation {metric.noun} is {score}, with {settings}.", Urgency.SUPPORT)


def _of_an_ensemble(
    record: StudyRecord, ensemble: SavedModel, verdict: Verdict, options: pd.DataFrame
) -> Iterator[Sentence]:
    yield Sentence(ensemble.summary, Urgency.HEADLINE)
    yield Sentence(ensemble.worth, Urgency.HEADLINE)
    if settings := options["settings"].iloc[0]:
        yield Sentence(f"Of {count(len(record.trials), 'trial')}, validation chose {settings}.", Urgency.SUPPORT)
    single = Printed(record.about.scoring, verdict.score.mean).score(verdict.score.mean)
    yield Sentence(f"One network by itself averages {single}.", Urgency.EXTRA)


def _of_the_model(record: StudyRecord, model: SavedModel | None, recommended: str) -> Iterator[Sentence]:
    if record.finished and record.winner != recommended:
        why = "The record names no saved model."
        if not record.saved_networks:
            why = "No model was saved: its training on all rows diverged."
        if record.winner:  # format 1 saved the best on validation, whatever the verdict
            why = f"The saved model is another: an earlier nnlib chose {briefly(record.about, record.winner)}."
        yield Sentence(why, Urgency.WARNING)
    if model:
        yield Sentence(model.summary if model.networks > 1 else "", Urgency.WARNING)
        yield Sentence(model.worth, Urgency.WARNING)


def _unlucky_seed(record: StudyRecord, verdict: Verdict, model: SavedModel | None) -> str:
    """An option's score is a mean over seeds, and the one that is saved may fall short of its whole interval."""
    if model is None or model.networks > 1 or model.baselines or record.winner is None:  # its score is given already
        return ""
    metric, option = record.about.scoring, verdict.scores[record.winner]
    if metric.sign * (option.mean - model.score.mean) <= max(option.margin, metric.point(record.about.data.chance)):
        return ""
    score = Printed(metric, verdict.score.mean).score(model.score.mean)
    return f"The saved network is one seed, and a poor one: it scores {score}."


def _cautions(
    record: StudyRecord, verdict: Verdict, options: pd.DataFrame, recommended: str, ensemble: SavedModel | None
) -> Iterator[Sentence]:
    """Of the `ensemble`, if the answer leads with one."""
    about, scores = record.about, [ensemble.score] if ensemble else verdict.scores.values()
    if not record.baselines:  # which hold the constant answer to a better test
        yield Sentence(_below_chance(about, scores), Urgency.WARNING)
    yield Sentence(cautions.few_rows(about.data, verdict.score), Urgency.SUPPORT)
    yield Sentence("" if ensemble else _approximate(verdict), Urgency.SUPPORT)
    if record.scored and record.scored.repeats is not None:
        own = briefly(about, recommended), record.predictions.get(recommended)
        repeats = cautions.repeated_rows(record, *((ensemble.noun, record.model_predictions) if ensemble else own))
        yield Sentence(repeats, Urgency.WARNING if record.scored.repeats.mean() > _FEW_REPEATS else Urgency.DETAIL)
    yield Sentence(_diverged(about, options), Urgency.SUPPORT)
    details = cautions.absent_classes, _widened_tuning, cautions.other_choices, cautions.refit
    yield from (Sentence(detail(record)) for detail in details)


def _leader(about: About, trials: pd.DataFrame) -> tuple[str, str]:
    """The best trial's score and settings, in words."""
    best = trials.iloc[int(trials["rank"].argmin())]
    settings = settings_text({name: best[name] for name in about.compare | about.tune})
    return about.scoring.text(best[about.scoring.val]), settings or "the fixed settings"


def _widened_tuning(record: StudyRecord) -> str:
    """Only validation can speak for the stated ranges: the finals come from the wider ones."""
    about, metric, trials = record.about, record.about.scoring, record.trials
    stated = trials[trials["widening"] == 0]
    wider = trials[trials["option"].isin(stated["option"])]
    if len(wider) == len(stated) or (stated["status"] == "pruned").all():
        return ""
    (before, settings), (after, _) = _leader(about, stated), _leader(about, wider)
    text = f"Within {stated_ranges(about.tune)}, the best validation {metric.noun} was {before} ({settings})"
    does, did = ("raise", "raised") if metric.sign > 0 else ("lower", "lowered")
    return f"{text}; widening the range {f'did not {does} it' if after == before else f'{did} it to {after}'}."


def _diverged(about: About, options: pd.DataFrame) -> str:
    failed = options["option"][is_off_scale(about, options)]
    return f"With {briefly(about, *failed)}, a diverged seed counts as the worst possible score." if len(failed) else ""


def _below_chance(about: About, scores: Iterable[Estimate]) -> str:
    metric = about.scoring
    if any(metric.sign * (own.mean - about.data.chance) > own.margin for own in scores):
        return ""
    return f"Nothing here is shown to beat always answering {metric.constant} ({metric.text(about.data.chance)})."


def _approximate(verdict: Verdict) -> str:
    seeds = verdict.score.seeds
    if seeds == 1:
        return "With one final seed the verdict is approximate: luck between seeds is not measured at all."
    return f"With only {seeds} final seeds the verdict is approximate." if seeds < ENOUGH_SEEDS else ""

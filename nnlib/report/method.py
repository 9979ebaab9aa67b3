"""How a study was done, in the words of a methods section."""

import re

import pandas as pd

from nnlib.analysis import Findings
from nnlib.analysis.estimates import Sample
from nnlib.analysis.wording import capital, count, listing, rounded, setting_name, settings_text, value_text
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import About, Axis, NetworkRecord, StudyRecord, Value
from nnlib.core.settings import applicable
from nnlib.report.page.blocks import Block, Column, Command, Table
from nnlib.report.page.cells import setting_column

_SAMPLERS = {"grid": "a full grid", "quasi-random": "quasi-random sampling", "tpe": "Optuna's TPE sampler"}
_OFF = (False, "none", "constant", "auto", "equal")  # False equals 0


def method(record: StudyRecord) -> list[Block]:
    about = record.about
    bundled = [name for name, axis in (about.compare | about.tune).items() if any(axis.bundles.values())]
    blocks: list[Block] = [data_paragraph(record), _design(record), *(_bundles(record, name) for name in bundled)]
    if len(record.finals):
        blocks += [_finals(record), _statistics(record)]
    return [*blocks, "This command reproduces the study:", Command(about.command)]


def introduction(findings: Findings) -> str:
    """Enough of the method to read the results by."""
    about, options = findings.record.about, findings.options
    tuned = listing(map(setting_name, about.tune))
    if about.compare:
        opening = f"Each option had its {tuned} tuned on validation rows, and was then" if tuned else "Each option was"
    else:
        choice = "Each choice" if about.trade_off else "The choice"
        opening = f"Validation rows chose the {tuned}. {choice} was then" if tuned else "The network was"
    rows = f"on all {about.data.train_rows:,} training rows of {about.data.name}"
    if about.folds > 1:
        rows = f"for each of {about.folds} folds of {about.data.name}, on the rows of the other folds"
    if about.fixed.get("train_share", 1) != 1 or "train_share" in about.compare | about.tune:
        rows = rows.replace("on all ", "on the ").replace("on the ", "on each seed's own share of the ")
    said = [f"{opening} trained with {count(about.final_seeds, 'fresh seed')} {rows}. These are the finals."]
    if tuned and about.folds > 1:
        said.append("Each fold made its own choice of settings.")
    if len(options) == 1 and (settings := findings.record.final_settings.get(findings.record.winner or "")):
        chosen = {name: value for name, value in settings.items() if name in ("hidden", *about.tune, *about.implied)}
        said.append(f"The saved model has {settings_in_use(chosen)}.")
    values = (about.compare | about.tune).get("hidden", Axis([])).values or [*findings.record.finals.get("hidden", [])]
    if shape := next((match for value in values[::-1] if (match := re.fullmatch(r"(\d+)x(\d+)", str(value)))), None):
        layers = "one hidden layer" if shape[2] == "1" else f"each of {shape[2]} hidden layers"
        said.append(f"A shape such as {shape[0]} has {shape[1]} neurons in {layers}.")
    if options["params"].max() > 1.2 * options["params"].min():
        sizes = f"from {options['params'].min():,} to {options['params'].max():,} parameters"
        said.append(f"The networks are not equally large: they have {sizes}.")
    return " ".join(said)


def data_paragraph(record: StudyRecord | NetworkRecord) -> str:
    about = record.about if isinstance(record, StudyRecord) else record
    data, metric = about.data, about.scoring
    rows = f"{data.train_rows:,} training and {data.test_rows:,} test rows"
    if isinstance(record, StudyRecord) and record.about.folds > 1:
        rows = f"{record.test_rows:,} rows"
    label = f"{len(data.classes):,} classes" if data.classes else "a number to predict"
    return " ".join(
        [
            f"The data, {data.name}, has {rows}, with {count(data.features, 'feature')} and {label}.",
            f"Always answering {metric.constant} of the training rows scores {metric.text(data.chance)}, "
            "here called chance.",
            *data.notes,
            f"The data's fingerprint begins {data.fingerprint[:12]}.",
        ]
    )


def settings_in_use(settings: dict[str, Value]) -> str:
    """Without those that are switched off or left automatic, or that the optimizer ignores."""
    off = {name for name, value in settings.items() if value in ((1,) if name == "train_share" else _OFF)} - {"hidden"}
    return settings_text({name: value for name, value in applicable(settings).items() if name not in off})


def _design(record: StudyRecord) -> str:
    about, trials = record.about, record.trials
    said = ["Each network is a multilayer perceptron."]
    if about.compare:
        said.append(f"The study compares {_axes(about.compare)}.")
    if about.tune:
        subject = "For every option alike, it tunes" if about.compare else "The study tunes"
        said.append(f"{subject} {_axes(about.tune)}, by {_SAMPLERS.get(about.sampler, about.sampler)}.")
    if partly := [setting_name(name) for name in about.compare | about.tune if trials[name].isna().any()]:
        said.append(f"Only the trials on which it has an effect were given a value of {listing(partly)}.")
    if about.is_sized:
        said.append("All hidden layers of a network have the one width that comes nearest to its number of parameters.")
    said.append(f"Fixed throughout: {settings_in_use(about.fixed)}.")
    said.append(
        f"Each trial ({len(trials):,} in all) was trained with {count(about.seeds, 'seed')}. "
        f"{_validation(about)}, and trials are ranked by their mean {about.scoring.noun} on these validation rows."
    )
    if "stop_epoch" in record.chosen_on_validation:
        said.append(
            "With early stopping, a trial is scored at the epoch with the best mean over its seeds, and its final "
            "trains to that epoch along the same schedule."
        )
    if about.data.group:
        said.append(f"Rows with the same “{about.data.group}” stay on one side of every split.")
    if widened := int((trials["widening"] > 0).sum()):
        said.append(f"The range then widened itself, which added {count(widened, 'trial')} beyond the stated one.")
    if pruned := int((trials["status"] == "pruned").sum()):
        said.append(f"Successive halving, within each option, stopped {count(pruned, 'trial')} early.")
    return " ".join(said)


def _bundles(record: StudyRecord, name: str) -> Table:
    """What a bundle leaves unsaid is read from its trials, as the study may have fixed it."""
    bundles = (record.about.compare | record.about.tune)[name].bundles
    settings = list(dict.fromkeys(setting for bundle in bundles.values() for setting in bundle))
    trials = record.trials.reindex(columns=settings).astype(object).groupby(record.trials[name])
    used = trials.first().where(trials.nunique() == 1).to_dict("index")
    table = pd.DataFrame([used.get(key, {}) | bundle for key, bundle in bundles.items()], columns=settings)
    columns = [Column(capital(setting_name(name)), list(bundles), is_numeric=False)]
    columns += [setting_column(setting, table[setting]) for setting in settings]
    caption = "A dash: it sets no value." if table.isna().any(axis=None) else ""
    if untried := [f"“{key}”" for key in bundles if key not in used]:
        caption = f"The search ended before it tried {listing(untried)}. {caption}"
    return Table(f"What each {setting_name(name)} stands for", caption, columns)


def _validation(about: About) -> str:
    rows, strata = about.validation_rows, "class" if about.data.classes else "the label's deciles"
    if about.data.validation == "draws":
        return f"A seed holds out its own {rows:,} training rows, stratified by {strata}"
    parts = "consecutive blocks" if about.data.validation == "blocks" else f"disjoint folds, stratified by {strata}"
    return f"The training rows are cut into {parts}; each seed holds out one, of about {rows:,} rows"


def _axes(axes: dict[str, Axis]) -> str:
    return listing(f"{setting_name(name)} ({_axis(axis)})" for name, axis in axes.items())


def _axis(axis: Axis) -> str:
    if any(axis.bundles.values()):
        return f"the {len(axis.values)} in the table below"
    if axis.low is None or axis.high is None:
        return ", ".join(map(value_text, axis.values))
    span = f"from {rounded(axis.low)} to {rounded(axis.high)}{', on a log scale' if axis.log else ''}"
    return f"{len(axis.values)} values {span}" if axis.values else f"sampled {span}"


def _finals(record: StudyRecord) -> str:
    about = record.about
    chosen = "Each recommended trial" if about.trade_off else "The best trial"
    chosen = "Each option's best trial" if about.compare else chosen
    text = f"{chosen} was then trained again on all the training rows, with {count(about.final_seeds, 'fresh seed')}. "
    if about.folds > 1:
        text += (
            f"The study is cross-fitted: all of this was done {about.folds} times, each time with another fold as the "
            "test rows, so every row is scored by networks whose training and tuning never saw it. Test scores pool "
            "the folds' predictions. The trials shown, and the saved model's "
            "settings, come from one more search, on all rows."
        )
    else:
        text += "Only these finals were scored on the test rows, which chose no setting."
    if about.compare:
        text += " Of the options not shown to be worse than the top one, the best on validation is recommended."
    return f"{text} A seed that diverges gets the worst possible score, and stays in the mean."


def _statistics(record: StudyRecord) -> str:
    options, sample = len(record.finals), Sample.of(record)
    text = (
        "Intervals allow both for luck between seeds and for the finite test set: the squared standard error is "
        "var(seed means)/seeds + var(row means)/rows, used with Student's t at Satterthwaite's degrees of freedom."
    )
    if sample.metric is not ACCURACY:
        text += f" A row's value is its influence on the {sample.metric.noun}."
    if sample.is_grouped:
        text += " Rows that belong together count as one."
    if sample.inflation > 1:
        text += f" For the luck of which rows were trained on, the rows' term is multiplied by {sample.inflation:.3g}"
        text += " (Nadeau and Bengio)."
    if options > 1:
        text += " Differences are paired by seed and by row, and tested at the 5% level"
        text += f" with Bonferroni's correction for {options * (options - 1) // 2:,} pairs." if options > 2 else "."
    return text

"""How a study was done, in the words of a methods section."""

import re

from nnlib.analysis import Findings
from nnlib.analysis.wording import count, listing, percent, rounded, setting_name, settings_text, value_text
from nnlib.common.records import Axis, DataFacts, StudyRecord, Value
from nnlib.core.settings import SETTINGS
from nnlib.report.blocks import Block, Command

_SAMPLERS = {"grid": "a full grid", "quasi-random": "quasi-random sampling", "tpe": "Optuna's TPE sampler"}
_OFF = (False, "none", "constant", "auto")  # False equals 0


def method(record: StudyRecord) -> list[Block]:
    about = record.about
    paragraphs = [data_paragraph(about.data), _design(record)]
    if len(record.finals):
        paragraphs += [_finals(record), _statistics(len(record.finals))]
    return [*paragraphs, "This command reproduces the study:", Command(about.command)]


def introduction(findings: Findings) -> str:
    """Enough of the method to read the results by."""
    about, options = findings.record.about, findings.options
    tuned = listing(map(setting_name, about.tune))
    if about.compare:
        opening = f"Each option had its {tuned} tuned on validation rows, and was then" if tuned else "Each option was"
    else:
        opening = f"Validation rows chose the {tuned}. Each choice was then" if tuned else "The network was"
    said = [
        f"{opening} trained with {count(about.final_seeds, 'fresh seed')} on all {about.data.train_rows:,} "
        f"training rows of {about.data.name}. These are the finals."
    ]
    values = [*(about.compare | about.tune).get("hidden", Axis([])).values]
    if shape := next((match for value in values[::-1] if (match := re.fullmatch(r"(\d+)x(\d+)", str(value)))), None):
        layers = "one hidden layer" if shape[2] == "1" else f"each of {shape[2]} hidden layers"
        said.append(f"A shape such as {shape[0]} has {shape[1]} neurons in {layers}.")
    if options["params"].max() > 1.2 * options["params"].min():
        sizes = f"from {options['params'].min():,} to {options['params'].max():,} parameters"
        said.append(f"The networks are not equally large: they have {sizes}.")
    return " ".join(said)


def data_paragraph(data: DataFacts) -> str:
    return " ".join(
        [
            f"The data, {data.name}, has {data.train_rows:,} training and {data.test_rows:,} test rows, with "
            f"{count(data.features, 'feature')} and {len(data.classes):,} classes.",
            f"Always answering the commonest training class scores {percent(data.chance)}, here called chance.",
            *data.notes,
            f"The data's fingerprint begins {data.fingerprint[:12]}.",
        ]
    )


def settings_in_use(settings: dict[str, Value]) -> str:
    """Without those that are switched off or left automatic, or that the optimizer ignores."""

    def is_in_use(name: str) -> bool:
        other, values = SETTINGS[name].needs or (None, ())
        return (settings[name] not in _OFF or name == "hidden") and (other not in settings or settings[other] in values)

    return settings_text({name: value for name, value in settings.items() if is_in_use(name)})


def _design(record: StudyRecord) -> str:
    about, trials = record.about, record.trials
    said = ["Each network is a multilayer perceptron."]
    if about.compare:
        said.append(f"The study compares {_axes(about.compare)}.")
    if about.tune:
        subject = "For every option alike, it tunes" if about.compare else "The study tunes"
        said.append(f"{subject} {_axes(about.tune)}, by {_SAMPLERS.get(about.sampler, about.sampler)}.")
    said.append(f"Fixed throughout: {settings_in_use(about.fixed)}.")
    said.append(
        f"Each trial ({len(trials):,} in all) was trained with {count(about.seeds, 'seed')}. A seed holds out its own "
        f"{about.validation_rows:,} training rows, stratified by class, and trials are ranked by their mean accuracy "
        "on these validation rows."
    )
    if widened := int((trials["widening"] > 0).sum()):
        said.append(f"The range then widened itself, which added {count(widened, 'trial')} beyond the stated one.")
    if pruned := int((trials["status"] == "pruned").sum()):
        said.append(f"Successive halving, within each option, stopped {count(pruned, 'trial')} early.")
    return " ".join(said)


def _axes(axes: dict[str, Axis]) -> str:
    return listing(f"{setting_name(name)} ({_axis(axis)})" for name, axis in axes.items())


def _axis(axis: Axis) -> str:
    if axis.low is None or axis.high is None:
        return ", ".join(map(value_text, axis.values))
    span = f"from {rounded(axis.low)} to {rounded(axis.high)}{', on a log scale' if axis.log else ''}"
    return f"{len(axis.values)} values {span}" if axis.values else f"sampled {span}"


def _finals(record: StudyRecord) -> str:
    about = record.about
    chosen = "Each option's best trial" if about.compare else "Each recommended trial"
    return (
        f"{chosen} was then trained again on all the training rows, with {count(about.final_seeds, 'fresh seed')}. "
        "Only these finals were scored on the test rows, which chose no setting. "
        "A seed that diverges scores zero and stays in the mean."
    )


def _statistics(options: int) -> str:
    text = (
        "Intervals allow both for luck between seeds and for the finite test set: the squared standard error is "
        "var(seed means)/seeds + var(row means)/rows, used with Student's t at Satterthwaite's degrees of freedom."
    )
    if options > 1:
        text += " Differences are paired by seed and by row, and tested at the 5% level"
        text += f" with Bonferroni's correction for {options * (options - 1) // 2:,} pairs." if options > 2 else "."
    return text

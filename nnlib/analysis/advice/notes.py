"""A note, the command that follows it up, and whether it is worth giving."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from nnlib.analysis.causes import study_causes
from nnlib.analysis.effects import merits
from nnlib.analysis.trends import validation_trends
from nnlib.common.records import About, StudyRecord, Value
from nnlib.search.definition.spelling import typed


@dataclass(frozen=True)
class Diagnosis:
    kind: str  # a few words, such as "Still improving"
    text: str
    command: str  # says neither where the workspace is nor the storage, as reports are handed on
    options: tuple[str, ...] = ()  # the finals that it is about

    def is_new_to(self, about: About) -> bool:
        return sorted(shlex.split(self.command)) != sorted(shlex.split(about.command))


def conclusion(record: StudyRecord) -> str:
    """For a study with no note."""
    about = record.about
    if validation_trends(record) and not record.has_only_diverged:
        return "This study is done: nothing in it suggests that a further run would change the answer."
    failed = "No network got clearly beyond chance on validation"
    if causes := study_causes(record):
        option, cause = next(iter(causes.items()))
        return f"{failed}. {cause.sentence(about, option)}"
    rivals = "" if about.baselines else ", and --baselines whether other models can learn it"
    return f"{failed}, and no measurement shows why. `nnlib data` shows what was read as the label{rivals}."


def rerun(about: About, flag: str, value: object) -> str:
    """The study's command with one more option, in place of any that set the same thing."""
    words = shlex.split(about.command)
    for at, option in enumerate(pairwise(words)):
        if _subject(*option) == _subject(flag, str(value)):
            del words[at : at + 2]
            break
    return shlex.join([*words, flag, str(value)])


def vary(about: About, setting: str, values: Iterable[Value]) -> str:
    """The study's command with these values for a setting, which stays compared if it was."""
    flag = "--compare" if setting in about.compare else "--tune"
    return rerun(about, flag, f"{setting}={','.join(map(typed, values))}")


def point(about: About) -> float:
    return about.scoring.point(about.data.validation_chance)


def worthwhile(record: StudyRecord, gains: Mapping[str, float], least: float) -> dict[str, float]:
    """The gains on validation of `least` points or more that would add to the lead, or halve an option's lag."""
    scores = merits(record.about, record.finals.set_index("option"))
    enough = least * point(record.about)
    return {option: gain for option, gain in gains.items() if gain >= max(enough, (scores.max() - scores[option]) / 2)}


def _subject(flag: str, value: str) -> str:
    return f"{value.partition('=')[0]}=" if flag in ("--compare", "--tune", "--set") else flag

"""Something worth knowing about a study, and the command that follows it up."""

import shlex
from dataclasses import dataclass
from itertools import pairwise

from nnlib.common.records import About


@dataclass(frozen=True)
class Diagnosis:
    kind: str  # a few words, such as "Still improving"
    text: str
    command: str


def rerun(about: About, flag: str, value: object) -> str:
    """The study's command with one more option, in place of any that set the same thing."""
    words = shlex.split(about.command)
    for at, option in enumerate(pairwise(words)):
        if _subject(*option) == _subject(flag, str(value)):
            del words[at : at + 2]
            break
    return shlex.join([*words, flag, str(value)])


def vary(about: About, setting: str, values: str) -> str:
    """The study's command with other values for a setting, which stays compared if it was."""
    return rerun(about, "--compare" if setting in about.compare else "--tune", f"{setting}={values}")


def _subject(flag: str, value: str) -> str:
    return f"{value.partition('=')[0]}=" if flag in ("--compare", "--tune", "--set") else flag

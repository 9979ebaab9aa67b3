"""Something worth knowing about a study, and the command that follows it up."""

import shlex
from dataclasses import dataclass

from nnlib.records import About


@dataclass(frozen=True)
class Diagnosis:
    kind: str  # a few words, such as "Still improving"
    text: str
    command: str


def rerun(about: About, *options: object) -> str:
    """The study's command with more options."""
    return " ".join([about.command, *(shlex.quote(str(option)) for option in options)])


def vary(about: About, setting: str, values: str) -> str:
    """The study's command with other values for a setting, which stays compared if it was."""
    return rerun(about, "--compare" if setting in about.compare else "--tune", f"{setting}={values}")

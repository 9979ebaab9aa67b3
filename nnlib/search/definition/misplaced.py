"""Errors for a name that does not belong where it was given."""

from collections.abc import Collection

from nnlib.common.errors import InputError, unknown
from nnlib.common.suggestions import meant
from nnlib.core.settings import SETTINGS

_OF_A_RUN = ("workers", "workspace", "storage", "register")
_WITHOUT_FLAG = ("question", "title", "author", "notes", "activations", "optimizers", "schedules", "fixed")


def unknown_setting(name: object, fields: Collection[str]) -> InputError:
    """For a name in `compare`, `tune` or `fixed`, of a study with these fields."""
    guesses = meant(name, [*SETTINGS, *fields, *_OF_A_RUN])
    if not guesses or guesses[0] in SETTINGS:
        return unknown("setting", name, SETTINGS)
    field = guesses[0]
    flag = "" if field in _WITHOUT_FLAG else f"--{field.replace('_', '-')} on the command line, or "
    return InputError(f"{name} is not a setting of the network. Give it by itself, as {flag}{field}= in Python.")


def unknown_field(name: str, fields: Collection[str]) -> InputError:
    """For an argument that is to change a study."""
    guesses = meant(name, [*SETTINGS, *fields])
    if guesses and guesses[0] in SETTINGS:
        return InputError(f"{name} is a setting of the network. Give it a role, as in fixed={{{guesses[0]!r}: ...}}.")
    return unknown("field of a study", name, fields)


def two_roles(name: str) -> InputError:
    return InputError(f"{name} can be compared, tuned or fixed, but only one of these.")

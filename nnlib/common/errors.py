"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class NnlibError(Exception):
    """Something outside the program went wrong; the message says what to do."""


class InputError(NnlibError, ValueError):
    """A setting, a file or a name is wrong; the message names the cause."""


def unknown(kind: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one that is."""
    valid = list(choices)
    nearest = get_close_matches(str(given).lower(), valid, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(valid)}.")

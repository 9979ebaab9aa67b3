"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable, Mapping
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


def raise_failed_reports(failures: Mapping[str, Exception]) -> None:
    """For the end of a command in which these studies' reports failed, and the others went on."""
    if failures:
        causes = [f"The report of {name} failed: {type(error).__name__}: {error}." for name, error in failures.items()]
        advice = "All that was trained is kept: mend that, and run the command again."
        raise NnlibError("\n".join([*causes, advice])) from next(iter(failures.values()))

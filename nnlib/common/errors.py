"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable, Mapping

from nnlib.common.suggestions import meant


class NnlibError(Exception):
    """Something outside the program went wrong; the message says what to do."""


class InputError(NnlibError, ValueError):
    """A setting, a file or a name is wrong; the message names the cause."""


def unknown(kind: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with any that was probably meant."""
    valid = list(choices)
    guesses = meant(given, valid)
    hint = f" Did you mean {' or '.join(map(repr, guesses))}?" if guesses else ""
    return InputError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(valid)}.")


def raise_failed_reports(failures: Mapping[str, Exception]) -> None:
    """For the end of a command in which these studies' reports failed, and the others went on."""
    if failures:
        causes = [f"The report of {name} failed: {type(error).__name__}: {error}." for name, error in failures.items()]
        advice = "All that was trained is kept: mend that, and run the command again."
        raise NnlibError("\n".join([*causes, advice])) from next(iter(failures.values()))

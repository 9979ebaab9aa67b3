"""Options that several commands take, and reading KEY=VALUE."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from nnlib.common.errors import InputError
from nnlib.common.suggestions import meant

Model = Annotated[str, Argument(metavar="MODEL", help="A model file, STUDY[:OPTION] or an MLflow URI.")]
Data = Annotated[str | None, Option(metavar="SRC", help="digits, mnist, fashion-mnist, a file or a folder.")]
Test = Annotated[str | None, Option(metavar="SRC", help="A test set, with labels or without.")]
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The label column: a name, a number from 1, first or last.")
]
Shrink = Annotated[int | None, Option(metavar="SIDE", help="Shrink images to this many pixels a side.")]
Task = Annotated[str | None, Option(metavar="KIND", help="classification or regression, if not as the label suggests.")]
Drop = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeats.")]
Category = Annotated[list[str] | None, Option(metavar="COLUMN", help="Take a column's values for names. Repeats.")]
Group = Annotated[str | None, Option(metavar="COLUMN", help="Keep rows with one value on one side of every split.")]
Split = Annotated[str | None, Option(metavar="HOW", help="random, or ordered: in blocks, testing on the last rows.")]
Folds = Annotated[int | None, Option(metavar="N", help="Cross-fit a study in this many folds; 1 for none.")]
Metric = Annotated[
    str | None, Option(metavar="NAME", help="accuracy, balanced_accuracy, auc or log_loss; rmse, mae or r2.")
]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Fix a setting. Repeats.")]
Register = Annotated[str | None, Option(metavar="NAME", help="Register the model in MLflow under this name.")]
Workspace = Annotated[Path, Option(metavar="DIR", help="Where studies, models, reports and MLflow's files are.")]
Storage = Annotated[str | None, Option(metavar="URL", help="The record's database, if not in the workspace.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


class Command(TyperCommand):
    """Typer's own guess at an unknown option goes by letters alone, and knows nothing of settings."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # its class is private to Typer
            if not (given := getattr(error, "option_name", "")) or not hasattr(error, "possibilities"):
                raise
            from nnlib.core.settings import SETTINGS

            flags = [flag[2:] for one in self.params for flag in one.opts + one.secondary_opts if flag[:2] == "--"]
            guesses = meant(given, [*(SETTINGS if "set" in flags else ()), *flags])
            error.possibilities = [f"--{one}" if one in flags else f"--set {one}=VALUE" for one in guesses]
            raise


def assignments(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """`Learning-Rate = 0.1` gives {"learning_rate": "0.1"}."""
    values: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise InputError(f"{flag} takes KEY=VALUE, such as hidden=20x1, not {text!r}.")
        if (name := key.lower().replace("-", "_")) in values and flag != "--set":  # there, the last one counts
            raise InputError(f"{flag} names {name} twice. Give its values once.")
        values[name] = value
    return values

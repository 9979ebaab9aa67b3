"""`nnlib predict`: a model's labels for tables and pictures."""

import glob
import sys
from pathlib import Path
from typing import Annotated

import typer

from nnlib.cli import options
from nnlib.common.errors import InputError
from nnlib.common.system.outputs import checked_output
from nnlib.common.text import printable


def predict(
    reference: options.Model,
    sources: Annotated[list[str], typer.Argument(metavar="INPUT", help="Tables, pictures or folders of pictures.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write CSV here.")] = None,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add each class's probability.")] = False,
    features: Annotated[bool, typer.Option("--features", help="Add the last hidden layer's outputs.")] = False,
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
) -> None:
    """Predict labels or numbers with a saved model.

    A table gives CSV, and a picture a label with its confidence.

    Example: nnlib predict model.npz test.csv -o submission.csv
    """
    from nnlib.data.prediction import read_inputs
    from nnlib.models.submission import prediction_rows, save_csv, write_csv
    from nnlib.results.loading import load_model, which_revision

    model = load_model(reference, workspace, storage)
    sources = [path for source in sources for path in _expanded(source)]
    try:
        given = read_inputs(sources, model.preparation)
    except InputError as error:
        raise InputError(f"{error} {which_revision(reference, workspace, storage)}".strip()) from None
    for note in given.notes:
        typer.echo(printable(note), err=True)

    rows = prediction_rows(model, given.inputs, given.ids, probabilities=probabilities, features=features)
    if output:
        save_csv(rows, checked_output(output, workspace, [reference, *sources]))
        typer.echo(printable(f"Wrote {len(given.inputs):,} predictions to {output}."), err=True)
    elif given.are_pictures and given.ids and model.classes and not (probabilities or features):
        for name, chances in zip(given.ids.values, model.outputs(given.inputs), strict=True):
            typer.echo(printable(f"{name}: {model.classes[chances.argmax()]} ({chances.max():.1%})"))
    else:
        write_csv((list(map(printable, row)) for row in rows) if sys.stdout.isatty() else rows, sys.stdout)


def _expanded(source: str) -> list[str]:
    """Windows' shells leave `*.png` to the program. There, brackets are no wildcards."""
    matches = [] if Path(source).exists() else glob.glob(source.replace("[", "[[]"))  # noqa: PTH207
    return sorted(matches) or [source]

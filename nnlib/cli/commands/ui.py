"""nnlib ui"""

from pathlib import Path
from typing import Annotated

import typer


def ui(
    workspace: Annotated[Path, typer.Option(metavar="DIR", help="The folder that holds mlflow.db.")] = Path(),
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=65535, help="By default the one used last, or 5000, or the next free one."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the run table in a browser.")] = True,
) -> None:
    """Show the runs in MLflow's UI, to this machine, until Ctrl-C.

    Example: nnlib ui --workspace results --no-browser
    """
    from nnlib.tracking import SWITCH_HINT, serve_ui

    serve_ui(workspace, port, browser, lambda address: typer.echo(f"MLflow's UI is at {address}\n{SWITCH_HINT}"))

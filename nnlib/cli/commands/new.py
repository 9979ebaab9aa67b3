"""nnlib new"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nnlib.cli import options
from nnlib.common.shell import pasteable


def new(
    name: Annotated[str, Argument(metavar="NAME", help="Of the study, and of its file in the workspace.")],
    source: Annotated[str, Option("--from", metavar="STUDY", help="A built-in study, or one run here.")] = "shape",
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
) -> None:
    """Write a study script to edit.

    \b
    Example:
      nnlib new my-search --from efficiency
    """
    from nnlib.cli.catalog import BEST, named
    from nnlib.cli.scripts import best_script, write_script
    from nnlib.store.backends import Store

    study = named(source, {"name": name.removesuffix(".py")}, Store(workspace, storage)).study
    path = write_script(study, workspace, best_script(study.name) if source.lower() == BEST else None)
    print(f"Wrote {path}. Edit it, and then run: {pasteable(shlex.join(['python', str(path)]))}")

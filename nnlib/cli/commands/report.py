"""nnlib report"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nnlib.cli import options
from nnlib.common.system.workspace import moved_index


def report(
    studies: Annotated[list[str] | None, Argument(metavar="STUDY", help="NAME or NAME@N; all by default.")] = None,
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
) -> None:
    """Write reports again from the store. Two or more studies are also set side by side.

    \b
    Examples:
      nnlib report
      nnlib report shape@1 shape@2
    """
    from nnlib.common.progress import Progress
    from nnlib.results.delivery import write_reports
    from nnlib.store.backends import Store

    paths = write_reports(studies or [], Store(workspace.resolve(), storage), Progress().say)
    for path in paths:
        print(path)
    if paths and (index := moved_index(paths[-1])):
        print(index)

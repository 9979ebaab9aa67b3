"""nnlib remove"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nnlib.cli import options
from nnlib.cli.printing import print_lines
from nnlib.common.errors import InputError

if TYPE_CHECKING:
    from nnlib.results.removal import Removal


def remove(
    study: Annotated[str, typer.Argument(metavar="NAME[@N]", help="A study with all its revisions, or one of them.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
) -> None:
    """Remove a study with its models, reports and runs, after asking.

    \b
    Examples:
      nnlib remove shape
      nnlib remove shape@2 --yes
    """
    from nnlib.results.removal import remove_study
    from nnlib.store.backends import Store

    store = Store(workspace.resolve(), storage)

    def confirm(removal: "Removal") -> None:
        print_lines(
            f"To be removed from {store.workspace}:",
            *(
                f"  {one.reference}, with {len(one.trials):,} trials on {one.about.data.name}, from {store!r}"
                for one in removal.revisions
            ),
            *(f"  {path.relative_to(store.workspace)}" for path in removal.files),
            "  its runs in MLflow, and their models unless they are registered",
            *(f"{path.relative_to(store.workspace)} stays: {why}." for path, why in removal.kept.items()),
        )
        if yes:
            return
        if not _has_terminal():
            raise InputError("Nothing was removed, as there is no terminal to ask in. To go ahead, add --yes.")
        typer.confirm("Remove them?", abort=True, err=True)

    registered = remove_study(study, store, confirm)
    print_lines(f"Removed {study}.", *(f"{uri} stays in MLflow's registry." for uri in registered))


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())

"""nnlib list"""

from pathlib import Path

from nnlib.cli import options
from nnlib.cli.printing import print_table


def list_studies(storage: options.Storage = None, workspace: options.Workspace = Path()) -> None:
    """Show the studies in the workspace, and the built-in ones.

    \b
    Example:
      nnlib list --workspace coursework
    """
    from nnlib.cli.catalog import BUILT_IN, built_in
    from nnlib.store.backends import Store
    from nnlib.store.revisions import stored_revisions

    revisions = sorted(
        stored_revisions(Store(workspace, storage)), key=lambda one: (one.about.name, one.about.revision)
    )
    if revisions:
        rows = [
            [
                one.reference,
                one.about.data.name,
                f"{len(one.trials):,}",
                "finished" if one.get("finished") else "unfinished",
                one.about.question,
            ]
            for one in revisions
        ]
        print_table(["Study here", "Data", "Trials", "State", "Question"], rows, right=["Trials"])
    studies = map(built_in, BUILT_IN)
    print_table(
        ["Built in", "Data", "Question"],
        [[study.name, "yours" if study.for_data else study.data, study.question] for study in studies],
    )

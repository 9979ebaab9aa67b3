"""`nnlib data`: what was read, and how."""

import json
from typing import Annotated, Any

import typer

from nnlib.cli import options
from nnlib.common.text import printable

_CLASSES_SHOWN = 30
_COLUMNS_SHOWN = 200


def data(
    source: Annotated[str, typer.Argument(metavar="SRC", help="digits, mnist, fashion-mnist, a file or a folder.")],
    test: options.Test = None,
    label: options.Label = None,
    shrink: options.Shrink = None,
    task: options.Task = None,
    drop: options.Drop = None,
    category: options.Category = None,
    group: options.Group = None,
    split: options.Split = None,
    folds: options.Folds = None,
    as_json: options.Json = False,
) -> None:
    """Show what is read from a data set, and how.

    Example: nnlib data train.csv --test test.csv
    """
    from nnlib.data.summary import summarise

    columns = {"label": label, "drop": drop, "category": category, "group": group}
    summary = summarise(source, test, shrink=shrink, task=task, split=split, folds=folds, **columns)
    typer.echo(json.dumps(summary) if as_json else "\n".join(map(printable, _lines(summary))))


def _lines(summary: dict[str, Any]) -> list[str]:
    uses = {"train_rows": "to train on", "test_rows": "to test on", "unlabelled_rows": "without labels"}
    counts = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    more = ", ..." if len(counts) > _CLASSES_SHOWN else ""
    fields = {
        "data": summary["name"],
        "rows": ", ".join(f"{summary[key]:,} {use}" for key, use in uses.items() if summary[key]),
        "features": f"{summary['features']:,}: {summary['scaling']}",
        "task": summary["task"],
        "classes": counts and f"{len(counts):,}: {', '.join(counts[:_CLASSES_SHOWN])}{more}",
        "folds": summary["folds"] > 1 and f"{summary['folds']}: a study scores every row, by cross-fitting",
        "fingerprint": summary["fingerprint"],
    }
    return [*(f"{name:<12} {text}" for name, text in fields.items() if text), *_columns(summary), *summary["notes"]]


def _columns(summary: dict[str, Any]) -> list[str]:
    """A line for each column. Pixels get none, and a very wide table's plain numbers get none."""
    gaps, is_wide = summary["gaps"], len(summary["columns"]) > _COLUMNS_SHOWN or summary["image_shape"]
    rows = [
        (name[:40], role, f"{gaps.get(name, 0):,}", ", ".join(cell[:24] for cell in summary["examples"].get(name, [])))
        for name, role in summary["columns"].items()
        if not is_wide or role != "number" or name in gaps
    ]
    if not rows:
        return []
    width = max(len("column"), *(len(row[0]) for row in rows))
    lines = [f"{a:<{width}}  {b:<8}  {c:>7}  {d}" for a, b, c, d in [("column", "role", "gaps", "examples"), *rows]]
    others = len(summary["columns"]) - len(rows)
    return ["", *lines, *[f"and {others:,} columns of numbers"] * bool(others), ""]

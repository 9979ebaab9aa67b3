"""`nnlib data`: what was read, and how."""

import json
from typing import Annotated, Any

import typer

from nnlib.cli import options
from nnlib.common.text import printable

_CLASSES_SHOWN = 30


def data(
    source: Annotated[str, typer.Argument(metavar="SRC", help="digits, mnist, fashion-mnist, a file or a folder.")],
    test: options.Test = None,
    label: options.Label = None,
    shrink: options.Shrink = None,
    as_json: options.Json = False,
) -> None:
    """Show what is read from a data set, and how.

    Example: nnlib data train.csv --test test.csv
    """
    from nnlib.data.summary import summarise

    summary = summarise(source, test, label=label, shrink=shrink)
    typer.echo(json.dumps(summary) if as_json else "\n".join(map(printable, _lines(summary))))


def _lines(summary: dict[str, Any]) -> list[str]:
    uses = {"train_rows": "to train on", "test_rows": "to test on", "unlabelled_rows": "without labels"}
    counts = [f"{name} ({count:,})" for name, count in summary["classes"].items()]
    more = ", ..." if len(counts) > _CLASSES_SHOWN else ""
    fields = {
        "data": summary["name"],
        "rows": ", ".join(f"{summary[key]:,} {use}" for key, use in uses.items() if summary[key]),
        "features": f"{summary['features']:,}: {summary['scaling']}",
        "classes": f"{len(counts):,}: {', '.join(counts[:_CLASSES_SHOWN])}{more}" if counts else "none",
        "fingerprint": summary["fingerprint"],
    }
    return [*(f"{name:<12} {text}" for name, text in fields.items()), *summary["notes"]]

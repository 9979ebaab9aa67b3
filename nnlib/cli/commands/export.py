"""nnlib export"""

from pathlib import Path
from typing import Annotated

import typer

from nnlib.cli import options
from nnlib.common.system.outputs import checked_output
from nnlib.common.text import printable

_MOST_NAMES = 8


def export(
    reference: options.Model,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Write the ONNX file here.")],
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
) -> None:
    """Write a model as ONNX, with its preparation, to take raw rows.

    Example: nnlib export shape -o model.onnx
    """
    from nnlib.models.export import write_onnx
    from nnlib.results.loading import load_model

    model = load_model(reference, workspace, storage)
    graph = write_onnx(model, checked_output(output, workspace, [reference])).graph

    lines = [f"Wrote {output}. It gives {' and '.join(one.name for one in graph.output)}, and takes:"]
    for takes in dict.fromkeys(one.doc_string for one in graph.input):
        names = [one.name for one in graph.input if one.doc_string == takes]
        more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
        lines.append(f"  {', '.join(names[:_MOST_NAMES])}{more}: {takes}")
    typer.echo("\n".join(map(printable, lines)), err=True)

"""For scripts that make their own table: one call logs it to MLflow and writes its report."""

import os
import sys
from pathlib import Path

import pandas as pd

from nnlib.analysis import csv_text
from nnlib.common.metrics import METRICS
from nnlib.common.system.files import file_stem, require_writable
from nnlib.common.system.versions import library_versions
from nnlib.common.system.workspace import report_path
from nnlib.report import draw_experiment
from nnlib.tracking import Publisher


def publish_experiment(
    name: str,
    title: str,
    answer: str,
    table: pd.DataFrame,
    curves: pd.DataFrame | None = None,
    notes: str = "",
    workspace: str | os.PathLike[str] = ".",
) -> Path:
    """Print the findings too, and return the report's path.

    `curves` has the columns `network`, `epoch` and a score such as `test_accuracy` or `test_rmse`, and perhaps `seed`.
    """
    folder = Path(workspace).resolve()
    require_writable(folder)
    report = report_path(folder, f"experiment-{file_stem(name)}")
    files: dict[str, Path | str] = {"report.html": report, "tables/results.csv": csv_text(table)}
    means: dict[str, list[float]] = {}
    if curves is not None:
        files["tables/curves.csv"] = csv_text(curves)
        for network, rows in curves.groupby("network"):
            for score in (metric.test for metric in METRICS.values() if metric.test in rows):
                means[f"{score}/{file_stem(str(network))}"] = rows.groupby("epoch")[score].mean().tolist()
    with Publisher(folder) as publisher:
        publication = publisher.network(name, {}, means, None, library_versions())
        draw_experiment(title, answer, table, curves, notes).write(report, publication.links())
        publication.finish(answer, {}, files, finished=True)
    if publisher.problem:
        print(publisher.problem, file=sys.stderr)
    print(f"{answer}\n\n{table.to_string(index=False, float_format='{:.4f}'.format)}\n\nReport: {report}")
    return report

"""Results on stdout. Users' text is never read as markup."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nnlib.common.system.workspace import moved_index
from nnlib.common.text import printable


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(_without_nan(content)), flush=True)


def print_lines(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def print_prose(text: str) -> None:
    """In a terminal, broken between words. Commands and paths are left whole, to be copied."""
    print_lines(*(textwrap.wrap(text, min(shutil.get_terminal_size().columns, 120)) if sys.stdout.isatty() else [text]))


def print_paths(**paths: Path | None) -> None:
    if report := paths.get("Report"):
        paths["All reports"] = moved_index(report)
    print_lines(*(f"{what}: {path}" for what, path in paths.items() if path))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[str] = ()) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(name, justify="right" if name in right else "left", overflow="fold") for name in header]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def _without_nan(content: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(content, dict):
        return {key: _without_nan(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_without_nan, content))
    return None if isinstance(content, float) and not math.isfinite(content) else content

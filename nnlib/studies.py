"""In a checkout, this stands for the folder `studies/`. A wheel has that folder in its place."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "studies")]

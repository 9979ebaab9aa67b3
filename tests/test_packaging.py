import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
IMPORTED_FOR_US = {"dask", "psycopg", "tqdm"}  # by Distributed, SQLAlchemy and Pooch
THERE_WHEN_NEEDED = {"distributed", "IPython"}  # with the extra `dask`, and in a notebook


def imported_modules():
    scripts = [path for folder in ("nnlib", "studies", "experiments") for path in (ROOT / folder).rglob("*.py")]
    names = set()
    for node in (node for script in scripts for node in ast.walk(ast.parse(script.read_bytes()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.add(node.module)
    own = {"nnlib", *(script.stem for script in ROOT.glob("experiments/*.py"))}
    return {name.partition(".")[0] for name in names} - own - sys.stdlib_module_names


def test_what_is_imported_is_declared_and_nothing_else():
    extras = [requirement for extra in PROJECT["optional-dependencies"].values() for requirement in extra]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in PROJECT["dependencies"] + extras}
    providers = packages_distributions()
    # Several may provide one module, as mlflow and mlflow-skinny do.
    imported = {min(providers[module], key=len).lower() for module in imported_modules() - THERE_WHEN_NEEDED}
    assert declared == imported | IMPORTED_FOR_US

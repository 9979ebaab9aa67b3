"""Writing a study as a script for its user to edit."""

import inspect
import json
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nnlib.common.errors import InputError
from nnlib.common.system.files import file_stem, require_writable
from nnlib.search.definition.fields import Definition
from nnlib.search.definition.space import Range
from nnlib.search.definition.writing import from_json, to_json

_SCRIPT = '''\
"""Run this file with Python. It takes the options of `nnlib run`; see them with --help."""

from nnlib import Activation, Range, Study

# An activation of your own: its name, y = f(x), and the slope given x and y. To try it, list it with the others.
softsign = Activation("softsign", lambda x: x / (1 + abs(x)), lambda x, y: (1 - abs(y)) ** 2)

study = Study(
{arguments}
)

if __name__ == "__main__":
    study.main()
'''


def write_script(study: Definition, folder: Path, text: str | None = None) -> Path:
    """The study spelt out, unless the script's `text` is given."""
    text, stem = text or _spelt_out(study), file_stem(study.name)
    # A script's folder comes first on Python's path, so a script called random.py would break every import.
    path = folder / (f"{stem}_study.py" if _is_library(stem, folder) else f"{stem}.py")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists. Choose another name, or move it away.")
    require_writable(folder)
    path.write_text(text, encoding="utf-8")
    return path


def best_script(name: str) -> str:
    """The script of the study `best` under another name. Spelt out, it would suit only one data set."""
    return inspect.getsource(import_module("nnlib.studies.best")).replace('    "best",', f"    {_source(name)},")


def _spelt_out(study: Definition) -> str:
    if (written := to_json(study)) is None:
        raise InputError("That study holds Python objects of its own. Copy its script instead.")
    fields = {"question": "", "data": study.data, **from_json(written), "author": study.author, "notes": study.notes}
    lines = [_source(fields.pop("name"))]
    lines += [f"{field}={_source(value)}" for field, value in fields.items() if value not in ({}, [])]
    return _SCRIPT.format(arguments="\n".join(f"    {line}," for line in lines))


def _is_library(stem: str, folder: Path) -> bool:
    return not (folder / f"{stem}.py").exists() and find_spec(stem) is not None


def _source(value: Any, indent: str = "    ") -> str:
    if isinstance(value, dict):
        lines = [f"{indent}    {_source(key)}: {_source(one, indent + '    ')},\n" for key, one in value.items()]
        return f"{{\n{''.join(lines)}{indent}}}" if lines else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, Range):
        extras = [f"{name}={one}" for name, one in (("points", value.points), ("log", value.log)) if one is not None]
        return f"Range({', '.join([str(value.low), str(value.high), *extras])})"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)

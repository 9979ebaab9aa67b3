"""Named bundles of settings, as in `{"recipe": {"plain": {}, "regularised": {"dropout": 0.2}}}`.

"recipe" is then compared or tuned as a setting is, and its values are the bundles' names.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from nnlib.common.errors import InputError, unknown
from nnlib.common.shell import pasteable

Bundles = Mapping[str, Mapping[str, Any]]
Role = Mapping[str, Any]  # `compare`, `tune` or `fixed`

_UNNAMED = {"compare": "recipe", "tune": "variant"}  # for bundles that are given no word to stand under


def is_bundles(values: object) -> bool:
    return isinstance(values, Mapping) and any(isinstance(one, Mapping) for one in values.values())


def bundles_in(role: Role) -> dict[str, Bundles]:
    return {name: values for name, values in role.items() if is_bundles(values)}


def gathered(fields: Mapping[str, Any]) -> dict[str, Role]:
    """The roles among these fields in which bundles stand bare, with those put under one name."""
    roles: dict[str, Role] = {}
    for role, name in _UNNAMED.items():
        stated = fields[role] if isinstance(fields.get(role), Mapping) else {}
        if bare := {key: one for key, one in stated.items() if isinstance(one, Mapping) and not is_bundles(one)}:
            others = {key: values for key, values in stated.items() if key not in bare}
            if name in others:
                raise InputError(
                    f"{role} has bundles both under {name!r} and beside it. Put {next(iter(bare))!r} in it too."
                )
            roles[role] = {name: bare, **others}
    for role in _UNNAMED:
        if isinstance(stated := roles.get(role, fields.get(role)), Mapping):
            for name, bundles in bundles_in(stated).items():
                _check_form(name, bundles)
    return roles


def parse_bundles(text: str) -> Bundles:
    """From JSON, as a command gives them: in single quotes, where double ones would not get through the shell."""
    with suppress(ValueError):
        if is_bundles(bundles := json.loads(text if '"' in text else text.replace("'", '"'))):
            return dict(bundles)
    example = pasteable("""nnlib run --compare 'recipe={"plain": {}, "regularised": {"dropout": 0.2}}'""")
    raise InputError(f"Cannot read the bundles {text}. Write them as JSON, quoted as in: {example}")


def settings_in(bundles: Bundles) -> list[str]:
    """Those that any of them gives."""
    return list(dict.fromkeys(name for bundle in bundles.values() for name in bundle))


def without(values: Any, settings: Collection[str]) -> Any:
    """Bundles with these settings taken out. Other values stay as they are."""
    if not is_bundles(values):
        return values
    return {key: {name: one for name, one in bundle.items() if name not in settings} for key, bundle in values.items()}


def picked(name: str, bundles: Bundles, wanted: object) -> Bundles:
    """Some of the bundles, by their names."""
    keys: list[Any] = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    for key in keys or [""]:
        if not isinstance(key, str) or key not in bundles:
            raise unknown(name, key, bundles)
    return {key: bundles[key] for key in keys}


def _check_form(name: str, bundles: Bundles) -> None:
    for key, bundle in bundles.items():
        if not (isinstance(key, str) and key and key == key.strip() and key.isprintable() and len(key) <= 100):
            raise InputError(f"A bundle's name is 1 to 100 characters with no space around them, not {key!r}.")
        if not isinstance(bundle, Mapping):
            raise InputError(f"The {name} {key!r} is a dict of settings, such as {{'dropout': 0.2}}, not {bundle!r}.")

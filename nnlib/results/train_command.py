"""A study's winning settings as a command."""

from typing import Any

from nnlib.common.records import Params
from nnlib.data import DATA_OPTIONS
from nnlib.search.definition.fields import Definition
from nnlib.search.definition.writing import network_command, to_json
from nnlib.search.plan import Plan


def train_command(plan: Plan, params: Params) -> str | None:
    """With the settings that apply and that `train` would not choose itself. None if it would need Python."""
    kept: dict[str, Any] = {
        name: getattr(plan.study, name) for name in ("data", "test", *DATA_OPTIONS, "metric", "seed")
    }
    del kept["folds"]  # one network has one set of test rows
    network = Definition("train", **kept)
    (plain := Plan(network)).dataset = plan.dataset
    settings, defaults = plan.settings(params), plain.settings({})
    written = {
        name: value
        for name, value in settings.written().items()
        if getattr(settings, name) != getattr(defaults, name) and settings.applies(name)
    }
    if not to_json(network.changed(fixed={name: getattr(settings, name) for name in written})):
        return None
    return network_command(network.changed(fixed=written))

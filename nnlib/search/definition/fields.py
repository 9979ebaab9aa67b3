"""A study as its author states it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from nnlib.common.errors import InputError
from nnlib.core import Activation, Rule, Schedule
from nnlib.core.own import Own
from nnlib.search.definition.bundles import bundles_in, gathered, is_bundles, picked, settings_in, without
from nnlib.search.definition.misplaced import two_roles, unknown_field
from nnlib.search.definition.space import Range
from nnlib.search.definition.spelling import make_fields_plain

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

    from nnlib.data import Dataset

    ForData = Callable[[Dataset, Any], Mapping[str, Any]]  # it is given the data and the study

Values = Range | Sequence[Any] | Mapping[str, Any]  # the last is a bundle of settings, or several by name
Roles = dict[str, dict[str, Any]]
ROLES = ("compare", "tune", "fixed")
OWN = {"activation": "activations", "optimizer": "optimizers", "schedule": "schedules"}  # each setting's field
WORDS = ("question", "title", "author", "notes")
# Settings that say the same thing as each other
RIVALS = (("hidden", "width"), ("hidden", "depth"), ("hidden", "parameters"), ("width", "parameters"))


@dataclass(frozen=True, eq=False)
class Definition:
    """One question: what to compare, what to tune so that the comparison is fair, and what stays fixed."""

    name: str
    _: KW_ONLY
    question: str = ""
    data: Any = "digits"  # a name, a path, (inputs, labels) or a DataFrame
    test: Any = None
    label: str | None = None
    shrink: int | None = None
    task: str | None = None
    drop: Sequence[str] | None = None
    category: Sequence[str] | None = None
    group: str | None = None
    split: str | None = None
    folds: int | None = None
    metric: str | None = None  # by default RMSE, or accuracy, which is balanced where one class dominates
    compare: Mapping[str, Values] = field(default_factory=dict)
    tune: Mapping[str, Values] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    activations: Sequence[Activation] = ()  # your own, so that they can be asked for by name
    optimizers: Sequence[Rule] = ()  # likewise
    schedules: Sequence[Schedule] = ()
    seed: int = 0
    seeds: int = 5
    sampler: "str | BaseSampler | None" = None  # by default "grid", or "tpe" where a range has no count
    halving: bool = False
    widen: int = 0  # how often the ranges may widen themselves
    trade_off: bool = False  # search for score against cost
    for_data: "ForData | None" = None  # gives more fields, once the data is read

    # Budgets and words: changing them continues the study, where the above make a new revision.
    trials: int | None = None  # in all, shared evenly among the options
    time: float | None = None  # seconds of search
    final_seeds: int = 10
    ensemble: bool = False  # save the recommended option's finals as one model
    baselines: bool = False  # hold the saved model against simpler ones, and measure which columns matter
    target: float | None = None  # in the metric's units
    title: str = ""
    author: str = ""
    notes: str = ""

    def __post_init__(self) -> None:
        make_fields_plain(self)
        vars(self).update(gathered(vars(self)))

    def changed(self, **changes: Any) -> Self:
        """A copy with other fields. A setting named in `compare`, `tune` or `fixed` gives up the role that it had.

        That takes it out of any bundles too. Bundles can be picked by name, as in `fixed={"recipe": "plain"}`.
        """
        for name in changes.keys() - FIELDS:
            raise unknown_field(name, FIELDS)
        check_roles(vars(self))
        check_roles(changes)
        if self.for_data and "for_data" not in changes:
            changes["for_data"] = partial(_apart_from, changes.keys() - set(ROLES), self.for_data)
        changes |= gathered(changes)
        roles = {role: dict(getattr(self, role)) for role in ROLES}
        given = {role: dict(changes.get(role, {})) for role in ROLES}
        changes |= _overridden(_picking(roles, given), given)
        if repr(changes["compare"]) != repr(dict(self.compare)):
            changes.setdefault("question", "")  # it was asked of other options
        if any(changes.get(name, stated) != stated for name, stated in (("metric", self.metric), ("task", self.task))):
            changes.setdefault("target", None)  # it was in other units
        if "data" in changes:
            changes = dict.fromkeys(("test", "label", "task", "drop", "category", "group")) | changes
        own: dict[str, Any] = {field: tuple(self.own(setting).values()) for setting, field in OWN.items()}
        return replace(self, **own | changes)

    def suited(self, dataset: "Dataset") -> Self:
        """With the fields that `for_data` gives. The study's own override those; its settings, as in `changed`."""
        given: dict[str, Any] = {role: {} for role in ROLES}
        for name, value in (self.for_data(dataset, self) if self.for_data else {}).items():
            if name not in FIELDS:
                raise unknown_field(name, FIELDS)
            is_unstated = getattr(self, name) == getattr(Definition, name, None)
            if name in ROLES or is_unstated or name == "question":  # which may be reworded to name the data
                given[name] = value
        stated = {role: getattr(self, role) for role in ROLES}
        study = replace(self, for_data=None, **given)
        return study.changed(**stated, question=study.question)

    def mentioned(self, setting: str) -> list[Any]:
        """Each value that is listed for a setting, in any role or bundle."""
        searched = (self.compare, self.tune)
        bundles = [one for role in searched for named in bundles_in(role).values() for one in named.values()]
        listed = [one for role in searched if isinstance(values := role.get(setting), Iterable) for one in values]
        return [*(one[setting] for one in (self.fixed, *bundles) if setting in one), *listed]

    def own(self, setting: str) -> dict[str, Own]:
        """The author's activations, optimizers or schedules by name, wherever they are mentioned."""
        mentioned = [one for one in (*getattr(self, OWN[setting]), *self.mentioned(setting)) if isinstance(one, Own)]
        return {one.name: one for one in mentioned if one.setting == setting and not one.is_built_in}


FIELDS = tuple(one.name for one in fields(Definition))


def _apart_from(changed: set[str], for_data: "ForData", dataset: "Dataset", study: Definition) -> dict[str, Any]:
    return {name: value for name, value in for_data(dataset, study).items() if name not in changed}


def _picking(roles: Roles, given: Roles) -> Roles:
    """The roles after those of `given` that pick among their bundles by name, which are taken out of `given`."""
    for stated in roles["compare"], roles["tune"]:
        for name, bundles in bundles_in(stated).items():
            picking = [role for role in ROLES if name in given[role] and not is_bundles(given[role][name])]
            if len(picking) > 1:
                raise two_roles(name)
            for role in picking:
                wanted = given[role].pop(name)
                del stated[name]
                if role == "fixed":
                    roles[role] |= picked(name, bundles, [wanted])[wanted]
                else:
                    roles[role][name] = picked(name, bundles, wanted)
    return roles


def _overridden(roles: Roles, given: Roles) -> Roles:
    given = {role: dict(stated) for role, stated in given.items()}
    named = {name for stated in given.values() for name in stated}
    for stated in given.values():
        for name, bundles in bundles_in(stated).items():
            bundled = settings_in(bundles)
            named |= set(bundled)
            # A bundle that is silent on a setting keeps the value that was fixed, and does not fall to the default.
            was = {setting: value for setting, value in roles["fixed"].items() if setting in bundled}
            stated[name] = {key: {**was, **bundle} for key, bundle in bundles.items()}
    named |= {other for pair in RIVALS for name, other in (pair, pair[::-1]) if name in named}
    return {
        role: {name: without(one, named) for name, one in roles[role].items() if name in stated or name not in named}
        | stated
        for role, stated in given.items()
    }


def check_roles(stated: Mapping[str, Any]) -> None:
    for role in ROLES:
        if not isinstance(stated.get(role, {}), Mapping):
            raise InputError(f"{role} is a dict by setting, such as {{'hidden': ...}}, not {stated[role]!r}.")

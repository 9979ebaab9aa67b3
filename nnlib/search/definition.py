"""A study as its author states it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from nnlib.common.errors import InputError
from nnlib.core import Activation
from nnlib.search.space import Range
from nnlib.search.spelling import make_fields_plain

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

Values = Range | Sequence[Any]
ROLES = ("compare", "tune", "fixed")
WORDS = ("question", "title", "author", "notes")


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
    seed: int = 0
    seeds: int = 5
    sampler: "str | BaseSampler | None" = None  # by default "grid", or "tpe" where a range has no count
    halving: bool = False
    widen: int = 0  # how often the ranges may widen themselves
    trade_off: bool = False  # search for score against cost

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

    def changed(self, **changes: Any) -> Self:
        """A copy with other fields. A setting named in `compare`, `tune` or `fixed` gives up the role that it had."""
        check_roles(vars(self))
        check_roles(changes)
        named = {name for role in ROLES for name in changes.get(role, {})}
        if "hidden" in named:
            named |= {"width", "depth"}
        elif named & {"width", "depth"}:
            named.add("hidden")
        for role in ROLES:
            given = changes.get(role, {})
            kept = {name: values for name, values in getattr(self, role).items() if name in given or name not in named}
            changes[role] = {**kept, **given}
        if repr(changes["compare"]) != repr(dict(self.compare)):
            changes.setdefault("question", "")  # it was asked of other options
        if any(changes.get(name, stated) != stated for name, stated in (("metric", self.metric), ("task", self.task))):
            changes.setdefault("target", None)  # it was in other units
        if "data" in changes:
            changes = dict.fromkeys(("test", "label", "task", "drop", "category", "group")) | changes
        return replace(self, **{"activations": tuple(self.own_activations().values()), **changes})

    def own_activations(self) -> dict[str, Activation]:
        """The author's activations by name, wherever they are mentioned."""
        mentioned = [*self.activations, self.fixed.get("activation")]
        for role in (self.compare, self.tune):
            if isinstance(values := role.get("activation"), Iterable):
                mentioned += values
        return {activation.name: activation for activation in mentioned if isinstance(activation, Activation)}


def check_roles(fields: Mapping[str, Any]) -> None:
    for role in ROLES:
        if not isinstance(fields.get(role, {}), Mapping):
            raise InputError(f"{role} is a dict by setting, such as {{'hidden': ...}}, not {fields[role]!r}.")

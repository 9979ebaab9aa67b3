"""A study, checked and spelt out: its space, its data, and the networks at each point of the search."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnlib import engine
from nnlib.common.digests import digest
from nnlib.common.errors import InputError, unknown
from nnlib.common.metrics import Metric, choose_metric
from nnlib.common.records import About, Axis, Params, Value
from nnlib.common.versions import library_versions
from nnlib.core import Settings
from nnlib.core.own import Own
from nnlib.core.settings import SETTINGS
from nnlib.data import DATA_OPTIONS, Dataset, load_dataset
from nnlib.data.splits import FOLDS
from nnlib.execution.costs import Costs
from nnlib.execution.folds import Data, Purpose
from nnlib.execution.jobs import Job
from nnlib.search.bundles import settings_in
from nnlib.search.checks import MOST_SEEDS, check_grid, check_names, check_numbers, check_task
from nnlib.search.definition import Definition
from nnlib.search.fingerprints import curve_of, own_digest, sampler_digest
from nnlib.search.space import Dimensions, Range, Space
from nnlib.search.values import ValueReader

SAMPLERS = ("grid", "quasi-random", "tpe")
_MOST_WEIGHED = 300  # columns
_SIZES = ("width", "depth", "parameters")
_DEFAULTS = Settings().written()


class Plan:
    """Raises InputError for anything that is wrong with the definition itself. The data is read on first use."""

    def __init__(self, study: Definition, command: str = "") -> None:
        if study.for_data:
            self.dataset = _read(study)
            study = study.suited(self.dataset)
        check_names(study)
        check_numbers(study)
        self.study, self.command = study, command
        self.revision = 0  # the one that was asked for by its number, as in `nnlib run shape@1`
        self._reader = reader = ValueReader(study)
        self._digests = {one.title: own_digest(one) for named in reader.own.values() for one in named.values()}
        self._fixed = reader.fixed
        self.sampler = _sampler_name(study)
        is_grid = self.sampler == "grid"
        self.space = Space(
            {name: reader.dimension(name, values, on_grid=True) for name, values in study.compare.items()},
            {name: reader.dimension(name, values, on_grid=is_grid) for name, values in study.tune.items()},
            self._written,
        )
        check_grid(study, self.space.compare, self.space.tune if is_grid else {})
        for name in self.space.conditions.conditional:  # a search of what is ignored would report a meaningless tie
            if (needs := SETTINGS[name].needs) and not any(map(SETTINGS[name].suits, self.values_of(needs[0]))):
                raise InputError(f"{name} has no effect on this {needs[0]}. Set {needs[0]}={needs[1][0]} to search it.")
        if (study.ensemble or study.baselines) and self.values_of("train_share") != [1]:
            raise InputError(
                "An ensemble or a baseline needs one set of rows for all networks, but train_share gives each its own. "
                "Add --no-ensemble --no-baselines."
            )

    @cached_property
    def dataset(self) -> Dataset:
        return _read(self.study)

    @cached_property
    def metric(self) -> Metric:
        metric = choose_metric(self.study.metric, self.dataset.task, self.dataset.train.labels)
        losses = [self._reader.value("loss", loss) for loss in self.study.mentioned("loss")]
        check_task(metric, self.study.target, losses, self.values_of("class_weight"))
        return metric

    @cached_property
    def data(self) -> Data:
        return Data(self.dataset, self.metric)

    @cached_property
    def costs(self) -> Costs:
        return Costs.of(self.dataset)

    @property
    def searches(self) -> int:
        """One on all the rows that may be learnt from and, if validation has any choice, one for each outer fold."""
        has_choice = bool(self.space.tune) or any(self.values_of("early_stopping"))
        return 1 + self.dataset.folds * (self.dataset.folds > 1 and has_choice)

    @property
    def weighs_columns(self) -> bool:
        """Whether it measures which columns matter, which takes networks that did not learn from every row."""
        schema = self.dataset.raw.schema
        return bool(self.study.baselines) and schema.shape is None and schema.features <= _MOST_WEIGHED

    def settings(self, params: Mapping[str, Any]) -> Settings:
        """The network at one point of the search. Unless the study says otherwise, its loss serves the metric."""
        suited = {"loss": "mse"} if self.metric.task == "regression" else {}
        suited |= {"class_weight": "balanced"} if self.metric.name == "balanced_accuracy" else {}
        settings = self._reader.settings(values := {**suited, **self.stated(params)})
        if "parameters" in values:
            return settings.sized(values["parameters"], self.costs.inputs(settings), self.dataset.outputs)
        return settings

    def stated(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """What the study says of one point: the fixed settings and the point's own, with its bundles unpacked."""
        values, dimensions = dict(self._fixed), self.space.dimensions
        for name, value in params.items():
            values |= {name: value} if name in SETTINGS else dimensions[name].bundles[value]
        return values

    def notes(self) -> list[str]:
        """How the data was read, and what was taken for its task and its metric."""
        weights = ", with classes weighted in training" * (self.settings({}).class_weight == "balanced")
        weights *= "class_weight" not in self._varied
        task = f"{self.metric.task.capitalize()}, scored by {self.metric.noun}{weights}."
        alike = [
            f"The {name} “{key}” is left out: here it is the same as “{first}”."
            for name, dimension in self.space.dimensions.items()
            for key in dimension.bundles
            if (first := self.space.conditions.in_effect({name: key})[name]) != key
        ]
        return [*self.dataset.facts(self.metric).notes, task, *alike]

    def values_of(self, name: str) -> list[Value]:
        """What the study lets a setting be, whatever its role. For a sampled range, its ends."""
        if dimension := self.space.dimensions.get(name):
            return dimension.extremes
        holding = (one.bundles for one in self.space.dimensions.values() if name in settings_in(one.bundles))
        bundles = next(holding, {"": {}}).values()
        return list(
            dict.fromkeys(self._reader.settings({**self._fixed, **bundle}).written()[name] for bundle in bundles)
        )

    def jobs(self, params: Params, purpose: Purpose, share: float = 1.0, fold: int | None = None) -> list[Job]:
        """One for each seed, up to a share of the epochs. Options share seeds; finals get some that no trial saw."""
        study, settings = self.study, self.settings(params)
        in_effect = {name: value for name, value in _unusual(settings).items() if settings.applies(name)}
        own = [self._digests[one.title] for one in settings.own()]
        key = digest([self._origin, purpose if fold is None else [purpose, fold], in_effect, own or None])
        first = MOST_SEEDS * (2 * study.seed + (purpose != "trial"))
        seeds = range(first, first + (study.seeds if purpose == "trial" else study.final_seeds))
        until, costs = max(1, round(share * settings.last_epoch)), self.costs
        epoch_cost, memory = costs.epoch_cost(settings), costs.memory(settings)
        kept = seeds[: self._networks_kept(purpose, fold)]
        return [Job(key, seed, purpose, settings, until, epoch_cost, memory, seed in kept, fold) for seed in seeds]

    def identity(self) -> list[Any]:
        """All that makes this study another one, apart from its data. Budgets and words do not."""
        study, space = self.study, self.space
        return [
            [[(name, vars(axis)) for name, axis in self._axes(role).items()] for role in (space.compare, space.tune)],
            list(space.options),
            _unusual(self.settings({})) | self._sizes,
            [self._digests[one.title] for one in self._own_in_use()],
            self.sampler if self.sampler in SAMPLERS else sampler_digest(study.sampler),
            [study.seed, study.seeds, bool(study.halving), study.widen, bool(study.trade_off)],
        ]

    def about(self) -> About:
        """The study as the store keeps it, which then gives it its revision number."""
        study = self.study
        fixed = {name: value for name, value in self.settings({}).written().items() if name not in self._varied}
        activations = [self._reader.settings({"activation": name}).activation for name in self.values_of("activation")]
        return About(
            name=study.name,
            revision=self.revision,
            key=digest([self._origin, self.identity()]),
            question=study.question or _plain_question(self.space, self.dataset.name),
            title=study.title,
            author=study.author,
            notes=study.notes,
            data=self.dataset.facts(self.metric),
            compare=self._axes(self.space.compare),
            tune=self._axes(self.space.tune),
            fixed={name: value for name, value in fixed.items() if self.space.conditions.applies(name, {})}
            | self._sizes,
            seed=study.seed,
            seeds=study.seeds,
            final_seeds=study.final_seeds,
            validation_rows=len(self.data.split("trial").scored),
            sampler=self.sampler,
            halving=bool(study.halving),
            trade_off=bool(study.trade_off),
            target=study.target,
            command=self.command,
            versions=library_versions(),
            activation_curves={one.name: curve_of(one, np.linspace(-4, 4, 161)) for one in activations},
            metric=self.metric.name,
            engine=engine.VERSION,
            folds=self.dataset.folds,
            ensemble=bool(study.ensemble),
            baselines=bool(study.baselines),
        )

    @cached_property
    def _origin(self) -> list[object]:
        is_default = self.metric is choose_metric(None, self.dataset.task, self.dataset.train.labels)
        return [self.dataset.split_key, engine.VERSION, *([] if is_default else [self.metric.name])]

    def _networks_kept(self, purpose: Purpose, fold: int | None) -> int:
        """How many seeds may be needed again: for an ensemble, or to measure which columns matter."""
        if purpose == "trial":
            return FOLDS * (self.weighs_columns and self.dataset.folds == 1)
        return self.study.final_seeds * bool(self.study.ensemble) if fold is None else self.weighs_columns

    def _written(self, params: Params) -> Params:
        """With `parameters`, as two numbers that give one width here may not at another depth."""
        return self.settings(params).written() | {"parameters": self.stated(params).get("parameters", 0)}

    @cached_property
    def _varied(self) -> set[str]:
        varied = {name for one in self.space.dimensions.values() for name in settings_in(one.bundles) or [one.name]}
        is_sized = "parameters" in self._fixed and varied  # batch norm's parameters, too, can change the width
        return varied | {"hidden"} if is_sized or varied & set(_SIZES) else varied

    @property
    def _sizes(self) -> Params:
        """What is fixed of a shape that `hidden` does not tell."""
        return {name: self._fixed[name] for name in _SIZES if name in self._fixed and "hidden" in self._varied}

    def _axes(self, dimensions: Dimensions) -> dict[str, Axis]:
        applies, axes = self.space.conditions.applies, {}
        for name, one in dimensions.items():
            bundles = {
                key: {held: value for held, value in bundle.items() if held in _SIZES or applies(held, {name: key})}
                for key, bundle in one.bundles.items()
            }
            axes[name] = Axis(one.values, one.low, one.high, one.log, bundles)
        return axes

    def _own_in_use(self) -> list[Own]:
        listed = (own.get(str(name)) for setting, own in self._reader.own.items() for name in self.values_of(setting))
        return list(filter(None, listed))


def read_data(plans: Sequence[Plan]) -> None:
    """Once for all the studies that share it."""
    datasets: dict[tuple[object, ...], Dataset] = {}
    for plan in plans:
        study = plan.study
        sources = [one if isinstance(one, str) else id(one) for one in (study.data, study.test)]
        key = (*sources, repr(_data_options(study)), study.seed)
        plan.dataset = datasets[key] = datasets.get(key) or plan.dataset


def _read(study: Definition) -> Dataset:
    return load_dataset(study.data, study.test, seed=study.seed, **_data_options(study))


def _data_options(study: Definition) -> dict[str, Any]:
    return {name: getattr(study, name) for name in DATA_OPTIONS}


def _unusual(settings: Settings) -> Params:
    """Defaults stay out of every key, so that a new setting orphans nothing."""
    return {name: value for name, value in settings.written().items() if value != _DEFAULTS[name]}


def _sampler_name(study: Definition) -> str:
    counted = [bool(span.points) for span in study.tune.values() if isinstance(span, Range)]
    if study.sampler is None:
        return "grid" if all(counted) else "tpe"
    if isinstance(study.sampler, str):
        if (name := study.sampler.lower()) not in SAMPLERS:
            raise unknown("sampler", study.sampler, SAMPLERS)
    elif not hasattr(study.sampler, "sample_independent"):
        raise InputError(f"sampler is one of {', '.join(SAMPLERS)} or an Optuna sampler, not {study.sampler!r}.")
    elif study.widen and any(counted):
        raise InputError("An Optuna sampler cannot follow a grid that widens. Use sampler='tpe', or widen=0.")
    else:
        name = type(study.sampler).__name__
    return name if study.tune else "grid"


def _plain_question(space: Space, data: str) -> str:
    names = space.compare or space.tune
    *nouns, last = [SETTINGS[name].noun if name in SETTINGS else name.replace("_", " ") for name in names] or [""]
    if not last:
        return f"How well does this network do on {data}?"
    return (
        f"Which {', '.join(nouns)} and {last} work best on {data}?" if nouns else f"Which {last} works best on {data}?"
    )

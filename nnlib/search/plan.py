"""A study, checked and spelt out: its space, its data, and the networks at each point of the search."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from nnlib import engine
from nnlib.common.digests import digest
from nnlib.common.errors import InputError
from nnlib.common.metrics import Metric, choose_metric
from nnlib.common.records import SIZES, Params, Value
from nnlib.core import Settings
from nnlib.core.settings import SETTINGS
from nnlib.data import DATA_OPTIONS, Dataset, load_dataset
from nnlib.data.splits import FOLDS
from nnlib.execution.costs import Costs
from nnlib.execution.folds import Data, Purpose
from nnlib.execution.jobs import Job
from nnlib.search.definition.bundles import settings_in
from nnlib.search.definition.checks import MOST_SEEDS, check_grid, check_names, check_numbers, check_task, sampler_name
from nnlib.search.definition.fields import Definition
from nnlib.search.definition.fingerprints import own_digest
from nnlib.search.definition.space import Space
from nnlib.search.definition.values import ValueReader

_MOST_WEIGHED = 300  # columns
_DEFAULTS = Settings().written()


class Plan:
    """Raises InputError for anything that is wrong with the definition itself. The data is read on first use."""

    def __init__(self, study: Definition, command: str = "") -> None:
        if study.for_data:
            check_numbers(study)  # it may reckon with them
            self.dataset = _read(study)
            study = study.suited(self.dataset)
        check_names(study)
        check_numbers(study)
        self.study, self.command = study, command
        self.revision = 0  # the one that was asked for by its number, as in `nnlib run shape@1`
        self.reader = reader = ValueReader(study)
        self.digests = {one.title: own_digest(one) for named in reader.own.values() for one in named.values()}
        self.sampler = sampler_name(study)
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
        losses = [self.reader.value("loss", loss) for loss in self.study.mentioned("loss")]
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
        settings = self.reader.settings(values := {**suited, **self.stated(params)})
        if "parameters" in values:
            return settings.sized(values["parameters"], self.costs.inputs(settings), self.dataset.outputs)
        return settings

    def stated(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """What the study says of one point: the fixed settings and the point's own, with its bundles unpacked."""
        values, dimensions = dict(self.reader.fixed), self.space.dimensions
        for name, value in params.items():
            values |= {name: value} if name in SETTINGS else dimensions[name].bundles[value]
        return values

    def notes(self) -> list[str]:
        """How the data was read, and what was taken for its task and its metric."""
        weights = ", with classes weighted in training" * (self.settings({}).class_weight == "balanced")
        weights *= "class_weight" not in self.varied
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
            dict.fromkeys(self.reader.settings({**self.reader.fixed, **bundle}).written()[name] for bundle in bundles)
        )

    def jobs(self, params: Params, purpose: Purpose, share: float = 1.0, fold: int | None = None) -> list[Job]:
        """One for each seed, up to a share of the epochs. Options share seeds; finals get some that no trial saw."""
        study, settings = self.study, self.settings(params)
        in_effect = {name: value for name, value in unusual(settings).items() if settings.applies(name)}
        own = [self.digests[one.title] for one in settings.own()]
        key = digest([self.origin, purpose if fold is None else [purpose, fold], in_effect, own or None])
        first = MOST_SEEDS * (2 * study.seed + (purpose != "trial"))
        seeds = range(first, first + (study.seeds if purpose == "trial" else study.final_seeds))
        until, costs = max(1, round(share * settings.last_epoch)), self.costs
        epoch_cost, memory = costs.epoch_cost(settings), costs.memory(settings)
        kept = seeds[: self._networks_kept(purpose, fold)]
        return [Job(key, seed, purpose, settings, until, epoch_cost, memory, seed in kept, fold) for seed in seeds]

    @cached_property
    def origin(self) -> list[object]:
        """What every key starts from: the prepared data, the engine and the metric."""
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
    def varied(self) -> set[str]:
        """The settings that differ between trials."""
        varied = {name for one in self.space.dimensions.values() for name in settings_in(one.bundles) or [one.name]}
        is_sized = "parameters" in self.reader.fixed and varied  # batch norm's parameters, too, can change the width
        return varied | {"hidden"} if is_sized or varied & set(SIZES) else varied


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


def unusual(settings: Settings) -> Params:
    """Defaults stay out of every key, so that a new setting orphans nothing."""
    return {name: value for name, value in settings.written().items() if value != _DEFAULTS[name]}

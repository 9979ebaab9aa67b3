"""A checked design together with its data: all that is needed to plan trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlib.common.digests import digest
from nnlib.common.records import About, Axis
from nnlib.common.versions import library_versions
from nnlib.core import Settings, Stack
from nnlib.data import Dataset, load_dataset, validation_split
from nnlib.search.costs import Costs, kind_of_work
from nnlib.search.definition import Definition
from nnlib.search.design import Design, Params, curve_of
from nnlib.search.space import Dimension
from nnlib.search.trials import Trial


@dataclass(frozen=True)
class Problem:
    design: Design
    dataset: Dataset

    @classmethod
    def of(cls, study: Definition) -> "Problem":
        return cls.of_each([study])[0]

    @classmethod
    def of_each(cls, studies: Sequence[Definition]) -> list["Problem"]:
        """Check every definition, and only then read the data, which takes longer. Studies share what they can."""
        designs = [Design(study) for study in studies]
        datasets: dict[tuple[object, ...], Dataset] = {}
        problems = []
        for study, design in zip(studies, designs, strict=True):
            sources = [one if isinstance(one, str) else id(one) for one in (study.data, study.test)]
            if (key := (*sources, study.label, study.shrink, study.seed)) not in datasets:
                datasets[key] = load_dataset(
                    study.data, study.test, label=study.label, shrink=study.shrink, seed=study.seed
                )
            problems.append(cls(design, datasets[key]))
        return problems

    @property
    def study(self) -> Definition:
        return self.design.definition

    @cached_property
    def costs(self) -> Costs:
        rows, features = self.dataset.train.inputs.shape
        return Costs(rows, features, len(self.dataset.classes))

    def trial(self, slot: str, option: str, params: Params, widening: int) -> Trial:
        settings = self.design.settings(params)
        return Trial(
            slot=slot,
            option=option,
            params=params,
            settings=settings.written(),
            widening=widening,
            parameters=self.costs.parameters(settings),
            flops=settings.epochs * self.costs.epoch_flops(settings),
            cost=settings.epochs * self.costs.epoch_cost(settings),
            memory=self.costs.memory(Stack((settings,), (0,))),
            work=kind_of_work(settings),
        )

    def settings(self, trial: Trial) -> Settings:
        return self.design.settings(trial.params)

    def about(self, command: str) -> About:
        """The study as the store keeps it, which then gives it its revision number."""
        study, design = self.study, self.design
        searched = {*design.compare, *design.tune}
        if searched & {"width", "depth"}:
            searched.add("hidden")
        activations = [design.settings({"activation": name}).activation for name in design.values_of("activation")]
        return About(
            name=study.name,
            revision=0,
            key=digest([design.identity(), self.dataset.split_key]),
            question=study.question or self._plain_question(),
            title=study.title,
            author=study.author,
            notes=study.notes,
            data=self.dataset.facts(),
            compare={name: _axis(dimension) for name, dimension in design.compare.items()},
            tune={name: _axis(dimension) for name, dimension in design.tune.items()},
            fixed={name: value for name, value in design.settings({}).written().items() if name not in searched},
            seed=study.seed,
            seeds=study.seeds,
            final_seeds=study.final_seeds,
            validation_rows=len(validation_split(self.dataset.train.labels, 0)[1]),
            sampler=design.sampler,
            halving=bool(study.halving),
            trade_off=bool(study.trade_off),
            target=study.target,
            command=command,
            versions=library_versions(),
            activation_curves={one.name: curve_of(one, np.linspace(-4, 4, 161)) for one in activations},
        )

    def _plain_question(self) -> str:
        names = [_SPOKEN.get(name, name.replace("_", " ")) for name in self.design.compare or self.design.tune]
        if not names:
            return f"How accurate is this network on {self.dataset.name}?"
        if len(names) == 1:
            return f"Which {names[0]} works best on {self.dataset.name}?"
        return f"Which {', '.join(names[:-1])} and {names[-1]} work best on {self.dataset.name}?"


_SPOKEN = {"hidden": "shape", "epochs": "number of epochs", "batch_norm": "batch norm setting"}


def _axis(dimension: Dimension) -> Axis:
    return Axis(dimension.values, dimension.low, dimension.high, dimension.log)

"""A plan as the record describes it, with the key that tells one revision from another."""

from typing import Any

import numpy as np

from nnlib import engine
from nnlib.common.digests import digest
from nnlib.common.records import SIZES, About, Axis, Params
from nnlib.common.system.versions import library_versions
from nnlib.core.own import Own
from nnlib.core.settings import SETTINGS
from nnlib.search.definition.checks import SAMPLERS
from nnlib.search.definition.fingerprints import curve_of, sampler_digest
from nnlib.search.definition.space import Dimensions, Space
from nnlib.search.plan import Plan, unusual


def describe(plan: Plan) -> About:
    """The study as the store keeps it, which then gives it its revision number."""
    study = plan.study
    fixed = {name: value for name, value in plan.settings({}).written().items() if name not in plan.varied}
    activations = [plan.reader.settings({"activation": name}).activation for name in plan.values_of("activation")]
    return About(
        name=study.name,
        revision=plan.revision,
        key=digest([plan.origin, identity(plan)]),
        question=study.question or _plain_question(plan.space, plan.dataset.name),
        title=study.title,
        author=study.author,
        notes=study.notes,
        data=plan.dataset.facts(plan.metric),
        compare=_axes(plan, plan.space.compare),
        tune=_axes(plan, plan.space.tune),
        fixed={name: value for name, value in fixed.items() if plan.space.conditions.applies(name, {})}
        | _fixed_sizes(plan),
        seed=study.seed,
        seeds=study.seeds,
        final_seeds=study.final_seeds,
        validation_rows=len(plan.data.split("trial").scored),
        sampler=plan.sampler,
        halving=bool(study.halving),
        trade_off=bool(study.trade_off),
        target=study.target,
        command=plan.command,
        versions=library_versions(),
        activation_curves={one.name: curve_of(one, np.linspace(-4, 4, 161)) for one in activations},
        metric=plan.metric.name,
        engine=engine.VERSION,
        folds=plan.dataset.folds,
        ensemble=bool(study.ensemble),
        baselines=bool(study.baselines),
    )


def identity(plan: Plan) -> list[Any]:
    """All that makes this study another one, apart from its data. Budgets and words do not."""
    study, space = plan.study, plan.space
    return [
        [[(name, vars(axis)) for name, axis in _axes(plan, role).items()] for role in (space.compare, space.tune)],
        list(space.options),
        unusual(plan.settings({})) | _fixed_sizes(plan),
        [plan.digests[one.title] for one in _own_in_use(plan)],
        plan.sampler if plan.sampler in SAMPLERS else sampler_digest(study.sampler),
        [study.seed, study.seeds, bool(study.halving), study.widen, bool(study.trade_off)],
    ]


def _axes(plan: Plan, dimensions: Dimensions) -> dict[str, Axis]:
    applies, axes = plan.space.conditions.applies, {}
    for name, one in dimensions.items():
        bundles = {
            key: {held: value for held, value in bundle.items() if held in SIZES or applies(held, {name: key})}
            for key, bundle in one.bundles.items()
        }
        axes[name] = Axis(one.values, one.low, one.high, one.log, bundles)
    return axes


def _fixed_sizes(plan: Plan) -> Params:
    """What is fixed of a shape that `hidden` does not tell."""
    return {name: plan.reader.fixed[name] for name in SIZES if name in plan.reader.fixed and "hidden" in plan.varied}


def _own_in_use(plan: Plan) -> list[Own]:
    listed = (own.get(str(name)) for setting, own in plan.reader.own.items() for name in plan.values_of(setting))
    return list(filter(None, listed))


def _plain_question(space: Space, data: str) -> str:
    names = space.compare or space.tune
    *nouns, last = [SETTINGS[name].noun if name in SETTINGS else name.replace("_", " ") for name in names] or [""]
    if not last:
        return f"How well does this network do on {data}?"
    return (
        f"Which {', '.join(nouns)} and {last} work best on {data}?" if nouns else f"Which {last} works best on {data}?"
    )

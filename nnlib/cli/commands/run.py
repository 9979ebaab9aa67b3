"""nnlib run"""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from nnlib.cli import options
from nnlib.cli.printing import print_json, print_lines, print_paths, print_prose, print_table
from nnlib.common.errors import InputError

if TYPE_CHECKING:
    from nnlib.results.study import StudyResult
    from nnlib.search.forecast import Forecast
    from nnlib.search.plan import Plan
    from nnlib.store.backends import Store

_VALUES = "KEY=A,B or KEY=LOW..HIGH[:POINTS]"


def run(
    context: Context,
    studies: Annotated[list[str] | None, Argument(metavar="STUDY", help="One of `nnlib list`, or a script.")] = None,
    compare: Annotated[list[str] | None, Option(metavar="KEY=VALUES", help=f"Options: {_VALUES}. Repeats.")] = None,
    tune: Annotated[list[str] | None, Option(metavar="KEY=VALUES", help="Tune for each option, likewise.")] = None,
    fixed: options.Set = None,
    data: options.Data = None,
    test: options.Test = None,
    label: options.Label = None,
    shrink: options.Shrink = None,
    task: options.Task = None,
    drop: options.Drop = None,
    category: options.Category = None,
    group: options.Group = None,
    split: options.Split = None,
    folds: options.Folds = None,
    metric: options.Metric = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Keep the study under this name.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Networks a trial; 5 by default.")] = None,
    final_seeds: Annotated[int | None, Option(metavar="N", help="Networks a final; 10 by default.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Where all randomness starts; 0 by default.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Trials in all, shared evenly among the options.")] = None,
    time: Annotated[
        float | None, Option(metavar="SECONDS", help="Start no trials after this; best fits into it.")
    ] = None,
    sampler: Annotated[str | None, Option(metavar="NAME", help="grid, quasi-random or tpe.")] = None,
    halving: Annotated[bool | None, Option(help="Stop an option's weaker trials early.")] = None,
    widen: Annotated[int | None, Option(metavar="N", help="Let ranges widen themselves up to N times.")] = None,
    trade_off: Annotated[bool | None, Option(help="Search for score against cost.")] = None,
    target: Annotated[float | None, Option(metavar="SCORE", help="Time the learning to this score.")] = None,
    ensemble: Annotated[bool | None, Option(help="Save the recommended option's finals as one model.")] = None,
    baselines: Annotated[bool | None, Option(help="Compare with simpler models; find the columns that matter.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Train everything again, as a new revision.")] = False,
    register: options.Register = None,
    workers: Annotated[int | None, Option(metavar="N", help="Threads that train; one a core by default.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster.")] = None,
    storage: options.Storage = None,
    workspace: options.Workspace = Path(),
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate networks, time and memory.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run studies, or resume them, and write their reports.

    With --data alone, it finds the best network for that data. With no name, --compare or --tune, it runs five
    studies of the 8x8 digits. With a name or a script, the options override it.

    \b
    Examples:
      nnlib run --data train.csv
      nnlib run shape
      nnlib run --compare hidden=20x1,10x2 --tune learning_rate=0.001..0.01:4 --set epochs=20
    """
    from nnlib.tracking import preload

    if not dry_run:
        preload(workspace.resolve())  # before the other imports: MLflow has the longest way to go
    from nnlib.runner import Runner
    from nnlib.store.backends import Store

    given = {"data": data, "test": test, "label": label, "shrink": shrink, "name": name, "seed": seed, "seeds": seeds}
    given |= {"final_seeds": final_seeds, "trials": trials, "sampler": sampler, "widen": widen}
    reading = {"task": task, "drop": drop, "category": category, "group": group, "split": split, "folds": folds}
    changes: dict[str, Any] = {**given, **reading, "time": time, "halving": halving}
    changes |= {
        "trade_off": trade_off,
        "target": target,
        "metric": metric,
        "ensemble": ensemble,
        "baselines": baselines,
    }
    changes = {field: value for field, value in changes.items() if value is not None}
    changes["compare"], changes["tune"] = _searched("--compare", compare), _searched("--tune", tune)
    changes["fixed"] = options.assignments("--set", fixed)

    store = Store(workspace.resolve(), storage)
    plans = _plans(studies or [], changes, store, context.obj)
    if len(plans) > 1 and (name or register):
        raise InputError(f"--name and --register suit one study, but {len(plans)} would run. Say which.")
    on_result = (lambda result: print_json(result.summary())) if as_json else partial(_print_result, store)
    runner = Runner(store, workers, scheduler, register, on_result, fresh=fresh)
    if dry_run:
        _print_estimates(runner.estimate(plans), as_json)
    else:
        runner.run(plans)


def _searched(flag: str, texts: list[str] | None) -> dict[str, Any]:
    from nnlib.search.definition.bundles import parse_bundles
    from nnlib.search.definition.space import Range

    def values(text: str) -> Any:
        if text.startswith("{"):
            return parse_bundles(text)
        return Range.parse(text) if ".." in text else [value.strip() for value in text.split(",") if value.strip()]

    return {name: values(text) for name, text in options.assignments(flag, texts).items()}


def _plans(sources: list[str], changes: dict[str, Any], store: "Store", script: Any) -> list["Plan"]:
    from nnlib.cli.catalog import BEST, ON_DIGITS, named, planned
    from nnlib.search.definition.fields import Definition

    if script:
        if sources:
            raise InputError(f"A script runs its own study; it does not take {sources[0]!r}.")
        study, path = script
        return [planned(study, changes, path)]
    is_one_network = changes["fixed"] and "name" in changes and "data" not in changes
    if not sources and (changes["compare"] or changes["tune"] or is_one_network):
        role = "compare" if changes["compare"] else "tune"
        return [planned(Definition("-".join([role, *changes[role]]).replace("_", "-")), changes)]
    default = [BEST] if "data" in changes else ON_DIGITS
    return [named(source, changes, store) for source in dict.fromkeys(sources or default)]


def _print_result(store: "Store", result: "StudyResult") -> None:
    from nnlib.analysis.advice import conclusion

    about = result.findings.record.about
    print_prose(f"{about.name}: {about.question}")
    print_prose(result.answer)
    if len(table := result.table()):
        print_table(list(table.columns), table.to_numpy().tolist(), right=list(table.columns[1:5]))
    if len(table := result.model_table()):
        print_table(list(table.columns), table.to_numpy().tolist(), right=list(table.columns[1:3]))
    print_prose(result.footnote)
    if about.baselines and (command := result.findings.record.train_command):
        command = replace(store, url=None).addressed(command)  # `nnlib train` takes no --storage
        print_lines("To train one such network:", f"      {command}")
    if notes := result.findings.diagnoses:
        print_prose(f"Note: {notes[0].text}")
        print_lines(f"      {store.addressed(notes[0].command)}")
    else:
        print_prose(conclusion(result.findings.record))
    if result.model:
        option = f" ({result.findings.record.winner})" if about.compare or about.trade_off else ""
        print_lines(f"Model: {result.model}{option}")
    print_paths(Submission=result.submission, Report=result.report)
    print(flush=True)


def _print_estimates(estimates: list["Forecast"], as_json: bool) -> None:
    from nnlib.common.system.machine import size_text

    if as_json:
        for estimate in estimates:
            print_json(asdict(estimate))
        return
    header = ["Study", "Trials", "Networks", "Training time", "Memory"]
    rows = [
        [
            one.study,
            f"{one.trials:,}",
            f"{one.networks:,}",
            f"about {max(1, one.seconds):,.0f} s",
            size_text(one.memory),
        ]
        for one in estimates
    ]
    print_table(header, rows, right=header[1:])

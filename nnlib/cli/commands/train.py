"""nnlib train"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nnlib.cli import options
from nnlib.cli.printing import print_json, print_paths, print_prose


def train(
    data: options.Data = "digits",
    test: options.Test = None,
    label: options.Label = None,
    shrink: options.Shrink = None,
    task: options.Task = None,
    drop: options.Drop = None,
    category: options.Category = None,
    group: options.Group = None,
    split: options.Split = None,
    metric: options.Metric = None,
    fixed: options.Set = None,
    seed: Annotated[int, Option(metavar="N", help="Where all randomness starts.")] = 0,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="The MLflow experiment, and the start of the files' names.")
    ] = "train",
    save: Annotated[Path | None, Option(metavar="MODEL.npz", help="Save the model here, not in models/.")] = None,
    register: options.Register = None,
    report: Annotated[bool, Option(help="Write the HTML report.")] = True,
    workspace: options.Workspace = Path(),
    as_json: options.Json = False,
) -> None:
    """Train one network, log it to MLflow and write its report.

    \b
    Example:
      nnlib train --data mnist --set hidden=784 --set batch_size=128 --set epochs=15 --save model.npz
    """
    from nnlib.analysis.sentences.network import network_cautions, score_text
    from nnlib.search.definition.fields import Definition
    from nnlib.train import train_definition

    settings: dict[str, Any] = options.assignments("--set", fixed)
    reading: dict[str, Any] = {"task": task, "drop": drop, "category": category, "group": group, "split": split}
    reading |= {"metric": metric}
    network = Definition(name, data=data, test=test, label=label, shrink=shrink, seed=seed, fixed=settings, **reading)
    result = train_definition(network, workspace.resolve(), save, register, report)
    if as_json:
        print_json(result.summary())
        return
    curves = result.record.curves
    if "parameters" in settings:
        hidden = result.record.settings["hidden"]
        print(f"The nearest shape is hidden={hidden}, with {result.record.parameters:,} parameters.")
    if result.record.diverged:
        print(f"Training diverged. Lower learning_rate from {result.record.settings['learning_rate']}.")
    else:
        seconds = curves["epoch_seconds"].sum()
        print(f"{score_text(result.record)} after epoch {result.record.epoch}, trained in {seconds:.3g} s.")
        print_prose(" ".join(network_cautions(result.record)))
    print_paths(Model=result.model_path, Submission=result.submission, Report=result.report)

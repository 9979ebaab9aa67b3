"""The report of one network, trained once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from nnlib.analysis.convergence import convergence, network_answer
from nnlib.analysis.wording import count, duration
from nnlib.common.records import NetworkRecord
from nnlib.report import inside
from nnlib.report.blocks import Block, Command, Figure, Section
from nnlib.report.canvas import panel, paper_style
from nnlib.report.confusion import confusion_blocks
from nnlib.report.curves import chance_key, chance_line, lines, loss_panel, over_seeds
from nnlib.report.method import data_paragraph, settings_in_use
from nnlib.report.page import Page
from nnlib.report.palette import palette

if TYPE_CHECKING:
    from nnlib.core import Network
    from nnlib.data import Dataset


@paper_style()
def draw_network(record: NetworkRecord, network: Network | None, dataset: Dataset) -> Page:
    learnt: list[Block | None] = []
    if network is not None and not record.diverged:
        learnt = [
            inside.weights_gallery(network, dataset.image_shape),
            inside.feature_maps(network, dataset, record.seed),
        ]
    sections = [
        Section("The network", [_description(record), inside.diagram(record)]),
        Section("Training", [_curves(record)]),
        Section("Mistakes", confusion_blocks(record.confusion, record.data.classes) if record.confusion else []),
        Section("What it learnt", learnt),
        Section("Method", _method(record)),
    ]
    return Page(
        kind="network",
        name=record.name,
        title=f"A {'-'.join(map(str, record.widths))} network on {record.data.name}",
        byline=[f"Run: {record.name}", count(record.parameters, "parameter"), f"Seed {record.seed}"],
        answer=[network_answer(record), convergence(record)],
        notes=record.notes,
        sections=sections,
        versions=record.versions,
    )


def _description(record: NetworkRecord) -> str:
    return (
        f"A multilayer perceptron was trained on {record.data.train_rows:,} rows, with "
        f"{settings_in_use(record.settings)}. That took {duration(record.curves['epoch_seconds'].sum())}, "
        "evaluation left out."
    )


def _curves(record: NetworkRecord) -> Figure:
    curves, colours = record.curves, palette(["test rows", "training rows"])
    test, training = curves.assign(option="test rows"), curves.assign(option="training rows")
    losses = pd.concat([over_seeds(training, "train_loss"), over_seeds(test, "test_loss")], ignore_index=True)
    axes = lines(over_seeds(test, "test_accuracy", 100), colours)
    legend = list(colours.values())
    if curves["test_accuracy"].min() < (1 + record.data.chance) / 2:
        chance_line(axes, record.data.chance)
        legend.append(chance_key(record.data.chance))
    panels = [loss_panel(losses, colours, "Loss"), panel(axes, network_answer(record), "Epoch", "Test accuracy (%)")]
    caption = "(a) Training loss is the mean during each epoch, and test loss is taken at its end. (b) Test accuracy."
    return Figure("Loss and accuracy by epoch", caption, panels, legend)


def _method(record: NetworkRecord) -> list[Block]:
    training = (
        "The interval is Clopper and Pearson's. It allows for the finite test set only: "
        "another seed would give a somewhat different network."
    )
    command: list[Block] = ["This command reproduces it:", Command(record.command)] if record.command else []
    return [data_paragraph(record.data), training, *command]

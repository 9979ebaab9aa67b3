"""The report of one network, trained once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from nnlib.analysis.sentences.network import convergence, is_binomial, network_answer, network_cautions
from nnlib.analysis.wording import count, duration
from nnlib.common.records import NetworkRecord
from nnlib.report.drawing.axes import panel
from nnlib.report.drawing.lines import chance_key, chance_line, is_near_chance, lines, loss_panel, over_seeds, stop_line
from nnlib.report.drawing.palette import palette
from nnlib.report.drawing.restyling import drawings
from nnlib.report.drawing.style import ACCENT, paper_style
from nnlib.report.figures import inside
from nnlib.report.figures.error_analysis import error_blocks
from nnlib.report.method import data_paragraph, settings_in_use
from nnlib.report.page.blocks import Block, Command, Figure, Section
from nnlib.report.page.document import Page

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

    from nnlib.core import Network
    from nnlib.data.dataset import Excerpt


@paper_style()
def draw_network(record: NetworkRecord, network: Network | None, examples: Excerpt) -> Page:
    shape = "-".join(map(str, record.widths))
    return Page(
        kind="network",
        name=record.name,
        title=f"A {shape} network on {record.data.name}",
        byline=[f"Run: {record.name}", count(record.parameters, "parameter"), f"Seed {record.seed}"],
        answer=[network_answer(record), convergence(record), *network_cautions(record)],
        notes=record.notes,
        sections=_sections(record, network, examples),
        versions=record.versions,
        reference=f"{record.name} {shape} on {record.data.name}",
    )


@paper_style()
def network_figures(record: NetworkRecord, network: Network | None, examples: Excerpt) -> dict[str, Drawing]:
    return drawings(_sections(record, network, examples))


def _sections(record: NetworkRecord, network: Network | None, examples: Excerpt) -> list[Section]:
    learnt: list[Block | None] = []
    if network is not None and not record.diverged:
        learnt = [
            inside.weights_gallery(network, examples.image_shape),
            inside.feature_maps(network, examples, record.data.classes, record.seed),
        ]
    return [
        Section("The network", [_description(record), inside.diagram(record)]),
        Section("Training", [_curves(record)]),
        Section("Mistakes", error_blocks(record.data, record.errors, record.scored, record.predictions, ACCENT)),
        Section("What it learnt", learnt),
        Section("Method", _method(record)),
    ]


def _description(record: NetworkRecord) -> str:
    return (
        f"A multilayer perceptron was trained on {record.train_rows or record.data.train_rows:,} rows, with "
        f"{settings_in_use(record.settings)}. That took {duration(record.curves['epoch_seconds'].sum())}, "
        "evaluation left out."
    )


def _curves(record: NetworkRecord) -> Figure:
    metric, curves = record.scoring, record.curves
    rows, loss, score, chance = "test", "test_loss", metric.test, record.data.chance
    if record.best_epoch:
        rows, loss, score, chance = "validation", "val_loss", metric.val, record.data.validation_chance
    colours = palette([f"{rows} rows", "training rows"])
    scored, training = curves.assign(option=f"{rows} rows"), curves.assign(option="training rows")
    losses = pd.concat([over_seeds(training, "train_loss"), over_seeds(scored, loss)], ignore_index=True)
    axes = lines(over_seeds(scored, score, metric.scale), colours)
    legend = list(colours.values())
    if is_near_chance(metric, chance, curves[score]):
        chance_line(axes, metric, chance)
        legend.append(chance_key(metric, chance))
    caption = f"(a) Training loss is the mean during each epoch, and {rows} loss is taken at its end."
    caption += f" (b) {rows.capitalize()} {metric.noun}."
    if record.best_epoch:
        stop_line(axes, record.best_epoch)
        caption += f" The upright line marks epoch {record.best_epoch:,}, whose weights were kept."
    heading = metric.heading(rows.capitalize())
    panels = [loss_panel(losses, colours, "Loss"), panel(axes, network_answer(record), "Epoch", heading)]
    return Figure(f"Loss and {metric.noun} by epoch", caption, panels, legend)


def _method(record: NetworkRecord) -> list[Block]:
    kind = "Clopper and Pearson's" if is_binomial(record) else "Student's, from the rows' influence on the score"
    training = (
        f"The interval is {kind}. It allows for the finite test set only: "
        "another seed would give a somewhat different network."
    )
    command: list[Block] = ["This command reproduces it:", Command(record.command)] if record.command else []
    return [data_paragraph(record), training, *command]

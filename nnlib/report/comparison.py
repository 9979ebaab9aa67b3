"""Several studies side by side, such as one question on two data sets."""

from collections.abc import Sequence

from nnlib.analysis import Findings
from nnlib.analysis.wording import capital, listing, named, revision_name
from nnlib.common.metrics import Metric
from nnlib.common.records import About, StudyRecord
from nnlib.report.blocks import Block, Column, Command, Figure, Panel, Section, Table
from nnlib.report.canvas import panel, paper_style
from nnlib.report.cells import MISSING, intervals, score_cells
from nnlib.report.curves import chance_line, lines, over_seeds
from nnlib.report.method import data_paragraph
from nnlib.report.page import Page
from nnlib.report.palette import Palette, palette
from nnlib.report.scores import drawn_options, score_panel


@paper_style()
def draw_comparison(studies: Sequence[tuple[StudyRecord, Findings]]) -> Page:
    names = [record.about.name for record, _ in studies]
    by_label = {_label(record.about, names.count(record.about.name) > 1): findings for record, findings in studies}
    scored = {label: findings for label, findings in by_label.items() if findings.verdict}
    colours = palette(option for findings in scored.values() for option in findings.options["option"])
    questions = {record.about.question for record, _ in studies}
    sections = [Section("Results", [_table(scored, colours), *_figures(scored, colours)] if scored else [])]
    for label, findings in by_label.items():
        about = findings.record.about
        question = about.question if len(questions) > 1 else None
        sections.append(
            Section(
                f"Study {label}", [question, findings.answer, data_paragraph(findings.record), Command(about.command)]
            )
        )
    return Page(
        kind="comparison",
        name=", ".join(by_label),
        title=f"Side by side: {listing(by_label)}",
        question=questions.pop() if len(questions) == 1 else "",
        answer=_answer(by_label, scored),
        sections=sections,
    )


def _label(about: About, has_namesake: bool) -> str:
    name = f"{about.name}@{about.revision}" if has_namesake else revision_name(about)
    return f"{name} on {about.data.name}"


def _answer(studies: dict[str, Findings], scored: dict[str, Findings]) -> list[str]:
    headlines = {label: findings.sentences[0] for label, findings in studies.items()}
    each = [f"In {label}, {text[0].lower()}{text[1:]}" for label, text in headlines.items()]
    if len(scored) < len(studies):
        return ["Not every study has finals to compare yet.", *each]
    first, *others = scored.values()
    shared = [o for o in first.options["option"] if all(o in set(findings.options["option"]) for findings in others)]
    if len(shared) < 2 or not first.record.about.compare:
        return ["These studies do not compare the same options, so each has its own answer.", *each]
    agreed = [option for option in shared if all(option in findings.best for findings in scored.values())]
    if not agreed:
        return ["The studies disagree: no option is among the best in all of them.", *each]
    verb = "is" if len(agreed) == 1 else "are"
    return [f"The studies agree: {named(first.record.about, *agreed)} {verb} among the best in each.", *each]


def _shared_metric(studies: dict[str, Findings]) -> Metric | None:
    first, *others = {findings.record.about.scoring for findings in studies.values()}
    return None if others else first


def _table(studies: dict[str, Findings], colours: Palette) -> Table:
    columns, shared = [Column("Option", list(colours), is_numeric=False)], _shared_metric(studies)
    for label, findings in studies.items():
        options, metric = findings.options, findings.record.about.scoring
        heading = label if shared else metric.heading(f"{label}:")
        parts = zip(score_cells(metric, options[metric.test]), intervals(metric, options), options["best"], strict=True)
        texts = (f"{mean} ({interval}){' ★' if is_best else ''}" for mean, interval, is_best in parts)
        cells = dict(zip(options["option"], texts, strict=True))
        columns.append(Column(heading, [cells.get(option, MISSING) for option in colours], is_numeric=False))
    caption = (
        "With 95% intervals. A star marks the options not shown to be worse than their own study's top one; "
        "no test is made between studies."
    )
    return Table(
        shared.heading("Test") if shared else "Test scores", caption, columns, [key.colour for key in colours.values()]
    )


def _figures(studies: dict[str, Findings], colours: Palette) -> list[Block]:
    scores = [score_panel(findings, colours, title=label) for label, findings in studies.items()]
    learning: list[Panel] = []
    legend: Palette = {}
    for label, findings in studies.items():
        curves, options = findings.record.final_curves, drawn_options(findings)["option"]
        metric = findings.record.about.scoring
        bands = over_seeds(curves[curves["option"].isin(options)], metric.test, metric.scale)
        axes = lines(bands, colours, title=label)
        chance_line(axes, metric, findings.record.about.data.chance)
        learning.append(panel(axes, f"Test {metric.noun} against epoch in {label}.", "Epoch", metric.heading("Test")))
        legend |= {option: colours[option] for option in options}
    noun = shared.noun if (shared := _shared_metric(studies)) else "score"
    return [
        Figure(f"Test {noun}", "Means with 95% intervals; small dots are seeds. Each study has its own scale.", scores),
        Figure(
            f"{capital(noun)} during training",
            "Means over seeds, with the middle 80% of them as a band. The grey dashes are chance.",
            learning,
            list(legend.values()),
        ),
    ]

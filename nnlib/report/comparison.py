"""Several studies side by side, such as one question on two data sets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from nnlib.analysis import Findings
from nnlib.analysis.sentences.answer import fitted
from nnlib.analysis.wording import Sentence, Urgency, briefly, capital, listing, revision_name
from nnlib.common.metrics import Metric
from nnlib.common.records import About, StudyRecord
from nnlib.report.drawing.lines import lines_panel, over_seeds
from nnlib.report.drawing.palette import Palette, palette, study_palette
from nnlib.report.drawing.style import paper_style
from nnlib.report.figures.curves import score_axes, score_keys
from nnlib.report.figures.finals import drawn_options, row_keys, score_panel
from nnlib.report.method import data_paragraph
from nnlib.report.page.blocks import Block, Column, Command, Figure, Section, Table
from nnlib.report.page.cells import MISSING, interval_column, score_column, verdict_marks
from nnlib.report.page.document import Page


@paper_style()
def draw_comparison(studies: Sequence[tuple[StudyRecord, Findings]]) -> Page:
    names = [record.about.name for record, _ in studies]
    by_label = {_label(record.about, names.count(record.about.name) > 1): findings for record, findings in studies}
    scored = {label: findings for label, findings in by_label.items() if findings.verdict}
    colours = _palettes(scored)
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
    headline, *each = _answer(by_label, scored)
    answer = fitted([Sentence(headline, Urgency.HEADLINE), *(Sentence(one, Urgency.SUPPORT) for one in each)])
    return Page(
        kind="comparison",
        name=", ".join(by_label),
        title=f"Side by side: {listing(by_label)}",
        question=questions.pop() if len(questions) == 1 else "",
        answer=answer.sentences,
        details=answer.details,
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
    return [f"The studies agree: {briefly(first.record.about, *agreed)} {verb} among the best in each.", *each]


def _shared_metric(studies: dict[str, Findings]) -> Metric | None:
    first, *others = {findings.record.about.scoring for findings in studies.values()}
    return None if others else first


def _palettes(studies: dict[str, Findings]) -> dict[str, Palette]:
    """Each study keeps its colours, but an option that several compare has the same in all of them."""
    palettes = {label: study_palette(findings) for label, findings in studies.items()}
    for label, findings in studies.items():
        compared = findings.record.about.compare.keys()
        alike = [palettes[other] for other in studies if studies[other].record.about.compare.keys() == compared]
        options = list(dict.fromkeys(option for own in sorted(alike, key=len, reverse=True) for option in own))
        if len(options) > max(map(len, alike)):
            with suppress(ValueError):
                options = sorted(options, key=float)
        palettes[label] = study_palette(findings, palette(options))
    return palettes


def _table(studies: dict[str, Findings], colours: dict[str, Palette]) -> Table:
    swatches = {option: key.colour for own in colours.values() for option, key in own.items()}
    rows = list(dict.fromkeys(option for findings in studies.values() for option in findings.options["option"]))
    with suppress(ValueError):
        rows = sorted(rows, key=float)
    columns, shared = [Column("Option", rows, is_numeric=False)], _shared_metric(studies)
    for label, findings in studies.items():
        options, metric = findings.options, findings.record.about.scoring
        heading = label if shared else metric.heading(f"{label}:")
        scores = replace(score_column(heading, metric, options[metric.test]), marks=verdict_marks(findings, rows))
        for column in (scores, interval_column(metric, options, f"{label}: ")):
            cells = dict(zip(options["option"], column.cells, strict=True))
            columns.append(replace(column, cells=[cells.get(option, MISSING) for option in rows]))
    caption = "Bold scores are not shown to be worse than their own study's top one; no test is made between studies."
    if any(findings.record.saved_networks > 1 for findings in studies.values()):
        caption += " These are means of single networks, not the scores of ensembles."
    title = shared.heading("Test") if shared else "Test scores"
    return Table(title, caption, columns, [swatches[option] for option in rows])


def _figures(studies: dict[str, Findings], colours: dict[str, Palette]) -> list[Block]:
    scores, learning = [], []
    for label, findings in studies.items():
        own, curves, metric = colours[label], findings.record.final_curves, findings.record.about.scoring
        scores.append(replace(score_panel(findings, own, title=label), legend=row_keys(findings, own)))
        bands = over_seeds(curves[curves["option"].isin(drawn_options(findings)["option"])], metric.test, metric.scale)
        axes = score_axes(findings, bands, own, title=label)
        drawn = lines_panel(axes, f"Test {metric.noun} against epoch in {label}.", "Epoch", metric.heading("Test"))
        learning.append(replace(drawn, legend=score_keys(findings, bands, own)))
    noun = shared.noun if (shared := _shared_metric(studies)) else "score"
    return [
        Figure(f"Test {noun}", "Means with 95% intervals; small dots are seeds. Each study has its own scale.", scores),
        Figure(f"{capital(noun)} during training", "Means over seeds; a band holds the middle 80% of them.", learning),
    ]

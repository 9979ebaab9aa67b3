"""A study's report, section by section."""

from matplotlib.figure import Figure as Drawing

from nnlib.analysis import Findings
from nnlib.analysis.advice import conclusion
from nnlib.analysis.wording import count, revision_name
from nnlib.common.records import StudyRecord
from nnlib.report.drawing.palette import Palette, study_palette
from nnlib.report.drawing.restyling import drawings
from nnlib.report.drawing.style import ACCENT, paper_style
from nnlib.report.figures import curves, finals, trade_off, tuning
from nnlib.report.figures.baselines import baseline_blocks
from nnlib.report.figures.heat_map import heat_map
from nnlib.report.figures.importance import columns_table, importance_blocks
from nnlib.report.figures.saved_model import model_blocks
from nnlib.report.figures.trials_table import trials_table
from nnlib.report.method import introduction, method
from nnlib.report.page.blocks import Advice, Block, Section
from nnlib.report.page.document import Page


@paper_style()
def draw_study(record: StudyRecord, findings: Findings) -> Page:
    about = record.about
    return Page(
        kind="study",
        name=about.name,
        title=about.title or about.question or about.name,
        question=about.question if about.title else "",
        byline=[
            about.author,
            f"Study: {revision_name(about)}",
            f"Data: {about.data.name}",
            count(len(record.trials), "trial"),
        ],
        answer=findings.sentences,
        details=findings.details,
        notes=about.notes,
        sections=_sections(findings),
        versions=about.versions,
        reference=f"{revision_name(about)} on {about.data.name}",
    )


@paper_style()
def study_figures(findings: Findings) -> dict[str, Drawing]:
    return drawings(_sections(findings))


def _sections(findings: Findings) -> list[Section]:
    record, colours = findings.record, study_palette(findings)
    own = colours[record.winner].colour if record.winner else ACCENT  # the saved model's
    return [
        Section("Results", _results(findings, colours)),
        Section("Was a network worth it?", baseline_blocks(findings, own)),
        Section("Which columns matter", importance_blocks(record, own)),
        Section("Learning", _learning(findings, colours)),
        Section("Tuning", _tuning(findings, colours)),
        Section("The saved model", model_blocks(findings, own)),
        Section("Cautions and next steps", _next_steps(findings)),
        Section("Method", method(record)),
        Section("All columns", [columns_table(record)]),
        Section("All trials", [trials_table(findings)] if len(record.trials) > 1 else []),
    ]


def _results(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    record = findings.record
    return [
        introduction(findings),
        finals.options_table(findings, colours),
        findings.context,
        trade_off.front_figure(record, colours),
        trade_off.rules(record.about) if record.about.trade_off else None,
        finals.verdict_figure(findings, colours),
        curves.activation_figure(record.about, colours),
    ]


def _learning(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    return [
        findings.speed.summary if findings.speed else None,
        curves.score_figure(findings, colours),
        finals.speed_table(findings, colours),
        curves.loss_figure(findings, colours),
    ]


def _tuning(findings: Findings, colours: Palette) -> list[Block | None]:
    if (findings.record.trials["diverged_seeds"] >= findings.record.about.seeds).all():
        return []
    return [
        tuning.summary(findings),
        heat_map(findings, colours),
        finals.folds_table(findings),
        tuning.settings_figure(findings, colours),
        tuning.effects_figure(findings),
        tuning.progress_figure(findings, colours),
    ]


def _next_steps(findings: Findings) -> list[Block | None]:
    if not findings.diagnoses:
        return [*findings.explanations, conclusion(findings.record)]
    notes = " ".join(note.text for note in findings.diagnoses)
    explanations = [sentence for sentence in findings.explanations if sentence not in notes]
    return [*explanations, Advice(findings.diagnoses), "Add the study's --workspace and --storage, if it had any."]

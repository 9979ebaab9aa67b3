"""A study's report, section by section."""

from matplotlib.figure import Figure as Drawing

from nnlib.analysis import Findings
from nnlib.analysis.advice import conclusion
from nnlib.analysis.wording import count, revision_name
from nnlib.common.records import StudyRecord
from nnlib.report.drawing.palette import Palette, study_palette
from nnlib.report.drawing.restyling import drawings
from nnlib.report.drawing.style import ACCENT, paper_style
from nnlib.report.figures import curves, finals, saved_model, trade_off, tuning
from nnlib.report.figures.baselines import baseline_blocks
from nnlib.report.figures.data_size import data_size_figure
from nnlib.report.figures.heat_map import heat_map
from nnlib.report.figures.importance import columns_table, importance_blocks
from nnlib.report.figures.profiles import settings_figure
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
    is_of_one_model = record.finished and findings.model and not (record.about.compare or record.about.trade_off)
    return [
        *(_one_model if is_of_one_model else _contest)(findings, colours),
        Section("Cautions and next steps", _next_steps(findings)),
        Section("Method", method(record)),
        Section("All columns", [columns_table(record)]),
        Section("All trials", [trials_table(findings)] if len(record.trials) > 1 else []),
    ]


def _contest(findings: Findings, colours: Palette) -> list[Section]:
    record = findings.record
    own = colours[record.winner].colour if record.winner else ACCENT  # the saved model's
    model: list[Block | None] = []
    if record.finished and findings.model:
        model = [saved_model.description(findings), *saved_model.errors(record, own), *saved_model.usage(record)]
    return [
        Section("Results", _results(findings, colours)),
        Section("Was a network worth it?", baseline_blocks(findings, own)),
        Section("Which columns matter", importance_blocks(record, own)),
        Section("Learning", _learning(findings, colours)),
        Section("Tuning", _tuning(findings, colours)),
        Section("The saved model", model),
    ]


def _one_model(findings: Findings, colours: Palette) -> list[Section]:
    """Where nothing is compared, the saved model is the result, and the search only how it came about."""
    record, own = findings.record, colours[str(findings.record.winner)].colour
    overview, *details = saved_model.errors(record, own)
    quality = [saved_model.description(findings), finals.lone_final(findings), findings.context, overview]
    return [
        Section("How good is it?", quality),
        Section("Was a network worth it?", baseline_blocks(findings, own)),
        Section("Which columns matter", importance_blocks(record, own)),
        Section("How to use it", saved_model.usage(record)),
        Section("How sure it is", details),
        Section("How it was chosen", [introduction(findings), *_tuning(findings, colours)]),
        Section("Learning", _learning(findings, colours)),
    ]


def _results(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    record = findings.record
    return [
        introduction(findings),
        data_size_figure(findings, colours),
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
        speed.summary if (speed := curves.shown_speed(findings)) else None,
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
        settings_figure(findings, colours),
        finals.folds_table(findings),
        tuning.effects_figure(findings),
        tuning.progress_figure(findings, colours),
    ]


def _next_steps(findings: Findings) -> list[Block | None]:
    if not findings.diagnoses:
        return [*findings.explanations, conclusion(findings.record)]
    notes = " ".join(note.text for note in findings.diagnoses)
    explanations = [sentence for sentence in findings.explanations if sentence not in notes]
    return [*explanations, Advice(findings.diagnoses), "Add the study's --workspace and --storage, if it had any."]

"""A study's report, section by section."""

from nnlib.analysis import Findings
from nnlib.analysis.wording import count, named, revision_name, rounded, seconds_text
from nnlib.common.records import StudyRecord
from nnlib.report import curves, scores, trade_off, tuning
from nnlib.report.blocks import Advice, Block, Column, Section, Table
from nnlib.report.canvas import paper_style
from nnlib.report.cells import formatted, percents, setting_column
from nnlib.report.confusion import confusion_blocks
from nnlib.report.heat_map import heat_map
from nnlib.report.method import introduction, method
from nnlib.report.page import Page
from nnlib.report.palette import Palette, palette


@paper_style()
def draw_study(record: StudyRecord, findings: Findings) -> Page:
    about = record.about
    colours = palette([*record.finals["option"], *(record.trials["option"] if about.compare else ())])
    sections = [
        Section("Results", _results(findings, colours)),
        Section("Learning", _learning(findings, colours)),
        Section("Tuning", _tuning(findings, colours if about.compare else tuning.ALL_TRIALS)),
        Section("The saved model", _saved_model(record)),
        Section("Cautions and next steps", [Advice(findings.diagnoses)] if findings.diagnoses else []),
        Section("Method", method(record)),
        Section("All trials", [_trials_table(record)] if len(record.trials) > 1 else []),
    ]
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
        notes=about.notes,
        sections=sections,
        versions=about.versions,
    )


def _results(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    record = findings.record
    return [
        introduction(findings),
        scores.options_table(findings, colours),
        trade_off.front_figure(record, colours),
        trade_off.RULES if record.about.trade_off else None,
        scores.verdict_figure(findings, colours),
        curves.activation_figure(record.about, colours),
    ]


def _learning(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    return [
        findings.speed.summary if findings.speed else None,
        curves.accuracy_figure(findings, colours),
        scores.speed_table(findings, colours),
        curves.loss_figure(findings, colours),
    ]


def _tuning(findings: Findings, colours: Palette) -> list[Block | None]:
    if not findings.record.trials["val_accuracy"].any():
        return []
    return [
        tuning.summary(findings),
        heat_map(findings),
        tuning.settings_figure(findings, colours),
        tuning.effects_figure(findings),
        tuning.progress_figure(findings, colours),
    ]


def _saved_model(record: StudyRecord) -> list[Block | None]:
    if record.confusion is None or record.winner is None:
        return []
    lead = (
        f"The saved model is the first final seed of {named(record.about, record.winner)}, "
        "which had the best validation accuracy."
    )
    return [lead, *confusion_blocks(record.confusion, record.about.data.classes)]


def _trials_table(record: StudyRecord) -> Table:
    about = record.about
    trials = record.trials.sort_values(["val_accuracy", "trial"], ascending=[False, True])
    deviations = record.trial_seeds.groupby("trial")["val_accuracy"].std().reindex(trials["trial"])
    seconds = trials["epoch_seconds"] * trials["epochs_trained"]
    columns = [
        Column("Trial", formatted(trials["trial"], ".0f")),
        *(setting_column(name, trials[name]) for name in about.compare | about.tune),
        Column("Validation accuracy (%)", percents(trials["val_accuracy"])),
    ]
    if about.seeds > 1:
        columns.append(Column("Seed s.d. (points)", formatted(100 * deviations, ".1f")))
    if seconds.notna().any():
        columns.append(Column("Time (s)", list(map(seconds_text, seconds))))
    columns.append(Column("GFLOPs", [rounded(flops / 1e9) for flops in trials["flops"]]))
    status = trials["status"].mask(trials["on_front"].astype(bool) & about.trade_off, "Pareto front")
    status = status.mask(trials["trial"].isin(record.finals["trial"]) & (status != "diverged"), "chosen")
    columns.append(Column("Status", list(status), is_numeric=False))
    caption = "The best on validation first. Time and arithmetic are for one seed's training."
    return Table("Trials", caption, columns, run_keys=[f"trial-{number}" for number in trials["trial"]])

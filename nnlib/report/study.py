"""A study's report, section by section."""

from nnlib.analysis import Findings
from nnlib.analysis.wording import count, revision_name, rounded, seconds_text
from nnlib.common.records import StudyRecord
from nnlib.report import curves, scores, trade_off, tuning
from nnlib.report.blocks import Advice, Block, Column, Section, Table
from nnlib.report.canvas import paper_style
from nnlib.report.cells import formatted, score_cells, setting_column
from nnlib.report.heat_map import heat_map
from nnlib.report.importance import importance_blocks
from nnlib.report.method import introduction, method
from nnlib.report.page import Page
from nnlib.report.palette import Palette, palette
from nnlib.report.saved_model import baseline_blocks, model_blocks


@paper_style()
def draw_study(record: StudyRecord, findings: Findings) -> Page:
    about = record.about
    colours = palette([*record.finals["option"], *(record.trials["option"] if about.compare else ())])
    sections = [
        Section("Results", _results(findings, colours)),
        Section("Was a network worth it?", baseline_blocks(findings)),
        Section("Which columns matter", importance_blocks(record)),
        Section("Learning", _learning(findings, colours)),
        Section("Tuning", _tuning(findings, colours if about.compare else tuning.ALL_TRIALS)),
        Section("The saved model", model_blocks(findings)),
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
        findings.context,
        trade_off.front_figure(record, colours),
        trade_off.rules(record.about) if record.about.trade_off else None,
        scores.verdict_figure(findings, colours),
        curves.activation_figure(record.about, colours),
    ]


def _learning(findings: Findings, colours: Palette) -> list[Block | None]:
    if findings.verdict is None:
        return []
    return [
        findings.speed.summary if findings.speed else None,
        curves.score_figure(findings, colours),
        scores.speed_table(findings, colours),
        curves.loss_figure(findings, colours),
    ]


def _tuning(findings: Findings, colours: Palette) -> list[Block | None]:
    if (findings.record.trials["diverged_seeds"] >= findings.record.about.seeds).all():
        return []
    return [
        tuning.summary(findings),
        heat_map(findings),
        scores.folds_table(findings),
        tuning.settings_figure(findings, colours),
        tuning.effects_figure(findings),
        tuning.progress_figure(findings, colours),
    ]


def _trials_table(record: StudyRecord) -> Table:
    about, metric = record.about, record.about.scoring
    trials = record.trials.sort_values([metric.val, "trial"], ascending=[metric.sign < 0, True])
    deviations = record.trial_seeds.groupby("trial")[metric.val].std().reindex(trials["trial"])
    seconds = trials["epoch_seconds"] * trials["epochs_trained"]
    columns = [
        Column("Trial", formatted(trials["trial"], ".0f")),
        *(setting_column(name, trials[name]) for name in about.compare | about.tune),
        Column(metric.heading("Validation"), score_cells(metric, trials[metric.val])),
    ]
    if about.seeds > 1:
        decimals = 1 if metric.is_percentage else metric.decimals(trials[metric.val].iloc[0])
        columns.append(Column(metric.gap_heading("Seed s.d."), formatted(metric.scale * deviations, f".{decimals}f")))
    if seconds.notna().any():
        columns.append(Column("Time (s)", list(map(seconds_text, seconds))))
    columns.append(Column("GFLOPs", [rounded(flops / 1e9) for flops in trials["flops"]]))
    status = trials["status"].mask(trials["on_front"].astype(bool) & about.trade_off, "Pareto front")
    status = status.mask(trials["trial"].isin(record.finals["trial"]) & (status != "diverged"), "chosen")
    columns.append(Column("Status", list(status), is_numeric=False))
    caption = "The best on validation first. Time and arithmetic are for one seed's training."
    return Table("Trials", caption, columns, run_keys=[f"trial-{number}" for number in trials["trial"]])

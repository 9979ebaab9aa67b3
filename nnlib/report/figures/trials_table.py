"""The table of every trial."""

from nnlib.analysis import Findings
from nnlib.analysis.wording import rounded, seconds_text
from nnlib.report.page.blocks import Column, Table
from nnlib.report.page.cells import formatted, score_column, setting_column

_STATUSES = ("recommended", "chosen", "Pareto front", "complete", "pruned", "diverged")


def trials_table(findings: Findings) -> Table:
    record, about, metric = findings.record, findings.record.about, findings.record.about.scoring
    trials, finals = findings.trials, record.finals
    is_chosen = trials["chosen"] & (trials["status"] != "diverged")
    is_recommended = is_chosen & trials["trial"].isin(finals["trial"][finals["option"] == findings.recommended])
    trials = trials.loc[is_recommended.sort_values(ascending=False, kind="stable").index]

    deviations = record.trial_seeds.groupby("trial")[metric.val].std().reindex(trials["trial"])
    seconds = trials["epoch_seconds"] * trials["epochs_trained"]
    columns = [
        Column("Trial", formatted(trials["trial"], ".0f")),
        *(setting_column(name, trials[name]) for name in (*about.compare, *record.shown_settings)),
        score_column(metric.heading("Validation"), metric, trials[metric.val]),
    ]
    if about.seeds > 1:
        decimals = 1 if metric.is_percentage else metric.decimals(trials[metric.val].iloc[0])
        columns.append(Column(metric.gap_heading("Seed s.d."), formatted(metric.scale * deviations, f".{decimals}f")))
    if seconds.notna().any():
        columns.append(Column("Time (s)", list(map(seconds_text, seconds))))
    columns.append(Column("GFLOPs", [rounded(flops / 1e9) for flops in trials["flops"]]))
    status = trials["status"].mask(trials["on_front"].astype(bool) & about.trade_off, "Pareto front")
    status = status.mask(is_chosen, "chosen").mask(is_recommended, "recommended")
    columns.append(Column("Status", list(status), is_numeric=False, ranking=_STATUSES, is_setting=True))

    caption = "The best on validation first."
    if is_recommended.any():
        caption = "The recommended trial, then the best on validation."
    if (status == "chosen").any():
        caption += " “Chosen” marks the trials of the other finals."
    caption += " Time and arithmetic are for one seed's training."
    keys = [f"trial-{number}" for number in trials["trial"]]
    return Table("Trials", caption, columns, bold=list(status == "recommended"), run_keys=keys)

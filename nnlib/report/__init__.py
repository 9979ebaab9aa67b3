"""Self-contained HTML reports: Matplotlib's figures, set in Jinja templates."""

from nnlib.report.comparison import draw_comparison
from nnlib.report.experiment import draw_experiment
from nnlib.report.network import draw_network, network_figures
from nnlib.report.page.document import Page, redate, renew_index
from nnlib.report.study import draw_study, study_figures

__all__ = [
    "Page",
    "draw_comparison",
    "draw_experiment",
    "draw_network",
    "draw_study",
    "network_figures",
    "redate",
    "renew_index",
    "study_figures",
]

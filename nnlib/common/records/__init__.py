"""What a study or a single network leaves behind: the plain data that analysis, reports and MLflow read.

Scores are in the metric's own units, accuracies being fractions. Epochs count from 1. A diverged network has NaN for
its losses and predictions, and the score that its metric gives to those.
"""

from nnlib.common.records.about import SIZES, About, Axis, DataFacts, Params, ScoredRows, Value
from nnlib.common.records.measures import Baseline, ErrorAnalysis, Importance, Mistake, Vitals
from nnlib.common.records.results import NetworkRecord, StudyRecord
from nnlib.common.records.runs import Links, Mark, Run, Standing, Status

__all__ = [
    "SIZES",
    "About",
    "Axis",
    "Baseline",
    "DataFacts",
    "ErrorAnalysis",
    "Importance",
    "Links",
    "Mark",
    "Mistake",
    "NetworkRecord",
    "Params",
    "Run",
    "ScoredRows",
    "Standing",
    "Status",
    "StudyRecord",
    "Value",
    "Vitals",
]

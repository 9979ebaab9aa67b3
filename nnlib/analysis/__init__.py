"""From a study's tidy tables to its verdict and diagnoses. Nothing here reads, writes or draws."""

from nnlib.analysis.advice import Diagnosis
from nnlib.analysis.findings import Findings, analyse
from nnlib.analysis.spreadsheet import csv_text

__all__ = ["Diagnosis", "Findings", "analyse", "csv_text"]

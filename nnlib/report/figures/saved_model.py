"""The saved model: what it is, what it gets wrong, and how to train its like."""

from nnlib.analysis import Findings
from nnlib.analysis.saved_model import SavedModel
from nnlib.analysis.wording import named
from nnlib.common.records import StudyRecord
from nnlib.report.figures.calibration import calibration_figure
from nnlib.report.figures.error_analysis import error_blocks
from nnlib.report.page.blocks import Block, Command


def model_blocks(findings: Findings, colour: str) -> list[Block | None]:
    record, model = findings.record, findings.model
    if not record.finished or model is None:
        return []
    errors = error_blocks(record.about.data, record.errors, record.scored, record.model_predictions, colour)
    return [f"{_lead(record, model)} {model.summary}", *_command(record), *errors, calibration_figure(record, colour)]


def _lead(record: StudyRecord, model: SavedModel) -> str:
    about = record.about
    assert record.winner
    subject = named(about, record.winner)
    text = f"The saved model is the first final seed of {subject}"
    if model.networks > 1:
        answers = "probabilities" if about.data.classes else "answers"
        text = f"The saved model averages the {answers} of {model.networks} final seeds of {subject}"
    if about.folds == 1:
        return f"{text}."
    return (
        f"{text}, trained on all rows. As that leaves none to test it on, its score and the figures are those of the "
        f"same {'seeds' if model.networks > 1 else 'seed'} in the folds, each predicting the rows that it held out."
    )


def _command(record: StudyRecord) -> list[Block]:
    if not record.train_command:
        return []
    return ["This command trains one network with the same settings, from another seed:", Command(record.train_command)]

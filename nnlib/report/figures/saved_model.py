"""The saved model: what it is, how to use it, and what it gets wrong."""

import shlex

from nnlib.analysis import Findings
from nnlib.analysis.wording import named
from nnlib.common.records import StudyRecord
from nnlib.report.figures.calibration import calibration_figure
from nnlib.report.figures.error_analysis import error_blocks
from nnlib.report.page.blocks import Block, Command


def description(findings: Findings) -> str:
    record, about, model = findings.record, findings.record.about, findings.model
    assert record.winner
    assert model
    subject, networks = named(about, record.winner), model.networks
    text = f"The saved model predicts “{about.data.label}”. It" if about.data.label else "The saved model"
    if networks > 1:
        answers = "probabilities" if about.data.classes else "answers"
        text += f" averages the {answers} of {subject}, trained from {networks} seeds."
    else:
        text += f" is {subject}, trained from one seed."
    if about.folds == 1:
        text += f" It was scored on {record.test_rows:,} test rows that it did not learn from."
    else:
        text += (
            f" It learnt from all {record.test_rows:,} rows, which leaves none to test it on. So its score and figures "
            f"come from {about.folds} models made in the same way, each tested on a fold of rows that it never saw."
        )
    return text if model.summary in findings.answer else f"{text} {model.summary}"


def usage(record: StudyRecord) -> list[Block]:
    reference = f"{record.about.name}@{record.about.revision}"
    blocks: list[Block] = [
        "In the study's workspace, the first command predicts new rows, laid out as the training data was. The second "
        "writes the model, with its preparation of the data, as a file that runs without nnlib.",
        Command(shlex.join(["nnlib", "predict", reference, "new.csv", "-o", "predictions.csv"])),
        Command(shlex.join(["nnlib", "export", reference, "-o", "model.onnx"])),
    ]
    if record.train_command:
        blocks += ["This trains one network with the same settings, from another seed:", Command(record.train_command)]
    return blocks


def errors(record: StudyRecord, colour: str) -> list[Block | None]:
    """The first is the overview: the confusion matrix, or the residuals."""
    blocks = error_blocks(record.about.data, record.errors, record.scored, record.model_predictions, colour)
    return [*blocks, calibration_figure(record, colour)]

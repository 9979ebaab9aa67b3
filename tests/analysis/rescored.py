"""A made-up study of accuracy, retold in another metric, with the predictions that it needs."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import confusion_matrix

from nnlib.common.metrics import METRICS
from nnlib.common.records import ErrorAnalysis, ScoredRows
from tests.analysis.synthetic import with_model


def rescored(record, name, unit=50_000.0, **scored):
    """The options keep their order. Two classes, a fifth of the rows in the second; or a measurement in this unit."""
    metric, about, random = METRICS[name], record.about, np.random.default_rng(0)
    classes, rows = ["no", "yes"] if metric.task == "classification" else [], about.data.test_rows
    labels = (np.arange(rows) % 5 == 0).astype(int) if classes else unit * random.gamma(4, size=rows)
    hardness = random.normal(size=rows)

    def predict(skills):
        skills = np.reshape(skills, (-1, 1))
        errors = (hardness + 0.1 * np.random.default_rng(1).normal(size=(len(skills), rows))) * (1.01 - skills)
        odds = 2 * (2 * labels - 1) * (skills - 0.1) + 8 * errors * skills
        predictions = np.stack([0 * odds, odds], axis=2) if classes else labels + 2 * unit * errors
        predictions[skills[:, 0] == 0] = np.nan
        return predictions

    skills = np.linspace(0, 1, 201)
    by_skill = metric.sign * np.maximum.accumulate(metric.sign * metric.score(predict(skills), labels))

    def retold(table):
        for old, new in (("val_accuracy", metric.val), ("test_accuracy", metric.test)):
            if old in table:
                scores = np.interp(table[old].astype(float), skills, by_skill)
                table = table.rename(columns={old: new}).assign(**{new: scores})
        if "option" in table:
            table = table.assign(option=table["option"].map(renamed))
        return table

    def renamed(option):
        for old, new in zip(METRICS["accuracy"].recommendations, metric.recommendations, strict=True):
            option = option.replace(old, new)
        return option

    predictions = {renamed(option): predict(right.mean(axis=1)) for option, right in record.correct.items()}
    winner, errors = record.winner and renamed(record.winner), None
    if classes and winner:
        errors = ErrorAnalysis(confusion_matrix(labels, predictions[winner][0].argmax(axis=1)).tolist(), [])
    data = replace(about.data, name="houses", classes=classes, chance=metric.chance(labels, labels), label="price")
    tables = ("trials", "trial_seeds", "finals", "final_curves", "tuning_curves")
    record = replace(
        record,
        **{table: retold(getattr(record, table)) for table in tables},
        about=replace(about, metric=name, data=data, target=None),
        correct={o: METRICS["accuracy"].terms(p, labels) > 0 for o, p in predictions.items() if classes},
        scored=ScoredRows(labels, **scored),
        predictions=predictions,
        winner=winner,
        errors=errors,
    )
    return with_model(record)

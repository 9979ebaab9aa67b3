"""Holding each note and explanation to the record that it speaks of."""

import re

import numpy as np

from nnlib.analysis import analyse
from nnlib.analysis.causes import study_causes


def check_statements(record):
    """Returns the findings."""
    findings, about, metric = analyse(record), record.about, record.about.scoring
    said = " ".join([*findings.explanations, *(note.text for note in findings.diagnoses)])
    assert not re.search(r"\b(nan|inf|None)\b|np\.", said)
    for option, cause in study_causes(findings.record).items():
        _check_cause(record, option, cause)
    for note in findings.diagnoses:
        if note.kind == "Rate not tuned":
            assert ("Nothing was tuned" in note.text) == (not about.tune)
            assert float(note.text.split()[-1][:-1]) == about.fixed["learning_rate"]
        for option in note.options:
            if note.kind == "Still improving":
                curve = record.tuning_curves.query("option == @option").groupby("epoch")[metric.val].mean()
                late = metric.sign * curve.to_numpy()[-1 - int(np.ceil(len(curve) / 4)) :]
                assert np.corrcoef(late, range(len(late)))[0, 1] > 0
            elif note.kind == "Best at the edge":
                end, name = re.search(r"(top|bottom) of the values of (.*) that", note.text).groups()
                tried = record.trials[name := name.replace(" ", "_")]
                chosen = record.finals.set_index("option")[name][option]
                assert 0.8 <= chosen / (tried.max() if end == "top" else tried.min()) <= 1.25
            elif note.kind in ("Close call", "Too few rows"):
                assert option in findings.best[1:]
    if counted := re.search(r"blew up in (\d+) of (\d+)", said):
        assert list(map(int, counted.groups())) == [(record.trials["diverged_seeds"] > 0).sum(), len(record.trials)]
    if far := re.search(r"([\d.,]+)(?: points)? (above|below) test", said):
        gaps = (findings.options[metric.val] - findings.options[metric.test]) * (1 if far[2] == "above" else -1)
        assert far[1] in [metric.gap(gap, unit="") for gap in gaps]
    return findings


def _check_cause(record, option, cause):
    final = record.finals.set_index("option").loc[option]
    if cause.kind == "Diverged":
        assert cause.evidence.startswith(f"{final['diverged_seeds']} of")
        return
    dead, saturated, gradient, moved, loss = np.median(record.vitals[option], axis=0)
    figure = float(re.search(r"\d[\d.]*", cause.evidence)[0])
    activation, hidden = (final.get(name, record.about.fixed.get(name)) for name in ("activation", "hidden"))
    if cause.kind == "Dead units":
        assert abs(figure - 100 * dead) <= 0.51
        assert figure >= 50
        assert activation not in ("sigmoid", "tanh")
    elif cause.kind == "Saturation":
        assert abs(figure - 100 * saturated) <= 0.51
        assert figure >= 85
        assert activation != "relu"
    elif cause.kind == "Fading gradients":
        assert np.isclose(figure, 100 * gradient, rtol=0.06)
        assert re.search(r"x[2-9]", hidden)
    elif cause.kind == "Rate too low":
        assert np.isclose(figure, 100 * moved, rtol=0.06)
        assert figure <= 30
        assert 0.5 <= loss <= 1.1
    else:
        assert figure > 1
        assert "lowest" in cause.evidence or np.isclose(figure, loss, rtol=0.06)

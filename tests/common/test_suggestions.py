import re

import pytest
from typer.testing import CliRunner

from nnlib import InputError, Study
from nnlib.cli.app import app
from nnlib.common.metrics import METRICS
from nnlib.common.suggestions import meant
from nnlib.core import ACTIVATIONS
from nnlib.core.settings import SETTINGS
from nnlib.search.plan import Plan


@pytest.mark.parametrize(
    ("given", "choices", "guesses"),
    [
        ("lr", SETTINGS, ["learning_rate"]),
        ("hidden_layer_sizes", SETTINGS, ["hidden"]),
        ("max_iter", SETTINGS, ["epochs"]),
        ("solver", SETTINGS, ["optimizer"]),
        ("layers", SETTINGS, ["depth"]),
        ("beta_1", SETTINGS, ["beta1"]),
        ("BatchSize", SETTINGS, ["batch_size"]),
        ("optimiser", SETTINGS, ["optimizer"]),
        ("smoothing", SETTINGS, ["label_smoothing"]),
        ("alpha", SETTINGS, ["weight_decay", "rms_decay"]),  # scikit-learn's, and PyTorch's
        ("logistic", ACTIVATIONS, ["sigmoid"]),
        ("LeakyReLU", ACTIVATIONS, ["leaky_relu"]),
        ("mse", METRICS, ["rmse"]),
        ("roc_auc", METRICS, ["auc"]),
        ("survivd", ["Pclass", "SURVIVED"], ["SURVIVED"]),
        *((name, SETTINGS, []) for name in ("metric", "shuffle", "epsilon", "nesterov", "verbose", "tol", "")),
        ("softmax", ACTIVATIONS, []),
        ("f1", METRICS, []),
        ("adagrad", ["sgd", "adam", "rmsprop"], []),
    ],
)
def test_a_guess_is_what_was_meant_or_nothing(given, choices, guesses):
    assert meant(given, choices) == guesses


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": {"metric": "auc"}}, "as --metric on the command line, or metric= in Python"),
        ({"compare": {"random_state": [1, 2]}}, "as --seed on the command line"),
        ({"compare": {"a": {"final_seeds": 3}}}, "as --final-seeds on the command line"),
        ({"fixed": {"author": "A"}}, "as author= in Python"),
        ({"fixed": {"activaton": "tanh"}}, "Did you mean 'activation'"),
        ({"fixed": {"scheduler": "cosine"}}, "Did you mean 'schedule'"),
        ({"lr": 0.1}, "fixed={'learning_rate': ...}"),
        ({"n_trials": 3}, "Did you mean 'trials'"),
    ],
)
def test_a_name_in_the_wrong_place_is_told_where_it_belongs(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Plan(Study("s").changed(**changes))


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        ("train --lr 0.1", "(Possible options: --set learning_rate=VALUE)"),
        ("run --epochs=3", "(Possible options: --set epochs=VALUE)"),
        ("run --n-trials 3", "(Possible options: --trials)"),
        ("run --dryrun", "(Possible options: --dry-run)"),
        ("predict --epochs 3", "No such option: --epochs"),
    ],
)
def test_an_unknown_option_may_be_a_setting(arguments, ending):
    result = CliRunner().invoke(app, arguments.split())
    assert (result.exit_code, result.output.strip().endswith(ending)) == (2, True), result.output

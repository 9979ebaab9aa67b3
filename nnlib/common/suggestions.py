"""What a user meant by a name that nnlib does not know. A wrong guess is worse than none."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# nnlib's names, and what PyTorch, Keras, scikit-learn and Optuna call the same thing
_ELSEWHERE = {
    # settings
    "hidden": "hidden_layer_sizes hidden_layers hidden_size hidden_sizes hidden_units shape architecture",
    "width": "units neurons hidden_dim",
    "depth": "layers num_layers n_layers",
    "parameters": "params num_params n_params",
    "activation": "nonlinearity act activation_function",
    "learning_rate": "lr eta eta0 rate learning_rate_init",
    "optimizer": "solver optim opt",
    "batch_size": "batch bs minibatch",
    "epochs": "max_iter max_epochs num_epochs n_epochs nb_epoch",
    "loss": "criterion loss_fn loss_function",
    "init": "kernel_initializer initializer weight_init",
    "batch_norm": "bn batch_normalization batchnorm1d",
    "dropout": "dropout_rate drop_rate dropout_p",
    "weight_decay": "wd l2 alpha decay kernel_regularizer",
    "schedule": "scheduler lr_scheduler lr_schedule",
    "augment": "augmentation transform transforms",
    "rms_decay": "rho alpha",
    "beta1": "betas b1",
    "beta2": "betas b2",
    "warmup": "warmup_steps warmup_ratio warmup_epochs",
    "ema_decay": "ema use_ema ema_momentum",
    "train_share": "train_size",
    "patience": "n_iter_no_change",
    # a study's fields
    "data": "dataset",
    "metric": "scoring",
    "seed": "random_state random_seed manual_seed",
    "trials": "n_trials n_iter",
    "time": "timeout",
    "folds": "cv n_splits",
    "workers": "n_jobs num_workers",
    # values
    "sigmoid": "logistic",
    "cross_entropy": "CrossEntropyLoss categorical_crossentropy sparse_categorical_crossentropy binary_crossentropy "
    "log_loss nll",
    "mse": "MSELoss mean_squared_error",
    "glorot": "xavier xavier_uniform xavier_normal glorot_uniform glorot_normal",
    "he": "kaiming kaiming_uniform kaiming_normal he_uniform he_normal",
    "lecun": "lecun_uniform lecun_normal",
    "cosine": "CosineAnnealingLR cosine_annealing cosine_decay",
    "accuracy": "acc accuracy_score",
    "auc": "roc_auc roc_auc_score auroc",
    "log_loss": "neg_log_loss cross_entropy nll",
    "rmse": "mse mean_squared_error neg_mean_squared_error root_mean_squared_error neg_root_mean_squared_error",
    "mae": "l1 mean_absolute_error neg_mean_absolute_error",
    "r2": "r2_score r_squared",
}


def meant(given: object, choices: Iterable[str]) -> list[str]:
    """The choices with this name elsewhere; or the one that it misspells; or those of which it is one word."""
    wanted, by_letters = _letters(str(given)), {_letters(choice): choice for choice in choices}
    if wanted in by_letters:
        return [by_letters[wanted]]
    if usual := [one for one in by_letters.values() if wanted in map(_letters, _ELSEWHERE.get(one, "").split())]:
        return usual
    # One wrong letter leaves two thirds of three, and three quarters of four.
    if close := get_close_matches(wanted, by_letters, n=1, cutoff=0.66 if len(wanted) <= 3 else 0.75):
        return [by_letters[close[0]]]
    return [one for one in by_letters.values() if wanted in re.split(r"[\W_]+", one.lower())][:3]


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())

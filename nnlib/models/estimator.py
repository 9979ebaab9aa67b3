"""The engine as scikit-learn estimators. Importing this module imports scikit-learn."""

# ruff: noqa: N803 (X is scikit-learn's name)

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_consistent_length, check_is_fitted, validate_data

from nnlib.common.errors import InputError
from nnlib.core import Activation, Rule, Schedule, Settings
from nnlib.core.algebra import Array, Floats
from nnlib.core.training import diverged
from nnlib.data.splits import Split, holdout_split, share_of_rows
from nnlib.engine import Examples, Training, train_to_best


@dataclass(repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """scikit-learn reads the parameters from the signature that these fields make."""

    hidden: str | int | tuple[int, ...] = "100"
    _: KW_ONLY
    activation: str | Activation = "relu"
    learning_rate: float = 0.001
    optimizer: str | Rule = "adam"
    momentum: float = 0.0
    rms_decay: float = 0.99
    beta1: float = 0.9
    beta2: float = 0.999
    batch_size: int | str = 32
    epochs: int = 30
    init: str = "auto"
    batch_norm: bool = False
    dropout: float = 0.0
    weight_decay: float = 0.0
    schedule: str | Schedule = "constant"
    warmup: float = 0.0
    ema_decay: float = 0.0
    input_scales: bool = False
    layer_rates: str = "equal"
    bins: int = 0
    train_share: float = 1.0
    early_stopping: bool = False
    patience: int | None = None
    stop_epoch: int | None = None
    random_state: int | np.random.RandomState | None = 0

    def _settings(self, **replaced: Any) -> tuple[Settings, int]:
        """And the seed."""
        given = self.get_params(deep=False) | replaced
        state = given.pop("random_state")
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1)
        return Settings.of(**given), int(seed)

    def _train(
        self,
        examples: Examples,
        settings: Settings,
        seed: int,
        split: Split,
        weights: Array,
        scorer: Callable[[Floats], Array],
    ) -> None:
        """`weights` are those of `split.train`. `scorer` is as for `Training`, and higher is better."""
        training = Training(
            examples, settings, seed, *split, scorer=scorer, weights=weights if np.ptp(weights) else None
        )
        self.best_epoch_: int | None = None
        if settings.chooses_epoch:
            network, self.best_epoch_ = train_to_best(training, 1)
        else:
            training.advance(settings.last_epoch)
            network = None if training.diverged else training.network()
        if network is None:
            raise diverged(settings)
        self.network_, self.loss_curve_ = network, training.curves.train_loss.tolist()

    def _inputs(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float32, reset=False)


@dataclass(repr=False, eq=False, kw_only=True)
class MLPClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A multilayer perceptron with nnlib's settings. It does not scale its inputs: put a scaler before it.

    `loss_curve_` is the training rows' mean loss in each epoch, unweighted and without the weight decay.
    `best_epoch_` is the one that `early_stopping` chose.

    >>> pipeline = make_pipeline(StandardScaler(), MLPClassifier(hidden="64-32", learning_rate=0.01))
    """

    loss: str = "cross_entropy"
    label_smoothing: float = 0.0
    class_weight: str | dict[Any, float] | None = None

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """A row of weight 0 is left out. `early_stopping` and `train_share` keep rows of equal `groups` together."""
        inputs, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; a classifier needs two or more.")
        by_class = self.class_weight if isinstance(self.class_weight, dict) else None
        settings, seed = self._settings(class_weight=self.class_weight if by_class is None else "none")
        given = _check_sample_weight(sample_weight, inputs, dtype=np.float64, ensure_non_negative=True)
        weights = given * compute_sample_weight(by_class, labels)
        train, scored = split = _split(settings, seed, positions, weights, groups)
        weights = weights[train]
        if settings.class_weight == "balanced":
            weights /= np.bincount(positions[train], weights)[positions[train]]

        def accuracy(outputs: Floats) -> Array:
            return np.average(outputs.argmax(axis=2) == positions[scored], axis=1, weights=given[scored])

        examples = Examples(inputs, positions, len(self.classes_))
        self._train(examples, replace(settings, class_weight="none"), seed, split, weights, accuracy)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        inputs = self._inputs(X)
        return self.network_.probabilities(inputs)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """The same for a number, which it standardises to learn and gives back in its own units.

    `loss_curve_` is the mean squared error of the standardised number.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float32, y_numeric=True)
        labels, (settings, seed) = labels.astype(float), self._settings(loss="mse")
        weights = _check_sample_weight(sample_weight, inputs, dtype=np.float64, ensure_non_negative=True)
        train, scored = split = _split(settings, seed, labels, weights, groups)
        self.mean_ = np.average(labels[train], weights=weights[train])
        self.spread_ = np.sqrt(np.average((labels[train] - self.mean_) ** 2, weights=weights[train])) or 1.0
        targets = (labels - self.mean_) / self.spread_

        def closeness(outputs: Floats) -> Array:
            return -np.average((outputs[..., 0] - targets[scored]) ** 2, axis=1, weights=weights[scored])

        self._train(Examples(inputs, targets, 1), settings, seed, split, weights[train], closeness)
        # In float32, the last digits of a row's answer would depend on how many rows are asked about.
        self.network_ = replace(self.network_, weights=[weights.astype(float) for weights in self.network_.weights])
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        inputs = self._inputs(X)
        return np.asarray(self.mean_ + self.spread_ * self.network_.scores(inputs)[:, 0])


def _split(settings: Settings, seed: int, labels: Array, weights: Array, groups: ArrayLike | None) -> Split:
    """The rows to learn from and, for early stopping, those held out."""
    check_consistent_length(labels, groups)
    if not len(rows := np.flatnonzero(weights)):
        raise InputError("Every row has a weight of zero, so there is nothing to learn from.")
    together = np.arange(len(labels)) if groups is None else np.unique(np.ravel(groups), return_inverse=True)[1]
    random, scored = np.random.default_rng(abs(seed)), rows[:0]
    if settings.chooses_epoch:
        rows, scored = (rows[side] for side in holdout_split(labels[rows], together[rows], random))
    if settings.train_share < 1:
        rows = rows[share_of_rows(labels[rows], together[rows], settings.train_share, random)]
    return Split(rows, scored)

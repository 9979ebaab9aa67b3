"""The engine as scikit-learn estimators. Importing this module imports scikit-learn."""

# ruff: noqa: N803 (X is scikit-learn's name)

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnlib.common.errors import InputError
from nnlib.core import Activation, Settings
from nnlib.core.training import diverged
from nnlib.engine import Examples, Training


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        hidden: str | int | tuple[int, ...] = "100",
        *,
        activation: str | Activation = "relu",
        learning_rate: float = 0.001,
        optimizer: str = "adam",
        momentum: float = 0.0,
        rms_decay: float = 0.99,
        batch_size: int | str = 32,
        epochs: int = 30,
        init: str = "auto",
        batch_norm: bool = False,
        dropout: float = 0.0,
        weight_decay: float = 0.0,
        schedule: str = "constant",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _train(self, examples: Examples, weights: ArrayLike | None = None, **replaced: Any) -> Self:
        settings = self.get_params(deep=False) | replaced
        state = settings.pop("random_state")
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1)
        chosen = Settings.of(**settings)
        training = Training(examples, chosen, int(seed), np.arange(len(examples.labels)), weights=weights)
        training.advance(chosen.epochs)
        if training.diverged:
            raise diverged(chosen)
        self.network_ = training.network()
        return self

    def _inputs(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float32, reset=False)


class MLPClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A multilayer perceptron with nnlib's settings. It does not scale its inputs: put a scaler before it.

    >>> pipeline = make_pipeline(StandardScaler(), MLPClassifier(hidden="64-32", learning_rate=0.01))
    """

    # scikit-learn reads the parameters from this signature, so it must list them all.
    def __init__(
        self,
        hidden: str | int | tuple[int, ...] = "100",
        *,
        activation: str | Activation = "relu",
        learning_rate: float = 0.001,
        optimizer: str = "adam",
        momentum: float = 0.0,
        rms_decay: float = 0.99,
        batch_size: int | str = 32,
        epochs: int = 30,
        loss: str = "cross_entropy",
        init: str = "auto",
        batch_norm: bool = False,
        dropout: float = 0.0,
        weight_decay: float = 0.0,
        schedule: str = "constant",
        class_weight: str | dict[Any, float] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; a classifier needs two or more.")
        examples = Examples(inputs, positions, len(self.classes_))
        if isinstance(self.class_weight, dict):
            return self._train(examples, compute_sample_weight(self.class_weight, labels), class_weight="none")
        return self._train(examples)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:
        inputs = self._inputs(X)
        return self.network_.probabilities(inputs)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """The same for a number, which it standardises to learn and gives back in its own units."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float32, y_numeric=True)
        self.mean_, self.spread_ = labels.mean(dtype=float), labels.std(dtype=float) or 1.0
        self._train(Examples(inputs, (labels - self.mean_) / self.spread_, 1), loss="mse")
        # In float32, the last digits of a row's answer would depend on how many rows are asked about.
        self.network_ = replace(self.network_, weights=[weights.astype(float) for weights in self.network_.weights])
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        inputs = self._inputs(X)
        return np.asarray(self.mean_ + self.spread_ * self.network_.scores(inputs)[:, 0])

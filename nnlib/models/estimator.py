"""The engine as a scikit-learn classifier. Importing this module imports scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnlib.common.errors import InputError
from nnlib.core import Activation, Settings
from nnlib.core.training import diverged
from nnlib.engine import Examples, Training


class MLPClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A multilayer perceptron with nnlib's settings. It does not scale its inputs: put a scaler before it.

    >>> pipeline = make_pipeline(StandardScaler(), MLPClassifier(hidden="64-32", learning_rate=0.01))
    """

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
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.learning_rate = learning_rate
        self.optimizer = optimizer
        self.momentum = momentum
        self.rms_decay = rms_decay
        self.batch_size = batch_size
        self.epochs = epochs
        self.loss = loss
        self.init = init
        self.batch_norm = batch_norm
        self.dropout = dropout
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803 (scikit-learn's names)
        inputs, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class; a classifier needs two or more.")
        settings = self.get_params(deep=False)
        state = settings.pop("random_state")
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1)
        chosen, examples = Settings.of(**settings), Examples(inputs, positions, len(self.classes_))
        training = Training(examples, chosen, int(seed), np.arange(len(inputs)))
        training.advance(chosen.epochs)
        if training.diverged:
            raise diverged(chosen)
        self.network_ = training.network()
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float32]:  # noqa: N803
        check_is_fitted(self)
        return self.network_.probabilities(validate_data(self, X, dtype=np.float32, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:  # noqa: N803
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

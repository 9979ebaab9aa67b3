"""The code of a logged model. MLflow stores this file, and runs it wherever the model is loaded."""

import re
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

_NUMBER = re.compile(r"[-+]?\d[\d.e+-]*")  # pandas renames a repeated 0.5 to 0.5.1


class Predictor(PythonModel):
    """Raw rows in; out come measurements, labels as they were written, or each class's probability."""

    def load_context(self, context: PythonModelContext) -> None:
        from nnlib.models import Model  # not on the path yet when MLflow first runs this file

        self.model = Model.load(context.artifacts["model"])

    # MLflow warns of a type hint on the input each time that the model is loaded.
    def predict(self, context: PythonModelContext, model_input, params: dict[str, Any] | None = None) -> Any:  # type: ignore[no-untyped-def]
        from nnlib.common.errors import InputError

        answer = self.model.probabilities if params and params["probabilities"] else self.model.predict
        try:
            return answer(self._rows(model_input))
        except InputError as error:  # of any other kind of error, the server's message tells only the name
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def _rows(self, given: Any) -> Any:
        """A table if the columns have names, and otherwise the features alone."""
        if not isinstance(given, pd.DataFrame):
            return given
        if not any(isinstance(name, str) for name in given.columns):
            return given.to_numpy()
        known = {*(self.model.preparation.schema.columns or ()), *map(str, range(given.shape[1] + 1))}
        if sum(name not in known and bool(_NUMBER.fullmatch(name)) for name in map(str, given.columns)) > 1:
            raise MlflowException.invalid_parameter_value("The first row holds numbers. CSV must start with a header.")
        return given


set_model(Predictor())

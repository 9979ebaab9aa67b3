"""The code of a logged model. MLflow stores this file, and runs it wherever the model is loaded."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext


class Classifier(PythonModel):
    """Unscaled rows in, as integers or floats; labels as they were written out, or each class's probability."""

    def load_context(self, context: PythonModelContext) -> None:
        from nnlib.models import Model

        self.model = Model.load(context.artifacts["model"])

    def predict(self, context: PythonModelContext, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        if not any(isinstance(column, str) for column in model_input.columns):  # MLflow makes a table of an array
            model_input = model_input.to_numpy()
        if params and params["probabilities"]:
            return self.model.probabilities(model_input)
        return self.model.predict(model_input)


set_model(Classifier())

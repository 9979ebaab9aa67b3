"""The whole graph: the preparation, each network, and their mean answer."""

import json
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx

from nnlib.core.network import Network, logits_of
from nnlib.models.export.graph import Graph
from nnlib.models.export.inputs import prepared_inputs

if TYPE_CHECKING:
    from nnlib.models.model import Model


def onnx_model(model: "Model") -> onnx.ModelProto:
    graph = Graph(reserved=["variable"] if model.target else ["label", "probabilities"])
    inputs, number_type = prepared_inputs(graph, model.preparation)

    answers: list[Any] = []
    for network in model.networks:
        stored = Network.from_arrays(network.arrays())  # an author's activation, as the table that predicts
        logits: Any = logits_of(stored.forward(inputs), stored.loss)
        answers.append(logits if model.target else logits.then("Softmax"))
    mean = reduce(add, answers) / len(answers)

    if model.target:
        restored: Any = model.target.restored(mean)
        outputs = {"variable": restored.astype(number_type)}
    else:
        likeliest = mean.then("ArgMax", like=np.zeros(1, np.int64), axis=1, keepdims=0)
        labels = model.labels.astype(np.int64) if model.labels.dtype == bool else model.labels
        outputs = {"label": likeliest.pick(labels), "probabilities": mean.astype(number_type)}
    for name, value in outputs.items():
        graph.output(name, value.name, value.example)
    exported = graph.finished()
    onnx.helper.set_model_props(exported, {"classes": json.dumps(model.classes)} if model.classes else {})
    return exported

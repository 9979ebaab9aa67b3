"""A model as an ONNX graph, with the inputs and outputs that skl2onnx gives a pipeline without ZipMap."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nnlib.common.errors import InputError
from nnlib.common.system.files import replacing

if TYPE_CHECKING:
    from onnx import ModelProto

    from nnlib.models.model import Model


def write_onnx(model: "Model", path: Path) -> "ModelProto":
    if not find_spec("onnx"):
        raise InputError('To export a model, install the extra `onnx`: pip install ".[onnx]" in nnlib\'s folder.')
    from nnlib.models.export.outputs import onnx_model

    exported = onnx_model(model)
    with replacing(path) as scratch:
        scratch.write_bytes(exported.SerializeToString())
    return exported

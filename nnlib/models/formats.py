"""The model file: an .npz of JSON and each network's arrays, with no pickle in it."""

import json
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from nnlib.common.errors import InputError
from nnlib.common.system.files import replacing
from nnlib.core import Network
from nnlib.data.readers.npz import read_arrays

FORMAT = 2
_MOST_COMPRESSION = 100  # weights hardly compress, so a file that unpacks to more is no model


def write_model_file(path: Path, about: dict[str, Any], networks: list[Network]) -> None:
    metadata = {"format": FORMAT, "networks": len(networks), **about}
    arrays: dict[str, Any] = {"metadata": np.array(json.dumps(metadata).encode())}
    for number, network in enumerate(networks):
        arrays |= {f"{number}.{name}": array for name, array in network.arrays().items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_model_file(path: Path) -> tuple[dict[str, Any], list[Network]]:
    """The metadata, as the present format has it, and the networks."""
    with zipfile.ZipFile(path) as archive:
        arrays = read_arrays(archive, f"the model {path}", limit=_MOST_COMPRESSION * path.stat().st_size)
    if "metadata" not in arrays:
        raise InputError(f"{path} is not a model that nnlib saved.")
    about = json.loads(arrays.pop("metadata").item())
    if about["format"] > FORMAT:
        raise InputError(
            f"{path} has model format {about['format']}, and this nnlib reads up to format {FORMAT}. "
            "Upgrade nnlib to use it."
        )
    if about["format"] == 1:
        return _from_format_1(about), [Network.from_arrays(arrays)]
    each: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, array in arrays.items():
        number, _, own_name = name.partition(".")
        each[number][own_name] = array
    return about, [Network.from_arrays(each[str(number)]) for number in range(about["networks"])]


def _from_format_1(about: dict[str, Any]) -> dict[str, Any]:
    """One classifier, with its own offset and spread. What it did not record of its images follows from its framing."""
    scaling = about["scaling"]
    preparation = scaling | {"kind": "arrays", "schema": scaling["schema"] | {"upright": False}, "dimmest": 1}
    if framing := scaling["framing"]:
        preparation["grounds"] = [0.5, 1] if framing["light_ground"] else [0, 0.5]
        if framing["size"]:  # figures of one size, such as MNIST's, are never dim
            preparation["dimmest"] = scaling["pixel_range"] / 2
    return about | {"task": "classification", "target": None, "preparation": preparation}

"""One value, however its author wrote it in Python."""

from typing import Any

import numpy as np


def typed(value: Any) -> str:
    """As it would be typed on the command line."""
    if isinstance(value, tuple | list | np.ndarray):
        return "-".join(map(str, value)) or "none"
    return str(value).strip()


def plain(scalar: np.generic) -> Any:
    """A float32 of 0.1 is 0.1, not 0.10000000149."""
    return float(str(scalar)) if isinstance(scalar, np.floating) else scalar.item()


def make_fields_plain(frozen: object) -> None:
    """JSON, and so the store, cannot hold NumPy's numbers."""
    for name, value in vars(frozen).items():
        if isinstance(value, np.generic):
            object.__setattr__(frozen, name, plain(value))

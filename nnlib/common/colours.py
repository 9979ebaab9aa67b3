"""One colour an option, in a report and in MLflow alike."""

from collections.abc import Iterable

import numpy as np

# Okabe and Ito's colours, which stay distinct with colour blindness; their yellow is too pale for a line.
DISTINCT = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
# Viridis, short of its palest.
_RAMP = ("#440154", "#482878", "#3e4989", "#31678e", "#26828e", "#1e9c89", "#32b67a", "#69cd5b", "#b0dd2f")


def option_colours(options: Iterable[str]) -> dict[str, str]:
    """For all of a study's options, in the order of its finals. More than seven take their places along one ramp."""
    names = list(dict.fromkeys(options))
    if len(names) <= len(DISTINCT):
        return dict(zip(names, DISTINCT, strict=False))
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in _RAMP]).T
    places = np.linspace(0, len(_RAMP) - 1, len(names))
    shades = np.array([np.interp(places, range(len(_RAMP)), channel) for channel in channels]).round().astype(np.uint8)
    return {name: f"#{shade.tobytes().hex()}" for name, shade in zip(names, shades.T, strict=True)}

"""Python's garbage collector, set for nnlib's own processes. A user's interpreter is left as it is."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make a million objects that live for ever. Searching them for garbage, at exit too, only costs time."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)

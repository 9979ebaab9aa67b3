"""How much memory a network's training takes. Importing this does not load Numba."""

from nnlib.core import Settings
from nnlib.core.optimizers import moments_of

NARROW = 32  # up to so many columns, a product is summed straight from its operands
SCRATCH = 2**16  # numbers that a thread has for the pieces of a wide product
AHEAD = 8  # rows of data that are fetched before their turn; a list of rows has as many to spare
KEPT_SCORES = 2**17  # numbers, over the epochs of one call, for a metric other than accuracy
_FIELDS = 77  # of an elastic distortion


def scored_at_once(settings: Settings, classes: int) -> int:
    """Enough rows to be worth a call, few enough for their signals to stay in cache."""
    return min(max(2**18 // max((*settings.hidden, classes)), 32), 128)


def spare_room(settings: Settings, features: int, classes: int) -> int:
    """Tiles read up to sixteen rows past a matrix's end."""
    return 16 * max(2 * features, *settings.hidden, classes, _FIELDS) + 256


def arena_size(settings: Settings, features: int, classes: int, rows: int) -> int:
    """The numbers in all the matrices that one step makes, where so many rows are trained on."""
    examples = max(settings.batch_rows(rows), scored_at_once(settings, classes))
    signals = 3 + 4 * settings.batch_norm + 4 * (settings.dropout > 0)  # for each hidden layer
    images = 0 if settings.augment == "none" else 3 * features + _FIELDS
    a_row = (
        features * (1 + (settings.bins > 0) + 2 * settings.input_scales)
        + images
        + signals * sum(settings.hidden)
        + 12 * classes
        + 4
    )
    return examples * a_row + 16 * settings.batch_norm * sum(settings.hidden) + 16 * 48 * (1 + len(settings.hidden))


def scratch_size(settings: Settings, features: int, classes: int, threads: int) -> int:
    """Each thread's own, and then room for a narrow layer's weights in whole vectors."""
    return threads * (SCRATCH + (max(features, *settings.hidden, classes) + 16) * NARROW)


def memory_needed(settings: Settings, features: int, classes: int, rows: int) -> int:
    """Peak bytes of one Training on so many rows, the examples left out."""
    copies = 2 + moments_of(settings) + 2 * (settings.ema_decay > 0) + (settings.layer_rates != "equal")
    learnt = copies * settings.parameters(features, classes)
    fields = 0 if settings.augment == "none" else 12 * _FIELDS * features
    arrays = 4 + 2 * copies + 4 * settings.batch_norm * len(settings.hidden)
    spare = arrays * spare_room(settings, features, classes) + scratch_size(settings, features, classes, 1)
    return (
        4 * (learnt + fields + spare + arena_size(settings, features, classes, rows))
        + 36 * (rows + settings.epochs)
        + 2**20
    )

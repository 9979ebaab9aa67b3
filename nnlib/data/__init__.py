"""Files, folders, arrays and named data sets, read into one `Dataset`."""

from nnlib.data.dataset import Dataset, Examples
from nnlib.data.loading import load_dataset
from nnlib.data.scaling import Scaling
from nnlib.data.splits import validation_split

__all__ = ["Dataset", "Examples", "Scaling", "load_dataset", "validation_split"]

"""Files, folders, arrays and named data sets, read into one `Dataset`."""

from nnlib.data.dataset import Dataset, Examples, Prepared
from nnlib.data.loading import load_dataset
from nnlib.data.options import DATA_OPTIONS
from nnlib.data.preparation import Preparation, Target
from nnlib.data.splits import Split

__all__ = ["DATA_OPTIONS", "Dataset", "Examples", "Preparation", "Prepared", "Split", "Target", "load_dataset"]

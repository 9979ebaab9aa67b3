import pytest

from nnlib.data import load_dataset
from tests.models.helpers import trained


@pytest.fixture(scope="package")
def digits():
    return load_dataset("digits")


@pytest.fixture(scope="package")
def digits_model(digits):
    return trained(digits)

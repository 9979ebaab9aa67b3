"""Trained networks that take raw rows and answer with the user's own labels."""

from nnlib.models.confusion import confusion, errors_of
from nnlib.models.model import Model
from nnlib.models.submission import submission_name, write_submission

__all__ = ["Model", "confusion", "errors_of", "submission_name", "write_submission"]

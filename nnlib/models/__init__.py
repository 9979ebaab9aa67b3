"""Trained networks that take raw rows and answer with the user's own labels."""

from nnlib.models.model import Model
from nnlib.models.portrait import portrait
from nnlib.models.submission import submission_name, write_submission

__all__ = ["Model", "portrait", "submission_name", "write_submission"]

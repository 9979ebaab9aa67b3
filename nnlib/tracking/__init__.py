"""Studies and networks in MLflow. MLflow itself is imported only in side processes, never by importing this."""

from nnlib.tracking.process import preload
from nnlib.tracking.publisher import Publication, Publisher, catch_up, fetch_model, withdraw
from nnlib.tracking.ui import serve_ui

__all__ = ["Publication", "Publisher", "catch_up", "fetch_model", "preload", "serve_ui", "withdraw"]

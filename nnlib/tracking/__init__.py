"""Studies and networks in MLflow. MLflow itself is imported only in side processes, never by importing this."""

from nnlib.tracking.errands import catch_up, fetch_model, withdraw
from nnlib.tracking.process import preload
from nnlib.tracking.publisher import Publication, Publisher
from nnlib.tracking.run_specs import ModelCard
from nnlib.tracking.ui import serve_ui
from nnlib.tracking.views import SWITCH_HINT

__all__ = [
    "SWITCH_HINT",
    "ModelCard",
    "Publication",
    "Publisher",
    "catch_up",
    "fetch_model",
    "preload",
    "serve_ui",
    "withdraw",
]

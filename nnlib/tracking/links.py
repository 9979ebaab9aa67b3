"""Addresses in MLflow's UI."""

from urllib.parse import quote, urlencode

from nnlib.common.records import Links
from nnlib.tracking.views import finals_view

_TRAINING_VIEW = {"workflowType": "machine_learning"}  # without it the UI opens on its GenAI pages


def experiments_address(ui: str) -> str:
    return f"{ui}/#/experiments?{urlencode(_TRAINING_VIEW)}"


def table_address(ui: str, experiment_id: str, **view: str) -> str:
    return f"{ui}/#/experiments/{experiment_id}/runs?{urlencode(_TRAINING_VIEW | view, quote_via=quote)}"


def run_links(ui: str, experiment_id: str, run_id: str, children: dict[str, str]) -> Links:
    def address(run_id: str) -> str:
        return f"{ui}/#/experiments/{experiment_id}/runs/{run_id}?{urlencode(_TRAINING_VIEW)}"

    view = {"viewStateShareKey": finals_view(run_id), "compareRunsMode": "CHART"}
    finals = table_address(ui, experiment_id, **view) if children else ""
    return Links(run_id, address(run_id), finals, {key: address(child) for key, child in children.items()})

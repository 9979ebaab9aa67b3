"""Addresses in MLflow's UI, and a study's saved views, which the UI reads from the experiment's tags."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from nnlib.common.digests import digest
from nnlib.common.metrics import METRICS
from nnlib.common.records import Links
from nnlib.tracking.run_specs import STANDING, RunSpec

SWITCH_HINT = 'If you see no runs, switch from "GenAI" to "Model training" at the top left.'
_RUN_NAME = "attributes.`Run Name`"
_SECTION = "curves"


def page_address(ui: str, *path: str, **view: str) -> str:
    query = urlencode({"workflowType": "machine_learning"} | view, quote_via=quote)  # or it opens on its GenAI pages
    return f"{ui}/#/{'/'.join(['experiments', *path])}?{query}"


def run_links(ui: str, experiment_id: str, run_id: str, children: dict[str, str]) -> Links:
    view = {"viewStateShareKey": f"finals-{run_id}", "compareRunsMode": "CHART"}
    finals = page_address(ui, experiment_id, "runs", **view) if children else ""
    addresses = {key: page_address(ui, experiment_id, "runs", child) for key, child in children.items()}
    return Links(run_id, page_address(ui, experiment_id, "runs", run_id), finals, addresses)


def view_changes(stored: Mapping[str, str], spec: RunSpec, parent_id: str) -> dict[str, str]:
    """The experiment's tags to write: views that are missing, and outdated ones that the user has not changed."""
    metric = METRICS[spec.tags["metric"]]
    views = {
        "finals": ("finals", _state(spec, parent_id, "final", metric.test, f"Test {metric.noun}")),
        "trials": ("trials, best first", _state(spec, parent_id, "trial", metric.val, f"Validation {metric.noun}")),
    }
    changes = {}
    for kind, (title, state) in views.items():
        key, name = f"mlflow.sharedViewState.{kind}-{parent_id}", f"{spec.name[:200]} {title}"
        if key not in stored or _is_outdated(stored[key], name, state):
            view = {"name": name, "createdAt": round(spec.started * 1000), "state": state, "nnlib": digest(state)}
            changes[key] = json.dumps(view)
    return changes


def _is_outdated(stored: str, name: str, state: str) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        view = json.loads(stored)
        json.loads(view["state"])  # nnlib 0.1 signed no view. But the UI compresses each state that it saves
        is_untouched = view["name"] == name and view.get("nnlib") in (None, digest(view["state"]))
        return bool(is_untouched and view["state"] != state)
    return False


def _state(spec: RunSpec, parent_id: str, kind: str, score: str, heading: str) -> str:
    metrics = [f"metrics.`{name}`" for name in (score, "solo_seconds", "parameters")]
    settings = [f"params.`{name.partition('.')[2]}`" for name in spec.params if name.startswith(("compare.", "tune."))]
    columns = [metrics[0], "tags.`chosen`", *settings, *metrics[1:]]
    state = {
        "searchFilter": f"tags.kind = '{kind}' and tags.mlflow.parentRunId = '{parent_id}'",
        "orderByKey": f"tags.`{STANDING}`",
        "orderByAsc": True,
        "selectedColumns": columns,
        "columnOrder": [_RUN_NAME, *columns],
        "columnWidths": {_RUN_NAME: 320, "tags.`chosen`": 140},
        "runsHiddenMode": "SHOW_ALL",  # or the charts hold the first ten
        "isAccordionReordered": True,  # keeps these charts ahead of those that the UI adds
        "compareRunSections": [{"uuid": _SECTION, "name": heading, "display": True, "columns": 2}],
        "compareRunCharts": [_chart(score, None), _chart(score, "solo_seconds")],
    }
    return json.dumps(state)


def _chart(score: str, x_metric: str | None) -> dict[str, Any]:
    return {
        "uuid": f"{score}-by-{x_metric or 'epoch'}",
        "type": "LINE",
        "metricSectionId": _SECTION,
        "metricKey": score,
        "xAxisKey": "metric" if x_metric else "step",
        "selectedXAxisMetricKey": x_metric or "",
        "useGlobalXaxisKey": False,
        "lineSmoothness": 0,
    }

"""Addresses in MLflow's UI, and a study's saved views, which the UI reads from the experiment's tags."""

import json
from typing import Any
from urllib.parse import quote, urlencode

from nnlib.common.metrics import METRICS, Metric
from nnlib.common.records import Links
from nnlib.tracking.run_specs import RunSpec

_SECTION = "curves"


def page_address(ui: str, *path: str, **view: str) -> str:
    query = urlencode({"workflowType": "machine_learning"} | view, quote_via=quote)  # or it opens on its GenAI pages
    return f"{ui}/#/{'/'.join(['experiments', *path])}?{query}"


def run_links(ui: str, experiment_id: str, run_id: str, children: dict[str, str]) -> Links:
    view = {"viewStateShareKey": f"finals-{run_id}", "compareRunsMode": "CHART"}
    finals = page_address(ui, experiment_id, "runs", **view) if children else ""
    addresses = {key: page_address(ui, experiment_id, "runs", child) for key, child in children.items()}
    return Links(run_id, page_address(ui, experiment_id, "runs", run_id), finals, addresses)


def view_tags(spec: RunSpec, parent_id: str) -> dict[str, str]:
    metric = METRICS[spec.tags["metric"]]
    settings = [f"params.`{name.partition('.')[2]}`" for name in spec.params if name.startswith(("compare.", "tune."))]

    def ranked(kind: str, score: str) -> dict[str, Any]:
        # Few, since the UI orders columns by name, and more would push the score off the screen.
        metrics = [f"metrics.`{name}`" for name in (score, "solo_seconds", "parameters")]
        return {
            "searchFilter": f"tags.kind = '{kind}' and tags.mlflow.parentRunId = '{parent_id}'",
            "orderByKey": metrics[0],
            "orderByAsc": metric.sign < 0,
            "selectedColumns": metrics + settings,
        }

    overlays = {
        "runsHiddenMode": "SHOW_ALL",
        "isAccordionReordered": True,  # keeps these charts ahead of those that the UI adds
        "compareRunSections": [{"uuid": _SECTION, "name": f"Test {metric.noun}", "display": True, "columns": 2}],
        "compareRunCharts": [_chart(metric, None), _chart(metric, "solo_seconds")],
    }
    views = {
        f"finals-{parent_id}": ("finals", ranked("final", metric.test) | overlays),
        f"trials-{parent_id}": ("trials, best first", ranked("trial", metric.val)),
    }
    return {
        f"mlflow.sharedViewState.{key}": json.dumps(
            {"name": f"{spec.name[:200]} {name}", "createdAt": round(spec.started * 1000), "state": json.dumps(state)}
        )
        for key, (name, state) in views.items()
    }


def _chart(metric: Metric, x_metric: str | None) -> dict[str, Any]:
    return {
        "uuid": f"{metric.name}-by-{x_metric or 'epoch'}",
        "type": "LINE",
        "metricSectionId": _SECTION,
        "metricKey": metric.test,
        "xAxisKey": "metric" if x_metric else "step",
        "selectedXAxisMetricKey": x_metric or "",
        "useGlobalXaxisKey": False,
        "lineSmoothness": 0,
        "runsCountToCompare": 100,
    }

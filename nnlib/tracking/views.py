"""A study's saved views, which the UI reads from the experiment's tags and lists in its Views menu."""

import json
from typing import Any

from nnlib.tracking.heading import Heading

_SECTION = "curves"


def finals_view(parent_id: str) -> str:
    """The key that opens the view from an address."""
    return f"finals-{parent_id}"


def view_tags(heading: Heading, parent_id: str) -> dict[str, str]:
    settings = [
        f"params.`{name.partition('.')[2]}`" for name in heading.params if name.startswith(("compare.", "tune."))
    ]

    def ranked(kind: str, accuracy: str) -> dict[str, Any]:
        # Few, since the UI orders columns by name, and more would push the accuracy off the screen.
        metrics = [f"metrics.`{name}`" for name in (accuracy, "solo_seconds", "parameters")]
        return {
            "searchFilter": f"tags.kind = '{kind}' and tags.mlflow.parentRunId = '{parent_id}'",
            "orderByKey": metrics[0],
            "orderByAsc": False,
            "selectedColumns": metrics + settings,
        }

    overlays = {
        "runsHiddenMode": "SHOW_ALL",
        "isAccordionReordered": True,  # keeps these charts ahead of those that the UI adds
        "compareRunSections": [{"uuid": _SECTION, "name": "Test accuracy", "display": True, "columns": 2}],
        "compareRunCharts": [_accuracy_chart(None), _accuracy_chart("solo_seconds")],
    }
    views = {
        finals_view(parent_id): ("finals", ranked("final", "test_accuracy") | overlays),
        f"trials-{parent_id}": ("trials, best first", ranked("trial", "val_accuracy")),
    }
    return {
        f"mlflow.sharedViewState.{key}": json.dumps(
            {"name": f"{heading.name} {name}", "createdAt": round(heading.started * 1000), "state": json.dumps(state)}
        )
        for key, (name, state) in views.items()
    }


def _accuracy_chart(x_metric: str | None) -> dict[str, Any]:
    return {
        "uuid": f"accuracy-by-{x_metric or 'epoch'}",
        "type": "LINE",
        "metricSectionId": _SECTION,
        "metricKey": "test_accuracy",
        "xAxisKey": "metric" if x_metric else "step",
        "selectedXAxisMetricKey": x_metric or "",
        "useGlobalXaxisKey": False,
        "lineSmoothness": 0,
        "runsCountToCompare": 100,
    }

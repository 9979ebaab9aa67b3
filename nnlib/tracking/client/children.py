"""The trials and finals under a study's run. Ending a child commits it: one that is RUNNING may lack anything."""

import json
import time
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.artifacts import load_text
from mlflow.entities import Run as StoredRun
from mlflow.entities import ViewType
from mlflow.exceptions import MlflowException

from nnlib.common.records import Run, Standing
from nnlib.tracking.client.runs import (
    LONGEST_NAME,
    create_run,
    curve_points,
    fitted,
    log_files,
    log_missing,
    milliseconds,
    summary_points,
    under,
    write_tags,
)
from nnlib.tracking.process import watchdog
from nnlib.tracking.run_specs import KEY, STANDING

INDEX = "runs.json"
_STATUSES = {"complete": "FINISHED", "diverged": "FAILED", "pruned": "KILLED"}
_COLOUR, _NAME, _STAR = "mlflow.runColor", "mlflow.runName", "★ "
# Those that nnlib 0.1 gave its finals. Any other that it has no note of is the user's.
_FORMER_COLOURS = ("#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161", "#fbafe4", "#949494", "#56b4e9")


class ChildRuns:
    def __init__(self, client: MlflowClient, parent: StoredRun) -> None:
        self._client = client
        self._parent = parent
        self._half_written: dict[str, StoredRun] = {}
        self.ids: dict[str, str] = {}  # by Run.key
        self._final_kinds: dict[str, str] = {}  # "final" or "superseded", by Run.key
        self._standings: dict[str, str] = {}  # each run's STANDING tag, by Run.key
        for deleted in under(client, parent, ViewType.DELETED_ONLY):
            if _is_committed(deleted):
                watchdog.reset()
                client.restore_run(deleted.info.run_id)
        if not self._read_index():
            self._read_runs()

    def add(self, run: Run, revision: str) -> None:
        tags = {"kind": run.kind, "option": run.option, "revision": revision, "outcome": run.status, KEY: run.key}
        tags["mlflow.parentRunId"] = self._parent.info.run_id
        tags |= {STANDING: run.standing.text, _COLOUR: run.standing.colour}
        stored = self._half_written.pop(run.key, None) or create_run(
            self._client, self._parent.info.experiment_id, run.name, tags, run.started
        )
        summary = {name: value for name, value in run.summary.items() if name not in run.curves}
        points = curve_points(run.curves, run.started, run.ended) + summary_points(summary, run.ended)
        log_missing(self._client, stored, run.params, points)
        self._client.set_terminated(stored.info.run_id, _STATUSES[run.status], milliseconds(run.ended))
        self._note(stored)

    def misfiled(self, finals: set[str]) -> dict[str, str]:
        """The kinds to change, by key, so that only `finals` are of the kind "final"."""
        kinds = {key: "final" if key in finals else "superseded" for key in self._final_kinds}
        return {key: kind for key, kind in kinds.items() if kind != self._final_kinds[key]}

    def refile(self, kinds: dict[str, str]) -> None:
        for key, kind in kinds.items():
            watchdog.reset()
            self._client.set_tag(self.ids[key], "kind", kind, synchronous=True)
        self._final_kinds |= kinds

    def misplaced(self, standings: dict[str, Standing]) -> dict[str, Standing]:
        """The standings to change, by key. A run that has none, such as a superseded final, loses its marks."""
        wanted = {key: standings.get(key, Standing()) for key in self.ids}
        return {key: standing for key, standing in wanted.items() if standing.text != self._standings[key]}

    def place(self, standings: dict[str, Standing]) -> None:
        for key, standing in standings.items():
            watchdog.reset()
            stored = self._client.get_run(self.ids[key]).data.tags
            name = _STAR * (standing.chosen == "recommended") + stored[_NAME].removeprefix(_STAR)
            tags = {STANDING: standing.text, "chosen": standing.chosen, _NAME: fitted(name, LONGEST_NAME)}
            colour = stored.get(_COLOUR, "")
            if colour in stored.get(STANDING, " ".join(_FORMER_COLOURS)):  # or the user has picked it
                tags[_COLOUR] = standing.colour
            write_tags(
                self._client, self.ids[key], {tag: text for tag, text in tags.items() if text != stored.get(tag, "")}
            )
            self._standings[key] = tags[STANDING]

    def end_parent(self, status: str) -> None:
        """Drop what a kill left half written and nobody added again, and list the rest in the index."""
        while self._half_written:
            self._client.delete_run(self._half_written.popitem()[1].info.run_id)
        ended = milliseconds(time.time())
        if self.ids:
            index = {"ended": ended, "ids": self.ids, "finals": self._final_kinds, "standings": self._standings}
            log_files(self._parent, {INDEX: json.dumps(index)})
        self._client.set_terminated(self._parent.info.run_id, status, ended)

    def _read_index(self) -> bool:
        """Reading 10,000 runs takes seconds. The index holds as long as the parent stays ended, as it says."""
        parent = self._parent.info
        if parent.status != "RUNNING":
            with suppress(MlflowException, OSError, ValueError, KeyError):
                index = json.loads(load_text(f"{parent.artifact_uri}/{INDEX}"))
                if index["ended"] == parent.end_time:
                    self.ids, self._final_kinds, self._standings = index["ids"], index["finals"], index["standings"]
                    return True
        return False

    def _read_runs(self) -> None:
        for stored in under(self._client, self._parent):
            if _is_committed(stored):
                self._note(stored)
            elif KEY in stored.data.tags:  # the user may have nested runs of their own here
                self._half_written[stored.data.tags[KEY]] = stored

    def _note(self, stored: StoredRun) -> None:
        key, kind = stored.data.tags[KEY], stored.data.tags.get("kind")
        self.ids[key], self._standings[key] = stored.info.run_id, stored.data.tags.get(STANDING, "")
        if kind in ("final", "superseded"):
            self._final_kinds[key] = kind


def _is_committed(stored: StoredRun) -> bool:
    return KEY in stored.data.tags and stored.info.status != "RUNNING"

"""What the side process holds for one command: its connection to MLflow, and the runs that it is writing."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from nnlib.common.errors import NnlibError
from nnlib.common.records import Links
from nnlib.tracking.client import database, packaging
from nnlib.tracking.client.parent import ParentRun
from nnlib.tracking.client.removal import remove_runs
from nnlib.tracking.client.runs import find, find_experiment, under
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.run_specs import KEY, PendingRun, RunSpec, pending_folders
from nnlib.tracking.views import run_links


class Session:
    _current: ClassVar["Session | None"] = None

    def __init__(self, config: TrackingConfig) -> None:
        self._config = config
        self._client = database.connect(config)
        self._runs: dict[str, ParentRun] = {}

    @classmethod
    def current(cls, config: TrackingConfig) -> "Session":
        cls._current = cls._current or cls(config)
        return cls._current

    @classmethod
    def abandon(cls) -> None:
        """Let go of the locks and of the store, with no word to it: it may have failed."""
        for run in cls._current._runs.values() if cls._current else ():
            run.unlock()
        cls._current = None
        database.disconnect()

    def run(self, spec: RunSpec) -> ParentRun:
        """Raises filelock.Timeout while another command has it."""
        run = self._runs.get(spec.key)
        if run is None or not run.is_open or run.spec.started != spec.started:  # finished, or asked for anew
            if run:
                run.close()
            run = self._runs[spec.key] = ParentRun(self._client, self._config, spec)
        return run

    def links(self, spec: RunSpec) -> Links | None:
        """To what another command has published so far."""
        _, experiment = find_experiment(self._client, self._config, spec.experiment)
        if experiment is None or (parent := find(self._client, experiment.experiment_id, spec.key)) is None:
            return None
        children = {run.data.tags[KEY]: run.info.run_id for run in under(self._client, parent) if KEY in run.data.tags}
        return run_links(self._config.ui, experiment.experiment_id, parent.info.run_id, children)

    def publish_pending(self) -> None:
        """Oldest first. One that fails is tried again by the next command, and holds up nothing else."""
        if not pending_folders(self._config.workspace):
            return
        problems = []
        with suppress(Timeout), FileLock(self._config.mlruns / ".pending.lock", blocking=False):
            for folder in pending_folders(self._config.workspace):
                try:
                    self._publish(folder)
                except NnlibError as error:
                    problems.append(str(error))
                except Exception as error:
                    problems.append(f"The run that waits in {folder} failed again: {self._config.cause(error)}.")
        if problems:
            raise NnlibError(" ".join(problems))

    def remove(self, name: str, keys: list[str]) -> list[str]:
        try:
            return remove_runs(self._client, self._config, name, keys)
        finally:
            self.close()

    def download(self, uri: str, folder: Path) -> Path:
        try:
            return packaging.download(uri, folder)
        except NnlibError:
            raise
        except Exception as error:
            raise NnlibError(f"{self._config.cause(error)}.") from None
        finally:
            self.close()

    def close(self) -> None:
        """End the runs that were never finished."""
        while self._runs:
            self._runs.popitem()[1].close()
        self.abandon()

    def _publish(self, folder: Path) -> None:
        pending = PendingRun.load(folder)
        run, refusal = self.run(pending.spec), None
        try:
            if pending.model:
                run.add_model(pending.model, pending.card, pending.register_as)
        except NnlibError as error:  # such as a name that MLflow does not take: no later try would do better
            refusal = error
        run.finish(pending.verdict, pending.metrics, pending.files, None)
        shutil.rmtree(folder)
        with suppress(OSError):
            folder.parent.rmdir()
        if refusal:
            raise refusal

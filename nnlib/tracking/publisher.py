"""Publishing to MLflow beside training: calls return at once, and a thread feeds them to the side process."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from nnlib.common.errors import NnlibError
from nnlib.common.records import About, DataFacts, Links, Run, Standing, Value
from nnlib.tracking.config import TrackingConfig, TrackingError
from nnlib.tracking.process import BusyError, MlflowProcess
from nnlib.tracking.run_specs import (
    ModelCard,
    PendingRun,
    RunSpec,
    network_spec,
    study_spec,
)

if TYPE_CHECKING:
    from nnlib.tracking.client.parent import ParentRun
    from nnlib.tracking.client.session import Session

T = TypeVar("T")

RUNS_A_TASK = 16  # about a quarter of a second


class Publisher:
    """A context in which to publish. It never raises for MLflow's sake: `problem` says what went wrong."""

    def __init__(self, workspace: Path) -> None:
        self.problem: str | None = None
        self._config = TrackingConfig.of(workspace)
        self._feeder = ThreadPoolExecutor(1, "nnlib-mlflow")
        self._process: MlflowProcess | None = None
        self._stopped = self._is_recovered = False
        self._networks: list[PendingRun] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        is_complete = False
        try:
            if self._process and error is None:
                self.queue(lambda: self.call(lambda session: session.close())).result()
                is_complete = not self._stopped
        finally:
            self._stopped = True
            self._feeder.shutdown(wait=False, cancel_futures=True)
            if self._process and (is_complete or self._is_recovered):
                self._process.release()
            elif self._process:
                self._process.kill()
            if not is_complete:
                self._keep_networks()

    def start(self) -> None:
        """Begin to import MLflow, to open or create its database, and to publish what earlier commands could not."""
        if not self._process:
            self._process = MlflowProcess.acquire()
            self.queue(lambda: self.call(lambda session: session.publish_pending()))

    def study(self, about: About, patience: float = 20.0) -> "Publication":
        """The run of this revision. If another command has it for `patience` seconds more, it is left to that one."""
        return Publication(self, study_spec(about), patience)

    def network(
        self,
        name: str,
        params: dict[str, Value],
        curves: dict[str, list[float]],
        data: DataFacts | None,
        versions: dict[str, str],
        failed: bool = False,
    ) -> "Publication":
        """A new run in the experiment `name`."""
        publication = Publication(self, network_spec(name, params, curves, data, versions, failed))
        self._networks.append(publication.pending)
        return publication

    def queue(self, job: Callable[[], T]) -> Future[T | None]:
        """Run `job` after those before it. Its result is None once MLflow has failed."""
        self.start()
        return self._feeder.submit(self._attempt, job)

    def call(self, task: Callable[["Session"], T]) -> T:
        """For jobs: one task in the side process."""
        if self._stopped or not self._process:
            raise TrackingError
        return self._process.call(self._config, task)

    def _attempt(self, job: Callable[[], T]) -> T | None:
        try:
            return job()
        except Exception as error:
            if self._stopped:
                return None
            if isinstance(error, NnlibError) and not isinstance(error, TrackingError):  # such as a damaged model file
                self.problem = f"Not everything reached MLflow. {error}"
                return None
            problem = str(error) if isinstance(error, TrackingError) else self._config.problem(error)
            self.problem = f"{problem} Then `nnlib report` publishes what is missing."
            self._stopped = True
            assert self._process
            self._is_recovered = self._process.recover()  # frees the study's lock for other commands
            return None

    def _keep_networks(self) -> None:
        """A study can be published again from Optuna's record. A single network has no other."""
        try:
            for network in self._networks:
                network.save(self._config.workspace)
        except OSError as error:
            self.problem = f"The run did not reach MLflow, and could not be kept for later: {error}."


class Publication:
    """A study's revision or a single network in MLflow. Every call can be repeated, and only `links` waits."""

    def __init__(self, publisher: Publisher, spec: RunSpec, patience: float = 0.0) -> None:
        self.pending = PendingRun(spec)
        self._publisher = publisher
        self._patience = patience
        self._is_left = False  # to another command
        self._finals: set[str] = set()
        self._published: set[str] = set()
        publisher.queue(lambda: self._published.update(self._call(lambda run: run.child_keys()) or ()))

    def add(self, runs: Iterable[Run]) -> None:
        """Publish trials and finals, but for those that are there."""
        given = list(runs)
        self._finals.update(run.key for run in given if run.kind == "final")
        self._publisher.queue(lambda: self._send(given))

    def place(self, standings: dict[str, Standing]) -> None:
        """Rank, colour and mark the runs that were added, by their keys."""
        self._queue(lambda run: run.place(standings))

    def add_model(self, path: Path, card: ModelCard, register_as: str | None = None) -> None:
        """Log a saved model as runs:/ID/model and, given a name, as the next version of models:/NAME."""
        path = path.resolve()
        self.pending.model, self.pending.card, self.pending.register_as = path, card, register_as
        self._publisher.queue(lambda: self._send_model(path, card, register_as))

    def links(self) -> Links | None:
        """Wait for what was added, and say where it is. None if it could not be published."""
        links, spec = self._queue(lambda run: run.links()).result(), self.pending.spec
        if self._is_left:
            return self._publisher.queue(lambda: self._publisher.call(lambda session: session.links(spec))).result()
        return links

    def finish(
        self,
        verdict: str,
        metrics: dict[str, float],
        files: dict[str, Path | str],
        finished: bool,
        recommended: str = "",
    ) -> None:
        """End the run. `files` are paths or text, by name. If `finished`, finals not added here are superseded."""
        files = {name: file.resolve() if isinstance(file, Path) else file for name, file in files.items()}
        finals = set(self._finals) if finished else None
        self.pending.verdict, self.pending.metrics, self.pending.files = verdict, metrics, files
        self._queue(lambda run: run.finish(verdict, metrics, files, finals, recommended))

    def _send(self, runs: list[Run]) -> None:
        new = [run for run in runs if run.key not in self._published]
        for first in range(0, len(new), RUNS_A_TASK):
            self._send_batch(new[first : first + RUNS_A_TASK])

    def _send_batch(self, batch: list[Run]) -> None:
        self._call(lambda run: run.add(batch))
        self._published.update(run.key for run in batch)

    def _send_model(self, path: Path, card: ModelCard, register_as: str | None) -> None:
        """Something may be serving a registered model, so it moves only when asked to."""
        if names := self._call(lambda run: run.add_model(path, card, register_as)):
            self._publisher.problem = " ".join(
                f"models:/{name}/latest is still the model that {self.pending.spec.name} saved before. "
                f"To move it to the new one, run the command again with --register {name}."
                for name in names
            )

    def _queue(self, task: Callable[["ParentRun"], T]) -> Future[T | None]:
        return self._publisher.queue(lambda: self._call(task))

    def _call(self, task: Callable[["ParentRun"], T]) -> T | None:
        spec, deadline = self.pending.spec, time.monotonic() + self._patience
        while not self._is_left:
            try:
                return self._publisher.call(lambda session: task(session.run(spec)))
            except BusyError:
                if time.monotonic() < deadline:
                    time.sleep(0.1)
                else:
                    self._is_left = True
                    self._publisher.problem = f"Another command is publishing {spec.name} to MLflow."
        return None

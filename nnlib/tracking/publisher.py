"""Publishing to MLflow beside training: calls return at once, and a thread feeds them to the side process."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from nnlib.common.errors import NnlibError
from nnlib.common.records import About, DataFacts, Links, Run, Value
from nnlib.tracking.heading import Heading, network_heading, study_heading
from nnlib.tracking.place import Place
from nnlib.tracking.side import SIDE, BusyError, TrackingError

RUNS_A_TASK = 16  # about a quarter of a second, which is how long a pause can have to wait


class Publisher:
    """A context in which to publish. It never raises for MLflow's sake: `problem` says what went wrong."""

    def __init__(self, workspace: Path) -> None:
        self.problem: str | None = None
        self._place = Place.of(workspace)
        self._feeder = ThreadPoolExecutor(1, "nnlib-mlflow")
        self._turnstile = threading.Lock()  # lets a pause in between two tasks, as locks are not fair
        self._in_hand = threading.Lock()
        self._started = self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        drained = False
        try:
            if self._started and error is None:
                self.queue(lambda: self.call("stop")).result()
                drained = True
        finally:
            self._stopped = True
            if self._started and not drained:
                SIDE.kill()
            self._feeder.shutdown(wait=False, cancel_futures=True)

    def start(self) -> None:
        """Begin to import MLflow and to open or create its database."""
        if not self._started:
            self._started = True
            self.queue(lambda: self.call("start"))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Wait for the task in hand and hold the rest, as timing needs. Do not ask for links meanwhile."""
        with self._turnstile, self._in_hand:
            yield

    def study(self, about: About, patience: float = 20.0) -> "Publication":
        """The run of this revision. If another command has it for `patience` seconds more, it is left to that one."""
        return Publication(self, study_heading(about), patience)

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
        return Publication(self, network_heading(name, params, curves, data, versions, failed))

    def queue(self, job: Callable[[], Any]) -> Future[Any]:
        """Run `job` after those before it. Its result is None once MLflow has failed."""
        self.start()
        return self._feeder.submit(self._attempt, job)

    def call(self, task: str, *arguments: Any) -> Any:
        """For jobs: one task in the side process, once there is no pause."""
        with self._turnstile:
            self._in_hand.acquire()
        try:
            if self._stopped:
                raise TrackingError("stopped")
            return SIDE.call(self._place, task, *arguments)
        finally:
            self._in_hand.release()

    def _attempt(self, job: Callable[[], Any]) -> Any:
        try:
            return job()
        except Exception as error:
            if self._stopped:
                return None
            if isinstance(error, NnlibError) and not isinstance(error, TrackingError):  # such as a damaged model file
                self.problem = f"Not everything reached MLflow. {error}"
                return None
            cause = str(error) if isinstance(error, TrackingError) else self._place.cause(error)
            self.problem = f"{self._place.problem(cause)} A study is published when it is next run or reported."
            self._stopped = True
            SIDE.kill()
            return None


class Publication:
    """A study's revision or a single network in MLflow. Every call can be repeated, and only `links` waits."""

    def __init__(self, publisher: Publisher, heading: Heading, patience: float = 0.0) -> None:
        self._publisher = publisher
        self._heading = heading
        self._patience = patience
        self._is_left = False  # to another command
        self._finals: set[str] = set()
        self._published: set[str] = set()
        publisher.queue(lambda: self._published.update(self._step("keys") or ()))

    def add(self, runs: Iterable[Run]) -> None:
        """Publish trials and finals, but for those that are there."""
        given = list(runs)
        self._finals.update(run.key for run in given if run.kind == "final")
        self._publisher.queue(lambda: self._send(given))

    def add_model(self, path: Path, register_as: str | None = None) -> None:
        """Log a saved model as runs:/ID/model and, given a name, as the next version of models:/NAME."""
        path = path.resolve()
        self._publisher.queue(lambda: self._step("add_model", path, register_as))

    def links(self) -> Links | None:
        """Wait for what was added, and say where it is. None if it could not be published."""
        links: Links | None = self._publisher.queue(lambda: self._step("links")).result()
        return links

    def finish(self, verdict: str, metrics: dict[str, float], files: dict[str, Path | str], finished: bool) -> None:
        """End the run. `files` are paths or text, by name. If `finished`, finals not added here are superseded."""
        files = {name: file.resolve() if isinstance(file, Path) else file for name, file in files.items()}
        finals = set(self._finals) if finished else None
        self._publisher.queue(lambda: self._step("finish", verdict, metrics, files, finals))

    def _send(self, runs: list[Run]) -> None:
        new = [run for run in runs if run.key not in self._published]
        for first in range(0, len(new), RUNS_A_TASK):
            self._step("add", new[first : first + RUNS_A_TASK])
        self._published.update(run.key for run in new)

    def _step(self, step: str, *arguments: Any) -> Any:
        deadline = time.monotonic() + self._patience
        while not self._is_left:
            try:
                return self._publisher.call("publish", self._heading, step, *arguments)
            except BusyError:
                if time.monotonic() < deadline:
                    time.sleep(0.1)
                else:
                    self._is_left = True
                    self._publisher.problem = f"Another command is publishing {self._heading.name} to MLflow."
        return self._publisher.call("look", self._heading) if step == "links" else None

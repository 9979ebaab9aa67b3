"""What is asked of MLflow outside a run, and waited for: catching up, fetching a model, withdrawing a study."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nnlib.common.errors import InputError, NnlibError
from nnlib.common.records import About
from nnlib.tracking.config import TrackingConfig, TrackingError
from nnlib.tracking.process import BusyError, MlflowProcess
from nnlib.tracking.publisher import Publisher
from nnlib.tracking.run_specs import (
    pending_folders,
    study_key,
)

if TYPE_CHECKING:
    from nnlib.tracking.client.session import Session


T = TypeVar("T")


def catch_up(workspace: Path) -> str | None:
    """Publish the single networks that could not reach MLflow. Says how that went, or None if there are none."""
    if not pending_folders(workspace):
        return None
    with Publisher(workspace) as publisher:
        publisher.start()
    return publisher.problem or "MLflow now has the runs that it had missed."


def fetch_model(uri: str, workspace: Path) -> Path:
    """The .npz behind a runs:/ or models:/ address, in a folder that lasts until this interpreter ends."""
    catch_up(workspace)
    config = TrackingConfig.of(workspace)
    if config.database and not config.database.exists():
        raise InputError(f"Cannot fetch {uri}: there is no {config.database}. Give the workspace that logged it.")
    folder = Path(tempfile.mkdtemp(prefix="nnlib-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    try:
        return _call_once(config, lambda session: session.download(uri, folder))
    except NnlibError as error:
        raise InputError(f"Cannot fetch {uri}: {error}") from None


def withdraw(workspace: Path, name: str, revisions: Iterable[About]) -> list[str]:
    """Delete the runs of these revisions of a study. Returns the addresses of their registered models, which stay."""
    config, keys = TrackingConfig.of(workspace), list(map(study_key, revisions))
    if config.database and not config.database.exists():
        return []
    try:
        return _call_once(config, lambda session: session.remove(name, keys))
    except BusyError:
        raise NnlibError(f"Another command is publishing {name}, so nothing was removed. Let it finish.") from None
    except TrackingError as error:
        raise NnlibError(f"{error} The study is kept until then: run this command again.") from None


def _call_once(config: TrackingConfig, task: Callable[["Session"], T]) -> T:
    """A task that closes its session."""
    process = MlflowProcess.acquire()
    try:
        result = process.call(config, task)
    except NnlibError:
        if process.recover():
            process.release()
        raise
    except BaseException:
        process.kill()
        raise
    process.release()
    return result

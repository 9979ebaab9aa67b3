"""Opening MLflow's store and its experiments, whatever has happened to them since the last command."""

import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from nnlib.common.files import file_stem, replacing
from nnlib.tracking.place import Place, sqlite_uri

_OURS = "nnlib.experiment"
# MLflow stores absolute addresses and has no call that changes them, so following a move is done in SQL.
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)

_engines: set[sqlalchemy.Engine] = set()


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "engine_connect")
def _note_engine(connection: sqlalchemy.Connection) -> None:
    _engines.add(connection.engine)


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def _spare_the_disk(connection: object, _: object) -> None:
    """A run is four commits. With a write-ahead log they need not wait for the disk, and a power cut does no harm."""
    if isinstance(connection, sqlite3.Connection) and connection.execute("PRAGMA journal_mode").fetchall() == [
        ("wal",)
    ]:
        connection.execute("PRAGMA synchronous = NORMAL")


def connect(place: Place) -> MlflowClient:
    if place.database and not (place.database.exists() and place.database.stat().st_size):
        _create(place.database, place.folder)
    if place.is_sql:
        sqlalchemy.create_engine(place.uri).connect().close()  # fails at once, where MLflow would retry for minutes
    client = MlflowClient(place.uri)
    if place.database:
        _follow_move(place.database, place.folder)
    return client


def disconnect() -> None:
    """Close the connections that MLflow keeps for ever: the file may be deleted or moved before the next use."""
    for engine in list(_engines):
        if engine.name == "sqlite" and Path(engine.url.database or "").is_file():
            with engine.connect() as connection:  # so that the file is whole without its log, even under an open UI
                connection.exec_driver_sql("PRAGMA wal_checkpoint")
        engine.dispose()
    _engines.clear()


def open_experiment(client: MlflowClient, place: Place, name: str) -> str:
    """The id of the experiment, created or restored if need be."""
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        location = (place.folder / file_stem(name)).as_uri() if place.is_sql else None
        try:
            return client.create_experiment(name, location, {_OURS: "true"})
        except MlflowException:  # another command may have been quicker
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage == "deleted":  # a deleted experiment keeps its name
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)


def _create(database: Path, folder: Path) -> None:
    """Build the database under another name, because MLflow cannot open one that a kill left half made."""
    with FileLock(folder / ".database.lock"):
        if database.exists() and database.stat().st_size:
            return
        # SQLite would play the journal of a deleted database back into the new one.
        journals = [Path(f"{database}-{kind}") for kind in ("wal", "shm", "journal")]
        for leftover in [*journals, *database.parent.glob(f".????????.{database.name}*")]:
            leftover.unlink(missing_ok=True)
        with replacing(database) as scratch, closing(sqlite3.connect(scratch, isolation_level=None)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")  # also lets the UI read while a study is written
            with chdir(tempfile.gettempdir()):  # MLflow puts the current folder's name into SQL, badly quoted
                MlflowClient(sqlite_uri(scratch))
            connection.execute("UPDATE experiments SET artifact_location = ?", [(folder / "0").as_uri()])
            disconnect()


def _follow_move(database: Path, folder: Path) -> None:
    here = f"{folder.as_uri()}/"
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        ours = "SELECT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"
        roots = {f"{location.rpartition('/')[0]}/" for (location,) in connection.execute(ours, [_OURS])}
        for root in roots - {here}:
            if not root.startswith("file:"):  # made through a server, which keeps the artifacts itself
                continue
            for table, column in _ARTIFACT_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:root) + 1) "
                    f"WHERE substr({column}, 1, length(:root)) = :root",
                    {"here": here, "root": root},
                )

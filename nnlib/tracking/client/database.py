"""Opening MLflow's store, whatever has happened to it. Only a database that nnlib made is ever migrated."""

import re
import sqlite3
import tempfile
import time
from contextlib import chdir, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import mlflow
import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient

from nnlib.common.passwords import hide_passwords
from nnlib.common.system.files import replacing
from nnlib.tracking.config import SQL_SCHEMES, TrackingConfig, TrackingError, sqlite_uri
from nnlib.tracking.process import watchdog
from nnlib.tracking.run_specs import OUR_EXPERIMENT

_APPLICATION_ID = int.from_bytes(b"nnlb")  # SQLite's field for the program that a file belongs to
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
    if isinstance(connection, sqlite3.Connection) and _is_ours(connection) and _has_log(connection):
        connection.execute("PRAGMA synchronous = NORMAL")


@dataclass(frozen=True)
class _Schema:
    revision: str | None
    tables: set[str]

    @classmethod
    def of(cls, uri: str) -> "_Schema":
        # This fails at once where the server is down. MLflow would retry for minutes.
        with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
            tables = set(sqlalchemy.inspect(connection).get_table_names())
            revision = sqlalchemy.text("SELECT version_num FROM alembic_version")
            return cls(connection.scalar(revision) if "alembic_version" in tables else None, tables)

    def is_current(self, mlruns: Path) -> bool:
        current = _Schema.of(sqlite_uri(_template(mlruns)))
        return self.revision == current.revision and self.tables >= current.tables


def connect(config: TrackingConfig) -> MlflowClient:
    """MLflow migrates in place whatever older database it opens, so each is looked at first."""
    if database := config.database:
        _prepare(database, config.mlruns)
    for uri in {config.uri, *config.other_stores}:
        if uri.startswith(SQL_SCHEMES) and not (schema := _Schema.of(uri)).is_current(config.mlruns):
            if schema.tables and (uri.startswith("sqlite") or schema.tables & {"alembic_version", "experiments"}):
                raise TrackingError(_refusal(uri))
            watchdog.stop()  # MLflow makes its tables now, and could not open them half made
    client = MlflowClient(config.uri)
    watchdog.reset()
    if database:
        _follow_move(database, config.mlruns)
    return client


def disconnect() -> None:
    """Close the connections that MLflow keeps for ever: the file may be deleted or moved before the next use."""
    for engine in list(_engines):
        if engine.name == "sqlite" and (path := Path(engine.url.database or "")).is_file():
            with _open(path) as connection:
                if _is_ours(connection):  # so that the file is whole without its log, even under an open UI
                    connection.execute("PRAGMA wal_checkpoint")
        engine.dispose()
    _engines.clear()


def _refusal(uri: str) -> str:
    is_file = uri.startswith("sqlite")
    return (
        f"{hide_passwords(uri)} does not have the tables of MLflow {mlflow.__version__}. nnlib did not make it, and "
        f"has left it as it is. Either {'move it away, or ' * is_file}set MLFLOW_TRACKING_URI to another database or "
        f"a server, or back it up and run `mlflow db upgrade {hide_passwords(uri)}`, after which older versions of "
        "MLflow cannot open it."
    )


def _prepare(database: Path, mlruns: Path) -> None:
    """Create the file, or migrate it if it is nnlib's. Neither has a time limit, nor has waiting for them."""

    def is_missing() -> bool:
        return not (database.exists() and database.stat().st_size)

    def is_outdated() -> bool:
        with _open(database) as connection:
            return _is_ours(connection) and not _Schema.of(sqlite_uri(database)).is_current(mlruns)

    watchdog.stop()
    if is_missing() or is_outdated():
        with FileLock(mlruns / ".database.lock"):
            if is_missing():
                _create(database, mlruns)
            elif is_outdated():
                _migrate(database, mlruns)
    watchdog.reset()


def _create(database: Path, mlruns: Path) -> None:
    Path(f"{database}-shm").unlink(missing_ok=True)  # only an index
    for kind in ("wal", "journal"):  # SQLite would play them into the new file, and the old one may yet need them
        if (journal := Path(f"{database}-{kind}")).exists():
            journal.rename(f"{journal}.{time.time_ns()}.orphaned")
    with replacing(database) as scratch:
        scratch.write_bytes(_template(mlruns).read_bytes())
        with _open(scratch) as connection:
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(
                "UPDATE experiments SET artifact_location = ?1, creation_time = ?2, last_update_time = ?2",
                [(mlruns / "0").as_uri(), round(time.time() * 1000)],
            )
            connection.execute("PRAGMA journal_mode = WAL")  # also lets the UI read while a study is written


def _template(mlruns: Path) -> Path:
    """An empty database of the installed MLflow, which plays some seventy migrations to make one. Kept in the cache."""
    import pooch

    name = f"mlflow-{mlflow.__version__}-empty.db"
    with suppress(OSError):
        return _built(Path(pooch.os_cache("nnlib"), name))
    return _built(mlruns / f".{name}")  # the home folder is read-only


def _built(template: Path) -> Path:
    with suppress(sqlalchemy.exc.DatabaseError):  # a damaged one is made again
        if template.exists() and _Schema.of(sqlite_uri(template)).revision:
            return template
    # MLflow puts the current folder's name into SQL, badly quoted.
    with replacing(template) as scratch, chdir(tempfile.gettempdir()):
        scratch.touch()
        MlflowClient(sqlite_uri(scratch))
        disconnect()
    return template


def _migrate(database: Path, mlruns: Path) -> None:
    """Migrations are not transactions, so they run on a copy, which then replaces the content in one."""
    from mlflow.db import commands

    backup = Path(f"{database}.{time.strftime('%Y-%m-%d-%H%M%S')}.backup")
    with tempfile.TemporaryDirectory(prefix=".migrating-", dir=mlruns) as folder:
        _copy(database, migrated := Path(folder, database.name))
        try:
            commands(["upgrade", sqlite_uri(migrated)], standalone_mode=False)
        except Exception:
            raise TrackingError(
                f"MLflow {mlflow.__version__} cannot migrate {database}, which is unchanged. If a newer MLflow has "
                "opened it, upgrade yours. Or move it away to start a new one."
            ) from None
        finally:
            disconnect()
        with replacing(backup) as scratch:
            _copy(database, scratch)
        _copy(migrated, database)


def _is_ours(connection: sqlite3.Connection) -> bool:
    if connection.execute("PRAGMA application_id").fetchone() == (_APPLICATION_ID,):
        return True
    # nnlib 0.1 left no mark. But MLflow itself sets no write-ahead log and gives experiment 0 a plain path, and in a
    # database that was the user's before, the first experiment is theirs.
    with suppress(sqlite3.OperationalError):  # no such table
        default, first = connection.execute(
            "SELECT (SELECT artifact_location LIKE 'file:%/mlruns/0' FROM experiments WHERE experiment_id = 0),"
            "       (SELECT count(*) FROM experiment_tags WHERE experiment_id = 1 AND key = ?)",
            [OUR_EXPERIMENT],
        ).fetchone()
        return bool(default and first) and _has_log(connection)
    return False


def _follow_move(database: Path, mlruns: Path) -> None:
    """Point nnlib's experiments at the mlruns/ that is now beside the database."""
    with _open(database) as connection:
        ours = "SELECT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"
        locations = {location for (location,) in connection.execute(ours, [OUR_EXPERIMENT])}
        names = {old: old.rpartition("/")[2] for old in locations}
        moves = {old: (mlruns / name).as_uri() for old, name in names.items() if (mlruns / name).is_dir()}
        if _is_ours(connection):  # all that was in its mlruns/ has come along
            moves = {old.rpartition("/")[0]: mlruns.as_uri() for old in locations}
        for old, new in moves.items():
            if old != new and re.fullmatch("file:.*/mlruns(/[^/]+)?", old):  # a server keeps its artifacts itself
                connection.execute("BEGIN IMMEDIATE")
                for table, column in _ARTIFACT_COLUMNS:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"old": old, "new": new},
                    )
                connection.execute("COMMIT")


def _has_log(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]


def _open(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(database, timeout=20, isolation_level=None))


def _copy(source: Path, target: Path) -> None:
    with _open(source) as original, _open(target) as copy:
        original.backup(copy)

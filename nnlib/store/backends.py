"""Opening Optuna's storage: a journal file for each study name, or a database for all."""

import json
import logging
import mmap
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import optuna
from filelock import FileLock, Timeout
from optuna.storages import BaseStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend

from nnlib.common.digests import digest
from nnlib.common.errors import InputError, NnlibError
from nnlib.common.passwords import hide_passwords, without_passwords
from nnlib.common.shell import pasteable
from nnlib.common.system.workspace import journal_path, journal_paths

_WAITING = "Another command is running this study. Waiting for it to finish."


@dataclass(frozen=True)
class Store:
    """Where a workspace keeps its record: in its own journals, or in the database at `url`."""

    workspace: Path
    url: str | None = None

    def __repr__(self) -> str:
        return hide_passwords(self.url) if self.url else str(self.workspace / "optuna")

    def addressed(self, command: str) -> str:
        """The command to paste, with what it needs to find this store from the current folder. Not for a report."""
        here, words = Path.cwd().resolve(), []
        if self.workspace != here:
            is_below = self.workspace.is_relative_to(here)
            words += ["--workspace", str(self.workspace.relative_to(here) if is_below else self.workspace)]
        words += ["--storage", without_passwords(self.url)] if self.url else []
        return pasteable(f"{command} {shlex.join(words)}".strip())

    def check(self) -> None:
        """Fail now if the database cannot be reached."""
        if self.url:
            with self._plain_errors():
                self._database().engine.dispose()

    @contextmanager
    def writing(self, name: str, say: Callable[[str], None]) -> Iterator[BaseStorage]:
        """The storage of one study name, which no other command writes to meanwhile. `say` precedes any wait."""
        with self._plain_errors(), ExitStack() as held:
            database = self._database() if self.url else None
            journal = journal_path(self.workspace, name)
            journal.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(journal.with_name(f".{journal.stem}.lock"))
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                say(_WAITING)
                held.enter_context(lock)
            if database and database.engine.dialect.name == "postgresql":
                held.enter_context(_advisory_lock(database, name, say))
            if not database:
                _drop_torn_line(journal)
            yield database or _journal(journal, lock)

    @contextmanager
    def reading(self, name: str | None = None) -> Iterator[list[BaseStorage]]:
        """Whatever may hold the study of this name, or any study."""
        with self._plain_errors():
            if self.url:
                yield [self._database()] if self._has_tables() else []
            else:
                paths = [journal_path(self.workspace, name)] if name else journal_paths(self.workspace)
                yield [_journal(path, None) for path in paths if path.exists()]

    def _database(self) -> "optuna.storages.RDBStorage":
        self._has_tables()
        return optuna.storages.RDBStorage(*self._connection())

    def _has_tables(self) -> bool:
        """Refuses those of another schema. Optuna would add its own before it looked at what is there."""
        from sqlalchemy import NullPool, create_engine, inspect, text

        url, options = self._connection()
        with create_engine(url, poolclass=NullPool, **options).connect() as connection:
            has_version = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if has_version else None
        if found and found != (needed := optuna.storages.RDBStorage("sqlite://").get_head_version()):
            raise NnlibError(
                f"The database at {self!r} has the schema {found}, but Optuna {optuna.__version__} needs {needed}. "
                "It was left as it is. Give --storage an empty database or, if an older Optuna made this one, "
                "back it up and run: optuna storage upgrade --storage URL"
            )
        return bool(found)

    def _connection(self) -> tuple[str, dict[str, Any]]:
        """The checked URL, and the options for SQLAlchemy's engine."""
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError

        assert self.url
        try:
            url = make_url(self.url.replace("postgres://", "postgresql://", 1))
            is_postgres = url.get_backend_name() == "postgresql"
            url.get_dialect().import_dbapi()
        except (ArgumentError, ValueError):
            raise InputError("--storage takes a URL such as postgresql://USER:PASSWORD@HOST/DATABASE.") from None
        except ImportError:
            hint = 'pip install ".[postgres]" in nnlib\'s folder' if is_postgres else "install its driver"
            raise NnlibError(f"To use {self!r}, {hint}.") from None
        if url.host and "@" in url.host:
            raise InputError("Write an @ in the storage's password as %40.")
        options = {"connect_args": {"connect_timeout": 10}, "pool_pre_ping": True} if is_postgres else {}
        return url.render_as_string(hide_password=False), options

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        if not self.url:
            yield
            return
        from sqlalchemy.exc import SQLAlchemyError

        try:
            yield
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            cause = hide_passwords(str(error.__cause__ or error).splitlines()[0])
            raise NnlibError(f"The storage at {self!r} failed: {cause}. Once it works, run this again.") from None


def create_study(directions: Sequence[str], **options: Any) -> optuna.Study:
    """Or load it, without Optuna's announcement of either."""
    logger = logging.getLogger("optuna")
    level = logger.level
    logger.setLevel(max(level, logging.WARNING))
    try:
        return optuna.create_study(directions=cast(Any, directions), load_if_exists=True, **options)
    finally:
        logger.setLevel(level)


def _journal(path: Path, lock: FileLock | None) -> JournalStorage:
    # Optuna's own lock is a file that a kill leaves behind; this one dies with its process.
    try:
        return JournalStorage(JournalFileBackend(str(path), lock_obj=cast(Any, lock)))
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError) as error:
        raise NnlibError(f"{path} is damaged ({error}). Restore it, or move it away to start afresh.") from error


def _drop_torn_line(path: Path) -> None:
    """A kill or a full disk can leave half a line. Appending to that would corrupt the journal for good."""
    if path.exists() and path.stat().st_size:
        with path.open("r+b") as file:
            with mmap.mmap(file.fileno(), 0) as content:
                whole = content.rfind(b"\n") + 1
            file.truncate(whole)


@contextmanager
def _advisory_lock(database: "optuna.storages.RDBStorage", name: str, say: Callable[[str], None]) -> Iterator[None]:
    """Keeps out other machines too, and ends with the connection."""
    from sqlalchemy import func, select

    key = int(digest(name)[:15], 16)
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            if not connection.scalar(select(func.pg_try_advisory_lock(key))):
                say(_WAITING)
                connection.execute(select(func.pg_advisory_lock(key)))
            yield
        finally:
            connection.invalidate()

"""Where a workspace's runs go: its own database, or wherever MLFLOW_TRACKING_URI says."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from nnlib.common.errors import NnlibError
from nnlib.common.passwords import hide_passwords

UI_HOST = "127.0.0.1"
UI_PORT = 5000
SQL_SCHEMES = ("sqlite", "postgresql", "mysql", "mssql")

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # otherwise fetched from GitHub
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # also saves a request a run
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",  # its lock would be reported as leaked after a kill
    "MLFLOW_UV_AUTO_DETECT": "false",  # or the current folder's uv.lock would be shipped with each model
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # retries back off for minutes, and can create a run twice
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "8",
    "PGCONNECT_TIMEOUT": "8",
}


class TrackingError(NnlibError):
    """MLflow cannot be used. The message says why and what to do, with no password in it."""


@dataclass(frozen=True)
class TrackingConfig:
    workspace: Path
    uri: str
    database: Path | None  # set for SQLite
    environment: dict[str, str]  # for the process that imports MLflow

    @classmethod
    def of(cls, workspace: Path) -> "TrackingConfig":
        environment = _DEFAULTS | {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
        uri = environment.pop("MLFLOW_TRACKING_URI", "")
        if uri and not uri.startswith("sqlite:///"):
            return cls(workspace.resolve(), uri, None, environment)
        named = unquote(uri.removeprefix("sqlite:///").partition("?")[0])
        database = (Path(named) if named else workspace / "mlflow.db").resolve()
        return cls(workspace.resolve(), sqlite_uri(database), database, environment)

    def export(self) -> None:
        """Make these the settings of this process, which must be one of nnlib's own."""
        for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
            del os.environ[name]
        os.environ.update(self.environment, MLFLOW_TRACKING_URI=self.uri)

    @property
    def mlruns(self) -> Path:
        """The folder for locks and, unless a server keeps them, artifacts."""
        return (self.database.parent if self.database else self.workspace) / "mlruns"

    @property
    def other_stores(self) -> list[str]:
        """The addresses that MLflow opens besides `uri`."""
        names = ("MLFLOW_REGISTRY_URI", "MLFLOW_REGISTRY_STORE_URI")
        return [uri for name in names if (uri := self.environment.get(name))]

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def port_file(self) -> Path:
        return self.mlruns / ".ui-port"

    @property
    def ui_port(self) -> int:
        """The port that `nnlib ui` last served on."""
        with suppress(OSError, ValueError):
            return int(self.port_file.read_text())
        return UI_PORT

    @property
    def ui(self) -> str:
        """The address of the UI that shows these runs, without credentials."""
        if not self.is_server:
            return f"http://{UI_HOST}:{self.ui_port}"
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", hide_passwords(self.uri)).rstrip("/")

    def cause(self, error: BaseException) -> str:
        """What went wrong, in one line."""
        while earlier := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
            error = earlier
        # A parser that chokes on a password can quote pieces of it, which no mask would recognise.
        if hide_passwords(self.uri) != self.uri or not str(error).strip():
            return str(getattr(error, "error_code", type(error).__name__))
        return hide_passwords(str(error).strip().splitlines()[0][:300].rstrip("."))

    def problem(self, error: BaseException | str) -> str:
        """Why MLflow could not be used, and what to do."""
        cause = error if isinstance(error, str) else self.cause(error)
        if self.database is None:
            advice = "Check the server and MLFLOW_TRACKING_URI"
        elif re.search("not a database|malformed", cause):
            advice = "It is damaged. Restore it from a backup, or move it away to start a new one"
        else:
            advice = "Check that its folder can be written to and has space"
        return f"MLflow at {self.database or hide_passwords(self.uri)} failed: {cause}. {advice}."


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/:')}"

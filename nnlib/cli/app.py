"""The `nnlib` command: its subcommands, and how it ends."""

import errno
import io
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from nnlib.cli.commands.data import data
from nnlib.cli.commands.export import export
from nnlib.cli.commands.list import list_studies
from nnlib.cli.commands.new import new
from nnlib.cli.commands.predict import predict
from nnlib.cli.commands.remove import remove
from nnlib.cli.commands.report import report
from nnlib.cli.commands.run import run
from nnlib.cli.commands.train import train
from nnlib.cli.commands.ui import ui
from nnlib.cli.options import Command
from nnlib.common.errors import InputError, NnlibError
from nnlib.common.passwords import hide_passwords
from nnlib.common.shell import as_meant
from nnlib.common.system.garbage import collect_rarely
from nnlib.common.text import printable

if TYPE_CHECKING:
    from nnlib.search.definition.fields import Definition

_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 120},
}

app = typer.Typer(
    help="Hyperparameter studies of small neural networks.\n\nExample: nnlib run shape", no_args_is_help=True, **_PLAIN
)
for command in (run, train, predict, export, data, new, report, remove, ui):
    app.command(cls=Command)(command)
app.command("list", cls=Command)(list_studies)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from nnlib.common.system.versions import own_version

        print("nnlib", own_version())
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> NoReturn:
    _run_to_exit(app, sys.argv[1:], "nnlib")


def run_script(study: "Definition", argv: Sequence[str]) -> NoReturn:
    """`nnlib run`, for the study of the script that is running."""
    script = typer.Typer(**_PLAIN)
    script.command(cls=Command, help=study.question or study.name)(run)
    _run_to_exit(script, argv[1:], f"python {argv[0]}", (study, argv[0]))


def _run_to_exit(program: typer.Typer, arguments: Sequence[str], name: str, script: object = None) -> NoReturn:
    collect_rarely()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # unwinds, as Ctrl-C does
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would give a file or a pipe a code page of 256 letters
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        program(as_meant(arguments), prog_name=name, obj=script)
    except NnlibError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except MemoryError:
        _fail("Out of memory. What was recorded is kept: run the command again with fewer --workers.", 1)
    except OSError as error:
        _fail(f"{error}. {_remedy(error)}, and run the command again; nothing that was saved is lost.", 1)
    sys.exit(0)


def _remedy(error: OSError) -> str:
    if isinstance(error, PermissionError) and sys.platform == "win32":
        return "Close the file if another program has it open"
    return "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"


def _fail(message: str, status: int) -> NoReturn:
    print("Error:", "\n".join(map(printable, hide_passwords(message).splitlines())), file=sys.stderr)
    sys.exit(status)

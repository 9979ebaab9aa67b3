"""Progress and remarks: on stderr in a terminal, as a bar in a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any, Self

from rich import progress as bars
from rich.console import Console

from nnlib.common.text import printable


class Progress:
    """One bar at a time, measured in any unit of work."""

    def __init__(self) -> None:
        self._in_notebook = Console().is_jupyter
        self._console = Console(stderr=True, force_jupyter=False, markup=False, highlight=False, emoji=False)
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("left"),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            speed_estimate_period=120,
            disable=self._in_notebook or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", total=None)
        self._display: Any = None
        self._tenths = 0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()
        if self._display:
            self._display.update({"text/html": ""}, raw=True)

    def begin(self, name: str) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(name, start=False, total=None)
        self._tenths = 0

    def expect(self, work: float) -> None:
        """This much more is to come. The clock starts with the first call."""
        self._bar.start_task(self._task)
        self._bar.update(self._task, total=self._bar.tasks[0].completed + work)
        self.advance(0)

    def advance(self, work: float) -> None:
        self._bar.advance(self._task, work)
        task = self._bar.tasks[0]
        left = f", about {task.time_remaining:,.0f} s left" if task.time_remaining else ""
        text = f"{task.description}: {task.percentage:.0f}%{left}"
        if self._in_notebook:
            self._show(f'<progress max="100" value="{task.percentage:.0f}"></progress> {escape(text)}')
        elif self._bar.disable and task.elapsed and task.elapsed > 5 and task.percentage // 10 > self._tenths:
            self._tenths = int(task.percentage // 10)  # a log file gets a line now and then
            self.say(text)

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Take the bar away while something else is printed."""
        self._stop()
        yield
        self._bar.start()

    def _stop(self) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def _show(self, html: str) -> None:
        from IPython.display import DisplayHandle

        if self._display:
            self._display.update({"text/html": html}, raw=True)
        else:
            self._display = DisplayHandle()
            self._display.display({"text/html": html}, raw=True)

"""A drawn report, and writing it out with the index of its folder."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from jinja2 import Environment, PackageLoader, StrictUndefined

from nnlib.common.records import Links
from nnlib.common.shell import pasteable
from nnlib.common.system.files import own_path, replacing
from nnlib.common.system.workspace import CARDS, is_report, sealed
from nnlib.report.page.blocks import Figure, Panel, Section
from nnlib.report.page.images import svg_address

_TEMPLATES = Environment(
    loader=PackageLoader("nnlib.report.page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_TEMPLATES.filters["words"] = lambda command: re.split("(?<!--set) ", pasteable(command))
_SHOWN = ("kind", "name", "title", "answer", "byline")  # in the index


@dataclass(frozen=True)
class Page:
    kind: Literal["study", "comparison", "experiment", "network"]
    name: str
    title: str
    answer: Sequence[str]  # the headline, then what qualifies it
    sections: Sequence[Section] = field(repr=False)
    details: Sequence[str] = ()  # below the answer
    question: str = ""  # where it is not the title
    byline: Sequence[str] = ()
    notes: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    reference: str = ""  # what saved figures and tables are named after, where the name is not enough
    sources: dict[Panel, str] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.sources.update({panel: svg_address(panel.axes) for figure in self._figures for panel in figure.panels})

    @property
    def _figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]

    def html(self, links: Links | None = None, index: str = "index.html") -> str:
        # Run addresses differ only in their ends, and there may be ten thousand of them.
        prefix = os.path.commonprefix(list(links.children.values())) if links else ""  # noqa: RUF071
        endings = {key: address.removeprefix(prefix) for key, address in links.children.items()} if links else {}
        template = _TEMPLATES.get_template("report.html")
        sections = [section for section in self.sections if any(section.blocks)]
        return template.render(page=self, sections=sections, links=links, prefix=prefix, endings=endings, index=index)

    def write(self, path: Path, links: Links | None = None, stamp: str = "", last_run: float | None = None) -> Path:
        """Write the report and the index of the reports beside it. Returns where it went: never over a user's file.

        Of a study's revisions, the index answers with the one whose `last_run` is latest.
        """
        cards = path.parent / CARDS
        path, index = (own_path(page, is_report) for page in (path, path.with_name("index.html")))
        _write(path, sealed(self.html(links, index.name).encode(errors="replace"), stamp))
        card = self._card() | {"file": path.name, "written": last_run or time.time()}
        _write(own_path(cards / f"{path.name}.json", _is_card), json.dumps(card).encode())
        _write_index(index)
        return path

    def _card(self) -> dict[str, object]:
        """What the index shows of this page."""
        card = {name: getattr(self, name) for name in _SHOWN}
        if self.kind != "study" or not self._figures:
            return card | {"panel": None}
        panel, footnotes = self._figures[0].panels[0], [key.label for key in self._figures[0].legend if not key.width]
        return card | {"panel": {"source": self.sources[panel], "alt": panel.alt, "footnotes": footnotes}}


def redate(report: Path, last_run: float) -> None:
    """Tell the index of a run that left the report as it was."""
    if _is_card(path := own_path(report.parent / CARDS / f"{report.name}.json", _is_card)):
        _write(path, json.dumps(json.loads(path.read_bytes()) | {"written": last_run}).encode())
        _write_index(own_path(report.with_name("index.html"), is_report))


def _write_index(index: Path) -> None:
    cards = index.parent / CARDS
    with FileLock(own_path(cards / "lock", lambda lock: not lock.stat().st_size)):
        _write(index, sealed(_index(cards).encode(errors="replace"), ""))


def _index(folder: Path) -> str:
    cards = [json.loads(path.read_bytes()) for path in folder.glob("[!.]*.json") if _is_card(path)]
    # A study's revisions share one entry.
    by_name: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for card in sorted(cards, key=lambda card: -card["written"]):
        if (report := folder.parent / card["file"]).is_file() and is_report(report):
            by_name.setdefault((card["name"], "" if card["kind"] == "study" else card["file"]), []).append(card)
    entries = [latest | {"earlier": earlier} for _, (latest, *earlier) in sorted(by_name.items())]
    return _TEMPLATES.get_template("index.html").render(entries=entries)


def renew_index(reports: Path) -> None:
    """After some were removed. It goes with the last of them."""
    index = own_path(reports / "index.html", is_report)
    if any(map(_is_card, (reports / CARDS).glob("*.json"))):
        _write_index(index)
    else:
        index.unlink(missing_ok=True)


def _is_card(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return {*json.loads(path.read_bytes())} == {*_SHOWN, "panel", "written", "file"}
    return False


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)

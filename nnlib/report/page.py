"""A drawn report, and writing it out with the index of its folder."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from jinja2 import Environment, PackageLoader, StrictUndefined

from nnlib.common.files import own_path, replacing
from nnlib.common.records import Links
from nnlib.common.workspace import CARDS, is_report, sealed
from nnlib.report.blocks import Figure, Section

_TEMPLATES = Environment(
    loader=PackageLoader("nnlib.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_SHOWN = ("kind", "name", "title", "answer", "byline")  # in the index


@dataclass(frozen=True)
class Page:
    kind: Literal["study", "comparison", "experiment", "network"]
    name: str
    title: str
    answer: Sequence[str]  # the headline, then what qualifies it
    sections: Sequence[Section] = field(repr=False)
    question: str = ""  # where it is not the title
    byline: Sequence[str] = ()
    notes: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)

    def html(self, links: Links | None = None, index: str = "index.html") -> str:
        # Run addresses differ only in their ends, and there may be ten thousand of them.
        prefix = os.path.commonprefix(list(links.children.values())) if links else ""  # noqa: RUF071
        endings = {key: address.removeprefix(prefix) for key, address in links.children.items()} if links else {}
        template = _TEMPLATES.get_template("report.html")
        return template.render(page=self, links=links, prefix=prefix, endings=endings, index=index)

    def write(self, path: Path, links: Links | None = None, stamp: str = "") -> Path:
        """Write the report and the index of the reports beside it. Returns where it went: never over a user's file."""
        cards = path.parent / CARDS
        path, index = (own_path(page, is_report) for page in (path, path.with_name("index.html")))
        _write(path, sealed(self.html(links, index.name).encode(errors="replace"), stamp))
        _write(own_path(cards / f"{path.name}.json", _is_card), json.dumps(self._card() | {"file": path.name}).encode())
        with FileLock(own_path(cards / "lock", lambda lock: not lock.stat().st_size)):
            _write(index, sealed(_index(cards).encode(errors="replace"), ""))
        return path

    def _card(self) -> dict[str, object]:
        """What the index shows of this page."""
        figures = (block for section in self.sections for block in section.blocks if isinstance(block, Figure))
        panel = next((asdict(figure.panels[0]) for figure in figures), None) if self.kind == "study" else None
        return {name: getattr(self, name) for name in _SHOWN} | {"panel": panel, "written": time.time()}


def _index(folder: Path) -> str:
    cards = [json.loads(path.read_bytes()) for path in folder.glob("[!.]*.json") if _is_card(path)]
    # A study's revisions share one entry.
    by_name: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for card in sorted(cards, key=lambda card: -card["written"]):
        if (report := folder.parent / card["file"]).is_file() and is_report(report):
            by_name.setdefault((card["name"], "" if card["kind"] == "study" else card["file"]), []).append(card)
    entries = [latest | {"earlier": earlier} for _, (latest, *earlier) in sorted(by_name.items())]
    return _TEMPLATES.get_template("index.html").render(entries=entries)


def _is_card(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return {*json.loads(path.read_bytes())} == {*_SHOWN, "panel", "written", "file"}
    return False


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)

"""A drawn report, and writing it out with the index of its folder."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from jinja2 import Environment, PackageLoader, StrictUndefined

from nnlib.common.files import replacing
from nnlib.common.records import Links
from nnlib.report.blocks import Figure, Section

_TEMPLATES = Environment(
    loader=PackageLoader("nnlib.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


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

    def html(self, links: Links | None = None) -> str:
        # Run addresses differ only in their ends, and there may be ten thousand of them.
        prefix = os.path.commonprefix(list(links.children.values())) if links else ""  # noqa: RUF071
        endings = {key: address.removeprefix(prefix) for key, address in links.children.items()} if links else {}
        return _TEMPLATES.get_template("report.html").render(page=self, links=links, prefix=prefix, endings=endings)

    def write(self, path: Path, links: Links | None = None) -> None:
        """Write the report, and the index of the reports beside it."""
        _write(path, self.html(links))
        cards = path.parent / ".index"
        _write(cards / f"{path.name}.json", json.dumps(self._card() | {"file": path.name}))
        with FileLock(cards / "lock"):
            _write(path.parent / "index.html", _index(cards))

    def _card(self) -> dict[str, object]:
        """What the index shows of this page."""
        figures = (block for section in self.sections for block in section.blocks if isinstance(block, Figure))
        panel = next((asdict(figure.panels[0]) for figure in figures), None) if self.kind == "study" else None
        shown = ("kind", "name", "title", "answer", "byline")
        return {name: getattr(self, name) for name in shown} | {"panel": panel, "written": time.time()}


def _index(folder: Path) -> str:
    cards = [json.loads(path.read_bytes()) for path in folder.glob("[!.]*.json")]
    # A study's revisions share one entry.
    by_name: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for card in sorted(cards, key=lambda card: -card["written"]):
        if (folder.parent / card["file"]).exists():
            by_name.setdefault((card["name"], "" if card["kind"] == "study" else card["file"]), []).append(card)
    entries = [latest | {"earlier": earlier} for _, (latest, *earlier) in sorted(by_name.items())]
    return _TEMPLATES.get_template("index.html").render(entries=entries)


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")

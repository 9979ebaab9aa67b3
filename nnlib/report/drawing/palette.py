"""One colour an option, throughout a report."""

from collections.abc import Iterable
from dataclasses import replace

from nnlib.analysis import Findings
from nnlib.analysis.wording import named, role_of
from nnlib.common.colours import DISTINCT, option_colours
from nnlib.common.records import About
from nnlib.report.drawing.stated_range import DAGGER, options_beyond
from nnlib.report.page.blocks import Key

_DASHES = ((), (4, 1.5), (1.2, 1.2))

Palette = dict[str, Key]


def palette(labels: Iterable[str]) -> Palette:
    """Along a ramp, neighbours differ in their dashes."""
    colours = option_colours(labels)
    dashes = _DASHES if len(colours) > len(DISTINCT) else _DASHES[:1]
    return {name: Key(name, colour, dashes[n % len(dashes)]) for n, (name, colour) in enumerate(colours.items())}


def study_palette(findings: Findings, shared: Palette | None = None) -> Palette:
    """The recommended option's line stands out. Studies that stand side by side may share their colours."""
    record, beyond = findings.record, options_beyond(findings.record)
    options = [*record.finals["option"], *(record.trials["option"] if record.about.compare else ())]
    keys = palette(options) if shared is None else {option: shared[option] for option in options}
    for option, key in keys.items():
        keys[option] = replace(key, label=_label(record.about, option, len(keys)) + DAGGER * (option in beyond))
    if findings.recommended is None or len(keys) < 2:
        return keys
    emphasised = replace(keys[findings.recommended], dashes=(), width=2.8, is_recommended=True)
    width = 1.0 if len(keys) > len(DISTINCT) else 1.4
    return {option: replace(key, width=width) for option, key in keys.items()} | {findings.recommended: emphasised}


def _label(about: About, option: str, options: int) -> str:
    """A bare "2" or "true" says what it is a value of, where there are few enough to have the room."""
    if about.trade_off and not about.compare:
        return role_of(option)
    is_plain = len(about.compare) == 1 and not any(axis.bundles for axis in about.compare.values())
    return named(about, option) if is_plain and options <= len(DISTINCT) else option


def class_palette(classes: list[str]) -> Palette:
    """For up to twelve classes, which have no order to lay along a ramp. The last five colours are Paul Tol's."""
    colours = (*DISTINCT, "#882255", "#999933", "#332288", "#44aa99", "#bbbbbb")
    return {name: Key(name, colour) for name, colour in zip(classes, colours, strict=False)}

"""How R² and adjusted R² change as variables are added, for each base model of a sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.report.chart import TEXT_WIDTH, Axis, Band, Chart, Key, Line, Panel, Style, Values
from reportgen.report.charts.style import ZERO_ACROSS
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL, Sweep, SweepCell

_MOST_NAMED = 12
_SHADES = ((68, 1, 84), (59, 82, 139), (28, 135, 135), (110, 160, 35))
"""From dark to light, as the base models are in order."""
_NARROW_BAND = "#1a1a1a"
_WIDE_BAND = "#9a9a9a"

Measure = Literal["r2", "adj_r2"]


@dataclass(frozen=True)
class _Base:
    terms: int
    added: tuple[int, ...]
    changes: Values
    bands: tuple[tuple[float, float] | None, ...]

    @property
    def band_size(self) -> float:
        return sum(high - low for low, high in filter(None, self.bands))


def sweep_figures(context: Context, sweep: Sweep) -> list[Figure]:
    figures = (_figure(context, sweep, "r2"), _figure(context, sweep, "adj_r2"))
    return [figure for figure in figures if figure]


def _bases(sweep: Sweep, measure: Measure) -> Iterator[_Base]:
    lines: dict[int, list[SweepCell]] = {}
    for cell in sorted(sweep.cells, key=lambda cell: (cell.terms, cell.added)):
        lines.setdefault(cell.terms, []).append(cell)
    for terms, cells in lines.items():
        values = [getattr(cell, measure) for cell in cells]
        if values[0] is not None and any(value is not None for value in values[1:]):
            changes = tuple(None if value is None else value - values[0] for value in values)
            bands = ((0.0, 0.0), *(getattr(cell, f"{measure}_band") for cell in cells[1:]))
            yield _Base(terms, tuple(cell.added for cell in cells), changes, bands)


def _figure(context: Context, sweep: Sweep, measure: Measure) -> Figure | None:
    say = context.say
    bases = list(_bases(sweep, measure))
    if not bases:
        return None
    # A base model that leaves less unexplained has a narrower band: show the two extremes.
    banded = sorted((base for base in bases if base.band_size), key=lambda base: -base.band_size)
    extremes = list(zip(banded[:1] + banded[1:][-1:], (_WIDE_BAND, _NARROW_BAND), strict=False))
    legend = tuple(
        Key(say("figures.sweep.band", n=base.terms, level=1 - LEVEL), Style(colour), "band")
        for base, colour in extremes
    )
    named = set(np.linspace(0, len(bases) - 1, _MOST_NAMED).round())
    lines = (
        Line(
            base.added,
            base.changes,
            Style(_shade(index / max(len(bases) - 1, 1)), width=1.1 if index in named else 0.4),
            say("figures.sweep.base", n=base.terms) if index in named else "",
        )
        for index, base in enumerate(bases)
    )
    name = say(f"figures.sweep.{measure}")
    panel = Panel(
        Axis(say("figures.sweep.added"), "integer", (0, max(base.added[-1] for base in bases))),
        Axis(say("figures.sweep.axis", measure=name)),
        (*(_band(base, colour) for base, colour in extremes), ZERO_ACROSS, *lines),
    )
    ends = [next(c for c in reversed(base.changes) if c is not None) for base in bases]
    above = sum(
        band is not None and change is not None and change > band[1]
        for change, band in ((base.changes[-1], base.bands[-1]) for base in bases)
    )
    notes = [say("figures.sweep.note", terms=context.labels(sweep.terms))]
    if extremes:
        notes.append(say("figures.sweep.chance", level=1 - LEVEL))
    if len(extremes) > 1:
        notes.append(say("figures.sweep.bands"))
    caption = say("figures.sweep.caption", measure=name)
    if len(context.analysis.sweeps) > 1:
        caption = say("common.aside", text=caption, aside=sweep.name)
    return Figure(
        f"figure-sweep-{context.analysis.sweeps.index(sweep) + 1}-{measure.replace('_', '-')}",
        caption,
        say(
            "figures.sweep.alt",
            measure=name,
            n=len(bases),
            low=min(ends),
            high=max(ends),
            above=above,
        ),
        Chart(TEXT_WIDTH, 2.9, (panel,), legend=legend),
        tuple(notes),
    )


def _band(base: _Base, colour: str) -> Band:
    low, high = zip(*(band or (None, None) for band in base.bands), strict=True)
    return Band(base.added, low, high, colour)


def _shade(share: float) -> str:
    stops = np.linspace(0, 1, len(_SHADES))
    channels = (np.interp(share, stops, channel) for channel in zip(*_SHADES, strict=True))
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)

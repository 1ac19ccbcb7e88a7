"""The files of a pattern, one below the other, with their columns matched by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.combining.base import Combined, made_from
from reportgen.data.combining.columns import concatenate
from reportgen.data.dataset import Places
from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.readers.contents import digest
from reportgen.errors import InputError
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec


class Stack(Combined):
    def __init__(self, spec: DataSpec, parts: Sequence[LazyDataset]) -> None:
        counts = [part.rows for part in parts]
        super().__init__(parts, dict.fromkeys(n for part in parts for n in part.names), sum(counts))
        readings = [made_from(part.reading()) for part in parts]
        self._spec, self._files = spec, [reading.source for reading in readings]
        _refuse_copies(readings)
        self._reading = replace(
            readings[0],
            source=f"{self._files[0]} … {self._files[-1]}",
            fingerprint=digest(reading.fingerprint.encode() for reading in readings),
            parts=tuple(file for reading in readings for file in reading.parts),
        )
        numbers = [part.places.numbers_of(np.arange(part.rows)) for part in parts]
        files = np.repeat(np.array(self._files, object), counts)
        self.places = Places(parts[0].places.word, np.hstack(numbers), files)

    def _announce(self, names: list[str]) -> None:
        for part in self._parts:
            part.load(part.positions.keys() & names)

    def _make(self, name: str) -> Typed:
        has = [name in part.positions for part in self._parts]
        if not all(has):
            others = f"; nor have {has.count(False) - 1} more" if has.count(False) > 1 else ""
            raise InputError(
                f"{self._files[has.index(False)]}: it has no column '{name}', which "
                f"{self._files[has.index(True)]} has{others}. "
                "If the column has another name there, give that under 'rename'; if the file does "
                "not belong, narrow the pattern."
            )
        pieces = [part.typed(name) for part in self._parts]
        if {"%Y%m", "%G%V"} <= {piece.date_format for piece in pieces}:
            raise InputError(
                f"{self._reading.source}, column '{name}': some files hold weeks, and others could "
                'hold months. If all are weeks, set date_format = "%G%V".'
            )
        rules = ColumnRules(self._reading.source, name, self._spec, self.places)
        return concatenate(pieces, self._files, rules)

    def _origin(self) -> Reading:
        return self._reading


def _refuse_copies(readings: Sequence[Reading]) -> None:
    """A file that was downloaded twice would count each of its rows twice."""
    seen: dict[str, str] = {}
    for reading in readings:
        if (first := seen.setdefault(reading.fingerprint, reading.source)) != reading.source:
            raise InputError(
                f"{reading.source}: it is a copy of {first}, so its rows would count twice. "
                "Remove one, or narrow the pattern."
            )

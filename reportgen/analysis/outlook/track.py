"""Earlier outlooks: how they did, and why the outlook has moved since the last one."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.analysis.findings.rules import find
from reportgen.analysis.outlook.rerun import Rerun, Values
from reportgen.data.dataset import Dataset
from reportgen.schema.analysis import Analysis
from reportgen.schema.changes import Changes
from reportgen.schema.outlook import Outlook, Revision, StepRecord, TrackRecord, Vintage
from reportgen.schema.result import Result
from reportgen.spec import Spec

_MOST_ORIGINS = 120
_MOST_POINTS = 20_000


def with_track_record(
    analysis: Analysis,
    spec: Spec,
    dataset: Dataset,
    old: Result,
    changes: Changes,
    filled: dict[str, np.ndarray],
) -> Analysis:
    """A result carries the earlier outlooks forward, so the record outlives pruned runs."""
    today = {(each.outcome.text, each.unit): each for each in analysis.quoted_outlooks}
    published = [
        each
        for each in old.analysis.quoted_outlooks
        if _means_the_same(each.outcome.text, old, spec)
    ]
    record = old.analysis.track_record or TrackRecord()
    carried = [v for v in record.vintages if _means_the_same(v.outcome, old, spec)]
    latest = (
        Vintage(old.date, o.model, o.unit, o.outcome.text, o.origin, o.origin_name, o.points)
        for o in published
    )
    vintages = {(each.outcome, each.unit, each.origin): each for each in (*carried, *latest)}
    if not vintages:
        return analysis
    scored = [
        _with_outcomes(v, today.get((v.outcome, v.unit))) for v in _latest([*vintages.values()])
    ]
    moves = tuple(_moves(published, today, Rerun(old, spec, dataset, filled), changes))
    chances = {
        outcome
        for (outcome, _), each in today.items()
        if analysis.model(each.model).traits.family == "binomial"
    }
    record = TrackRecord(tuple(scored), tuple(_scores(scored, chances)), moves)
    analysis = replace(analysis, track_record=record)
    return replace(analysis, findings=find(analysis))


def _means_the_same(outcome: str, old: Result, spec: Spec) -> bool:
    """An outcome that was defined anew, or any variable behind it, starts a new record."""
    before = (old.spec or {}).get("variables", {})
    return _definitions(outcome, before) == _definitions(outcome, spec.variables)


def _definitions(expression: str, variables: Mapping[str, str]) -> dict[str, str]:
    found, unread = {}, [expression]
    while unread:
        text = unread.pop()
        for name, formula in variables.items():
            if name not in found and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                found[name] = formula.replace(" ", "")
                unread.append(formula)
    return found


def _latest(vintages: Sequence[Vintage]) -> list[Vintage]:
    origins = list(dict.fromkeys(each.origin for each in vintages))
    size = sum(len(each.points) for each in vintages) / len(origins)
    kept = set(origins[-min(_MOST_ORIGINS, math.ceil(_MOST_POINTS / size)) :])
    return [each for each in vintages if each.origin in kept]


def _with_outcomes(vintage: Vintage, today: Outlook | None) -> Vintage:
    if today is None:
        return vintage
    history = today.history
    # Counted from the origin, since the day of a period to come was only a guess.
    if vintage.origin not in history.periods:
        return vintage
    start = history.periods.index(vintage.origin) + 1
    return replace(vintage, actual=history.values[start : start + len(vintage.points)])


def _scores(vintages: Sequence[Vintage], chances: set[str]) -> Iterator[StepRecord]:
    """The intervals of `chances` are for a probability, which an outcome of 0 or 1 cannot test."""
    errors: dict[tuple[str, int], list[float]] = {}
    held: dict[tuple[str, int], dict[str, list[bool]]] = {}
    for vintage in vintages:
        for point, actual in zip(vintage.points, vintage.actual, strict=False):
            if actual is not None:
                key = vintage.outcome, point.step
                errors.setdefault(key, []).append(actual - point.estimate)
                for each in () if vintage.outcome in chances else point.intervals:
                    inside = held.setdefault(key, {}).setdefault(f"{each.level:g}", [])
                    inside.append(each.low <= actual <= each.high)
    for key, misses in sorted(errors.items()):
        shares = {level: float(np.mean(inside)) for level, inside in held.get(key, {}).items()}
        rmse = float(np.sqrt(np.mean(np.square(misses))))
        yield StepRecord(*key, len(misses), float(np.mean(misses)), rmse, shares)


def _moves(
    published: Sequence[Outlook],
    today: dict[tuple[str, str | None], Outlook],
    rerun: Rerun,
    changes: Changes,
) -> Iterator[Revision]:
    """The old forecast is made again on revised data, then on all data. The rest is the spec's."""
    is_revised = changes.cells_revised != 0 or bool(changes.rows_removed)
    for model in dict.fromkeys(each.model for each in published):
        olds = [each for each in published if each.model == model]
        pairs = [(o, n) for o in olds if (n := today.get((o.outcome.text, o.unit)))]
        if not any(set(_values([o])) & set(_values([n])) for o, n in pairs):
            continue
        revised = rerun.as_it_stood(olds) if is_revised else _values(olds)
        is_same = not changes.spec_keys and all(new.model == model for _, new in pairs)
        current = _values([new for _, new in pairs]) if is_same else rerun.today(model)
        for before, new in pairs:
            earlier = _values([before])
            for point in new.points:
                if (key := (new.unit, point.name)) in earlier:
                    stages = [earlier[key], revised.get(key), current.get(key), point.estimate]
                    yield Revision(
                        new.outcome.text,
                        new.unit,
                        point.period,
                        point.name,
                        earlier[key],
                        _settled(earlier[key], point.estimate),
                        *_parts(stages),
                    )


def _values(outlooks: Sequence[Outlook]) -> Values:
    return {(o.unit, point.name): point.estimate for o in outlooks for point in o.points}


def _settled(before: float, now: float) -> float:
    """A difference that is only rounding is none."""
    return before if math.isclose(before, now, rel_tol=1e-9) else now


def _parts(stages: Sequence[float | None]) -> list[float | None]:
    known = [stage for stage in stages if stage is not None]
    if len(known) < len(stages):
        return [None] * 3
    return [_settled(a, b) - a for a, b in pairwise(known)]

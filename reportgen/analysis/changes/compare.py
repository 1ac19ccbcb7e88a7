"""What differs between the results of two runs."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from reportgen.schema.changes import (
    SAME_ROWS,
    Changes,
    Estimate,
    FitChange,
    ModelPoint,
    Move,
    RowChanges,
    RunPoint,
    SelectionChange,
)
from reportgen.schema.models import INTERCEPT, Errors, Fit
from reportgen.schema.result import Result, estimated

TREND_RUNS = 24
TREND_TERMS = 3
_ROUNDING = 1e-9


def compare_files(old: Result, new: Result) -> Changes:
    """Results hold no rows, so rows are counted only where `new` was itself compared with `old`."""
    if new.changes and new.changes.baseline == old.digest:
        return new.changes
    same = old.fingerprint and (old.fingerprint, old.rows) == (new.fingerprint, new.rows)
    return compare(old, new, SAME_ROWS if same else RowChanges())


def compare(old: Result, new: Result, rows: RowChanges) -> Changes:
    """Set two results side by side. `rows` says how their data differ."""
    version = old.analysis.versions.get("reportgen")
    changes = Changes(
        **vars(rows),
        baseline=old.digest,
        since=old.date,
        rows_before=old.rows,
        rows_now=new.rows,
        spec_keys=changed_keys(old.spec, new.spec) if old.spec and new.spec else (),
        version_before=version if version != new.analysis.versions.get("reportgen") else None,
        trend=old.changes.trend if old.changes else (_point(old),),
    )
    # Reordered rows fall into other validation folds. What follows from that is no change.
    if changes.nothing_changed:
        return changes
    before = {model.name: model for model in old.analysis.models}
    names = {model.name for model in new.analysis.models}
    pairs = [
        (was, now)
        for now in new.analysis.models
        if (was := before.get(now.name))
        and (was.kind, was.outcome.text) == (now.kind, now.outcome.text)
    ]
    references = _references(old, new)
    rebased = rebased_terms(new, references) | rebased_terms(old, references)
    moves = [move for was, now in pairs for move in _moves(was, now, new.analysis.focus_terms)]
    moves = sorted((move for move in moves if move.term not in rebased), key=lambda m: -m.size)
    paired = {now.name for _, now in pairs}
    warned, warns = _warnings(old), _warnings(new)
    preferred, prefers = _preferred(old), _preferred(new)
    return replace(
        changes,
        models_added=tuple(model.name for model in new.analysis.models if model.name not in before),
        models_removed=tuple(name for name in before if name not in names),
        references=references,
        models_redefined=tuple(name for name in before if name in names - paired),
        method_changed=tuple(
            now.name
            for was, now in pairs
            if changes.version_before
            and (changes.same_data or _method_may_differ(old, was, new, now))
        ),
        errors_changed={
            now.name: (_errors(was.errors), _errors(now.errors))
            for was, now in pairs
            if was.errors and now.errors and _errors(was.errors) != _errors(now.errors)
        },
        slopes_compared=sum(
            len((estimated(was).keys() & estimated(now).keys()) - rebased - {INTERCEPT})
            for was, now in pairs
        ),
        coefficients=tuple(move for move in moves if move.term != INTERCEPT),
        intercepts=tuple(move for move in moves if move.term == INTERCEPT and not references),
        fits=tuple(filter(None, (_fit_change(was, now) for was, now in pairs))),
        selections=tuple(filter(None, (_selection(was, now, rebased) for was, now in pairs))),
        preferred_before=preferred if preferred != prefers else (),
        preferred_now=prefers if preferred != prefers else (),
        warnings_new=tuple(code for code in warns if code not in warned),
        warnings_cleared=tuple(code for code in warned if code not in warns),
        trend=(*(_without(p, rebased) for p in changes.trend), _point(new))[-TREND_RUNS:],
    )


def _method_may_differ(old: Result, was: Fit, new: Result, now: Fit) -> bool:
    """Whether two versions of reportgen could estimate this model differently from equal data.

    Least squares and maximum likelihood have one answer on given rows. A version can still
    change which models share their rows, and how a penalty or its candidates are chosen.
    """
    sharing = [
        set(result.analysis.samples[model.sample].models)
        if model.sample in result.analysis.samples
        else None
        for result, model in ((old, was), (new, now))
    ]
    chosen = now.traits.penalised or now.traits.selected or now.traits.unranked == "treatment"
    return chosen or sharing[0] != sharing[1]


def _errors(errors: Errors) -> str:
    return f"{errors.kind} ({', '.join(errors.cluster)})" if errors.cluster else errors.kind


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[str, ...]:
    """Of two specs as results store them: 'se', 'data.where', 'model.Short'."""
    before, after = _entries(old), _entries(new)
    # Another data file is a change in the data.
    keys = (key for key in dict.fromkeys([*after, *before]) if key != "data.path")
    return tuple(key for key in keys if before.get(key) != after.get(key))


def _entries(spec: Mapping[str, Any]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in spec.items():
        if isinstance(value, dict):
            entries |= {f"{key}.{name}": entry for name, entry in value.items()}
        elif value and isinstance(value, list) and all(isinstance(v, dict) for v in value):
            entries |= {f"{key}.{t['name']}" if "name" in t else key: t for t in value}
        else:
            entries[key] = value
    return entries


def _references(old: Result, new: Result) -> dict[str, tuple[str, str]]:
    before, after = (
        {
            p.text: p.reference
            for t in result.analysis.terms.values()
            for p in t.parts
            if p.reference
        }
        for result in (old, new)
    )
    return {
        name: (before[name], now) for name, now in after.items() if before.get(name, now) != now
    }


def rebased_terms(result: Result, categories: Collection[str]) -> set[str]:
    """Terms whose meaning depends on the reference level of one of these categories.

    They are its dummies and interactions, and what it is interacted with: beside x:region, the
    coefficient of x is the slope in the reference region.
    """
    slopes = {name: term for name, term in result.analysis.terms.items() if name != INTERCEPT}
    variables = {name: {part.text for part in term.parts} for name, term in slopes.items()}
    holders = {frozenset(each) for each in variables.values() if not each.isdisjoint(categories)}
    return {name for name, each in variables.items() if any(each <= held for held in holders)}


def _moves(old: Fit, new: Fit, focus: tuple[str, ...]) -> Iterator[Move]:
    errors = {coefficient.term: coefficient.std_error for coefficient in old.coefficients}
    before = estimated(old)
    for term, now in estimated(new).items():
        was, error = before.get(term), errors.get(term)
        if was is None:
            continue
        if not math.isclose(was, now, rel_tol=_ROUNDING, abs_tol=_ROUNDING * (error or 0)):
            distance = (now - was) / error if error else None
            yield Move(new.name, term, was, now, distance, (was < 0) != (now < 0), term in focus)


def _goodness(fit: Fit) -> float | None:
    return fit.adj_r2 if fit.pseudo_r2 is None else fit.pseudo_r2


def _fit_change(old: Fit, new: Fit) -> FitChange | None:
    before, after = _goodness(old), _goodness(new)
    if before is None or after is None or not abs(after - before) > _ROUNDING:
        return None
    return FitChange(new.name, before, after, new.pseudo_r2 is not None)


def _selection(old: Fit, new: Fit, rebased: set[str]) -> SelectionChange | None:
    before, after = (dict.fromkeys(t for t in estimated(m) if t not in rebased) for m in (old, new))
    if not new.traits.penalised or before.keys() == after.keys():
        return None
    entered = tuple(term for term in after if term not in before)
    return SelectionChange(new.name, entered, tuple(term for term in before if term not in after))


def _warnings(result: Result) -> list[str]:
    """By code, so that a warning whose numbers or worst case moved is still the same warning."""
    codes = dict.fromkeys(
        found.code for found in result.analysis.findings if found.severity == "warning"
    )
    return [code for code in codes if not code.startswith(("change_", "new_rows_"))]


def _preferred(result: Result) -> tuple[str, ...]:
    return tuple(
        r.preferred for r in result.analysis.rankings if r.preferred and r.reason != "only_model"
    )


def _without(point: RunPoint, terms: set[str]) -> RunPoint:
    models = (
        replace(m, focus=tuple(e for e in m.focus if e.term not in terms)) for m in point.models
    )
    return replace(point, models=tuple(models))


def _point(result: Result) -> RunPoint:
    def focus(model: Fit) -> tuple[Estimate, ...]:
        chosen = [c for c in model.coefficients if c.term in result.analysis.focus_terms][
            :TREND_TERMS
        ]
        return tuple(Estimate(c.term, c.estimate, c.ci_low, c.ci_high) for c in chosen)

    points = (
        ModelPoint(m.name, m.outcome.text, _goodness(m), focus(m)) for m in result.analysis.models
    )
    return RunPoint(result.date, tuple(points))

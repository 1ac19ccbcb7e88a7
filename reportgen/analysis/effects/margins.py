"""Margins: an average effect or an average prediction, by group and along a variable."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from reportgen.analysis.effects.predictor import Predictor, Quantity, Scenario
from reportgen.analysis.effects.variables import Effects
from reportgen.data.dataset import Column
from reportgen.design.categories import as_category
from reportgen.design.expression import Node, children, is_call, text
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.schema.margins import Margin
from reportgen.schema.models import Coefficient, Effect, HypothesisTest

MOST_GROUPS = 20
MOST_VALUES = 30
_GRID = 12
_LARGEST_EXPONENT = 100
Setting = tuple[float | str | None, Mapping[Node, Column]]
"""A value of `along`, and the columns that put every row at it."""


class _Held(Predictor):
    """With some variables at fixed values in every scenario."""

    def __init__(
        self, base: Predictor, values: Mapping[Node, Column], holders: Sequence[Node]
    ) -> None:
        vars(self).update(vars(base))
        self._values, self._holders = values, holders

    def contrast(self, scenarios: Sequence[Scenario], through_link: bool) -> Quantity | None:
        held = [
            Scenario(s.weight, {**s.values, **self._values}, [*s.holders, *self._holders])
            for s in scenarios
        ]
        return super().contrast(held, through_link)

    slope = contrast
    """The shortcut for derivatives is at the observed values, so it does not apply."""


class _Slopes(Effects):
    """Effects as they stand in a table of margins: per unit, and in the fitted outcome's units."""

    def __init__(
        self,
        model: FittedModel,
        of: Node | None,
        along: Node | None,
        steps: Mapping[str, float],
        subset: np.ndarray | None,
    ) -> None:
        self.per_percent = of is not None and is_call(of, "log")
        self.of = children(of)[0] if of and self.per_percent else of
        self.along = along
        targets = [node for node in (self.of, along) if node]
        super().__init__(model, targets, steps=steps, marginal=True, subset=subset)
        self.most_levels = math.inf
        self.observed = self.predictor
        self._gradients: dict[Effect, Quantity] = {}

    def effects(self, values: Mapping[Node, Column]) -> list[tuple[Effect, Quantity]]:
        assert self.of is not None
        if self.along:
            self.predictor = _Held(self.observed, values, self._holders(self.along))
        found = filter(None, self._own(self.of, self._holders(self.of)))
        return [(effect, self._gradients[effect]) for effect in found]

    def prediction(self, values: Mapping[Node, Column]) -> Effect | None:
        """The mean fitted value, plus its change when every row is put at `values`."""
        assert self.along is not None
        holders = self._holders(self.along)
        scenarios = [Scenario(-1, {}, holders), Scenario(1, values, holders)]
        if (change := self.predictor.contrast(scenarios, self.through_link)) is None:
            return None
        mean = _mean_fitted(self.predictor)
        total = Quantity(mean.value + change.value, mean.gradient + change.gradient)
        effect = self._effect(total, text(self.along), "unit")
        return _within_bounds(effect) if effect and self.model.link else effect

    def settings(self) -> list[Setting]:
        """Every value of a discrete variable, or round ones over the range of another."""
        if self.along is None:
            return [(None, {})]
        column, name = self.variables.column(self.along), text(self.along)
        if column.kind == "date":
            raise InputError(f"along: {name} holds dates. Use a number, such as year({name}).")
        training = self.model.data.design.coder.rows.training
        seen, firsts = np.unique(column.values[training], return_index=True)
        # A category made from the variable keeps its levels only if it is set directly.
        own = self.variables.scope.reach([self.along])
        made = [
            node
            for node in self._holders(self.along)
            if self.coder.variable(node).levels and self._is_made_from(node, own)
        ]
        if column.kind == "number" and len(seen) > _GRID:
            grid = _round_values(column.values[training])
            if not made:
                return [(at, {self.along: _filled(column, at)}) for at in grid.tolist()]
            firsts = firsts[np.unique(np.searchsorted(seen, grid).clip(max=len(seen) - 1))]
        if len(firsts) > MOST_VALUES:
            raise InputError(
                f"along: {name} has {len(firsts):,} levels, and a figure takes {MOST_VALUES}. "
                "Merge some of them."
            )
        columns = {node: self.variables.column(node) for node in (self.along, *made)}
        return [
            (
                column.levels[column.values[row]] if column.levels else float(column.values[row]),
                {node: _filled(each, each.values[row]) for node, each in columns.items()},
            )
            for row in training[firsts]
        ]

    def _is_made_from(self, node: Node, names: Sequence[str]) -> bool:
        scope = self.variables.scope
        return all(name in names or name in scope.derived for name in scope.reach([node]))

    def _is_per_percent(self, target: Node, holders: list[Node]) -> bool:
        return self.per_percent and super()._is_per_percent(target, holders)

    def _step(self, name: str, values: np.ndarray) -> float:
        return self.steps.get(name, 1.0)

    def _checked(self, blank: Effect, quantity: Quantity, row: Coefficient) -> Effect | None:
        if blank.response == "percent":
            blank = replace(blank, response="units")
        return super()._checked(blank, quantity, row)

    def _effect(
        self, quantity: Quantity | None, name: str, change: Any, **fields: Any
    ) -> Effect | None:
        effect = super()._effect(quantity, name, change, **fields)
        if effect and quantity:
            self._gradients[effect] = quantity
        return effect


def margins_of(
    model: FittedModel,
    table: int,
    nodes: tuple[Node | None, Node | None, Node | None],
    steps: Mapping[str, float],
) -> list[Margin]:
    """`nodes` are the table's `of`, `along` and `by`."""
    of, along, by = nodes
    found: list[tuple[Margin, Quantity | None]] = []
    settings: list[Setting] = []
    for level, subset in _groups(model, by):
        slopes = _Slopes(model, of, along, steps, subset)
        settings = settings or slopes.settings()
        rows = model.data.design.nobs if subset is None else int(subset.sum())
        names = [text(node) if node else None for node in (of, along, by)]
        for at, values in settings:
            blank = Margin(model.name, table, names[0], names[1], at, names[2], level, rows)
            if of is None:
                found.append((replace(blank, **_figures(slopes.prediction(values))), None))
                continue
            each = [
                (replace(blank, **_change(e), **_figures(e)), q) for e, q in slopes.effects(values)
            ]
            found += each or [(blank, None)]
    if all(margin.estimate is None for margin, _ in found):
        name = text(of or along or nodes[0])  # type: ignore[arg-type]
        raise InputError(
            f"in '{model.name}', {name} cannot change while the other terms and absorbed effects "
            "stay as they are, so it has no margins. Choose another variable or model."
        )
    if by is None or along:
        return [margin for margin, _ in found]
    tests = {key: _equality(model, found, key) for key in {(m.of, m.to) for m, _ in found}}
    return [replace(margin, equality=tests[margin.of, margin.to]) for margin, _ in found]


def _figures(effect: Effect | None) -> dict[str, Any]:
    names = ("estimate", "std_error", "p_value", "ci_low", "ci_high")
    return {name: getattr(effect, name) for name in names} if effect else {}


def _change(effect: Effect) -> dict[str, Any]:
    same = {name: getattr(effect, name) for name in ("change", "step", "reference", "summed_lags")}
    name = f"lag({effect.variable}, {effect.lag})" if effect.lag else effect.variable
    return same | {"of": name, "to": effect.level}


def _equality(
    model: FittedModel, found: Sequence[tuple[Margin, Quantity | None]], key: object
) -> HypothesisTest | None:
    """Wald's test by the delta method. None where the model makes some of the effects equal."""
    assert model.inference is not None
    quantities = [q for margin, q in found if q and (margin.of, margin.to) == key]
    if len(quantities) < 2:
        return None
    gradients, values = np.array([q.gradient for q in quantities]), [q.value for q in quantities]
    restrictions = gradients[1:] - gradients[0]
    roots, size = restrictions @ model.inference.root, gradients @ model.inference.root
    if np.linalg.matrix_rank(roots, tol=1e-6 * np.linalg.norm(size)) < len(roots):
        return None
    differences = np.subtract(values[1:], values[0])
    return model.inference.joint(restrictions, restrictions @ model.inference.beta - differences)


def _groups(model: FittedModel, by: Node | None) -> Iterator[tuple[str | None, np.ndarray | None]]:
    if by is None:
        yield None, None
        return
    coder = model.data.design.coder
    column = as_category(coder.variables.column(by), text(by))
    codes = column.values[coder.rows.training]
    seen = np.unique(codes[codes >= 0])
    if not 0 < len(seen) <= MOST_GROUPS:
        raise InputError(
            f"by: {text(by)} has {len(seen):,} values in the rows used, and margins take 1 to "
            f"{MOST_GROUPS}. Band a number with cut(), or use 'along' for it."
        )
    for code in seen:
        yield column.levels[code], codes == code


def _mean_fitted(predictor: Predictor) -> Quantity:
    """Absorbed effects are taken as known."""
    model, shares, index = predictor.model, predictor.shares, predictor.index
    if model.link:
        slopes = model.link.slope(index) * shares
        return Quantity(float(model.link.mean(index) @ shares), predictor.cross(slopes))
    design, outcome = predictor.design, model.data.layout.outcome
    if design.effects:
        within = replace(design, weights=None).block([outcome], slice(0, design.nobs))[0]
        index = index + design.raw(outcome) - within
    return Quantity(float(index @ shares), predictor.cross(shares))


def _within_bounds(mean: Effect) -> Effect:
    """The interval formed on the log odds of a probability, or on the log of a count."""
    if mean.ci_high is None or mean.estimate <= 0:
        return mean
    margin = np.array([-1, 1]) * (mean.ci_high - mean.estimate) / mean.estimate
    if mean.response == "percentage_points":
        share = min(mean.estimate / 100, 1 - 1e-15)
        low, high = 100 * special.expit(special.logit(share) + margin / (1 - share))
    else:
        low, high = mean.estimate * np.exp(margin.clip(max=_LARGEST_EXPONENT))
    return replace(mean, ci_low=float(low), ci_high=float(high))


def _filled(column: Column, value: float) -> Column:
    kind = float if column.kind == "number" else column.values.dtype
    return replace(column, values=np.full(len(column.values), value, kind))


def _round_values(values: np.ndarray) -> np.ndarray:
    """Up to `_GRID` round numbers, short of the 1% of rows at each end."""
    low, high = np.quantile(values, [0.01, 0.99])
    if low == high:
        low, high = values.min(), values.max()
    power = math.floor(math.log10((high - low) / _GRID))
    step = next(s * 10.0**power for s in (1, 2, 5, 10, 20) if s * 10.0**power * _GRID > high - low)
    if not (values % 1).any():
        step = max(step, 1.0)
    return (np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step).round(1 - power)

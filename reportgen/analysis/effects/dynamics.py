"""What time does to an effect: it may build up, rest on a shared trend, or be biased."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.analysis.effects.predictor import Predictor, Quantity
from reportgen.analysis.effects.tree import Tree
from reportgen.analysis.effects.wandering import FEWEST_PERIODS, is_set_by_the_date, may_wander
from reportgen.design.expression import Call, Literal
from reportgen.design.matrix import Design
from reportgen.linalg.factor import Factor
from reportgen.linalg.inference import Inference
from reportgen.models.families import family_of
from reportgen.models.ols import regress
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Coefficient

_TREND = -2
"""The number of a generated design column."""
_TOLERATED_BIAS = 0.5
"""In standard errors. Half of one brings a 95% interval down to 92%."""


class Dynamics:
    def __init__(self, predictor: Predictor, inference: Inference) -> None:
        self.predictor, self.inference, self.model = predictor, inference, predictor.model

    @cached_property
    def feedback(self) -> Quantity | None:
        """ρ, the sum of the coefficients on lags of the outcome, however they are written."""
        predictor, model = self.predictor, self.model
        calendar = predictor.variables.calendar
        if calendar is None or not calendar.regular or model.link:
            return None
        tree, lagged = Tree(predictor.variables.scope), {}
        gradient = np.zeros(len(model.params.beta))
        for position, column in enumerate(model.params.columns):
            match predictor.pieces[position]:
                case ((node, None),):
                    periods = tree.lag(node) or 1
                    if periods not in lagged:
                        past = Call(
                            "lag", (model.data.task.formula.outcome, Literal(float(periods)))
                        )
                        lagged[periods] = predictor.rows(predictor.variables.column(past).values)
                    gradient[position] = _same(lagged[periods], predictor.design.raw(column))
        return Quantity(float(gradient @ model.params.beta), gradient) if gradient.any() else None

    def long_run(self, effect: Quantity) -> tuple[Quantity, Coefficient] | None:
        """β/(1 − ρ), with Fieller's interval: the θ at which β − θ(1 − ρ) = 0 is not rejected.

        There is no interval where ρ may be 1, and no long run where the estimate is not stable.
        """
        feedback = self.feedback
        if feedback is None or abs(feedback.value) >= 1 or effect.gradient @ feedback.gradient:
            return None
        if self._has_other_feedback(feedback):
            return None
        room = 1 - feedback.value
        value = effect.value / room
        quantity = Quantity(
            value, (effect.gradient + value * feedback.gradient) / room, effect.varies
        )
        row = self.inference.combination("", value, quantity.gradient)
        if row.std_error is None or row.ci_high is None:
            return quantity, row
        critical = ((row.ci_high - value) / row.std_error) ** 2
        roots = np.array([effect.gradient, feedback.gradient]) @ self.inference.root
        (own, shared), (_, other) = critical * roots @ self.inference.meat @ roots.T
        a, b, c = room**2 - other, effect.value * room + shared, effect.value**2 - own
        if a <= 0:
            return quantity, Coefficient("", "estimated", value)
        half = math.sqrt(max(b * b - a * c, 0.0))
        p_value = self.inference.combination("", effect.value, effect.gradient).p_value
        return quantity, replace(
            row, p_value=p_value, ci_low=(b - half) / a, ci_high=(b + half) / a
        )

    def _has_other_feedback(self, feedback: Quantity) -> bool:
        """The outcome's past also enters outside ρ, as its level does in error correction."""
        scope = self.predictor.variables.scope
        own = set(scope.reach([self.model.data.task.formula.outcome])).difference(scope.derived)
        return any(
            Tree(scope).lag(node) and own.issubset(scope.reach([node]))
            for pieces, counted in zip(self.predictor.pieces, feedback.gradient, strict=True)
            for node, _ in pieces
            if not counted
        )

    def is_biased(self, quantity: Quantity, std_error: float) -> bool:
        """Unit effects bias ρ by about −(1 + ρ)/(T − 1), and others with it (Nickell, 1981)."""
        periods, feedback = self._periods_per_effect, self.feedback
        if periods is None or feedback is None:
            return False
        own, other = np.array([quantity.gradient, feedback.gradient]) @ self.inference.root
        sizes = np.linalg.norm([own, other], axis=1)
        # An estimate shares the bias as far as it moves with ρ beyond what chance would give.
        shared = abs(own @ other) / sizes.prod() - 2 / math.sqrt(self.predictor.design.nobs)
        bias = (1 + abs(feedback.value)) / max(periods - 1, 1) * shared * sizes[0] / sizes[1]
        return bool(bias > _TOLERATED_BIAS * std_error)

    def may_be_drift(self, quantity: Quantity) -> bool:
        """It is a step or trend in one series that does not clearly return to any level or line."""
        design = self.predictor.design
        if not self._is_one_series or design.nobs < FEWEST_PERIODS:
            return False
        moved = np.compress(quantity.gradient != 0, self.model.params.columns)
        return all(is_set_by_the_date(design.raw(column)) for column in moved) and self._wanders

    def against_trend(self, quantity: Quantity) -> Coefficient | None:
        """The same quantity with trend() added, if its interval then excludes the estimate."""
        if (detrended := self._detrended) is None:
            return None
        gradient = np.append(quantity.gradient, 0.0)
        shift = quantity.gradient @ (detrended.beta[:-1] - self.model.params.beta)
        row = detrended.combination("", quantity.value + float(shift), gradient)
        if row.ci_low is None or row.ci_high is None:
            return None
        return None if row.ci_low <= quantity.value <= row.ci_high else row

    @cached_property
    def _periods_per_effect(self) -> float | None:
        """The mean length of a unit's series, where each unit has its own intercept."""
        design = self.predictor.design
        if design.timeline is None or not np.ptp(units := design.timeline[0]):
            return None
        variables = [design.coder.variable(node) for node in self.predictor.nodes]
        factors = [variable.values[: design.nobs] for variable in variables if variable.levels]
        factors += design.effects.codes if design.effects else []
        for codes in factors:
            unit_of_level = np.zeros(codes.max() + 1, units.dtype)
            unit_of_level[codes] = units
            if (unit_of_level[codes] == units).all():
                return design.nobs / len(np.unique(codes))
        return None

    @cached_property
    def _is_one_series(self) -> bool:
        """Fitted by least squares, or by a likelihood whose last step is that."""
        model, design = self.model, self.predictor.design
        is_linear = model.traits.least_squares or bool(model.link and not design.effects)
        return design.timeline is not None and not np.ptp(design.timeline[0]) and is_linear

    @cached_property
    def _linear(self) -> Design:
        """Through a link, the last step: x′β + (y − μ)/μ′, weighted by the information."""
        model, design = self.model, self.predictor.design
        if not model.link:
            return design
        index, outcome = self.predictor.index, model.data.layout.outcome
        information = family_of(model.traits).information(index)
        slope = model.link.slope(index).clip(1e-300)
        working = index + (design.raw(outcome) - model.link.mean(index)) / slope
        if design.shift is not None:
            working -= design.shift[: design.nobs]
        if design.training_weights is not None:
            information = information * design.training_weights
        # A design has the held-out rows too. No refit reads them.
        held_out = (0, len(design.coder.rows.positions) - design.nobs)
        working, information = (np.pad(each, held_out, "edge") for each in (working, information))
        return replace(design.with_columns({outcome: working}), weights=information, offset=None)

    @cached_property
    def _with_trend(self) -> Design:
        design = self._linear
        assert design.timeline is not None
        trend = np.zeros(len(design.coder.rows.positions))
        trend[: design.nobs] = design.timeline[1] - design.timeline[1].mean()
        return design.with_columns(
            {_TREND: design.effects.remove(trend) if design.effects else trend}
        )

    @cached_property
    def _wanders(self) -> bool:
        """Lags of the outcome would hide a walk from the residuals, and so are left out.

        An omitted trend also makes residuals persist, but `against_trend` says that better.
        """
        design, columns = self._with_trend, self.model.params.columns
        if self.feedback:
            columns = tuple(np.compress(self.feedback.gradient == 0, columns).tolist())
        dated = sum(is_set_by_the_date(design.raw(column)) for column in columns if column)
        tried = [(columns, dated)]
        tried += [((*columns, _TREND), dated + 1)] if self._detrended else []
        for each, count in tried:
            rows = design.block([self.model.data.layout.outcome, *each], slice(0, design.nobs))
            if (may_wander(rows[0], rows[1:].T, count) or 0) < LEVEL:
                return False
        return True

    @cached_property
    def _detrended(self) -> Inference | None:
        """For one series, unless its terms already span a trend."""
        if not self._is_one_series:
            return None
        model, design = self.model, self._with_trend
        columns = (*model.params.columns, _TREND)
        factor = Factor(design, [0, *columns, model.data.layout.outcome])
        refit = regress(replace(model.data, design=design, factor=factor), columns)
        return refit.inference if refit.params.columns == columns else None


def _same(lagged: np.ndarray, values: np.ndarray) -> bool:
    known = np.isfinite(lagged)
    close = np.abs(lagged[known] - values[known]) <= 1e-6 * np.ptp(values)
    return bool(known.mean() > 0.5 and close.all())

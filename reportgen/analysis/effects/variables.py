"""Which contrast answers "what does this variable do?", and in what units."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.analysis.effects.designs import (
    Switch,
    as_dose,
    as_switch,
    control_level,
    cutoff,
    marks_time,
)
from reportgen.analysis.effects.dynamics import Dynamics
from reportgen.analysis.effects.predictor import Predictor, Quantity, Scenario
from reportgen.analysis.effects.stored_products import with_stored_products
from reportgen.analysis.effects.tree import Tree, unlagged
from reportgen.analysis.effects.units import as_response, in_units
from reportgen.analysis.effects.weak_instruments import is_weakly_identified, with_robust_set
from reportgen.data.dataset import Column
from reportgen.design.expression import Name, Node, children, is_call, names_in, text
from reportgen.design.formula import interacted
from reportgen.models.base import FittedModel
from reportgen.schema.models import Coefficient, Effect

_NUDGE = 1e-5
_MOST_LEVELS = 30
_MOST_INTERACTIONS = 2


class Effects:
    """The effects of some variables in one model that has standard errors."""

    def __init__(
        self,
        model: FittedModel,
        targets: Sequence[Node] | None = None,
        *,
        implied: bool = False,
        steps: Mapping[str, float] | None = None,
        marginal: bool = False,
        subset: np.ndarray | None = None,
    ) -> None:
        """With no `targets`, of every variable.

        `implied` targets are our guess at the question, so the design may answer a better one.
        `steps` are the author's, by variable. `marginal` effects are plain averages in the units
        of the expected outcome; others follow the link, and read designs and dynamics. `subset`
        picks the training rows to average over.
        """
        assert model.inference is not None
        self.model, self.inference, self.coder = model, model.inference, model.data.design.coder
        self.implied, self.steps, self.marginal = implied, steps or {}, marginal
        nodes = Predictor(model, self.coder.variables).nodes
        self.variables = with_stored_products(
            model.data.design, nodes, nodes if targets is None else targets
        )
        self.predictor, self.tree = (
            Predictor(model, self.variables, subset),
            Tree(self.variables.scope),
        )
        self.dynamics = Dynamics(self.predictor, model.inference)
        scope = self.variables.scope
        everything = [Name(name) for name in scope.reach(nodes) if name not in scope.derived]
        self.targets = everything if targets is None else targets
        self.most_levels = math.inf if targets is None else _MOST_LEVELS
        self.through_link = bool(model.link and (marginal or model.link.probability))
        self.unidentified: list[str] = []
        """Targets for which the data identify nothing. Filled by `all`."""
        self._refused = False

    def all(self) -> tuple[Effect, ...]:
        found: list[Effect] = []
        for target in self.targets:
            self._refused = False
            found += (effects := list(filter(None, self._of(target))))
            if self._refused and not effects and self.predictor.omitted:
                self.unidentified.append(text(target))
        return tuple(dict.fromkeys(found))

    def _of(self, target: Node) -> Iterator[Effect | None]:
        if variables := interacted(target):
            yield from self._interaction(variables)
            return
        if is_call(target, "log"):
            target = children(target)[0]
        if self.implied and (threshold := self._threshold_of(target)):
            yield self._switched(threshold, self._holders(threshold.node))
        elif self.implied and (difference := self._dose_difference(target)):
            yield difference
            return
        holders = self._holders(target)
        columns = [p for p in self.predictor.pieces if any(node in holders for node, _ in p)]
        # A variable with no term of its own, as in treated:post, has no effect of its own.
        alone = any(
            self._stands_alone([n for n, _ in p if n not in holders], len(p)) for p in columns
        )
        effects = list(filter(None, self._own(target, holders))) if alone else []
        yield from effects
        if not effects:
            terms = dict.fromkeys(frozenset(node for node, _ in pieces) for pieces in columns)
            for term in (term for term in terms if len(term) > 1):
                yield from self._interaction(term)

    def _threshold_of(self, target: Node) -> Switch | None:
        """In x * above it is the jump that was meant, whichever is written first."""
        for nodes in ([node for node, _ in pieces] for pieces in self.predictor.pieces):
            if len(nodes) == 2 and any(self.tree.holds(node, target) for node in nodes):
                for switch in filter(None, (as_switch(self.predictor, node) for node in nodes)):
                    if (cutoff(self.predictor, switch) or [None])[0] == target:
                        return switch
        return None

    def _dose_difference(self, target: Node) -> Effect | None:
        """In dose * post, how much more the dose goes with after than before."""
        for pieces in (pieces for pieces in self.predictor.pieces if len(pieces) == 2):
            for (dose, level), (other, _) in (pieces, pieces[::-1]):
                if level is not None or not any(self.tree.holds(n, target) for n in (dose, other)):
                    continue
                period = as_switch(self.predictor, other)
                if not period or as_switch(self.predictor, dose):
                    continue
                if marks_time(self.predictor, period) and not cutoff(self.predictor, period):
                    values = self.predictor.rows(self.variables.numbers(dose))
                    step = self._step(text(dose), values)
                    return self._difference(as_dose(self.predictor, dose, step), period)
        return None

    def _holders(self, *targets: Node) -> list[Node]:
        return [n for n in self.predictor.nodes if any(self.tree.holds(n, t) for t in targets)]

    def _stands_alone(self, others: list[Node], order: int) -> bool:
        """A slope for every level of a category serves as a variable's own term."""
        seen = {piece for each in self.predictor.pieces if len(each) == order for piece in each}
        levels = [(node, self.coder.variable(node).seen) for node in others]
        return all(codes and all((node, code) in seen for code in codes) for node, codes in levels)

    def _own(self, target: Node, holders: list[Node]) -> Iterator[Effect | None]:
        categories = [node for node in holders if self.coder.variable(node).levels]
        smooth = not categories and all(self.tree.is_smooth(node, target) for node in holders)
        if smooth and self.variables.column(target).kind != "date":
            yield from self._numeric(target, holders)
            return
        # A category, threshold or difference has no slope in the variable: report it as it is,
        # and the variable's own slope with those held fixed.
        sloped = [n for n in holders if n not in categories and self.tree.is_smooth(n, target)]
        for node in holders:
            if node in categories:
                yield from self._levels(node)
            elif node not in sloped:
                # The lags of diff(x) are one variable at several dates.
                series = unlagged(node)
                lags = [n for n in holders if n not in categories and unlagged(n) == series]
                if node == lags[0]:
                    yield from self._numeric(series if len(lags) > 1 else node, lags)
            elif node == sloped[0]:
                yield from self._numeric(target, sloped)

    def _interaction(self, variables: frozenset[Node]) -> Iterator[Effect | None]:
        """Its coefficients as they are, or through a link the difference in differences."""
        design, columns = self.model.data.design, self.model.params.columns
        terms = enumerate(self.predictor.pieces)
        positions = [at for at, each in terms if {node for node, _ in each} == variables]
        if not 0 < len(positions) <= _MOST_INTERACTIONS:
            return
        nodes = [node for node, _ in self.predictor.pieces[positions[0]]]
        switches = [as_switch(self.predictor, node) for node in nodes] if len(nodes) == 2 else []
        if switches and all(switches) and not self.marginal:
            first, second = sorted(
                filter(None, switches), key=lambda s: marks_time(self.predictor, s)
            )
            if difference := self._difference(first, second):
                yield difference
                return
        for position in () if self.through_link else positions:
            if (quantity := self.predictor.coefficient(position)) is None:
                self._refused = True
                continue
            values, name = design.raw(columns[position]), design.name(columns[position])
            binary = bool(np.isin(values, (0, 1)).all())
            step = 1.0 if binary else self._step(name, values)
            yield self._effect(
                quantity.times(step), name, "binary" if binary else "unit", step=step
            )

    def _levels(self, node: Node) -> Iterator[Effect | None]:
        column = self.variables.column(node)
        seen = self.coder.variable(node).seen
        reference = control_level(node, column, seen)
        others = [level for level in seen if level != reference]
        if len(others) >= self.most_levels:
            return
        if len(others) == 1 and (switch := as_switch(self.predictor, node)):
            yield self._switched(switch, [node])
            return
        name = text(children(node)[0] if is_call(node, "C") else node)

        def at(level: int, weight: float) -> Scenario:
            values = np.full_like(column.values, level)
            return Scenario(weight, {node: replace(column, values=values)}, [node])

        for level in others:
            quantity = self.predictor.contrast([at(reference, -1), at(level, 1)], self.through_link)
            names = {"level": column.levels[level], "reference": column.levels[reference]}
            yield self._effect(quantity, name, "level", **names)

    def _switched(self, switch: Switch, holders: list[Node]) -> Effect | None:
        """Off to on: on average, at a cutoff, or after against before."""
        states = {-1: switch.off, 1: switch.on}
        scenarios = [
            Scenario(sign, {switch.node: state}, holders) for sign, state in states.items()
        ]
        quantity = self.predictor.contrast(scenarios, self.through_link)
        average = self._of_switch(quantity, switch)
        if self.marginal:
            return average
        if other := self._partner(switch):
            group, period = sorted([switch, other], key=lambda s: marks_time(self.predictor, s))
            leads = self.implied and marks_time(self.predictor, period)
            first, second = (group, period) if leads or average is None else (switch, other)
            difference = self._difference(first, second)
            if difference and (leads or average is None):
                return difference
            if difference and average:
                return replace(average, also=(*difference.also, replace(difference, also=())))
        if found := cutoff(self.predictor, switch):
            running, at = found
            fixed = Column("number", np.full(self.variables.dataset.rows, at))
            quantity = self._at(switch, running, fixed)
            return self._of_switch(
                quantity, switch, reading="jump", by=text(running), at=f"{at:.12g}"
            )
        return average and self._with_long_run(average, quantity)

    def _partner(self, switch: Switch) -> Switch | None:
        """Another switch that shares a term with this one, a mark of time if there is one."""
        partners: dict[Node, None] = {}
        for pieces in self.predictor.pieces:
            nodes = [node for node, _ in pieces]
            if any(self.tree.holds(node, switch.node) for node in nodes):
                inside = (
                    n for n in self.predictor.nodes if any(self.tree.holds(h, n) for h in nodes)
                )
                partners |= dict.fromkeys(inside)
        separate = (
            node
            for node in partners
            if not self.tree.holds(node, switch.node) and not self.tree.holds(switch.node, node)
        )
        switches = filter(None, (as_switch(self.predictor, node) for node in separate))
        return max(switches, key=lambda other: marks_time(self.predictor, other), default=None)

    def _by_third(self, first: Switch, second: Switch, scenarios: list[Scenario]) -> list[Effect]:
        """In treated * post * eligible, the difference in each group, and between the groups."""
        pair = {first.node, second.node}
        terms = ({node for node, _ in pieces} for pieces in self.predictor.pieces)
        rest = [next(iter(term - pair)) for term in terms if len(term) == 3 and term > pair]
        if not rest or not (third := as_switch(self.predictor, rest[0])):
            return []
        holders = self._holders(*pair, third.node)

        def at(state: Column, sign: int) -> list[Scenario]:
            return [
                Scenario(sign * each.weight, {**each.values, third.node: state}, holders)
                for each in scenarios
            ]

        readings = [
            ("at", third.labels[0], at(third.off, 1)),
            ("at", third.labels[1], at(third.on, 1)),
            ("difference", third.labels[1], at(third.off, -1) + at(third.on, 1)),
        ]
        found = (
            self._of_switch(
                self.predictor.contrast(contrast, self.through_link),
                first,
                reading=reading,
                by=third.name,
                at=label,
            )
            for reading, label, contrast in readings
        )
        effects = list(filter(None, found))
        return effects if len(effects) == len(readings) else []

    def _at(self, switch: Switch, other: Node, value: Column) -> Quantity | None:
        return self.predictor.contrast(self._pair(switch, other, value, 1), self.through_link)

    def _pair(self, switch: Switch, other: Node, value: Column, sign: int) -> list[Scenario]:
        holders = self._holders(switch.node, other)
        return [
            Scenario(weight, {switch.node: state, other: value}, holders)
            for weight, state in ((-sign, switch.off), (sign, switch.on))
        ]

    def _difference(self, first: Switch, second: Switch) -> Effect | None:
        """The effect of the first with the second on, less that with it off; and those two."""
        scenarios = self._pair(first, second.node, second.off, -1)
        scenarios += self._pair(first, second.node, second.on, 1)
        difference = self._of_switch(
            self.predictor.contrast(scenarios, self.through_link),
            first,
            reading="difference",
            by=second.name,
            at=second.labels[1],
            against=second.labels[0],
        )
        if difference is None:
            return None
        has_own_term = any(len(p) == 1 and p[0][0] == first.node for p in self.predictor.pieces)
        at_each = (
            self._of_switch(
                self._at(first, second.node, state), first, reading="at", by=second.name, at=label
            )
            for state, label in zip((second.off, second.on), second.labels, strict=True)
            if has_own_term
        )
        name = f"{first.name}:{second.name}"
        also = self._by_third(first, second, scenarios) or filter(None, at_each)
        return replace(difference, variable=name, of=first.name, also=tuple(also))

    def _of_switch(self, quantity: Quantity | None, switch: Switch, **fields: Any) -> Effect | None:
        if switch.step:
            return self._effect(quantity, switch.name, "unit", step=switch.step, **fields)
        if switch.off.kind == "number":
            return self._effect(quantity, switch.name, "binary", **fields)
        reference, level = switch.labels
        return self._effect(
            quantity, switch.name, "level", level=level, reference=reference, **fields
        )

    def _numeric(self, target: Node, holders: list[Node]) -> Iterator[Effect | None]:
        logged = self._is_per_percent(target, holders)
        dates: dict[Node, list[Node]] = {}
        for node in holders:
            for date in self.tree.dates(node, target, int(logged)):
                dates.setdefault(date, []).append(node)
        if not all(any(node in moved for moved in dates.values()) for node in holders):
            # A log at one date beside the level at another: no one change moves them all.
            yield from (effect for node in holders for effect in self._numeric(node, [node]))
            return
        nearest, name = min(dates, key=self.tree.lag), text(target)
        switch = None if logged else as_switch(self.predictor, nearest)
        if switch and list(dates) == [target]:
            yield self._switched(switch, holders)
            return
        values = self.predictor.rows(self.variables.numbers(nearest))
        step = math.log(1.01) if logged else 1.0 if switch else self._step(name, values)
        steep = not logged and values.min() <= 0
        steep = steep and any(self.tree.is_steep_at_zero(node, target) for node in holders)
        is_plain = holders == list(dates) == [target] and not (logged or steep)
        sole = self.predictor.sole_column(target) if is_plain else None

        def moving(nodes: Sequence[Node]) -> Quantity | None:
            if sole is not None:
                # Its slope is its coefficient, which needs no pass over the rows.
                own = self.predictor.coefficient(sole)
                own = own and own.times(step)
                return self.predictor.even_slope(own) if own and self.through_link else own
            low, high = {}, {}
            for node in nodes:
                now = self.variables.numbers(node)
                if switch:
                    ends = np.zeros(len(now)), np.ones(len(now))
                elif steep:
                    ends = now, now + step
                else:
                    nudge = _NUDGE * (now if values.min() > 0 else np.abs(values).mean() or 1.0)
                    ends = now - nudge, now + nudge
                low[node], high[node] = (Column("number", end) for end in ends)
            return self._moved(
                low, high, [n for node in nodes for n in dates[node]], step, not (switch or steep)
            )

        fields: dict[str, Any] = {"step": 1.0 if logged else step}
        change = "binary" if switch else "percent" if logged else "unit"
        total, several = moving(list(dates)), len({self.tree.lag(date) for date in dates}) > 1
        lag = self.tree.lag(nearest) - self.tree.lag(target)
        can_last = not self.marginal and self._moves_whole(target, holders)
        if total and can_last and self.dynamics.long_run(total):
            impact = moving([nearest]) if several else total
            effect = self._effect(impact, name, change, lag=lag, **fields)
            yield effect and self._with_long_run(effect, total)
        else:
            lag = 0 if several else lag
            yield self._effect(total, name, change, summed_lags=several, lag=lag, **fields)

    def _moves_whole(self, target: Node, holders: list[Node]) -> bool:
        """A change cannot last while another lag or form of the same variable is held fixed."""
        names = set(names_in(target))
        return all(n in holders for n in self.predictor.nodes if set(names_in(n)) == names)

    def _is_per_percent(self, target: Node, holders: list[Node]) -> bool:
        return all(self.tree.only_logged(node, target) for node in holders)

    def _moved(
        self,
        low: dict[Node, Column],
        high: dict[Node, Column],
        holders: list[Node],
        step: float,
        derivative: bool,
    ) -> Quantity | None:
        if not derivative:
            scenarios = [Scenario(-1, low, holders), Scenario(1, high, holders)]
            return self.predictor.contrast(scenarios, self.through_link)
        parts = []
        for node in low:
            weight = step / self.predictor.rows(high[node].values - low[node].values)
            own = [holder for holder in holders if self.tree.holds(holder, node)]
            scenarios = [
                Scenario(-weight, {node: low[node]}, own),
                Scenario(weight, {node: high[node]}, own),
            ]
            parts.append(self.predictor.slope(scenarios, self.through_link))
        known = list(filter(None, parts))
        if len(known) < len(parts):
            return None
        gradient = np.sum([part.gradient for part in known], axis=0)
        return Quantity(sum(p.value for p in known), gradient, any(p.varies for p in known))

    def _step(self, name: str, values: np.ndarray) -> float:
        """One unit, or where that is over two standard deviations a power of ten that is not."""
        if name in self.steps:
            return self.steps[name]
        spread = 2 * float(values.std())
        if spread >= 1 or not spread or not (values % 1).any():
            return 1.0
        return float(f"1e{math.floor(math.log10(spread))}")

    def _with_long_run(self, effect: Effect, total: Quantity | None) -> Effect:
        if total is None or not (found := self.dynamics.long_run(total)):
            return effect
        quantity, row = found
        settled = self._checked(replace(effect, also=(), doubt=None), quantity, row)
        if settled is None:
            return effect
        if effect.doubt:
            settled = doubted(settled, effect.doubt)
        also = (replace(settled, reading="long_run", also=()), *effect.also)
        return replace(effect, reading="short_run", also=also)

    def _effect(
        self, quantity: Quantity | None, name: str, change: Any, **fields: Any
    ) -> Effect | None:
        if quantity is None:
            self._refused = True
            return None
        model, link = self.model, self.model.link
        percent = not self.through_link and bool(link or model.data.logged)
        response: Any = "percent" if percent else "units"
        if link and link.probability:
            response = "percentage_points"
        blank = Effect(name, change, response, 0.0, None, None, None, None, **fields)
        row = self.inference.combination(name, quantity.value, quantity.gradient)
        effect = self._checked(blank, quantity, row)
        if effect is None or effect.std_error is None:
            return effect
        return with_robust_set(effect, quantity, model, partial(as_response, effect, model.data))

    def _checked(self, blank: Effect, quantity: Quantity, row: Coefficient) -> Effect | None:
        """In the reader's units, and with no interval where it would not hold."""
        effect = in_units(replace(blank, averaged=quantity.varies), row, self.model.data)
        if effect is None or row.std_error is None or self.marginal:
            return effect
        if self.dynamics.is_biased(quantity, row.std_error):
            return doubted(effect, "short_panel")
        if self.dynamics.may_be_drift(quantity):
            return doubted(effect, "wandering_series")
        if is_weakly_identified(quantity, self.model):
            return doubted(effect, "weak_instruments")
        if detrended := self.dynamics.against_trend(quantity):
            other = in_units(replace(effect, reading="detrended"), detrended, self.model.data)
            return replace(doubted(effect, "common_trend"), also=(other,) if other else ())
        return effect


def doubted(effect: Effect, doubt: Any) -> Effect:
    """Without its interval or those of its other readings, which would not hold."""
    also = tuple(e if e.reading == "detrended" else doubted(e, doubt) for e in effect.also)
    also = () if doubt == "unit_roots" else also
    nothing: dict[str, Any] = dict.fromkeys(
        ("std_error", "p_value", "ci_low", "ci_high", "df", "robust_set")
    )
    return replace(effect, doubt=doubt, also=also, **nothing)

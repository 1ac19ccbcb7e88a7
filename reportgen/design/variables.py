"""Expressions to columns, over all the rows of a dataset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.design import functions
from reportgen.design.calendar import Calendar
from reportgen.design.categories import (
    as_category,
    crossed_category,
    crossed_codes,
    group_codes,
    in_bands,
    level_named,
    numbers_of,
    renumber,
)
from reportgen.design.expression import (
    COMPARISONS,
    CROSS,
    Call,
    Literal,
    Name,
    Node,
    Operation,
    children,
    grouping,
    is_call,
    text,
    walk,
)
from reportgen.design.formula import lag_order
from reportgen.design.learned import apply_learned
from reportgen.design.scope import Scope
from reportgen.errors import InputError


@dataclass(frozen=True)
class Variables:
    dataset: Dataset
    scope: Scope
    calendar: Calendar | None = None
    overrides: Mapping[Node, Column] = field(default_factory=dict)
    """Values that stand in for parts of an expression, to measure effects."""
    fitted: "Variables | None" = None
    """Where the dataset is new rows on top of fitted ones, the variables of the fit."""
    teaching_rows: np.ndarray | None = None
    """The rows that statistics, scale() and winsor() learn from. None is all of them."""
    _derived: dict[str, Column] = field(default_factory=dict, init=False)

    def column(self, node: Node) -> Column:
        if node in self.overrides:
            return self.overrides[node]
        match node:
            case Name(name) if name in self.scope.derived:
                if name not in self._derived:
                    self._derived[name] = self.column(self.scope.derived[name])
                return self._derived[name]
            case Name(name):
                return self.dataset.column(name)
            case Call("I", (inner,)):
                return self.column(inner)
            case Call("C", (inner, *reference)):
                return as_category(self.column(inner), text(inner), *map(_constant, reference))
            case Call("lag" | "lead" as function, (inner, order)):
                # Moving today's value leaves the other periods as they were.
                return self._lagged(self._unmoved.column(inner), order, ahead=function == "lead")
            case Call(function, operands) if function == CROSS:
                return crossed_category([as_category(self.column(n), text(n)) for n in operands])
            case Call("offset", _):
                raise InputError("offset() is a term of its own. Write y ~ x + offset(log(size)).")
            case Call("cut", (inner, breaks)):
                return in_bands(self.numbers(inner), _breaks(breaks))
        with np.errstate(all="ignore"):
            values = np.broadcast_to(self._compute(node), self.dataset.rows)
        return Column("number", np.where(np.isfinite(values), values, np.nan))

    @property
    def _unmoved(self) -> "Variables":
        return replace(self, overrides={}) if self.overrides else self

    def rounding(self, node: Node) -> float:
        """The relative error that single-precision storage has left in these values.

        It is 0 for a power. That is computed from the stored number, and may rightly differ
        from the lower powers by less.
        """
        names, scope = self.scope.reach([node]), self.scope
        stored = (self.dataset.column(n).rounding for n in names if n not in scope.derived)
        if not (largest := max(stored, default=0.0)):
            return 0.0
        trees = [node, *(scope.derived[name] for name in names if name in scope.derived)]
        operations = (part for tree in trees for part in walk(tree) if isinstance(part, Operation))
        repeats = (
            o for o in operations if len(set(o.operands)) < len(o.operands) or "^" in o.operators
        )
        return 0.0 if any(repeats) else largest

    def numbers(self, node: Node) -> np.ndarray:
        return numbers_of(self.column(node), text(node))

    def groups(self, node: Node, rows: np.ndarray) -> np.ndarray:
        """For these rows, a code from 0 for each distinct value."""
        return renumber(group_codes(self.column(node))[rows])

    def causes(self, node: Node) -> Iterator[tuple[str, str, np.ndarray]]:
        """Reasons why rows may lack a value, innermost first: cause, variable and rows."""
        match node:
            case Name(name) if name in self.scope.derived:
                yield from self.causes(self.scope.derived[name])
            case Name(name):
                yield "missing", name, self.dataset.column(name).missing
            case Call("lag" | "lead" | "diff" as function, (inner, *order)):
                earlier = self._earlier(next(iter(order), None), ahead=function == "lead")
                for cause, variable, rows in self.causes(inner):
                    yield (
                        cause,
                        variable,
                        (rows[earlier] & (earlier >= 0)) | (rows & (function == "diff")),
                    )
                yield "lead" if function == "lead" else "lag", text(node), earlier < 0
            case Call(function, (inner,)) if function in functions.LOGS:
                yield from self.causes(inner)
                lowest = -1 if function == "log1p" else 0
                yield "log_nonpositive", text(inner), self.numbers(inner) <= lowest
            case _:
                for child in children(node):
                    yield from self.causes(child)

    def _compute(self, node: Node) -> np.ndarray:
        match node:
            case Literal(float(value)):
                return np.asarray(value)
            case Call("diff", (inner, *order)):
                now = Column("number", self.numbers(inner))
                return now.values - self._lagged(now, next(iter(order), None)).values
            case Call("trend", ()):
                calendar = self._calendar()
                periods = calendar.periods
                return np.where(periods < 0, np.nan, periods - calendar.origin + 1.0)
            case Call(function, _) if function in functions.LEARNED:
                return self._learned(node)
            case Call("is.na", (inner,)):
                return self.column(inner).missing.astype(float)
            case Call(function, (inner,)) if function in functions.DATE_PARTS:
                dates = self._dates(inner)
                months = dates.astype("datetime64[M]").astype(np.int64)
                return np.where(np.isnat(dates), np.nan, functions.DATE_PARTS[function](months))
            case Call(function, operands) if function in functions.NUMERIC:
                return functions.NUMERIC[function](*map(self._operand, operands))
            case Operation((operator,), (operand,)):
                return functions.UNARY[operator](self._operand(operand))
            case Operation(("%in%",), (left, Call("c", options))):
                tests = (self._compare("==", left, option) for option in options)
                return reduce(functions.BINARY["|"], tests)
            case Operation((operator,), (left, right)) if operator in COMPARISONS[:-1]:
                return self._compare(operator, left, right)
            case Operation(operators, (first, *rest)) if operators[0] in functions.BINARY:
                result = self._operand(first)
                for operator, operand in zip(operators, rest, strict=True):
                    result = functions.BINARY[operator](result, self._operand(operand))
                return result
        raise InputError(
            f"'{text(node):.60}' is not a value. Use columns, numbers, arithmetic and comparisons "
            'such as region == "South" or region %in% c("North", "South").'
        )

    def _learned(self, call: Call) -> np.ndarray:
        """New rows lie on top of the fitted ones, and only those teach."""
        teacher, operand = self.fitted or self._unmoved, call.operands[0]
        groups = crossed_codes(map(self._unmoved.column, grouping(call)), self.dataset.rows)
        if call.function == "count":
            known = np.where(teacher.column(operand).missing, np.nan, 1.0)
        else:
            known = teacher.numbers(operand)
        rows = slice(None) if teacher.teaching_rows is None else teacher.teaching_rows
        # An infinite value costs its own row, and must not spoil the others.
        known = np.where(np.isfinite(known), known, np.nan)
        values = known if call.function in functions.STATISTICS else self.numbers(operand)
        return apply_learned(call, values, groups, known[rows], groups[-len(known) :][rows])

    def _operand(self, node: Node) -> np.ndarray:
        return self._compute(node) if isinstance(node, Literal) else self.numbers(node)

    def _compare(self, operator: str, left: Node, right: Node) -> np.ndarray:
        test = functions.BINARY[operator]
        if _is_text(left) and not _is_text(right):
            mirrored = operator.translate(str.maketrans("<>", "><"))
            return self._compare(mirrored, right, left)
        column = self.column(left)
        if column.kind == "date":
            return test(_seconds(column.values), _seconds(self._dates(right)))
        if column.kind == "category" and _is_text(right):
            codes = np.where(column.missing, np.nan, column.values)
            return test(codes, level_named(column, text(left), _constant(right)))
        if column.kind == "category" and operator in ("==", "!="):
            other = self.column(right)
            if other.kind == "category":
                position = {level: code for code, level in enumerate(other.levels)}
                recoded = np.array([*(position.get(n, -1) for n in column.levels), np.nan])
                return test(recoded[column.values], np.where(other.missing, np.nan, other.values))
        if _is_text(right):
            raise InputError(f"{text(left)} holds numbers. Compare it without quotes.")
        return test(numbers_of(column, text(left)), self._operand(right))

    def _dates(self, node: Node) -> np.ndarray:
        if _is_text(node):
            return _date(str(_constant(node)))
        column = self.column(node)
        if column.kind != "date":
            raise InputError(
                f'{text(node)} is not a date. Write a date in quotes, as "2020-01-31" or '
                '"2020Q1", or take year() of a date column.'
            )
        return column.values

    def _calendar(self) -> Calendar:
        if self.calendar is None:
            raise InputError("lag(), lead(), diff() and trend() need dates. Set [data] time.")
        if not self.calendar.regular:
            raise InputError(
                "the [data] time column has no regular frequency, so a lag has no meaning. "
                "Use a column that numbers the periods 1, 2, 3."
            )
        return self.calendar

    def _earlier(self, order: Node | None, ahead: bool = False) -> np.ndarray:
        periods = lag_order(order) if order else 1
        return self._calendar().earlier(-periods if ahead else periods)

    def _lagged(self, column: Column, order: Node | None, ahead: bool = False) -> Column:
        return column.gather(self._earlier(order, ahead))


def _is_text(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, str)


def _constant(node: Node) -> float | str:
    match node:
        case Literal(value):
            return value
        case Operation(("-",), (Literal(float(number)),)):
            return -number
    raise InputError(f'{text(node)} is not a level. Write it in quotes: C(region, "South").')


def _breaks(node: Node) -> list[float]:
    parts = children(node) if is_call(node, "c") else ()
    try:
        breaks = [float(_constant(part)) for part in parts]
    except (InputError, ValueError):
        breaks = []
    if not breaks or breaks != sorted(set(breaks)):
        raise InputError("cut() needs a list of rising numbers, as in cut(age, c(25, 40, 65)).")
    return breaks


def _seconds(dates: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(dates), np.nan, dates.astype("datetime64[s]").astype(np.int64))


def _date(spelling: str) -> np.ndarray:
    year, _, quarter = spelling.upper().replace("-Q", "Q").partition("Q")
    iso = f"{year}-{3 * int(quarter) - 2:02}" if quarter in ("1", "2", "3", "4") else spelling
    try:
        if iso[:4].isdigit() and iso[4:5] in ("", "-"):
            return np.asarray(iso, "datetime64[s]")
    except ValueError:
        pass
    raise InputError(f'"{spelling}" is not a date. Write "2020-01-31", "2020-01" or "2020Q1".')

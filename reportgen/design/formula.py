"""R's algebra of terms: `a * b - a:b` to a list of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from reportgen.design.expression import Call, Dot, Literal, Name, Node, Operation, children, text
from reportgen.errors import InputError

MAX_TERMS = 20_000
MAX_LAG = 1_000

FormulaTerm = tuple[Node, ...]
"""Variables that multiply each other."""
_Terms = dict[frozenset[Node], FormulaTerm]


@dataclass(frozen=True)
class Formula:
    outcome: Node
    terms: tuple[FormulaTerm, ...]
    """Main effects first, as in R."""
    intercept: bool

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(chain([self.outcome], *self.terms)))


def sides(node: Node) -> tuple[Node, Node]:
    match node:
        case Operation(("~",), (outcome, right)):
            return outcome, right
    raise InputError('a formula has one "~". Write it as "outcome ~ x1 + x2".')


def expand(outcome: Node, additions: Iterable[Node], dot: Sequence[str]) -> Formula:
    """`additions` are a right-hand side and those that extend it; `dot` is what '.' stands for."""
    expansion = _Expansion(dot)
    terms: _Terms = {}
    for addition in additions:
        expansion.add_to(terms, addition, adding=True)
    return Formula(outcome, tuple(sorted(terms.values(), key=len)), expansion.intercept)


def interacted(node: Node) -> frozenset[Node]:
    """The variables of a focus such as a:b. A focus on one variable has none."""
    is_interaction = isinstance(node, Operation) and node.operators[0] == ":"
    return frozenset(children(node) if is_interaction else ())


def lag_order(node: Node) -> int:
    match node:
        case Literal(float(order)) if order.is_integer() and order <= MAX_LAG:
            return int(order)
    raise InputError(
        f"'{text(node)}' is not a lag here. Use a whole number from 0 to {MAX_LAG:,}, "
        "or a range such as lag(x, 1:4) as a term of its own."
    )


def _limit(count: int) -> None:
    if count > MAX_TERMS:
        raise InputError(f"the formula expands to over {MAX_TERMS:,} terms. Use fewer.")


def _keyed(terms: Iterable[Iterable[Node]]) -> _Terms:
    keyed: _Terms = {}
    for term in terms:
        variables = tuple(dict.fromkeys(term))
        keyed.setdefault(frozenset(variables), variables)
        _limit(len(keyed))
    return keyed


def _interact(left: _Terms, right: _Terms) -> _Terms:
    _limit(len(left) * len(right) // 20)
    return _keyed(a + b for a in left.values() for b in right.values())


def _cross(left: _Terms, right: _Terms) -> _Terms:
    return _keyed(chain(left.values(), right.values(), _interact(left, right).values()))


class _Expansion:
    def __init__(self, dot: Sequence[str]) -> None:
        self.dot = dot
        self.intercept = True

    def add_to(self, terms: _Terms, node: Node, adding: bool) -> None:
        match node:
            case Literal(0.0 | 1.0 as value):
                self.intercept = bool(value) == adding
            case Operation(("+" | "-" as sign,), (operand,)):
                self.add_to(terms, operand, adding == (sign == "+"))
            case Operation(("+" | "-", *_) as signs, operands) if adding:
                for operator, operand in zip(("+", *signs), operands, strict=True):
                    self.add_to(terms, operand, operator == "+")
            case _:
                for key, term in self.terms(node).items():
                    terms.setdefault(key, term) if adding else terms.pop(key, None)
                _limit(len(terms))

    def terms(self, node: Node) -> _Terms:
        match node:
            case Dot():
                return _keyed([Name(name)] for name in self.dot)
            case Call("lag" | "lead" as function, (inner, orders)):
                return _keyed([_shifted(function, inner, order)] for order in _orders(orders))
            case Call("I", (Name() | Call() as inner,)):
                return _keyed([[inner]])
            case Name() | Call():
                return _keyed([[node]])
            case Operation(("+" | "-", *_), _):
                terms: _Terms = {}
                self.add_to(terms, node, adding=True)
                return terms
            case Operation(("^",), (base, power)):
                if _is_arithmetic(base):
                    raise InputError(
                        f"'{text(node):.60}' is not a term. For the power of a sum or a "
                        f"difference, write I({text(node):.60})."
                    )
                return self.power(self.terms(base), power)
            case Operation(operators, (first, *rest)) if set(operators) <= {"*", ":"}:
                terms = self.terms(first)
                for operand in rest:
                    terms = (_cross if "*" in operators else _interact)(terms, self.terms(operand))
                return terms
            case Operation(("|", *_), _):
                raise InputError("'|' is not a formula operator. List fixed effects in 'absorb'.")
            case Literal():
                raise InputError(
                    f"{text(node)} is not a term. Put `backticks` around a column's name, "
                    "and arithmetic inside I()."
                )
        raise InputError(f"'{text(node):.60}' is not a term. Put arithmetic inside I().")

    def power(self, base: _Terms, power: Node) -> _Terms:
        match list(base.values()), power:
            case [(variable,)], _:
                return _keyed([[Call("I", (Operation(("^",), (variable, power)),))]])
            case [_, _, *_], Literal(float(degree)) if degree in range(1, 10):
                terms = base
                for _ in range(int(degree) - 1):
                    terms = _cross(terms, base)
                return terms
        raise InputError(
            "'^' takes one variable to a power, or a sum of terms to a degree from 1 to 9. "
            "Put other arithmetic inside I()."
        )


def _is_arithmetic(node: Node) -> bool:
    """(x - 1)^2 and (x - z)^2 would both expand to x alone; (. - id)^2 is meant as terms."""
    if not isinstance(node, Operation):
        return False
    subtracts = "-" in node.operators and Dot() not in node.operands
    return subtracts or any(isinstance(operand, Literal) for operand in node.operands)


def _orders(node: Node) -> Sequence[int]:
    match node:
        case Operation((":",), (first, last)):
            low, high = sorted((lag_order(first), lag_order(last)))
            return range(low, high + 1)
        case Call("c", operands):
            return [lag_order(operand) for operand in operands]
    return [lag_order(node)]


def _shifted(function: str, node: Node, order: int) -> Node:
    return Call(function, (node, Literal(float(order)))) if order else node

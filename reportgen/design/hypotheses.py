"""A hypothesis about coefficients, as linear restrictions. Nothing in it is evaluated as code.

The names are cut out of the text, and the formula parser reads the arithmetic around them.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.design.expression import Literal, Name, Node, Operation, children, is_call, text
from reportgen.design.parser import parse
from reportgen.errors import InputError, did_you_mean, private
from reportgen.schema.models import INTERCEPT, Term

MOST_CHARACTERS = 2_000
_CONSTANT = ""
_SPELLINGS = str.maketrans("−–＋＊＝，、", "--+*=,,")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.])")
_PART = re.compile(r"`(?:[^`]|``)+`|[^\s`+\-*/^:=,()\[\]<>!&|~−–＋＊＝，、]+")
_POWER = re.compile(r"\s*(?:\^|\*\*)\s*[0-9.]+")
_COLON = re.compile(r"\s*:\s*")
_EXAMPLE = 'Write an equation such as "a + b = 1", and put commas between several.'

Sum = dict[str, float]
"""The multiple of each name, and under `_CONSTANT` a number."""


@dataclass(frozen=True, eq=False)
class Restrictions:
    """matrix @ (the coefficients of `terms`) = values, with no row that the others imply."""

    terms: tuple[str, ...]
    matrix: np.ndarray
    values: np.ndarray


class UnknownCoefficientError(InputError):
    """The model has no such coefficient, though another group's rows may give it one."""

    def __init__(self, message: str, variable_is_known: bool) -> None:
        super().__init__(message)
        self.variable_is_known = variable_is_known


def restrictions(source: str, terms: Sequence[Term]) -> Restrictions:
    """Reads 'a + b = 1', 'a = b = 0' or 'a = 0, b = 0'. A side that stands alone equals zero.

    A category's name stands for each of its coefficients in turn, where it is set to zero.
    """
    if len(source) > MOST_CHARACTERS:
        raise InputError(f"it has over {MOST_CHARACTERS:,} characters. Test fewer terms at once.")
    names = _Names(terms)
    sums: list[Sum] = []
    for equation in _equations(source):
        sides = [_sum(side) for side in equation] + [{}] * (len(equation) == 1)
        for left, right in pairwise(sides):
            sums += names.resolved(_added(left, right, -1.0))
    named = set().union(*sums)
    used = tuple(term.name for term in terms if term.name in named)
    table = np.array([[each.get(name, 0.0) for name in (*used, _CONSTANT)] for each in sums])
    sizes = np.abs(table[table != 0])
    if not ((sizes > 1e-100) & (sizes < 1e100)).all():
        raise InputError("its numbers are too large or too small. Rescale the variables.")
    if not table[:, :-1].any(axis=1).all():
        raise InputError(f"one of its equations says nothing about a coefficient. {_EXAMPLE}")
    table = _independent(table)
    table = _reduced(table) if len(table) > 1 else table
    return Restrictions(used, table[:, :-1], -table[:, -1])


def pieces(source: str) -> Iterator[tuple[bool, str]]:
    """The text in order, each piece with whether it is a coefficient's name."""
    at = 0
    while at < len(source):
        number = _NUMBER.match(source, at)
        end = number.end() if number else _name_end(source, at)
        if number or end > at:
            yield not number, source[at:end]
        else:
            yield False, source[at].translate(_SPELLINGS)
        at = max(end, at + 1)


def terms_named(written: str, terms: Sequence[Term]) -> list[str]:
    """The coefficient of this name, or those of the formula's term of this name."""
    return _Names(terms).find(written)


def _name_end(source: str, at: int) -> int:
    """A name is parts such as x, log(x), x^2 or region[South], joined by colons."""
    if source.startswith("(Intercept)", at):
        return at + len("(Intercept)")
    end = at
    while part := _PART.match(source, at):
        end = _closed(source, part.end(), "()")
        end = power.end() if (power := _POWER.match(source, end)) else end
        end = _level_end(source, end)
        if not (colon := _COLON.match(source, end)):
            break
        at = colon.end()
    return end


def _closed(source: str, at: int, brackets: str) -> int:
    """Past the brackets that open here, if any do."""
    if not source.startswith(brackets[0], at):
        return at
    depth = 0
    for end in range(at, len(source)):
        depth += (source[end] == brackets[0]) - (source[end] == brackets[1])
        if not depth:
            return end + 1
    raise InputError(f"a '{brackets[0]}' is never closed. Check the brackets.")


def _level_end(source: str, at: int) -> int:
    """A band's own name may end in a bracket, as in cut(age, c(25, 40))[(25, 40]]."""
    end = _closed(source, at, "[]")
    while end > at and source[end : end + 1] in ("]", "′"):
        end += 1
    return end


def _equations(source: str) -> list[list[Node]]:
    """The sides of each equation, as trees in which every name is a coefficient's."""
    equations: list[list[str]] = [[""]]
    previous = ""
    for is_name, piece in pieces(source):
        if is_name:
            equations[-1][-1] += " `" + piece.replace("`", "``") + "` "
        elif piece in "<>!":
            raise InputError(f"a test is of equality, and its interval shows the side. {_EXAMPLE}")
        elif piece == ",":
            equations.append([""])
        elif piece != "=":
            equations[-1][-1] += piece
        elif previous != "=":
            equations[-1].append("")
        previous = piece
    try:
        return [[parse(side) for side in sides] for sides in equations]
    except InputError:
        raise InputError(f"it cannot be read. {_EXAMPLE}") from None


def _sum(node: Node) -> Sum:
    match node:
        case Literal(float(value)):
            return {_CONSTANT: value}
        case Name(name):
            return {name: 1.0}
        case Operation(("+" | "-" as sign,), (operand,)):
            return _added({}, _sum(operand), -1.0 if sign == "-" else 1.0)
        case Operation(operators, (first, *rest)) if set(operators) <= set("+-*/"):
            total = _sum(first)
            for operator, operand in zip(operators, rest, strict=True):
                total = _combined(total, operator, _sum(operand))
            return total
    raise InputError(f"it holds more than sums and multiples of coefficients. {_EXAMPLE}")


def _combined(left: Sum, operator: str, right: Sum) -> Sum:
    if operator in "+-":
        return _added(left, right, -1.0 if operator == "-" else 1.0)
    if operator == "*" and left.keys() == {_CONSTANT}:
        left, right = right, left
    if right.keys() != {_CONSTANT}:
        raise InputError(
            "it is not linear in the coefficients. Write an interaction as a:b, and a / b = 2 "
            "as a = 2 * b."
        )
    if operator == "/" and not right[_CONSTANT]:
        raise InputError("it divides by zero. Correct the number.")
    return _added({}, left, right[_CONSTANT] if operator == "*" else 1 / right[_CONSTANT])


def _added(left: Sum, right: Sum, multiple: float) -> Sum:
    return {name: left.get(name, 0.0) + multiple * right.get(name, 0.0) for name in left | right}


def _independent(table: np.ndarray) -> np.ndarray:
    """The rows that earlier ones do not imply. The last column holds the constants."""
    scaled = table / np.abs(table[:, :-1]).max(axis=1, keepdims=True)
    kept = [0]
    for at, row in enumerate(scaled[1:], 1):
        weights = np.linalg.lstsq(scaled[kept, :-1].T, row[:-1])[0]
        implied = weights @ scaled[kept]
        if np.abs(implied - row)[:-1].max() > 1e-10:
            kept.append(at)
        elif not math.isclose(implied[-1], row[-1], abs_tol=1e-10 * np.abs(scaled[:, -1]).max()):
            raise InputError("its equations contradict each other. Remove one.")
    return scaled[kept] if len(kept) > 1 else table[kept]


def _reduced(table: np.ndarray) -> np.ndarray:
    """In reduced row-echelon form, which is the same however a joint hypothesis is written.

    That matters to the jackknife, which takes its degrees of freedom from each row.
    """
    pivots: list[int] = []
    for column in range(table.shape[1] - 1):
        if np.linalg.matrix_rank(table[:, [*pivots, column]]) > len(pivots):
            pivots.append(column)
    return np.linalg.solve(table[:, pivots], table)


class _Names:
    """Finds coefficients however their names are spaced, quoted or ordered."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.by_key: dict[frozenset[tuple[str, str | None]], list[str]] = {}
        for term in terms:
            for key in {
                frozenset((part.text, part.level) for part in term.parts),
                frozenset((part.text, None) for part in term.parts),
            }:
                self.by_key.setdefault(key, []).append(term.name)

    def find(self, written: str) -> list[str]:
        if exact := [term.name for term in self.terms if term.name == written]:
            return exact
        return self.by_key.get(_key(written), [])

    def resolved(self, written: Sum) -> list[Sum]:
        total: Sum = {_CONSTANT: written.get(_CONSTANT, 0.0)}
        names = [name for name in written if name != _CONSTANT]
        for name in names:
            found = self.find(name)
            if not found:
                raise self._unknown(name)
            if len(found) > 1 and (len(names) > 1 or total[_CONSTANT]):
                raise InputError(
                    f"{name} has {len(found)} coefficients. Name one, as in {private(found[0])}, "
                    f'or test them all with "{name} = 0".'
                )
            if len(found) > 1:
                return [{each: written[name]} for each in found]
            total = _added(total, {found[0]: written[name]}, 1.0)
        return [total]

    def _unknown(self, name: str) -> UnknownCoefficientError:
        key = _key(name)
        parts = (part for term in self.terms for part in term.parts)
        if any(part.reference and (part.text, part.reference) in key for part in parts):
            remedy = "That is the reference level, so write 0 for it."
        else:
            remedy = private(did_you_mean(name, (term.name for term in self.terms)))
        variables = frozenset((variable, None) for variable, _ in key)
        return UnknownCoefficientError(
            f"there is no coefficient '{name}'. {remedy}", variables in self.by_key
        )


def _key(written: str) -> frozenset[tuple[str, str | None]]:
    """Each part's variable, spelt as the formula parser would, and its level."""
    if written.strip("()") in (INTERCEPT, "_cons"):
        return frozenset()
    return frozenset(_parts(written))


def _parts(written: str) -> Iterable[tuple[str, str | None]]:
    at = 0
    while part := _PART.match(written, at):
        end = _closed(written, part.end(), "()")
        end = power.end() if (power := _POWER.match(written, end)) else end
        stop = _level_end(written, end)
        level = written[end + 1 : stop - 1].strip().strip("\"'") if stop > end else None
        yield _spelt(written[at:end]), level
        colon = _COLON.match(written, stop)
        at = colon.end() if colon else len(written)


def _spelt(variable: str) -> str:
    """C(x) is x, and x^2 is I(x^2), as the table of coefficients has them."""
    try:
        node = parse(variable)
    except InputError:
        return variable
    if is_call(node, "C"):
        return text(children(node)[0])
    return f"I({text(node)})" if isinstance(node, Operation) else text(node)

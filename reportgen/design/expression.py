"""The syntax tree of formulas, filters and derived variables, and its text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from reportgen.schema.models import Part


@dataclass(frozen=True)
class Literal:
    value: float | str


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Dot:
    pass


@dataclass(frozen=True)
class Call:
    function: str
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Operation:
    """A run of operators of one precedence, kept flat so that 5,000 terms do not recurse.

    With one operand it is a prefix operator.
    """

    operators: tuple[str, ...]
    operands: tuple["Node", ...]

    @property
    def precedence(self) -> int:
        return (PREFIX if len(self.operands) == 1 else INFIX)[self.operators[0]]


Node = Literal | Name | Dot | Call | Operation

CROSS = ":"
"""The function of a crossed factor, such as origin:year. No formula can call it."""
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "%in%")
# R's precedence.
INFIX = {"~": 1, "|": 2, "&": 3, **dict.fromkeys(COMPARISONS, 5)}
INFIX |= {"+": 6, "-": 6, "*": 7, "/": 7, ":": 8, "^": 10}
PREFIX = {"!": 4, "-": 9, "+": 9}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_READABLE = {"*": "×", "-": "−", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "%in%": "∈"}


def children(node: Node) -> tuple[Node, ...]:
    return node.operands if isinstance(node, Call | Operation) else ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def names_in(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(n.name for n in walk(node) if isinstance(n, Name)))


def is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def grouping(call: Call) -> tuple[Node, ...]:
    """The variables of `by = …`, which the parser keeps as a last operand."""
    return children(call.operands[-1]) if is_call(call.operands[-1], "by") else ()


def quoted(name: str) -> str:
    """A column's name as a formula must spell it."""
    plain = re.fullmatch(r"[^\W\d][\w.]*", name) and name not in ("and", "or", "not", "in")
    return name if plain else "`" + name.replace("`", "``") + "`"


def text(node: Node, spell: Callable[[str], str] = str) -> str:
    match node:
        case Name(name):
            return spell(name)
        case Literal(value):
            return f'"{value}"' if isinstance(value, str) else f"{value:.15g}"
        case Call("by", groups):
            return f"by = {text(Call('c', groups) if len(groups) > 1 else groups[0], spell)}"
        case Call(function, operands) if function == CROSS:
            return ":".join(text(operand, spell) for operand in operands)
        case Call(function, operands):
            return f"{function}({', '.join(text(operand, spell) for operand in operands)})"
        case Operation():
            return _joined(node, lambda operand: text(operand, spell), {})
    return "."


def part(node: Node, level: str | None = None, reference: str | None = None) -> Part:
    columns = names_in(node)
    return Part(text(node), _pattern(node, columns), columns, level, reference)


def _joined(node: Operation, show: Callable[[Node], str], symbols: dict[str, str]) -> str:
    shown = [
        f"({show(operand)})"
        if isinstance(operand, Operation) and operand.precedence <= node.precedence
        else show(operand)
        for operand in node.operands
    ]
    operators = [symbols.get(operator, operator) for operator in node.operators]
    if len(shown) == 1:
        return operators[0] + shown[0]
    gap = "" if node.operators[0] in "^:" else " "
    rest = (gap + op + gap + operand for op, operand in zip(operators, shown[1:], strict=True))
    return shown[0] + "".join(rest)


def _pattern(node: Node, columns: tuple[str, ...]) -> str:
    def show(operand: Node) -> str:
        return _pattern(operand, columns)

    def grouped(operand: Node) -> str:
        return f"({show(operand)})" if isinstance(operand, Operation) else show(operand)

    match node:
        case Name(name):
            return f"{{{columns.index(name)}}}"
        case Call("I" | "C" | "cut", (inner, *_)):
            return show(inner)
        case Call("lag", (inner, Literal(float(periods)))):
            return f"{grouped(inner)} (t−{periods:g})"
        case Call("lead", (inner, Literal(float(periods)))):
            return f"{grouped(inner)} (t+{periods:g})"
        case Call("by", groups):
            return f"by = {' × '.join(map(show, groups))}"
        case Call("diff", (inner,)):
            return f"Δ{grouped(inner)}"
        case Call(function, operands):
            return f"{'' if function == 'c' else function}({', '.join(map(show, operands))})"
        case Operation(("^",), (base, Literal(float(power)))) if power.is_integer():
            return grouped(base) + f"{power:.0f}".translate(_SUPERSCRIPTS)
        case Operation():
            return _joined(node, show, _READABLE)
    return text(node).replace("{", "{{").replace("}", "}}")

"""The groups that `absorb` and `cluster` name: a column, or several that are crossed."""

import re
from collections.abc import Iterator

from reportgen.design.expression import CROSS, Call, Name, Node, Operation, names_in, text
from reportgen.design.scope import Scope
from reportgen.errors import InputError

_STATA_CROSS = re.compile(r"""(`[^`]*`|"[^"]*"|'[^']*')|#+""")
_CROSSING = {":", "^", "*"}


def factor(scope: Scope, source: str) -> Node:
    """a:b, a^b, a*b and a#b all mean a group for each combination of values.

    Such a factor becomes a derived variable named a:b, in the order that it was first written.
    """
    if source in scope.names:
        return Name(source)
    node = scope.expression(_STATA_CROSS.sub(lambda found: found[1] or ":", source))
    parts = tuple(dict.fromkeys(_crossed(node, source)))
    if len(parts) == 1:
        return parts[0]
    for name, known in scope.derived.items():
        if isinstance(known, Call) and known.function == CROSS and {*known.operands} == {*parts}:
            return Name(name)
    crossed = Call(CROSS, parts)
    name = text(crossed)
    while name in scope.names:
        name += "′"
    scope.derived[name] = crossed
    return Name(name)


def cluster_name(scope: Scope, source: str) -> str:
    """Clusters are known by name, so any expression but a crossing must be in [variables]."""
    node = factor(scope, source)
    if not isinstance(node, Name):
        raise InputError(f"the cluster {text(node)} is not a column. Name it in [variables].")
    return node.name


def _crossed(node: Node, source: str) -> Iterator[Node]:
    operators = set(node.operators) if isinstance(node, Operation) else set()
    if operators & {"+", "-", "/"} or not names_in(node):
        raise InputError(
            f'\'{source}\' is not a group. List each factor on its own, as in ["firm", "year"], '
            "cross them as firm:year, or put arithmetic inside I()."
        )
    if isinstance(node, Operation) and operators <= _CROSSING:
        for operand in node.operands:
            yield from _crossed(operand, source)
    else:
        yield node

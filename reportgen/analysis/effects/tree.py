"""How a variable enters an expression, looking through derived variables."""

from collections.abc import Iterator

from reportgen.design.expression import Name, Node, Operation, children, is_call
from reportgen.design.functions import ARITHMETIC, SMOOTH
from reportgen.design.scope import Scope


def unlagged(node: Node) -> Node:
    return unlagged(children(node)[0]) if is_call(node, "lag") else node


class Tree:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def parts(self, node: Node) -> tuple[Node, ...]:
        if isinstance(node, Name) and node.name in self.scope.derived:
            return (self.scope.derived[node.name],)
        return children(node)

    def holds(self, node: Node, target: Node) -> bool:
        return node == target or any(self.holds(part, target) for part in self.parts(node))

    def is_smooth(self, node: Node, target: Node) -> bool:
        """The node has a slope in the target."""
        if self.logs_around(node, target) is not None or not self.holds(node, target):
            return True
        passes = (
            isinstance(node, Name)
            or is_call(node, "I", *SMOOTH)
            or (isinstance(node, Operation) and node.operators[0] in ARITHMETIC)
        )
        return passes and all(self.is_smooth(part, target) for part in self.parts(node))

    def is_steep_at_zero(self, node: Node, target: Node) -> bool:
        """The target is under a log or a root, whose slope at zero says nothing about a step."""
        match node:
            case Operation(("^",), (base, power)):
                value = getattr(power, "value", None)
                steep = self.holds(base, target) and not (isinstance(value, float) and value >= 1)
            case _:
                steep = is_call(node, "log", "log1p", "log2", "log10", "sqrt", "asinh")
        inside = (self.is_steep_at_zero(part, target) for part in self.parts(node))
        return node != target and self.holds(node, target) and (steep or any(inside))

    def logs_around(self, node: Node, target: Node) -> int | None:
        """For the target under nothing but lags and natural logs, how many logs."""
        if node == target:
            return 0
        if isinstance(node, Name) or is_call(node, "lag", "log", "I"):
            inner = next((self.logs_around(part, target) for part in self.parts(node)[:1]), None)
            return None if inner is None else inner + is_call(node, "log")
        return None

    def dates(self, node: Node, target: Node, logs: int) -> Iterator[Node]:
        """The outermost nodes that are the target at some date, under so many logs."""
        if self.logs_around(node, target) == logs:
            yield node
        elif not is_call(node, "lag"):
            for part in self.parts(node):
                yield from self.dates(part, target, logs)

    def only_logged(self, node: Node, target: Node) -> bool:
        if self.logs_around(node, target) == 1:
            return True
        return node != target and all(self.only_logged(part, target) for part in self.parts(node))

    def lag(self, node: Node) -> int:
        """How many periods back it reaches."""
        own = getattr(children(node)[1], "value", 0) if is_call(node, "lag") else 0
        return int(own) + max(map(self.lag, self.parts(node)), default=0)

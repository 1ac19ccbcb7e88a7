"""Terms through which a validation fit would know the outcomes of the rows that test it."""

from collections.abc import Iterator
from itertools import chain

from reportgen.design.expression import Call, Name, Node, children, grouping, is_call, text
from reportgen.design.formula import lag_order
from reportgen.design.functions import LEARNED
from reportgen.design.scope import Scope
from reportgen.design.tasks import Task
from reportgen.schema.models import Leak


def find_leak(task: Task, scope: Scope) -> Leak | None:
    """The first such term, or the first that no fold could unlearn if there is one."""
    return min(_leaks(task, scope), key=lambda found: found[1], default=(None,))[0]


def can_relearn(task: Task, scope: Scope) -> bool:
    """Whether nothing would leak if each fold took its statistics from its own training rows."""
    return bool(task.leak) and all(curable for _, curable in _leaks(task, scope))


def _leaks(task: Task, scope: Scope) -> Iterator[tuple[Leak, bool]]:
    outcome = task.formula.outcome
    if not scope.calls(task.variables, "lag", "diff", "lead", *LEARNED):
        return
    own = _columns(outcome, scope)
    others = [node for node in task.variables if node != outcome]
    for node in others if task.absorb else ():
        if scope.calls([node], "lag", "diff") and _columns(node, scope) & own:
            yield Leak(text(node), "absorbed", in_outcome=False), False
    for node in (*others, outcome):
        for call in _calls(node, scope):
            source = _columns(call.operands[0], scope)
            if call.function == "lead":
                if node != outcome and source & own:
                    yield Leak(text(node), "future", in_outcome=False), False
                continue
            # The bounds of assets say nothing of profit / assets, but its group means may.
            is_of_outcome = source & own if grouping(call) else source >= own
            if is_of_outcome and not _is_harmless(call, node, task, scope):
                # A group's mean holds each training row's own outcome, whoever learns it.
                curable = node == outcome or not grouping(call)
                yield Leak(text(node), "statistic", in_outcome=node == outcome), curable
    # A training row's outcome two periods ahead is not yet known when the next row is predicted.
    if _periods_ahead(outcome, scope) > 1:
        yield Leak(text(outcome), "future", in_outcome=True), False


def _columns(node: Node, scope: Scope) -> set[str]:
    """The data's columns that give an expression its values, as against its groups."""
    if isinstance(node, Name):
        return (
            _columns(scope.derived[node.name], scope) if node.name in scope.derived else {node.name}
        )
    parts = () if is_call(node, "by") else children(node)
    return set(chain.from_iterable(_columns(part, scope) for part in parts))


def _calls(node: Node, scope: Scope) -> Iterator[Call]:
    node = scope.definition(node)
    if isinstance(node, Call) and node.function in ("lead", *LEARNED):
        yield node
    for child in children(node):
        yield from _calls(child, scope)


def _is_harmless(call: Call, node: Node, task: Task, scope: Scope) -> bool:
    """A count learns no value, and a shift and scale that the coefficients undo change nothing."""
    if call.function == "count":
        return True
    whole = scope.definition(node)
    whole = scope.definition(children(whole)[0]) if is_call(whole, "lag") else whole
    terms = set(map(frozenset, [(), *task.formula.terms]))
    undone = task.formula.intercept and all(term - {node} in terms for term in terms)
    return call == whole and call.function == "scale" and not grouping(call) and undone


def _periods_ahead(node: Node, scope: Scope) -> int:
    node = scope.definition(node)
    if isinstance(node, Call) and node.function in ("lead", "lag"):
        inner, order = node.operands
        return _periods_ahead(inner, scope) + lag_order(order) * (
            1 if node.function == "lead" else -1
        )
    return max((_periods_ahead(child, scope) for child in children(node)), default=0)

"""One reference level for a category throughout a formula."""

from dataclasses import replace

from reportgen.design.expression import Call, Node, children, is_call
from reportgen.design.formula import FormulaTerm
from reportgen.design.tasks import Task
from reportgen.design.variables import Variables


def with_one_reference(variables: Variables, task: Task) -> Task:
    """In C(sex, ref = "male") + sex:married, the interaction is of that same category.

    Taken as two variables they are collinear, and each coefficient means what the solver leaves.
    A number keeps its own meaning, as in C(year, ref = 2015) + year:state.
    """
    written = task.formula.variables[1:]
    named = {children(n)[0]: n for n in written if is_call(n, "C") and len(children(n)) > 1}
    spelling: dict[Node, Node] = {Call("C", (inner,)): node for inner, node in named.items()}
    for inner in named.keys() & set(written):
        column = variables.column(inner)
        if column.kind == "category":
            spelling[inner] = named[inner]
    if spelling.keys().isdisjoint(written):
        return task

    def respelt(terms: tuple[FormulaTerm, ...]) -> tuple[FormulaTerm, ...]:
        each = (tuple(dict.fromkeys(spelling.get(node, node) for node in term)) for term in terms)
        return tuple({frozenset(term): term for term in each}.values())

    return replace(
        task,
        formula=replace(task.formula, terms=respelt(task.formula.terms)),
        special=respelt(task.special),
        extra=respelt(task.extra),
        treatment=task.treatment and respelt((task.treatment,))[0],
    )

"""The hypotheses of each model, read against its coefficients before anything is fitted."""

from collections.abc import Callable, Sequence

from reportgen.design.hypotheses import Restrictions, UnknownCoefficientError, restrictions
from reportgen.design.scope import Problems
from reportgen.design.tasks import Task
from reportgen.schema.models import Term

Tests = dict[str, Restrictions | None]
"""By the author's text. None where the model's rows lack a level that the text names."""


def read_tests(
    tasks: Sequence[Task], terms: Callable[[Task], Sequence[Term]], in_batch: bool
) -> dict[str, Tests]:
    """By task. One group of a split or of a batch may lack a level that the others have."""
    problems = Problems()
    found: dict[str, Tests] = {}
    for task in tasks:
        found[task.name] = dict.fromkeys(getattr(task.table, "tests", ()))
        for source in found[task.name]:
            table = task.parent or task.name
            with problems.at(f"model '{table}': the test \"{source:.80}\""):
                try:
                    found[task.name][source] = restrictions(source, terms(task))
                except UnknownCoefficientError as error:
                    siblings = [each for each in tasks if (each.parent or each.name) == table]
                    every_term = {term.name: term for s in siblings for term in terms(s)}
                    if not (in_batch and error.variable_is_known):
                        restrictions(source, list(every_term.values()))
    problems.refuse()
    return found

"""Which terms the coefficient tables show, and in what order, as `[table]` asks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.errors import did_you_mean, refuse_all
from reportgen.report.sections.context import Context
from reportgen.schema.models import INTERCEPT, Fit, Term

MOST_UNSELECTED = 20
"""More candidates than this that no model selects are counted in a note, not listed."""


@dataclass(frozen=True)
class TermChoice:
    shown: Sequence[str]
    hidden: dict[str, list[str]]
    """The terms behind each Yes/No row."""
    dropped: Sequence[str]
    unselected: int


class TermIndex:
    """Finds design columns by their own name, their formula term or their one variable."""

    def __init__(self, context: Context) -> None:
        fits = context.analysis.models
        self.names = list(dict.fromkeys(c.term for fit in fits for c in fit.coefficients))
        self._context = context

    @cached_property
    def choices(self) -> dict[str, None]:
        return dict.fromkeys(a for name in self.names for a in _aliases(self._context.term(name)))

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.names:
            for key in set(map(_key, _aliases(self._context.term(name)))):
                by_key.setdefault(key, []).append(name)
        return by_key

    def find(self, *patterns: str) -> list[str]:
        """A pattern that ends in * stands for every name that starts with the rest."""
        found: list[str] = []
        for pattern in patterns:
            if _key(pattern) in self._by_key or not pattern.endswith("*"):
                found += self._by_key.get(_key(pattern), [])
            else:
                starting = (name for name in self.choices if name.startswith(pattern[:-1]))
                matched = {term for name in starting for term in self._by_key[_key(name)]}
                found += [name for name in self.names if name in matched]
        return list(dict.fromkeys(found))


def _aliases(term: Term) -> list[str]:
    """From its narrowest name to its widest."""
    columns = {column for part in term.parts for column in part.columns}
    return [term.name, term.group, *(columns if len(columns) == 1 else ())]


def _key(name: str) -> str:
    """The same for `a:b` and `b : a`, and for `x^2` and `x**2`."""
    return ":".join(sorted(re.sub(r"[\s`]", "", name).replace("**", "^").split(":")))


def names_model(context: Context, name: str, fit: Fit) -> bool:
    """A `[[lasso]]` table's name stands for all its models."""
    return name in (fit.name, fit.source, context.model_label(fit.name))


def check_table_names(*contexts: Context) -> None:
    """Refuse every name in `[table]` that matches no term or model in any of these reports."""
    fits = tuple(fit for context in contexts for fit in context.analysis.models)
    terms = {name: term for context in contexts for name, term in context.analysis.terms.items()}
    analysis = replace(contexts[0].analysis, models=fits, terms=terms)
    _check_names(Context(analysis, contexts[0].spec, contexts[0].say))


def _check_names(context: Context) -> None:
    table, fits = context.spec.table, context.analysis.models
    hidden = [name for names in table.hide.values() for name in names]
    terms = {"keep": table.keep, "drop": table.drop, "order": table.order, "hide": hidden}
    problems = []
    if any(terms.values()):
        index = TermIndex(context)
        if table.drop and fits and not table.hide:
            kept = index.find(*table.keep) if table.keep else index.names
            if kept and set(kept) <= set(index.find(*table.drop)):
                problems.append("table.drop: no term is left to show. Drop fewer.")
        problems += [
            f"table.{key}: no model has the term '{name}'. {_hint(name, index.choices)}"
            for key, names in terms.items()
            for name in names
            if not index.find(name)
        ]
    known = dict.fromkeys(name for fit in fits for name in (fit.source, fit.name))
    for key, lists in (("groups", table.groups.values()), ("rows", table.rows.values())):
        problems += [
            f"table.{key}: there is no model '{name}'. {_hint(name, known)}"
            for names in lists
            for name in names
            if not any(names_model(context, name, fit) for fit in fits)
        ]
    for fit in fits:
        homes = groups_of(context, fit)
        if len(homes) > 1:
            problems.append(
                f"table.groups: '{fit.source}' is in both '{homes[0]}' and '{homes[1]}'. Keep one."
            )
    refuse_all(problems)


def _hint(name: str, choices: Iterable[str]) -> str:
    known = list(choices)
    return did_you_mean(name, known) if known else "Add a [[model]] or [[lasso]], or remove it."


def groups_of(context: Context, fit: Fit) -> list[str]:
    return [
        heading
        for heading, names in context.spec.table.groups.items()
        if any(names_model(context, name, fit) for name in names)
    ]


def choose_terms(context: Context, fits: Sequence[Fit]) -> TermChoice:
    table = context.spec.table
    index = TermIndex(context)
    asked = index.find(*table.order, *table.keep)
    names = _in_order(context, fits, asked)
    hidden = {
        row: [name for name in index.find(*patterns) if name in names]
        for row, patterns in table.hide.items()
    }
    replaced = {name for members in hidden.values() for name in members}
    wanted = set(index.find(*table.keep) if table.keep else names) - set(index.find(*table.drop))
    used = {c.term for fit in fits for c in fit.coefficients if c.status != "zero"}
    shown = [name for name in names if name in wanted and name not in replaced]
    idle = set(shown) - used - set(context.analysis.focus_terms) - set(asked)
    if len(idle) <= MOST_UNSELECTED and any(not fit.traits.refit for fit in fits):
        idle = set()
    return TermChoice(
        shown=[name for name in shown if name not in idle],
        hidden={row: members for row, members in hidden.items() if members},
        dropped=[n for n in names if n not in wanted and n not in replaced and n in used],
        unselected=len(idle),
    )


def _in_order(context: Context, fits: Sequence[Fit], asked: Sequence[str]) -> dict[str, None]:
    """Those asked for, the focus, the rest variable by variable, then the intercept."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(c.term for fit in fits for c in fit.coefficients):
        groups.setdefault(_aliases(context.term(name))[-1], []).append(name)
    names = dict.fromkeys(name for members in groups.values() for name in members)
    rank = {name: i for i, name in enumerate(asked)}
    focus = set(context.analysis.focus_terms)
    return dict.fromkeys(
        sorted(names, key=lambda n: (rank.get(n, len(rank)), n not in focus, n == INTERCEPT))
    )

"""Which terms the coefficient tables show, and in what order, as `[table]` asks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.design.level_order import in_numeric_order
from reportgen.errors import did_you_mean, refuse_all
from reportgen.report.sections.context import Context
from reportgen.schema.models import INTERCEPT, Fit, Term

MOST_UNSELECTED = 20
"""More candidates than this that no model selects are counted in a note, not listed."""


@dataclass(frozen=True)
class TermChoice:
    shown: Sequence[str]
    hidden: dict[str, list[str]]
    """The terms behind each Yes/No row: none where it stands for absorbed effects alone."""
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
    """The name of a table of the spec stands for all its models."""
    return name in (fit.name, context.model_label(fit.name), *wider_names(fit))


def wider_names(fit: Fit) -> list[str]:
    """From the narrowest: 'm [hours, female = 1]', 'm [hours]', 'm [female = 1]', 'm'."""
    names, column = [fit.source], fit.column
    if column and column.by_outcome and column.split:
        names.append(fit.source.removesuffix(f", {column.split} = {column.level}]") + "]")
        names.append(f"{column.table} [{column.split} = {column.level}]")
    return [*names, column.table] if column else names


def absorbed_factors(fits: Iterable[Fit]) -> list[str]:
    return list(dict.fromkeys(f for fit in fits if fit.absorbed for f in fit.absorbed.factors))


def same_name(one: str, other: str) -> bool:
    return _key(one) == _key(other)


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
            and not (key == "hide" and any(same_name(name, f) for f in absorbed_factors(fits)))
        ]
    known = dict.fromkeys(name for fit in fits for name in (*wider_names(fit)[::-1], fit.name))
    panels = {} if isinstance(table.panels, str) else table.panels
    named: dict[str, Mapping[str, Iterable[str]]] = {
        "groups": table.groups,
        "rows": table.rows,
        "panels": panels,
    }
    for key, by_title in named.items():
        problems += [
            f"table.{key}: there is no model '{name}'. {_hint(name, known)}"
            for names in by_title.values()
            for name in names
            if not any(names_model(context, name, fit) for fit in fits)
        ]
    for fit in fits:
        for key, homes in ("groups", groups_of(context, fit)), ("panels", panels_of(context, fit)):
            if len(homes) > 1:
                problems.append(
                    f"table.{key}: '{fit.source}' is in both '{homes[0]}' and '{homes[1]}'. "
                    "Keep one."
                )
        if panels and not panels_of(context, fit):
            problems.append(f"table.panels: '{fit.source}' is in no panel. Add it to one.")
    if table.panels == "split" and not any(fit.column and fit.column.split for fit in fits):
        problems.append(
            "table.panels: no model has a 'split'. Add one, or list each panel's models."
        )
    refuse_all(problems)


def _hint(name: str, choices: Iterable[str]) -> str:
    known = list(choices)
    return did_you_mean(name, known) if known else "Add a [[model]] or [[lasso]], or remove it."


def groups_of(context: Context, fit: Fit) -> list[str]:
    return _homes(context, context.spec.table.groups, fit)


def panels_of(context: Context, fit: Fit) -> list[str]:
    panels = context.spec.table.panels
    return [] if isinstance(panels, str) else _homes(context, panels, fit)


def _homes(context: Context, lists: Mapping[str, Sequence[str]], fit: Fit) -> list[str]:
    return [
        heading
        for heading, names in lists.items()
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
        hidden=hidden,
        dropped=[n for n in names if n not in wanted and n not in replaced and n in used],
        unselected=len(idle),
    )


def _in_order(context: Context, fits: Sequence[Fit], asked: Sequence[str]) -> dict[str, None]:
    """Those asked for, the focus, the rest variable by variable, then the intercept."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(c.term for fit in fits for c in fit.coefficients):
        groups.setdefault(_aliases(context.term(name))[-1], []).append(name)
    names = dict.fromkeys(name for group in groups.values() for name in _by_level(context, group))
    rank = {name: i for i, name in enumerate(asked)}
    focus = set(context.analysis.focus_terms)
    return dict.fromkeys(
        sorted(names, key=lambda n: (rank.get(n, len(rank)), n not in focus, n == INTERCEPT))
    )


def _by_level(context: Context, names: Sequence[str]) -> list[str]:
    """Each term of the formula in turn, with numbered levels in numeric order."""
    terms = [context.term(name) for name in names]
    levels: dict[str, dict[str, None]] = {}
    parts = [part for term in terms for part in term.parts if part.level is not None]
    # A penalised model estimates the others' reference level too, which comes first.
    references = {(part.text, part.reference) for part in parts}
    for part in sorted(parts, key=lambda part: (part.text, part.level) not in references):
        levels.setdefault(part.text, {})[str(part.level)] = None
    rank: dict[tuple[str, str | None], int] = {
        (variable, level): at
        for variable, seen in levels.items()
        for at, level in enumerate(in_numeric_order(list(seen)))
    }
    groups = {group: at for at, group in enumerate(dict.fromkeys(term.group for term in terms))}
    terms.sort(key=lambda t: (groups[t.group], [rank.get((p.text, p.level), 0) for p in t.parts]))
    return [term.name for term in terms]

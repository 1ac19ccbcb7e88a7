"""The rows under a regression table's estimates: what each model holds, and how it fits."""

from collections.abc import Iterable, Iterator, Sequence

from reportgen.report import numbers
from reportgen.report.document import Cell, RowGroup
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.intervals import robust_set_cell
from reportgen.report.sections.table_tests import foot_tests
from reportgen.report.sections.term_choice import (
    TermChoice,
    absorbed_factors,
    names_model,
    same_name,
    wider_names,
)
from reportgen.schema.models import Fit

_Line = tuple[str, list[Cell]]


def foot_groups(
    context: Context, columns: Sequence[Sequence[Fit]], choice: TermChoice
) -> list[RowGroup]:
    fits = [alike[0] for alike in columns]
    settings = [*_contents(context, fits, choice), *_methods(context, fits), *_own(context, fits)]
    statistics = [
        line for name in context.spec.table.statistics for line in _lines(context, name, columns)
    ]
    return [*_block(settings), *_block(statistics), *foot_tests(context, fits, choice.shown)]


def contents_groups(context: Context, fits: Sequence[Fit], choice: TermChoice) -> list[RowGroup]:
    """Only the rows for hidden terms and fixed effects."""
    return _block(_contents(context, fits, choice))


def _block(lines: Iterable[_Line]) -> list[RowGroup]:
    rows = tuple((Cell(name), *row) for name, row in lines if cells.has_text(row))
    return [RowGroup(rows, rule_above=True)] if rows else []


def _contents(context: Context, fits: Sequence[Fit], choice: TermChoice) -> Iterator[_Line]:
    """A factor has one row, whether a model absorbs it or has its dummies hidden."""
    factors = absorbed_factors(fits)
    titles = {f: context.say("coefficients.fixed_effects", name=context.label(f)) for f in factors}
    for row, members in choice.hidden.items():
        patterns = context.spec.table.hide[row]
        groups = {context.term(name).group for name in members if _is_dummy(context, name)}
        own = [
            factor
            for factor in factors
            if any(same_name(factor, name) for name in (*patterns, *groups))
            or titles.get(factor) == context.label(row)
        ]
        others = [n for n in members if not any(same_name(context.term(n).group, f) for f in own)]
        if len(own) == 1 and not others and own[0] in titles:
            if row not in patterns:
                titles[own[0]] = context.label(row)
        elif members or own:
            yield context.label(row), [_holds(context, fit, others, own) for fit in fits]
            titles = {factor: title for factor, title in titles.items() if factor not in own}
    for factor, title in titles.items():
        yield title, [_holds(context, fit, [], [factor]) for fit in fits]


def _is_dummy(context: Context, name: str) -> bool:
    parts = context.term(name).parts
    return bool(parts) and all(part.level is not None for part in parts)


def _holds(context: Context, fit: Fit, terms: Sequence[str], factors: Sequence[str]) -> Cell:
    """Yes, No, or how many where a model has only some. Collinear ones count as held.

    A model holds a category whole if its own rows have fewer levels than another model's.
    """
    own = {c.term: c.status != "zero" for c in fit.coefficients}
    formula = {context.term(name).group for name in own}
    wanted = [n for n in terms if n in own or context.term(n).group not in formula]
    held = [own.get(name, False) for name in wanted]
    for factor in factors:
        dummies = [
            kept
            for name, kept in own.items()
            if _is_dummy(context, name) and same_name(context.term(name).group, factor)
        ]
        held += [True] if factor in absorbed_factors([fit]) else dummies or [False]
    if 0 < sum(held) < len(held):
        return Cell(context.say("coefficients.some_of", held=sum(held), n=len(held)))
    return Cell(context.say("common.yes" if any(held) else "common.no"))


def _estimator(context: Context, fit: Fit) -> str:
    """One that has no name in the report's language goes by its name in the registry."""
    try:
        name = context.say(f"coefficients.kind.{fit.kind}")
    except KeyError:
        return fit.kind
    if fit.rule is None or fit.traits.family == "gaussian":
        return name
    plain = context.say(f"coefficients.kind.{'logit' if fit.traits.link == 'logit' else 'poisson'}")
    return plain if fit.traits.refit else context.say("common.aside", text=plain, aside=name)


def _methods(context: Context, fits: Sequence[Fit]) -> Iterator[_Line]:
    say = context.say
    if any(
        not (f.traits.least_squares or f.traits.selected or f.traits.penalised)
        or f.traits.link != "identity"
        for f in fits
    ):
        yield say("coefficients.estimator"), [Cell(_estimator(context, fit)) for fit in fits]
    yield say("intervals.row"), [robust_set_cell(context, fit) for fit in fits]
    if any(fit.offset for fit in fits):
        offsets = [context.label(f.offset) if f.offset else say("common.no") for f in fits]
        yield say("coefficients.offset"), [Cell(text) for text in offsets]
    if any(fit.weights for fit in fits):
        weights = [context.label(f.weights) if f.weights else say("common.no") for f in fits]
        yield say("coefficients.weights"), [Cell(text) for text in weights]


def _own(context: Context, fits: Sequence[Fit]) -> Iterator[_Line]:
    """A model's own name counts before the name of its table in the spec."""
    for row, texts in context.spec.table.rows.items():
        line = []
        for fit in fits:
            names = [name for name in texts if names_model(context, name, fit)]
            width = {name: at for at, name in enumerate(wider_names(fit), 1)}
            names.sort(key=lambda name: width.get(name, 0))
            line.append(Cell(texts[names[0]]) if names else BLANK)
        yield row, line


def _lines(context: Context, name: str, columns: Sequence[Sequence[Fit]]) -> Iterator[_Line]:
    if name == "clusters":
        yield from _clusters(context, [alike[0] for alike in columns])
        return
    row, decimals = _statistic(name, columns), context.spec.table.decimals
    if decimals is not None and name == "outcome_mean":
        row = [
            c if c.value is None else Cell(numbers.rounded(c.value, decimals), c.value) for c in row
        ]
    yield context.say(f"common.statistic.{name}"), row


def _clusters(context: Context, fits: Sequence[Fit]) -> Iterator[_Line]:
    errors = [None if fit.no_inference else fit.errors for fit in fits]
    counts = [dict(zip(e.cluster, e.cluster_counts, strict=False)) if e else {} for e in errors]
    for name in cells.distinct(name for each in counts for name in each):
        title = context.say("tables.clusters", name=context.label(name))
        yield title, cells.count_cells(each.get(name) for each in counts)


def _statistic(name: str, columns: Sequence[Sequence[Fit]]) -> list[Cell]:
    fits = [alike[0] for alike in columns]
    match name:
        case "nobs" | "df":
            return cells.count_cells(getattr(fit, name) for fit in fits)
        case "r2" | "adj_r2":
            return cells.fit_r2_cells(fits, name)
        case "within_r2":
            return cells.r2_cells(fit.absorbed.within_r2 if fit.absorbed else None for fit in fits)
        case "pseudo_r2":
            return cells.r2_cells(fit.pseudo_r2 for fit in fits)
        case "outcome_mean":
            return cells.number_cells(fit.outcome_mean for fit in fits)
        case "f":
            return cells.fixed_cells(
                (fit.f_test.statistic if fit.f_test else None for fit in fits), 2
            )
        case "lambda":
            return cells.number_cells(f.lambda_ if f.traits.penalised else None for f in fits)
        case "cv_rmse":
            # Rules that agree on all the rows may differ within folds, and so have no one figure.
            scores = [{fit.cv.rmse if fit.cv else None for fit in alike} for alike in columns]
            return cells.number_cells((s.pop() if len(s) == 1 else None for s in scores), 4)
        case _:
            return cells.criterion_cells(getattr(fit, name) for fit in fits)

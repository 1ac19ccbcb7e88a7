"""The rows under a regression table's estimates: what each model holds, and how it fits."""

from collections.abc import Iterator, Sequence

from reportgen.report.document import Cell, RowGroup
from reportgen.report.sections import cells
from reportgen.report.sections.cells import BLANK
from reportgen.report.sections.context import Context
from reportgen.report.sections.term_choice import TermChoice, names_model
from reportgen.schema.models import Fit

_Line = tuple[str, list[Cell]]


def foot_groups(
    context: Context, columns: Sequence[Sequence[Fit]], choice: TermChoice
) -> list[RowGroup]:
    fits = [alike[0] for alike in columns]
    settings = [*_contents(context, fits, choice), *_methods(context, fits), *_own(context, fits)]
    statistics = [
        (context.say(f"common.statistic.{name}"), _statistic(name, columns))
        for name in context.spec.table.statistics
    ]
    blocks = [
        tuple((Cell(name), *row) for name, row in lines if cells.has_text(row))
        for lines in (settings, statistics)
    ]
    return [RowGroup(rows, rule_above=True) for rows in blocks if rows]


def _contents(context: Context, fits: Sequence[Fit], choice: TermChoice) -> Iterator[_Line]:
    say = context.say
    for row, members in choice.hidden.items():
        yield context.label(row), [_holds(context, fit, set(members)) for fit in fits]
    absorbed = [fit.absorbed.factors if fit.absorbed else () for fit in fits]
    for factor in cells.distinct(factor for factors in absorbed for factor in factors):
        held = (
            factor in own or _has_dummies(context, f, factor)
            for f, own in zip(fits, absorbed, strict=True)
        )
        answers = [Cell(say("common.yes" if yes else "common.no")) for yes in held]
        yield say("coefficients.fixed_effects", name=context.label(factor)), answers


def _has_dummies(context: Context, fit: Fit, factor: str) -> bool:
    terms = (context.term(c.term) for c in fit.coefficients if c.status == "estimated")
    return fit.rule is None and any(t.group == factor and t.parts[0].level for t in terms)


def _holds(context: Context, fit: Fit, members: set[str]) -> Cell:
    """Yes, No, or how many where a model has only some. Collinear ones count as held."""
    held = sum(c.term in members and c.status != "zero" for c in fit.coefficients)
    if 0 < held < len(members):
        return Cell(context.say("coefficients.some_of", held=held, n=len(members)))
    return Cell(context.say("common.yes" if held else "common.no"))


def _estimator(context: Context, fit: Fit) -> str:
    """One that has no name in the report's language goes by its name in the registry."""
    try:
        return context.say(f"coefficients.kind.{fit.kind}")
    except KeyError:
        return fit.kind


def _methods(context: Context, fits: Sequence[Fit]) -> Iterator[_Line]:
    say = context.say
    if any(
        not (f.traits.least_squares or f.traits.selected) or f.traits.link != "identity"
        for f in fits
    ):
        yield say("coefficients.estimator"), [Cell(_estimator(context, fit)) for fit in fits]
    if any(fit.offset for fit in fits):
        offsets = [context.label(f.offset) if f.offset else say("common.no") for f in fits]
        yield say("coefficients.offset"), [Cell(text) for text in offsets]
    if any(fit.weights for fit in fits):
        weights = [context.label(f.weights) if f.weights else say("common.no") for f in fits]
        yield say("coefficients.weights"), [Cell(text) for text in weights]


def _own(context: Context, fits: Sequence[Fit]) -> Iterator[_Line]:
    """A model's own name counts before the name of its `[[lasso]]` table."""
    for row, texts in context.spec.table.rows.items():
        line = []
        for fit in fits:
            names = [name for name in texts if names_model(context, name, fit)]
            line.append(Cell(texts[min(names, key=fit.source.__eq__)]) if names else BLANK)
        yield row, line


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

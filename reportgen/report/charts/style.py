"""What the figures share: each model's look, and sizes that suit their contents."""

from collections.abc import Iterable
from dataclasses import replace

from reportgen.report.chart import GREY, Mark, Style, series_style
from reportgen.report.sections.context import Context
from reportgen.schema.models import Fit

ZERO_ACROSS = Mark("y", 0)
ZERO_UPRIGHT = Mark("x", 0)
REFERENCE = Style(GREY, "dashed", width=0.7)
MOST_ROWS = 40
"""Of named rows in a figure: more would not fit on a page."""
_ONE_LINE = 34
"""Characters of a row's name that fit on one line."""


def model_style(context: Context, name: str) -> Style:
    """The same in every figure. A post-LASSO refit has its LASSO's, with a hollow marker."""
    families = list(dict.fromkeys(map(_family, context.analysis.models)))
    fit = context.fits[name]
    style = series_style(families.index(_family(fit)))
    return replace(style, dash="solid", hollow=fit.traits.refit)


def _family(fit: Fit) -> tuple[str, str | None, float | None] | str:
    return (
        (fit.source, fit.rule, fit.lambda_)
        if fit.traits.penalised or fit.traits.refit
        else fit.name
    )


def rows_height(names: Iterable[str]) -> float:
    """In inches, for named rows. Long names get two lines each while the rows are few."""
    lengths = [sum(1 if character < "\u2e80" else 1.8 for character in name) for name in names]
    if len(lengths) > 20:
        return 0.15 * len(lengths)
    return (0.28 if max(lengths) > _ONE_LINE else 0.19) * (len(lengths) + 0.2)


def same_choices(fits: Iterable[Fit]) -> list[list[Fit]]:
    """Groups of the rules of a LASSO that chose one λ. Any other model is alone in its group."""
    groups: dict[object, list[Fit]] = {}
    for fit in fits:
        key = (fit.source, fit.lambda_) if fit.traits.penalised else fit.name
        groups.setdefault(key, []).append(fit)
    return list(groups.values())

"""An estimate with its standard error, stars and interval, and the notes that explain them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from scipy import special

from reportgen.report import numbers
from reportgen.report.document import Cell, Row
from reportgen.report.sections.cells import BLANK, Column, distinct, p_cells
from reportgen.report.sections.context import Context
from reportgen.report.sections.intervals import degrees, missing_error_notes
from reportgen.schema.models import Coefficient, Effect, Errors, Fit, HypothesisTest

Estimate = Coefficient | Effect
_NAMED_ERRORS = ("classical", "HAC", "cluster")


@dataclass(frozen=True)
class Shown:
    estimate: Cell = BLANK
    error: Cell = BLANK
    interval: Cell = BLANK


def show(context: Context, item: Estimate | None, least_places: int = 0) -> Shown:
    """All three to the same places. None, for a term that a model lacks, is blank."""
    if item is None:
        return Shown()
    if isinstance(item, Coefficient) and item.status == "zero":
        return Shown(Cell("0", 0.0, style="muted"))
    if item.estimate is None:
        return Shown(Cell(context.say("estimates.omitted"), style="muted"))
    digits, decimals = context.spec.table.digits, context.spec.table.decimals
    places = max(numbers.estimate_decimals(item.estimate, item.std_error, digits), least_places)
    # An estimate that is clearly negative keeps its sign, even where it rounds to zero.
    is_negative = item.ci_high is not None and item.ci_high < 0

    def cell(value: float | None) -> Cell:
        if value is None:
            return BLANK
        if decimals is None:
            return Cell(numbers.fixed(value, places, digits), value)
        return Cell(numbers.rounded(value, decimals, is_negative), value)

    interval = BLANK
    if item.ci_low is not None and item.ci_high is not None:
        text = f"[{cell(item.ci_low).text}, {cell(item.ci_high).text}]"
        interval = Cell(text, exact={"ci": (item.ci_low, item.ci_high)})
    return Shown(cell(item.estimate), cell(item.std_error), interval)


def stacked_rows(context: Context, name: Cell, items: Sequence[Estimate | None]) -> tuple[Row, ...]:
    """A row of starred estimates, above a row of their standard errors if there are any."""
    pairs = [_stacked(context, item) for item in items]
    estimates = (name, *(estimate for estimate, _ in pairs))
    errors = (BLANK, *(error for _, error in pairs))
    return (estimates, errors) if any(cell.text for cell in errors) else (estimates,)


def _stacked(context: Context, item: Estimate | None) -> tuple[Cell, Cell]:
    shown = show(context, item)
    if item is None or item.estimate is None or item.std_error is None:
        return shown.estimate, BLANK
    alternatives = {"ci": shown.interval.text} if shown.interval.text else {}
    exact = dict(shown.interval.exact)
    stars = ""
    if item.p_value is not None:
        stars = "*" * sum(item.p_value < level for level in context.spec.table.stars)
        alternatives["p"] = f"({numbers.p_value(item.p_value)})"
        exact["p"] = (item.p_value,)
    if isinstance(item, Coefficient) and item.statistic is not None:
        exact["t"] = (item.statistic,)
    elif item.std_error and not (isinstance(item, Effect) and item.response == "percent"):
        # The jackknife's statistic has a scale, which an effect keeps only in its p-value.
        size = abs(item.estimate) / item.std_error
        if item.df and item.p_value:
            size = -float(special.stdtrit(item.df, item.p_value / 2))
        exact["t"] = (math.copysign(size, item.estimate),)
    if "t" in exact:
        alternatives["t"] = f"({numbers.fixed(exact['t'][0], 2)})"
    error = replace(
        shown.error, text=f"({shown.error.text})", alternatives=alternatives, exact=exact
    )
    return replace(shown.estimate, mark=stars), error


def estimate_columns(
    context: Context, items: Sequence[Estimate], least_places: Iterable[int] = ()
) -> list[Column]:
    """Estimate, standard error, interval and p-value, side by side."""
    say = context.say
    shown = [
        show(context, *pair) for pair in zip(items, least_places or [0] * len(items), strict=True)
    ]
    return [
        Column(say("common.heading.estimate"), [each.estimate for each in shown]),
        Column(say("common.heading.se"), [each.error for each in shown]),
        Column(say("common.heading.interval"), [each.interval for each in shown], align="c"),
        Column(say("common.heading.p"), p_cells(item.p_value for item in items)),
    ]


def errors_label(context: Context, errors: Errors) -> str:
    """'Robust (HC1)' or 'Clustered by firm (500 clusters)', to follow a colon or stand alone."""
    say = context.say
    if errors.cluster:
        factors = context.labels(errors.cluster)
        for i, clusters in enumerate(errors.cluster_counts):
            factors[i] = say("estimates.clusters", name=factors[i], n=clusters)
        key = "jackknife_by" if errors.kind == "jackknife" else "clustered_by"
        return say(f"estimates.errors.{key}", factors=factors)
    if errors.kind == "jackknife":
        return say("estimates.errors.jackknife")
    if errors.kind == "EWC":
        return say("estimates.errors.EWC", n=int(errors.df or 0))
    if errors.kind == "HAC" and errors.lags is not None:
        return say("estimates.errors.HAC_lags", n=errors.lags)
    if errors.kind.startswith("HC"):
        return say("estimates.errors.robust", kind=errors.kind)
    return say(f"estimates.errors.{errors.kind}") if errors.kind in _NAMED_ERRORS else errors.kind


def errors_note(context: Context, fits: Sequence[Fit], key: str = "plain") -> str:
    """Names the standard errors of `fits`, model by model where they differ."""
    say = context.say
    users: dict[str, list[str]] = {}
    for fit in fits:
        if fit.errors and not fit.no_inference:
            label = errors_label(context, fit.errors)
            users.setdefault(label, []).append(context.quoted(fit.name))
    if not users:
        return ""
    *rare, usual = sorted(users, key=lambda label: len(users[label]))
    kinds = [
        say("estimates.errors_of", errors=label, models=say.listed(users[label], most=len(fits)))
        for label in rare
    ]
    if rare:
        others = say("estimates.others") if len(users[usual]) > 1 else users[usual][0]
        usual = say("estimates.errors_of", errors=usual, models=others)
    kinds.append(usual)
    return say(f"estimates.errors_note.{key}", errors=say("common.semicolon").join(kinds))


def stacked_note(context: Context, fits: Sequence[Fit]) -> str:
    """For a table made of `stacked_rows`."""
    errors = errors_note(context, fits, "stacked")
    return context.say.sentences(errors, stars_key(context)) if errors else ""


def stars_key(context: Context) -> str:
    levels = context.spec.table.stars
    if not levels:
        return ""
    stars = ["*" * n + f"\xa0p\xa0<\xa0{level:g}" for n, level in enumerate(levels, 1)]
    return context.say("estimates.stars", levels=context.say("common.comma").join(stars))


def no_inference_notes(context: Context, fits: Sequence[Fit]) -> list[str]:
    """Why some of `fits` have no standard errors."""
    reasons = [
        context.say(
            f"estimates.no_inference.{reason}",
            models=[context.quoted(fit.name) for fit in fits if fit.no_inference == reason],
        )
        for reason in distinct(fit.no_inference or "" for fit in fits)
    ]
    return [*reasons, *missing_error_notes(context, fits)]


def statistic_label(test: HypothesisTest) -> str:
    """'F(2, 1,875)' would be ambiguous, so degrees of freedom have no thousands separator."""
    symbol = {"F": "F", "chi2": "χ²", "tau": "τ"}[test.distribution]
    return f"{symbol}({', '.join(map(degrees, test.df))})" if test.df else symbol

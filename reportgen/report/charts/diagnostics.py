"""A model's residuals against its fit, against the normal distribution and against leverage."""

import math

from reportgen.report.chart import INK, TEXT_WIDTH, Axis, Chart, Line, Panel, Points, Style
from reportgen.report.charts.style import REFERENCE, ZERO_ACROSS, model_style
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.models import Fit


def residual_figure(context: Context, fit: Fit) -> Figure | None:
    sample = fit.diagnostics.residuals if fit.diagnostics else None
    residuals = list(filter(math.isfinite, sample.standardised)) if sample else []
    if sample is None or not residuals:
        return None
    say = context.say
    style = Style(model_style(context, fit.name).colour)
    normal = sample.normal_quantiles
    diagonal = (min(normal, default=None), max(normal, default=None))
    contents = {
        "fitted": (
            Points(sample.fitted, sample.standardised, style, cloud=True),
            ZERO_ACROSS,
            Line(sample.binned_fitted, sample.binned_residual, Style(INK, width=1)),
        ),
        "normal": (
            Points(normal, sample.residual_quantiles, style, cloud=True),
            Line(diagonal, diagonal, REFERENCE),
        ),
        "leverage": (Points(sample.leverage, sample.standardised, style, cloud=True), ZERO_ACROSS),
    }
    panels = tuple(
        Panel(
            Axis(say(f"figures.residuals.{name}.axis")),
            Axis(say("figures.residuals.axis")),
            layers,
            say(f"figures.residuals.{name}.title"),
        )
        for name, layers in contents.items()
    )
    notes = [say("figures.residuals.note")]
    if len(sample.fitted) < sample.rows:
        notes.append(say("figures.residuals.sampled", shown=len(sample.fitted), n=sample.rows))
    model = context.quoted(fit.name)
    return Figure(
        f"figure-residuals-{list(context.fits).index(fit.name) + 1}",
        say("figures.residuals.caption", model=model),
        say(
            "figures.residuals.alt",
            model=model,
            low=min(residuals),
            high=max(residuals),
            leverage=max(sample.leverage),
        ),
        Chart(TEXT_WIDTH, 2.4, panels, 3, "y"),
        tuple(notes),
    )

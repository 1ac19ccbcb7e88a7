"""Predicted probabilities against the shares observed, on rows that the fit did not see."""

import numpy as np
from scipy.special import ndtri

from reportgen.report.chart import Axis, Band, Chart, Line, Panel, Points
from reportgen.report.charts.style import REFERENCE, model_style
from reportgen.report.document import Figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import Fit


def calibration_figure(context: Context, fit: Fit, figure_id: str) -> Figure | None:
    bins = fit.cv.calibration if fit.cv else ()
    if len(bins) < 3:
        return None
    say, style = context.say, model_style(context, fit.name)
    predicted, observed, rows = np.array([(b.predicted, b.observed, b.rows) for b in bins]).T
    margin = -ndtri(LEVEL / 2) * np.sqrt(predicted * (1 - predicted) / rows)
    low, high = (predicted - margin).clip(0), (predicted + margin).clip(max=1)
    top = min(1.05 * float(max(high.max(), observed.max())), 1.0)
    x = tuple(predicted.tolist())
    layers = (
        Band(x, tuple(low.tolist()), tuple(high.tolist())),
        Line((0.0, top), (0.0, top), REFERENCE),
        Points(x, tuple(observed.tolist()), style),
    )
    limits = (-0.02 * top, 1.02 * top)
    panel = Panel(
        Axis(say("figures.calibration.predicted"), limits=limits),
        Axis(say("figures.calibration.observed"), limits=limits),
        layers,
    )
    worst = bins[int(np.abs(observed - predicted).argmax())]
    return Figure(
        figure_id,
        say("figures.calibration.caption", model=context.model_label(fit.name)),
        say("figures.calibration.alt", predicted=worst.predicted, observed=worst.observed),
        Chart(4.2, 3.4, (panel,)),
        (say("figures.calibration.note", n=len(bins), level=1 - LEVEL),),
    )

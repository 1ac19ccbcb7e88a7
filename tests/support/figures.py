"""Small analyses for the figure builders, and ways to look inside a chart."""

import numpy as np
import pandas as pd

import reportgen
from reportgen.report.language import Language
from reportgen.report.sections.context import Context
from reportgen.spec import Spec


def simulated(rows=200, columns=6, seed=0):
    """y depends on x0, x1 and x2 alone."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    frame["y"] = 10 + frame.x0 + 0.5 * frame.x1 - 0.3 * frame.x2 + rng.normal(size=rows)
    return frame


def models(**formulas):
    return [{"name": name, "formula": formula} for name, formula in formulas.items()]


def context_of(frame, **settings):
    spec = Spec.model_validate(settings)
    return Context(reportgen.run(spec, data=frame).analysis, spec, Language(spec.language))


def layers(panel, kind):
    return [layer for layer in panel.layers if isinstance(layer, kind)]


def named(panel, kind):
    return {layer.label: layer for layer in layers(panel, kind) if layer.label}

"""Findings of an analysis of generated columns, with their sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.pipeline.build import build_report
from reportgen.report.language import Language
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import finding_message
from reportgen.spec.load import parse_spec


@dataclass
class Found:
    context: Context
    messages: dict

    @property
    def analysis(self):
        return self.context.analysis

    @property
    def warnings(self):
        return [f.code for f in self.analysis.findings if f.severity == "warning"]

    def __contains__(self, code):
        return code in self.messages

    def __getitem__(self, code):
        """The values of the one finding with this code."""
        (finding,) = (f for f in self.analysis.findings if f.code == code)
        return finding.values


def found(columns, *models, **content):
    """Models, as formulas or tables, are named A, B, ... Each finding is put in both languages."""
    tables = [
        {"name": name, **({"formula": model} if isinstance(model, str) else model)}
        for name, model in zip("ABCDEFGH", models, strict=False)
    ]
    spec = parse_spec({"model": tables, **content})
    analysis = build_report(spec, pd.DataFrame(columns)).analysis
    english, japanese = (Context(analysis, spec, Language(code)) for code in ("en", "ja"))
    messages = {}
    for finding in analysis.findings:
        messages.setdefault(finding.code, finding_message(finding, english))
        assert finding_message(finding, japanese).endswith("。")
        for context in (english, japanese):
            assert "None" not in finding_message(finding, context).removeprefix("None of")
    return Found(english, messages)


def draws(count, rows, seed=1):
    """`count` independent standard normal columns."""
    return np.random.default_rng(seed).normal(size=(count, rows))

"""Labels that would otherwise show the program's own notation."""

from types import SimpleNamespace

from support.figures import context_of, models, simulated

from reportgen.report.sections.estimates import statistic_label


def test_the_trend_is_not_shown_as_its_formula():
    frame = simulated(60).assign(year=range(1941, 2001))
    context = context_of(frame, data={"time": "year"}, model=models(A="y ~ x0 + trend()"))
    assert context.label("trend()") == "Time trend"


def test_estimated_degrees_of_freedom_are_rounded():
    test = SimpleNamespace(distribution="F", df=(1, 1140.909597))
    assert statistic_label(test) == "F(1, 1141)"

"""A time trend has a name for readers."""

from support.figures import context_of, models, simulated


def test_the_trend_is_not_shown_as_its_formula():
    frame = simulated(60).assign(year=range(1941, 2001))
    context = context_of(frame, data={"time": "year"}, model=models(A="y ~ x0 + trend()"))
    assert context.label("trend()") == "Time trend"

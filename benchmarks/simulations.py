"""Seeded simulations of how often reportgen's intervals, verdicts and warnings are right.

    python benchmarks/simulations.py [--trials 1000] [STUDY...]

Each trial draws data from a known truth and analyses it as a report would. Prints Markdown.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy.signal import lfilter

from reportgen.pipeline.build import build_report
from reportgen.schema.analysis import LEVEL, Analysis
from reportgen.schema.models import Fit
from reportgen.spec.load import parse_spec

EFFECT = 0.5
"""The true coefficient of x, wherever there is one."""
INTERVALS_ONLY = {"focus": [], "validation": {"folds": 3}}
"""Saves work that no interval depends on."""
Trial = Callable[[Generator], dict[str, bool]]
"""Draws one data set and says which of its named events happened."""
Drawn = tuple[dict[str, Any], dict[str, Any], dict[str, str]]
"""Columns in which x has no effect on y yet, the model's keys, and those of [data]."""


def analysed(columns: dict[str, Any], **content: Any) -> Analysis:
    spec = parse_spec(content)
    return build_report(spec, pd.DataFrame(columns)).analysis


def covers(fit: Fit) -> bool:
    x = next(coefficient for coefficient in fit.coefficients if coefficient.term == "x")
    return x.ci_low <= EFFECT <= x.ci_high


def coverage(columns: dict[str, Any], models: dict[str, dict], **content: Any) -> dict[str, bool]:
    tables = [{"name": name, "formula": "y ~ x", **keys} for name, keys in models.items()]
    analysis = analysed(columns, model=tables, **content, **INTERVALS_ONLY)
    return {fit.name: covers(fit) for fit in analysis.models}


def warns(analysis: Analysis) -> bool:
    return any(finding.severity == "warning" for finding in analysis.findings)


def autoregressive(random: Generator, rows: int, persistence: float = 0.5) -> np.ndarray:
    return lfilter([1], [1, -persistence], random.normal(size=rows + 50))[50:]


def candidates(random: Generator, rows: int, count: int) -> dict[str, np.ndarray]:
    return {f"w{i}": column for i, column in enumerate(random.normal(size=(count, rows)))}


def constant_variance(random: Generator) -> dict[str, bool]:
    x, error = random.normal(size=(2, 30))
    models = {"classical; 30 rows, constant variance": {"se": "classical"}}
    return coverage({"x": x, "y": EFFECT * x + error}, models)


def unequal_variance(random: Generator) -> dict[str, bool]:
    x, error = random.normal(size=(2, 200))
    variance = 0.5 + x**2
    models = {
        f"{kind}; 200 rows, heteroskedastic": {"se": kind} for kind in ("HC0", "HC1", "HC2", "HC3")
    }
    models["HC1 with weights; same data"] = {"weights": "w", "se": "HC1"}
    models["classical (the wrong choice); same data"] = {"se": "classical"}
    return coverage({"x": x, "y": EFFECT * x + error * variance**0.5, "w": 1 / variance}, models)


def clustered(groups: int) -> Trial:
    def trial(random: Generator) -> dict[str, bool]:
        group = np.arange(groups).repeat(10)
        x, error = random.normal(size=(2, groups))[:, group] + random.normal(size=(2, len(group)))
        models = {
            f"cluster; {groups} clusters of 10": {"se": "cluster"},
            f"cluster with fixed effects; {groups} clusters of 10": {
                "se": "cluster",
                "absorb": "g",
            },
        }
        return coverage({"g": group, "x": x, "y": EFFECT * x + error}, models, data={"unit": "g"})

    return trial


def two_way(random: Generator) -> dict[str, bool]:
    firm, year = np.divmod(np.arange(40 * 30), 30)
    shared = random.normal(size=(2, 40))[:, firm] + random.normal(size=(2, 30))[:, year]
    x, error = shared + random.normal(size=shared.shape)
    models = {"two-way cluster; 40 × 30": {"se": "cluster", "cluster": ["firm", "year"]}}
    return coverage({"firm": firm, "year": year, "x": x, "y": EFFECT * x + error}, models)


def serially_correlated(random: Generator) -> dict[str, bool]:
    x, error = autoregressive(random, 300), autoregressive(random, 300)
    models = {
        "HAC; 300 periods, AR(1) of 0.5": {"se": "HAC"},
        "HC1 (the wrong choice); same data": {"se": "HC1"},
    }
    columns = {"t": np.arange(300), "x": x, "y": EFFECT * x + error}
    return coverage(columns, models, data={"time": "t"})


def other_families(random: Generator) -> dict[str, bool]:
    z, shock, error = random.normal(size=(3, 500))
    x = 0.6 * z + 0.8 * shock
    columns = {
        "x": x,
        "z": z,
        "y": EFFECT * x + shock + error,
        "logistic": (EFFECT * x + random.logistic(size=500) > 0).astype(int),
        "normal": (EFFECT * x + error > 0).astype(int),
        "count": random.poisson(np.exp(EFFECT * x) * random.gamma(2, 0.5, 500)),
    }
    models = {
        "2SLS; 500 rows, a strong instrument": {"endogenous": "x", "instruments": "z"},
        "logit; 500 rows": {"kind": "logit", "formula": "logistic ~ x"},
        "probit; 500 rows": {"kind": "probit", "formula": "normal ~ x"},
        "Poisson; 500 rows, overdispersed": {"kind": "poisson", "formula": "count ~ x"},
    }
    return coverage(columns, models, se="HC1")


def headline_holds(columns: dict[str, Any], model: dict[str, Any], **content: Any) -> bool | None:
    """Page one's interval holds the truth. None where it gives none."""
    section = "lasso" if "treatment" in model else "model"
    tables = {section: [{"name": "m", "formula": "y ~ x", **model}]}
    findings = analysed(columns, **tables, **content, purpose="estimate").findings
    effect = next(f.values["effects"][0] for f in findings if "effects" in f.values)
    truth = EFFECT * effect["step"]
    if robust := effect["robust_set"]:
        return any((a or -np.inf) <= truth <= (b or np.inf) for a, b in robust["pieces"])
    return None if effect["ci_low"] is None else effect["ci_low"] <= truth <= effect["ci_high"]


def by_default(name: str, draw: Callable[[Generator], Drawn], usual: str | None = None) -> Trial:
    """Default settings, and beside them the `usual` kind of error on the same data.

    Giving no interval counts as a miss.
    """

    def trial(random: Generator) -> dict[str, bool]:
        columns, model, data = draw(random)
        columns["y"] = columns["y"] + EFFECT * columns["x"]
        found = {name: bool(headline_holds(columns, model, data=data))}
        if usual:
            models = {f"— the same with {usual}": {**model, "se": usual}}
            found |= coverage(columns, models, data=data)
        return found

    return trial


def with_refusals(name: str, draw: Callable[[Generator], Drawn]) -> Trial:
    """For designs on which page one may decline to give an interval."""

    def trial(random: Generator) -> dict[str, bool]:
        columns, model, data = draw(random)
        columns["y"] = columns["y"] + EFFECT * columns["x"]
        holds = headline_holds(columns, model, data=data)
        return {f"{name}: no interval": holds is None, f"{name}: a miss": holds is False}

    return trial


def ordinary(random: Generator) -> Drawn:
    x, y = random.normal(size=(2, 500))
    return {"x": x, "y": y}, {}, {}


def skewed(random: Generator) -> Drawn:
    x = random.lognormal(size=100)
    return {"x": x, "y": x * random.normal(size=100)}, {}, {}


def rare_treatment(random: Generator) -> Drawn:
    return {"x": (np.arange(500) < 4) * 1, "y": random.normal(size=500)}, {}, {}


def matched_pairs(random: Generator) -> Drawn:
    pair, x = np.divmod(np.arange(24), 2)
    return {"pair": pair, "x": x, "y": random.normal(size=24)}, {"absorb": "pair"}, {}


def lopsided_clusters(random: Generator) -> Drawn:
    group = np.arange(10).repeat([4, 4, 6, 6, 10, 10, 20, 30, 60, 150])
    x, y = random.normal(size=(2, 10))[:, group] + random.normal(size=(2, len(group)))
    return {"g": group, "x": x, "y": y}, {"cluster": "g"}, {}


def state_law(treated: int, data: dict[str, str]) -> Callable[[Generator], Drawn]:
    def draw(random: Generator) -> Drawn:
        state, year = np.divmod(np.arange(40 * 12), 12)
        y = np.concatenate([autoregressive(random, 12, 0.8) for _ in range(40)])
        columns = {"state": state, "year": year, "x": (state < treated) * (year > 5) * 1, "y": y}
        return columns, {"absorb": ["year", "state"]}, data

    return draw


def national_regressor(random: Generator) -> Drawn:
    firm, year = np.divmod(np.arange(30 * 12), 12)
    x, shock = random.normal(size=(2, 12))[:, year]
    columns = {"firm": firm, "year": year, "x": x, "y": shock + 2 * random.normal(size=len(x))}
    return columns, {"absorb": "firm"}, {"unit": "firm", "time": "year"}


def one_series(rows: int, persistence: float) -> Callable[[Generator], Drawn]:
    def draw(random: Generator) -> Drawn:
        x, y = (autoregressive(random, rows, persistence) for _ in range(2))
        return {"t": np.arange(rows), "x": x, "y": y}, {}, {"time": "t"}

    return draw


def step_in_series(rows: int, persistence: float) -> Callable[[Generator], Drawn]:
    def draw(random: Generator) -> Drawn:
        t, y = np.arange(rows), autoregressive(random, rows, persistence)
        return {"t": t, "x": (t >= rows // 2) * 1, "y": y}, {}, {"time": "t"}

    return draw


def instrumented(count: int, strength: float) -> Callable[[Generator], Drawn]:
    def draw(random: Generator) -> Drawn:
        columns, (shock, error) = candidates(random, 300, count), random.normal(size=(2, 300))
        model = {"endogenous": "x", "instruments": list(columns)}
        x = sum(columns.values()) * (strength / 300) ** 0.5 + shock
        return columns | {"x": x, "y": shock + error / 2}, model, {}

    return draw


def modest_controls(random: Generator) -> Drawn:
    columns = candidates(random, 400, 20)
    x, y = 0.1 * sum(columns.values()) + random.normal(size=(2, 400))
    return columns | {"x": x, "y": y}, {"formula": "y ~ .", "treatment": "x"}, {}


def joint_test(rows: int, groups: int | None, terms: int, kind: str = "ols") -> Trial:
    """The F test of slopes that are all zero, with default errors. No `groups` is one series."""

    def trial(random: Generator) -> dict[str, bool]:
        if groups:
            group = (
                np.sort(random.integers(groups, size=rows)) if groups < rows else np.arange(rows)
            )
            values = random.normal(size=(terms + 1, groups))[:, group]
            *x, y = values + random.normal(size=values.shape)
        else:
            group = np.arange(rows)
            *x, y = (autoregressive(random, rows) for _ in range(terms + 1))
        columns = {f"w{i}": column for i, column in enumerate(x)}
        model = {"name": "m", "formula": "y ~ " + " + ".join(columns), "kind": kind}
        columns |= {"g": group, "y": (y > 0) * 1 if kind == "logit" else y}
        data = {"unit" if groups else "time": "g"}
        (fit,) = analysed(columns, model=[model], data=data, purpose="estimate", focus=[]).models
        size = (
            f"{groups} {'rows' if groups == rows else 'clusters'}" if groups else f"{rows} periods"
        )
        return {f"{kind}, {terms} slopes, {size}": bool(fit.f_test and fit.f_test.p_value < LEVEL)}

    return trial


def pure_noise(folds: str, rows: int) -> Trial:
    def trial(random: Generator) -> dict[str, bool]:
        columns = {"y": random.normal(size=rows), "t": np.arange(rows)}
        columns |= candidates(random, rows, 10)
        formulas = ("y ~ w0", "y ~ w1", "y ~ w2 + w3", "y ~ w0 + w1 + w2 + w3 + w4")
        analysis = analysed(
            columns,
            data={"time": "t"} if folds == "rolling" else {},
            model=[{"name": formula, "formula": formula} for formula in formulas],
            lasso=[{"formula": "y ~ " + " + ".join(f"w{i}" for i in range(10))}],
        )
        return {f"{folds} folds, {rows} rows": bool(analysis.rankings[0].beats_benchmark)}

    return trial


def one_slope(folds: str, t: float, rows: int = 200) -> Trial:
    """w0 has a slope of `t` standard errors. Its model stands alone, then among four of noise."""

    def trial(random: Generator) -> dict[str, bool]:
        columns = {"t": np.arange(rows), **candidates(random, rows, 5)}
        columns["y"] = t / rows**0.5 * columns["w0"] + random.normal(size=rows)
        data = {"time": "t"} if folds == "rolling" else {}
        found = {}
        for name, count in (("one model", 1), ("best of five", 5)):
            models = [{"name": f"w{i}", "formula": f"y ~ w{i}"} for i in range(count)]
            (ranking,) = analysed(columns, data=data, model=models, focus=[]).rankings
            found[f"{folds} folds, t = {t}, {name}"] = bool(ranking.beats_benchmark)
        return found

    return trial


def well_specified(design: str, rows: int) -> Trial:
    def trial(random: Generator) -> dict[str, bool]:
        x, w, v, error = random.normal(size=(4, rows))
        columns = {"t": np.arange(rows), "g": np.arange(rows) // 5}
        model, data = {"name": "True", "formula": "y ~ x + w + v"}, {}
        if design == "classical errors":
            model["se"] = "classical"
        elif design == "time series":
            x, error, data = (
                autoregressive(random, rows),
                autoregressive(random, rows),
                {"time": "t"},
            )
        elif design == "panel with fixed effects":
            error += random.normal(size=rows)[columns["g"]]
            model["absorb"], data = "g", {"unit": "g"}
        columns |= {"x": x, "w": w, "v": v, "y": EFFECT * x + w - v + error}
        analysis = analysed(columns, model=[model], data=data, focus="x")
        return {f"{design}, {rows:,} rows": warns(analysis)}

    return trial


def trivial_departures(random: Generator, rows: int = 300_000) -> dict[str, bool]:
    """Slight curvature, heteroskedasticity, fat tails and serial correlation, all at once."""
    x = random.normal(size=rows)
    error = lfilter([1], [1, -0.02], random.standard_t(12, rows)) * (1 + 0.02 * x)
    analysis = analysed(
        {"t": np.arange(rows), "x": x, "y": EFFECT * x + 0.015 * x**2 + error},
        model=[{"name": "Nearly true", "formula": "y ~ x", "se": "classical"}],
        data={"time": "t"},
    )
    found = analysis.models[0].diagnostics
    tests = (found.breusch_pagan, found.reset, found.normality, found.serial_correlation)
    return {
        f"{rows:,} rows: all four tests reject": all(test.p_value < LEVEL for test in tests),
        f"{rows:,} rows: any warning": warns(analysis),
    }


def many_controls(rows: int, count: int) -> Trial:
    """Controls that matter much for x and little for y, which one selection step misses."""

    def trial(random: Generator) -> dict[str, bool]:
        controls = candidates(random, rows, count)
        index = np.column_stack(list(controls.values())) @ (1 / np.arange(1, count + 1) ** 2)
        x = 1.5 * index + random.normal(size=rows)
        columns = {**controls, "x": x, "y": EFFECT * x + 0.4 * index + random.normal(size=rows)}
        double = {"name": "Double", "formula": "y ~ .", "treatment": "x"}
        single = {"name": "Naive", "formula": "y ~ .", "keep": "x", "rules": ["plugin"]}
        analysis = analysed(columns, lasso=[double, single], se="HC1", **INTERVALS_ONLY)
        fits = {fit.kind: fit for fit in analysis.models}
        chosen = [c.term for c in fits["lasso"].coefficients[1:] if c.status == "estimated"]
        design = f"{rows} rows, {count} controls"
        naive = {f"naive post-LASSO; {design}": {"formula": "y ~ " + " + ".join(chosen)}}
        valid = {f"double selection; {design}": covers(fits["double_selection"])}
        return valid | coverage(columns, naive, se="HC1")

    return trial


STUDIES: dict[str, tuple[str, float, list[Trial]]] = {
    "headline": (
        "Page one's interval covers",
        1,
        [
            by_default("500 ordinary rows", ordinary, "HC1"),
            by_default("100 rows, a skewed regressor, unequal variances", skewed, "HC1"),
            by_default("4 treated rows of 500", rare_treatment, "HC1"),
            by_default("12 matched pairs", matched_pairs),
            by_default("10 clusters of 4 to 150 rows", lopsided_clusters, "cluster"),
            by_default("3 treated states of 40", state_law(3, {"unit": "state"}), "cluster"),
            by_default("State and year effects, no unit given", state_law(20, {}), "HC1"),
            by_default("A regressor common to all firms, 12 years", national_regressor, "cluster"),
            by_default("Two AR(0.8) series of 200 periods", one_series(200, 0.8), "HAC"),
            by_default("One instrument, F near 4", instrumented(1, 3), "HC1"),
            by_default("Ten instruments, F near 6", instrumented(10, 5), "HC1"),
            by_default("A treatment and 20 modest confounders", modest_controls),
        ],
    ),
    "series": (
        "Share of trials",
        1,
        [
            with_refusals("Two AR(0.5) series of 30 periods", one_series(30, 0.5)),
            with_refusals("Two random walks of 120 periods", one_series(120, 1)),
            with_refusals("A step in an AR(0.5) series of 120", step_in_series(120, 0.5)),
            with_refusals("A step in an AR(0.8) series of 120", step_in_series(120, 0.8)),
            with_refusals("A step in a random walk of 120", step_in_series(120, 1)),
        ],
    ),
    "joint": (
        "A true hypothesis is rejected at 5%",
        1,
        [
            joint_test(40, 40, 5),
            joint_test(200, 200, 20),
            joint_test(200, 10, 3),
            joint_test(400, 20, 5),
            joint_test(400, 20, 10),
            joint_test(500, 50, 10),
            joint_test(400, 20, 5, "logit"),
            joint_test(200, None, 3),
        ],
    ),
    "coverage": (
        "95% interval covers",
        1,
        [
            constant_variance,
            unequal_variance,
            clustered(50),
            clustered(10),
            two_way,
            serially_correlated,
            other_families,
        ],
    ),
    "verdict": (
        "Declared better than the benchmark",
        1,
        [one_slope(folds, t) for folds in ("shuffled", "rolling") for t in (0, 4)],
    ),
    "noise": (
        "Declared better than the benchmark",
        0.5,
        [pure_noise("shuffled", 50), pure_noise("shuffled", 500), pure_noise("rolling", 200)],
    ),
    "warnings": (
        "Any warning",
        1,
        [
            well_specified("default errors", 30),
            well_specified("default errors", 200),
            well_specified("default errors", 5000),
            well_specified("classical errors", 200),
            well_specified("time series", 200),
            well_specified("panel with fixed effects", 500),
        ],
    ),
    "huge": ("Share of trials", 0.01, [trivial_departures]),
    "selection": ("95% interval covers", 0.2, [many_controls(200, 50), many_controls(100, 200)]),
}
"""Each study's heading, its share of --trials, and its designs."""


def rates(trial: Trial, trials: int, jobs: int = 1) -> dict[str, float]:
    """Trial i uses seed i, so the result does not depend on `jobs`."""
    outcomes = Parallel(jobs)(delayed(trial)(np.random.default_rng(seed)) for seed in range(trials))
    happened = Counter(name for outcome in outcomes for name in outcome if outcome[name])
    return {name: happened[name] / trials for name in outcomes[0]}


@click.command(help=__doc__)
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--trials", type=click.IntRange(1), default=1000, show_default=True)
def main(studies: tuple[str, ...], trials: int) -> None:
    for study in studies or STUDIES:
        heading, share, designs = STUDIES[study]
        count = max(round(share * trials), 1)
        click.echo(f"\n| {study.capitalize()} ({count:,} trials) | {heading} |\n|---|---:|")
        for design in designs:
            for name, rate in rates(design, count, jobs=-1).items():
                click.echo(f"| {name} | {rate:.1%} |")


if __name__ == "__main__":
    main()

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
    models["HC1 with weights; same data"] = {"weights": "w"}
    models["classical (the wrong choice); same data"] = {"se": "classical"}
    return coverage({"x": x, "y": EFFECT * x + error * variance**0.5, "w": 1 / variance}, models)


def clustered(groups: int) -> Trial:
    def trial(random: Generator) -> dict[str, bool]:
        group = np.arange(groups).repeat(10)
        x, error = random.normal(size=(2, groups))[:, group] + random.normal(size=(2, len(group)))
        models = {
            f"cluster; {groups} clusters of 10": {},
            f"cluster with fixed effects; {groups} clusters of 10": {"absorb": "g"},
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
    return coverage(columns, models)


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
        analysis = analysed(columns, lasso=[double, single], **INTERVALS_ONLY)
        fits = {fit.kind: fit for fit in analysis.models}
        chosen = [c.term for c in fits["lasso"].coefficients[1:] if c.status == "estimated"]
        design = f"{rows} rows, {count} controls"
        naive = {f"naive post-LASSO; {design}": {"formula": "y ~ " + " + ".join(chosen)}}
        valid = {f"double selection; {design}": covers(fits["double_selection"])}
        return valid | coverage(columns, naive)

    return trial


STUDIES: dict[str, tuple[str, float, list[Trial]]] = {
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
    "noise": (
        "Declared better than the benchmark",
        0.4,
        [pure_noise("shuffled", 50), pure_noise("shuffled", 500), pure_noise("rolling", 200)],
    ),
    "warnings": (
        "Any warning",
        0.5,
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

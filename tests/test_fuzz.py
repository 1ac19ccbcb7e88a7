"""Seeded random formulas and specs: each gives a report or an InputError, and no warning."""

import os
import random
import warnings

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.design.functions import ARITY

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "400"))
SHARDS = 4
COLUMNS = ["y", "a", "b", "pos", "bit", "g", "flat", "gappy", "t", "unit", "day", "`odd name`"]
NOISE = [*"+-*/^:~()[],<>=!&|.`'\" ", "**", "%in%", "0", "1", "2", "1e400", "1:3", "'u'", "ref="]
TERMS = ["b", "b", "g", "g", "law", "gappy", "flat", "a^2", "scale(b)", "cut(b, c(0, 1))"]
OUTCOMES = {"ols": ["y", "log(pos)"], "poisson": ["pos", "bit"]}
OUTCOMES |= dict.fromkeys(["logit", "probit"], ("bit", "I(pos / 8)"))
ERRORS = ["classical", "HC1", "HC2", "HC3", "cluster", "HAC", "EWC", "jackknife"]
PANEL = {"time": "t", "unit": "unit"}


def frame(rng):
    rows = rng.choice([3, 8, 24, 24, *[60] * 8])
    draw = np.random.default_rng(rng.randrange(2**32))
    values = dict(zip(["y", "a", "b", "z", "odd name"], draw.normal(size=(5, rows)), strict=True))
    index = np.arange(rows)
    return pd.DataFrame(values).assign(
        pos=draw.integers(0, 9, rows),
        bit=draw.integers(0, 2, rows),
        g=draw.choice(list("uvw"), rows, p=[0.6, 0.35, 0.05]),
        flat=0.3,
        gappy=np.where(index % 3, draw.standard_normal(rows), np.nan),
        t=index // 4,
        unit=index % 4,
        law=(index // 4 >= np.array([3, 6, 6, 99])[index % 4]) * 1,
        day=pd.date_range("2020-01-01", periods=rows),
    )


def value(rng, depth=2):
    roll = rng.random()
    if not depth or roll < 0.6:
        return rng.choice(COLUMNS) if roll < 0.93 else rng.choice(["1", "2", "'u'", "0"])
    if roll < 0.8:
        function = rng.choice(list(ARITY))
        count = min(rng.randint(*ARITY[function]), 3)
        return f"{function}({', '.join(value(rng, depth - 1) for _ in range(count))})"
    operator = rng.choice(["+", "-", "*", "/", "^", ">", "==", "&"])
    return f"I({value(rng, depth - 1)} {operator} {value(rng, depth - 1)})"


class Author:
    """Writes specs. `wild` is the chance that a choice is made with no regard for sense."""

    def __init__(self, rng):
        self.rng = rng
        self.wild = rng.choice([0.02, 0.02, 0.15, 0.6])
        self.data = rng.choice([{}, {}, {"time": "day"}, PANEL, PANEL])

    def pick(self, *sound):
        return value(self.rng) if self.rng.random() < self.wild else self.rng.choice(sound)

    def some(self, chance=0.1, **choices):
        rng = self.rng
        table = {key: rng.choice(each) for key, each in choices.items() if rng.random() < chance}
        if table and rng.random() < self.wild / 10:
            table[rng.choice([*table, "odd"])] = rng.choice([[], {}, -1, 1e99, "", True, [[1]]])
        return table

    def formula(self, outcome="y"):
        rng = self.rng
        terms = [*TERMS, *(["lag(y)", "lag(a, 1:2)", "trend()"] if self.data else [])]
        text = f"{self.pick(outcome)} ~ {self.pick('a')}"
        for _ in range(rng.randrange(4)):
            text += rng.choice([" + ", " + ", " + ", " + ", " * ", " + b:", " - "])
            text += self.pick(*terms)
        if rng.random() < self.wild / 3:
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(NOISE) + text[at + rng.randrange(3) :]
        return text

    def table(self, *kinds):
        pick, kind = self.pick, self.rng.choice(["ols"] * 5 + list(kinds))
        outcomes = OUTCOMES[kind]
        table = {"formula": self.formula(self.rng.choice(outcomes))}
        if kind != "ols":
            table |= {"kind": kind} | self.some(0.2, offset=[pick("b", "log(pos)")])
        return table | self.some(
            0.08,
            cluster=[pick("unit", "g", "unit:bit"), ["t", "unit"]],
            weights=[pick("pos", "exp(b)")],
            counts=[pick("pos")],
            absorb=[pick("unit", "g:bit"), ["unit", "t"]],
            where=[f"{pick('b', 'pos', 'gappy')} > 0"],
            split=[pick("bit", "g", "b > 0")],
            outcomes=[[pick(each) for each in outcomes]],
        )

    def model(self, name):
        tests = [[f"{self.pick('a')} = 0"], ["a = 1, Intercept = 0"], ["2 * a = g[v]"]]
        table = self.table("logit", "probit", "poisson") | self.some(se=ERRORS, tests=tests)
        if self.rng.random() < 0.12:
            table |= {"endogenous": "a", "instruments": [self.pick("I(a + z)"), "z"]}
        return {"name": name} | table

    def lasso(self):
        return self.table("logit", "poisson") | self.some(
            0.17,
            rules=[["plugin"], ["ebic", "1se"], []],
            lambdas=[[0.1], [1e-9]],
            keep=["a"],
            treatment=[self.pick("a", "bit", "law")],
            alpha=[0, 0.5, [0, 0.3, 1]],
            adaptive=[True],
        )

    def event_study(self):
        table = {"formula": f"y ~ {self.pick('1', 'a', 'a + g')}", "treatment": self.pick("law")}
        return table | self.some(
            0.2,
            window=[[-1, 1], [0, 0], [-99, 99]],
            se=["cluster"],
            weights=[self.pick("pos")],
            absorb=[self.pick("g")],
            where=[f"{self.pick('unit', 'b')} > 0"],
            outcomes=[["y", "gappy"]],
        )

    def tables(self):
        rng = self.rng
        added = rng.choice([{"noise": 2}, {"add": self.pick("z")}])
        choices = [
            {"model": [self.model("m")]},
            {"model": [self.model("m"), self.model("n")]},
            {"model": [self.model("m"), {"name": "n", "extends": "m", "add": self.pick("law")}]},
            {"model": [self.model("m")], "lasso": [{"extends": "m", "add": self.pick("b")}]},
            {"lasso": [self.lasso()]},
            {"lasso": [self.lasso()]},
            {"sweep": [{"formula": self.formula()} | added]},
        ]
        if self.data == PANEL or rng.random() < self.wild:
            two_way = {"name": "m", "formula": "y ~ law + a", "absorb": ["unit", "t"]}
            choices += [{"event_study": [self.event_study()]}, {"model": [two_way]}]
        return rng.choice(choices)

    def spec(self):
        rng, pick, some, spec = self.rng, self.pick, self.some, self.tables()
        if "model" in spec or rng.random() < self.wild:
            margins = some(0.5, along=[pick("b")], by=[pick("bit", "g")])
            margins = [[{"of": pick("a")} | margins], [{"along": pick("a")}]]
            spec |= some(0.15, margins=margins, main=["m"], summary=[{"by": pick("bit", "g")}])
        if (self.data and {"model", "lasso"} & set(spec)) or rng.random() < self.wild:
            forecast = some(0.3, scenarios=[{"High": {pick("a"): [1, 2]}}], intervals=[[0.5]])
            spec |= some(0.25, forecast=[{"horizon": rng.choice([2, 5])} | forecast])
        holdouts = ["t > 9", f"{pick('b')} > 1"]
        return spec | {
            "data": self.data | some(where=[f"{pick('pos')} > 0"]),
            "validation": some(folds=[3, 3, 200], holdout=holdouts, fold_column=[pick("unit")]),
            "language": rng.choice(["en", "ja"]),
            "report": some(0.6, layout=["brief", "full"]),
            "table": some(0.05, decimals=[0, 4], numbered=[True], panels=["outcome", "split"]),
            **some(sample=["own", "common"], purpose=["estimate"], focus=[pick("a"), []]),
            **some(variables=[{"v": pick("a^2")}], units=[{pick("a"): {"unit": "%", "step": 10}}]),
        }


@pytest.mark.parametrize("shard", range(SHARDS))
def test_any_spec_gives_a_report_or_a_refusal(shard):
    reports = 0
    for seed in range(shard, CASES, SHARDS):
        rng = random.Random(seed)
        content, data = Author(rng).spec(), frame(rng)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                report = reportgen.run(content, data)
                report.render(["json", "html"] if seed % 25 == 0 else ["json"], "r")
            reports += 1
        except reportgen.InputError:
            continue
        except Exception as error:
            error.add_note(f"seed {seed}: {content}")
            raise
    assert reports > CASES / SHARDS / 10

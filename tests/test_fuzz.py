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


def frame(rng):
    rows = rng.choice([3, 8, 24, 60, 60, 60])
    draw = np.random.default_rng(rng.randrange(2**32))
    values = dict(zip(["y", "a", "b", "odd name"], draw.standard_normal((4, rows)), strict=True))
    index = np.arange(rows)
    return pd.DataFrame(values).assign(
        pos=draw.integers(0, 9, rows),
        bit=draw.integers(0, 2, rows),
        g=draw.choice(list("uvw"), rows, p=[0.6, 0.35, 0.05]),
        flat=0.3,
        gappy=np.where(index % 3, draw.standard_normal(rows), np.nan),
        t=index // 4,
        unit=index % 4,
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


def formula(rng):
    text = f"{rng.choice(['y', 'y', 'y', 'bit', 'pos', 'log(pos)', value(rng)])} ~ {value(rng)}"
    for _ in range(rng.randrange(4)):
        text += rng.choice([" + ", " + ", " + ", " * ", ":", " - "]) + value(rng)
    if rng.random() < 0.15:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(NOISE) + text[at + rng.randrange(3) :]
    return text


def spec(rng):
    def name():
        return rng.choice(COLUMNS)

    def some(**choices):
        table = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.13}
        if table and rng.random() < 0.05:
            table[rng.choice([*table, "odd"])] = rng.choice([[], {}, -1, 1e99, "", True, [[1]]])
        return table

    def shared():
        errors = ["classical", "HC2", "HC3", "cluster", "HAC"]
        options = some(se=errors, cluster=[name(), ["g", "unit"]], weights=["pos", name()])
        return {"formula": formula(rng)} | options | some(absorb=["unit", ["unit", "t"], name()])

    def model(number):
        instrumented = {"endogenous": "a", "instruments": [value(rng), "b"]}
        chosen = shared() | some(kind=["logit", "probit", "poisson"])
        if rng.random() < 0.15:
            chosen |= instrumented | {"formula": chosen["formula"] + " + a"}
        return {"name": f"m{number}"} | chosen

    rules = [["plugin"], ["ebic", "1se"], []]
    lasso = shared() | some(
        rules=rules, lambdas=[[0.1], [1e-9]], keep=["a"], treatment=["a", name()]
    )
    sweep = {"formula": formula(rng)} | rng.choice([{"noise": 2}, {"add": value(rng)}])
    tables = rng.choice(
        [
            {"model": [model(0)]},
            {"model": [model(0), model(1)]},
            {"lasso": [lasso]},
            {"sweep": [sweep]},
        ]
    )
    data = rng.choice([{}, {}, {"time": "day"}, {"time": "t", "unit": "unit"}])
    return tables | {
        "data": data | some(where=[f"{value(rng)} > 0"], time=[name()]),
        "validation": some(folds=[3, 200], holdout=["t > 9", value(rng)], fold_column=[name()]),
        "language": rng.choice(["en", "ja"]),
        **some(sample=["own"], focus=[name(), value(rng)], variables=[{"v": value(rng)}]),
    }


@pytest.mark.parametrize("shard", range(SHARDS))
def test_any_spec_gives_a_report_or_a_refusal(shard):
    reports = 0
    for seed in range(shard, CASES, SHARDS):
        rng = random.Random(seed)
        content, data = spec(rng), frame(rng)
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

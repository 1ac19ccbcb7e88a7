"""Any tables and keys give a join or an InputError, within caps on time and memory.

REPORTGEN_FUZZ_CASES sets how many seeded inputs each test tries.
"""

import os
import random
import time
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from reportgen.data.sources import open_dataset
from reportgen.errors import InputError
from reportgen.spec.load import parse_spec

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "160"))
MOST_SECONDS, MOST_BYTES = 20, 100 * 2**20
"""Far above what any case needs, and far below what multiplied rows or a calendar of seconds do."""
KEYS = [
    ["1", "2", "3", "4"],
    ["01", "02", "001", "2A"],
    ["West", "west", "East", "NA", "DE"],
    ["1e308", "-0", "0", "inf", "0.5", "9" * 30],
    ["2019", "2020", "2021", "1000", "2999"],
    ["2019-20", "2020-21", "2021-22"],
    ["2020Q1", "2020Q2", "2020Q4", "1000Q1"],
    ["2020-01", "2020-02", "2020-03", "2020-07", "2999-12"],
    ["202001", "202002", "202053", "202101"],
    ["2020-W01", "2020-W02", "2020-W53"],
    ["2020-01-01", "2020-01-02", "2020-01-04", "2020-02-29", "1000-01-01", "2999-12-31"],
    ["2020-01-03", "2020-01-10", "2020-01-17", "2020-01-24"],
    ["2020-01-01 09:00", "2020-01-01 09:00:01", "2020-03-02 10:00", "1000-01-01 01:00"],
]
VALUES = [["1.5", "2", "-3"], ["1.5", "", "NA"], [""], ["a", "b"], ["01", "02"], ["2020-01-01"]]


@contextmanager
def capped(seed):
    start = time.process_time()
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES, seed
        assert time.process_time() - start < MOST_SECONDS, seed
    finally:
        tracemalloc.stop()


def opened(folder, tables, **data):
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return open_dataset(parse_spec({"data": {"path": "a.csv", **data}}, folder / "s.toml").data)


def noisy_table(rng, times, units, value):
    cells = [(t, u) for t in [*times, ""] for u in [*units[: rng.choice([1, 1, 5])]]]
    pick = rng.choices if rng.random() < 0.2 else rng.sample
    frame = pd.DataFrame(pick(cells, k=rng.randint(1, len(cells))), columns=["t", "u"])
    frame[value] = rng.choices(rng.choice([*VALUES, *VALUES[:2] * 3]), k=len(frame))
    return frame.assign(measured=0.5)


def test_noise_gives_the_main_rows_or_a_refusal(tmp_path):
    joined = 0
    for seed in range(CASES):
        rng = random.Random(seed)
        times, units = rng.choice(KEYS), rng.choice(KEYS)
        main = noisy_table(rng, times, units, "y")
        other = noisy_table(rng, rng.choice([times, rng.choice(KEYS[4:])]), units, "x")
        join = {"path": rng.choice(["b.csv"] * 5 + ["?.csv"]), "header_row": 1}
        join["on"] = rng.choice([[], [], ["t"], ["u"], ["t", "u"], ["t", "t"]])
        join["aggregate"] = rng.choice([None, None, "mean", "sum", "first", "last"])
        join |= rng.choice(
            [{}] * 8
            + [{"wide": {"names": "u", "values": "x"}}, {"categorical": ["t"]}]
            + [{"long": {"names": "n", "values": "v", "columns": ["x", "measured"]}}]
        )
        roles = {"time": rng.choice(["t", "t", None]), "unit": rng.choice(["u", None])}
        with capped(seed):
            try:
                dataset = opened(tmp_path, {"a": main, "b": other}, join=[join], **roles)
                rows = opened(tmp_path, {}, **roles).rows
                assert len(dataset.column(dataset.names[-1]).values) == rows, seed
                assert 0 <= dataset.reading().joins[0].unmatched < rows, seed
                joined += 1
            except InputError:
                pass
    assert joined > CASES // 10


@pytest.mark.parametrize("seed", range(CASES // 8))
def test_a_panel_of_series_agrees_with_pandas(tmp_path, seed):
    rng, draw = random.Random(seed), np.random.default_rng(seed)
    dated, period = rng.choice([("MS", "M"), ("BME", "M"), ("QS", "Q"), ("QE", "Q"), ("YE", "Y")])
    step = rng.choice(["D", "B", "W-WED", *(["MS", "ME"] if period != "M" else [])])
    aggregate, firms = rng.choice(["mean", "sum", "first", "last"]), ["Acme", "Bolt", "Core"]

    def panel(start, end, frequency, name):
        dates = pd.date_range(start, end, freq=frequency)
        frame = pd.MultiIndex.from_product([firms, dates], names=["u", "t"]).to_frame(index=False)
        return frame.assign(**{name: draw.normal(size=len(frame))})

    main, other = panel("2018", "2020-12-31", dated, "y"), panel("2017-12", "2021-02", step, "x")
    main, other = main.sample(frac=1, random_state=seed), other[other.u != rng.choice(firms)]
    tables = {"a": main, "b": other.sample(frac=1, random_state=seed)}
    join = {"path": "b.csv", "aggregate": aggregate}
    with capped(seed):
        found = opened(tmp_path, tables, time="t", unit="u", join=[join]).column("x").values
    expected = other.groupby(["u", other.t.dt.to_period(period)]).x.agg(aggregate)
    keys = pd.MultiIndex.from_arrays([main.u, main.t.dt.to_period(period)])
    np.testing.assert_allclose(found, expected.reindex(keys))


def test_one_key_in_every_row_is_never_multiplied(tmp_path):
    same = pd.DataFrame({"k": "Acme", "x": np.arange(50_000) + 0.5})
    tables, join = {"a": same.rename(columns={"x": "y"}), "b": same}, {"path": "b.csv", "on": ["k"]}
    with capped(0):
        with pytest.raises(InputError, match="never multiplies"):
            opened(tmp_path, tables, join=[join])
        means = opened(tmp_path, {}, join=[join | {"aggregate": "mean"}]).column("x").values
    assert means.tolist() == [25_000] * 50_000

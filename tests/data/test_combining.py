"""Stacking, reshaping and joining. Expected values are counted by hand or come from pandas."""

import pickle
import sqlite3
import tomllib
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from support.readers import cells, table

import reportgen
from reportgen.data.sources import open_dataset
from reportgen.data.subset import subset
from reportgen.errors import InputError
from reportgen.report.language import Language
from reportgen.report.sections.reading import join_blocks, reading_blocks
from reportgen.report.sections.spec_text import spec_text
from reportgen.spec.load import parse_spec

FIRMS = "firm,y\nAcme,1\nBolt,2\nAcme,3\nCore,4\n"


@pytest.fixture
def spec_of(tmp_path):
    def make(files, **data):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str) else content.to_csv(index=False)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return parse_spec({"data": {"path": "a.csv", **data}}, tmp_path / "spec.toml")

    return make


@pytest.fixture
def read(spec_of):
    return lambda files, **data: open_dataset(spec_of(files, **data).data)


@pytest.fixture
def joined(read):
    def join(main, other, time=None, unit=None, **keys):
        files = {"a.csv": main, "b.csv": other}
        return read(files, time=time, unit=unit, join=[{"path": "b.csv", **keys}])

    return join


def said(dataset, language="en"):
    reading, say = dataset.reading(), Language(language)
    blocks = [*reading_blocks(reading, say), *join_blocks(reading, say)]
    return " ".join(span.text for block in blocks for span in getattr(block, "text", ()))


def series(start, end, frequency, name="x"):
    dates = pd.date_range(start, end, freq=frequency)
    return pd.DataFrame({"date": dates, name: np.arange(len(dates)) + 1.0})


def test_files_are_stacked_by_name_whatever_their_form(read):
    files = {
        "d/2.csv": "Export\n\nx;zip;region\n3,5;90210;west\n4,5;90210;North\n",
        "d/1.csv": "region,zip,x\nWest,01001,1.5\nWest,01002,\n",
        "d/.hidden.csv": "junk",
        "d/~$1.csv": "junk",
    }
    dataset = read(files, path="d/*.csv")
    assert table(dataset) == {
        "region": ["West", "West", "West", "North"],
        "zip": ["01001", "01002", "90210", "90210"],
        "x": [1.5, None, 3.5, 4.5],
    }
    assert dataset.locate(2) == "line 4 of 2.csv"
    assert "2 files with 4 rows in all were stacked" in said(dataset)


def test_only_a_needed_column_must_be_in_every_file(read):
    files = {"1.csv": "x,y\n1,2\n", "2.csv": "x_new,y\n3,4\n"}
    assert cells(read(files, path="*.csv"), "y") == [2, 4]
    with pytest.raises(InputError, match=r"2\.csv: it has no column 'x', which 1\.csv has"):
        read(files, path="*.csv").column("x")
    assert cells(read(files, path="*.csv", rename={"x_new": "x"}), "x") == [1, 3]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("k,x\n1,5\n2,6\n", "it is a copy of 1.csv"),
        ("k,x\n3,secret\n4,secret\n", "numbers such as 5 in 1.csv but text such as secret in 2"),
    ],
)
def test_files_that_do_not_stack(read, second, message):
    with pytest.raises(InputError, match=message) as error:
        table(read({"1.csv": "k,x\n1,5\n2,6\n", "2.csv": second}, path="*.csv"))
    assert "secret" not in error.value.public


def test_brackets_in_a_real_name_are_no_pattern(read):
    assert read({"a [1].csv": FIRMS, "a 1.csv": "x\n1\n"}, path="a [1].csv").rows == 4
    with pytest.raises(InputError, match="no such file"):
        read({}, path="none/*.csv")


def test_many_files_are_not_all_kept_open(read):
    resource = pytest.importorskip("resource")
    files = {f"{n:03}.csv": f"n,x\n{n},1.5\n" for n in range(300)}
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        assert cells(read(files, path="*.csv"), "n") == list(range(300))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_every_source_is_listed_and_fingerprinted(spec_of):
    files = {"d/1.csv": FIRMS, "d/2.csv": "firm,y\nBolt,9\n", "b.csv": "firm,size\nAcme,1\n"}
    keys = {"path": "d/*.csv", "join": [{"path": "b.csv", "on": "firm"}]}
    seen = set()
    for edit in ({}, {"d/2.csv": "firm,y\nBolt,8\n"}, {"b.csv": "firm,size\nAcme,2"}):
        data = spec_of(files | edit, **keys).data
        reading = open_dataset(data).reading()
        seen.add(reading.fingerprint)
    assert len(seen) == 3
    assert [path.name for path in data.files()] == ["1.csv", "2.csv", "b.csv"]
    assert [(s.rows, s.ends_line) for s in reading.sources] == [(4, True), (1, True), (1, False)]


def test_a_join_counts_the_rows_without_a_match(joined):
    dataset = joined(FIRMS, "firm,size\nBOLT,20\nAcme,10\nZed,5\n", on="firm")
    assert cells(dataset, "size") == [10, 20, 10, None]
    assert "1 of 4 rows found no match there (for example Core)" in said(dataset)
    assert "4行のうち1行" in said(dataset, "ja")


def test_a_group_hears_nothing_of_other_groups_keys(joined):
    dataset = joined(FIRMS, "firm,size\nAcme,10\n", on="firm")
    group = pickle.loads(pickle.dumps(subset(dataset, ["size"], np.array([0, 1]))))
    (join,) = group.reading().joins
    assert (join.unmatched, join.examples) == (1, ("Bolt",))


def test_codes_meet_numbers(joined):
    dataset = joined(
        "fips,y\n01001,1\n06037,2\n", "id,x\n6037,5\n1001,7\n", on="fips", rename={"id": "fips"}
    )
    assert cells(dataset, "x") == [7, 5]


@pytest.mark.parametrize(
    ("other", "keys", "message"),
    [
        ("firm,x\nAcme,1\nAcme,2\n", {"on": "firm"}, "line 2 and line 3 have the same firm: Acme"),
        ("firm,x\nZed,1\n", {"on": "firm"}, "no row matches on firm"),
        ("name,x\nAcme,1\n", {"on": "firm"}, "b.csv has no column 'firm'"),
        ("firm,x\nAcme,1\n", {}, "nothing says how its rows match"),
        ("firm,y\nAcme,7\n", {"on": "firm"}, "both have a column 'y'"),
    ],
)
def test_joins_that_are_refused(joined, other, keys, message):
    with pytest.raises(InputError, match=message) as error:
        table(joined(FIRMS, other, **keys))
    assert "Acme" not in error.value.public


def test_the_default_keys_are_those_of_unit_and_time_that_the_table_has(joined):
    panel = "firm,year,y\nA,2019,1\nA,2020,2\nB,2019,3\nB,2020,4\n"
    tables = {
        "year,firm,x\n2020,B,8\n2019,A,9\n2020,A,7\n": [9, 7, None, 8],
        "firm,founded,x\nA,2019-05-01,5\nB,1990-01-01,6\n": [5, 5, 6, 6],
        "firm,date,x\nA,2020-01-01,5\nB,2020-01-01,6\n": [None, 5, None, 6],
        "DATE,x\n2018-12-31,0\n2019-12-31,1\n2020-12-31,2\n": [1, 2, 1, 2],
    }
    for other, expected in tables.items():
        assert cells(joined(panel, other, "year", "firm"), "x") == expected


@pytest.mark.parametrize("aggregate", ["mean", "sum", "first", "last"])
@pytest.mark.parametrize(
    ("dated", "period"), [("MS", "M"), ("BME", "M"), ("QE", "Q"), ("W-FRI", "W-FRI")]
)
def test_aggregates_agree_with_pandas(joined, aggregate, dated, period):
    random = np.random.default_rng(1)
    daily = series("2018-12-01", "2021-02-10", "B")
    daily["x"] = np.where(random.random(len(daily)) < 0.05, np.nan, random.normal(size=len(daily)))
    main = series("2019-01-01", "2020-12-31", dated, "y").rename(columns={"date": "t"})
    dataset = joined(main, daily.sample(frac=1, random_state=1), "t", aggregate=aggregate)
    expected = daily.groupby(daily.date.dt.to_period(period)).x.agg(aggregate)
    np.testing.assert_allclose(dataset.column("x").values, expected[main.t.dt.to_period(period)])
    assert not dataset.reading().joins[0].unfinished


@pytest.mark.parametrize(("aggregate", "last"), [("mean", 67.0), ("sum", None)])
def test_an_unfinished_period_is_said_to_be_so(joined, aggregate, last):
    months = "month,y\n2021-01,1\n2021-02,2\n2021-03,3\n"
    dataset = joined(months, series("2021-01-01", "2021-03-15", "D"), "month", aggregate=aggregate)
    assert cells(dataset, "x")[-1] == last
    assert "The period 2021-03 is unfinished: the values of x stop at 2021-03-15" in said(dataset)


@pytest.mark.parametrize("end", ["2021-12-14", "2021-12-31"])
def test_page_one_warns_of_an_unfinished_period_in_the_sample(spec_of, tmp_path, end):
    months = series("2020-01-01", "2021-12-01", "MS", "y").assign(y=lambda f: np.sin(f.y))
    spec_of({"b.csv": series("2020-01-01", end, "B")})
    data = {"time": "date", "join": [{"path": str(tmp_path / "b.csv"), "aggregate": "mean"}]}
    report = reportgen.run({"data": data, "model": [{"name": "m", "formula": "y ~ x"}]}, months)
    found = [f["message"] for f in report.to_dict()["findings"] if f["code"] == "unfinished_period"]
    assert len(found) == (end == "2021-12-14")
    assert all("2021-12 is unfinished: the values of x stop at 2021-12-14" in m for m in found)


def test_new_rows_are_renamed_and_joined_as_the_fitted_ones_were(tmp_path):
    random = np.random.default_rng(0)
    days = series("2020-01-01", "2022-12-31", "D").assign(gas=random.normal(size=1096))
    days.to_csv(tmp_path / "b.csv", index=False)
    means = days.resample("MS", on="date").mean().reset_index()
    months = means[["date"]].assign(Rate=random.normal(size=36))
    months["y"] = 2 * months.Rate + 0.1 * means.x - 3 * means.gas
    data = {"time": "date", "rename": {"Rate": "rate"}}
    data["join"] = [{"path": str(tmp_path / "b.csv"), "aggregate": "mean"}]
    model = {"name": "m", "formula": "y ~ rate + x + gas"}
    report = reportgen.run({"data": data, "model": [model]}, months[:24])

    def predicted(rows):
        return report.predict(rows, "m").prediction.tolist()

    # One date shows no frequency, and these three look like quarters.
    for rows in (months[30:31], months[24:33:3]):
        assert predicted(rows[["date", "Rate"]]) == pytest.approx(rows.y.tolist())
    scenario = pd.DataFrame({"date": months.date[30:31], "rate": 1.0, "x": 50.0})
    assert predicted(scenario) == pytest.approx([7 - 3 * means.gas[30]])
    assert np.isnan(predicted(scenario.assign(date=pd.Timestamp("2030-01-01")))).all()
    with pytest.raises(InputError, match="has no column 'date'"):
        predicted(scenario.drop(columns="date"))
    (tmp_path / "b.csv").unlink()
    assert predicted(scenario.drop(columns="date").assign(gas=1.0)) == pytest.approx([4])


def test_a_quarter_that_lacks_a_month_has_no_sum(joined):
    months = series("2020-02-01", "2020-12-01", "MS").drop(index=6)
    quarters = "q,y\n2020Q1,1\n2020Q2,2\n2020Q3,3\n2020Q4,4\n"
    assert cells(joined(quarters, months, "q", aggregate="sum"), "x") == [None, 12, None, 30]


def test_a_longer_period_is_repeated_and_events_are_not(joined):
    months = series("2020-02-01", "2020-07-01", "MS", "y")
    dataset = joined(months, "q,x\n2020Q1,1\n2020Q2,2\n2020Q3,3\n", "date")
    assert cells(dataset, "x") == [1, 1, 2, 2, 2, 3]
    assert "Each of its quarterly values is repeated in the monthly rows" in said(dataset)
    events = "day,x\n2020-01-29,1\n2020-03-15,2\n2020-04-08,3\n"
    dataset = joined(series("2020-01-01", "2020-04-30", "D", "y"), events, "date")
    assert (~dataset.column("x").missing).sum() == 3


def test_shorter_periods_are_never_gathered_by_a_guess(joined):
    daily, years = series("2018-01-01", "2020-12-31", "D"), "t,y\n2018,1\n2019,2\n2020,3\n"
    with pytest.raises(InputError, match=r"a row for each day.*set aggregate"):
        joined(years, daily, "t")
    with pytest.raises(InputError, match="have the same t: 2018-01-01"):
        joined(years, pd.concat([daily, daily[:1]]), "t", aggregate="mean")
    with pytest.raises(InputError, match="periods may be fiscal"):
        joined(series("2018", "2021", "YE-JUN", "y"), daily, "date", aggregate="mean")


def test_two_periods_are_known_by_their_spelling(joined):
    daily = series("2020-01-01", "2020-02-29", "D")
    assert cells(joined("t,y\n2020-01,1\n2020-02,2\n", daily, "t", aggregate="mean"), "x") == [
        16,
        46,
    ]
    with pytest.raises(InputError, match="its dates are single days"):
        joined("t,y\n2020-01-01,1\n2020-02-01,2\n", daily, "t", aggregate="mean")


def test_a_last_row_dated_today_leaves_the_months_months(joined):
    months = series("2020-01-01", "2020-07-01", "MS", "y")
    months.loc[7] = pd.Timestamp("2020-08-17"), 8.0
    dataset = joined(months, series("2020-01-01", "2020-08-17", "D"), "date", aggregate="mean")
    assert cells(dataset, "x")[:2] == [16, 46]
    assert "2020-08 is unfinished" in said(dataset)


@pytest.mark.parametrize(
    ("main", "other", "message"),
    [
        ("2020-01-05 2020-02-20 2020-03-11", "D", "its dates are single days"),
        ("2020-01 2020-02 2020-03", "YS", "a month has nothing to aggregate"),
        ("2018年度 2019年度 2020年度", "MS", "may be fiscal"),
        ("2018-19 2019-20 2020-21", "MS", "may be fiscal"),
        ("2019-01-31 2020-01-31 2021-01-31", "MS", "may be fiscal"),
        ("2020-01-31 2020-04-30 2020-07-31", "MS", "may be fiscal"),
    ],
)
def test_an_aggregate_is_never_taken_over_the_wrong_days(joined, main, other, message):
    main = pd.DataFrame({"date": main.split(), "y": 1.5})
    with pytest.raises(InputError, match=message):
        joined(main, series("2018", "2022", other), "date", aggregate="mean")


def test_fiscal_years_are_not_spread_over_calendar_months(joined):
    months = series("2019", "2021", "MS")
    with pytest.raises(InputError, match=r"b\.csv.* may be fiscal"):
        joined(months, series("2018", "2022", "YE-JUN", "y"), "date")
    ends = [("A", "06-30"), ("B", "12-31"), ("C", "01-31")]
    firms = "firm,date,y\n" + "".join(f"{f},{y}-{end},1\n" for f, end in ends for y in (2019, 2020))
    with pytest.raises(InputError, match=r"a\.csv.* may be fiscal"):
        joined(firms, series("2019", "2021", "D"), "date", "firm", aggregate="mean")
    assert cells(joined(firms, months, "date", "firm"), "x") == [6, 18, 12, 24, 1, 13]


def test_a_period_is_the_one_that_is_spelled(joined):
    months = series("2020-01-01", "2020-06-01", "MS", "y")
    assert cells(joined(months, "q,x\n2020Q1,1\n2020Q2,2\n", "date"), "x") == [1, 1, 1, 2, 2, 2]
    springs = "q,x\n2019Q2,1\n2020Q2,2\n2021Q2,3\n"
    assert cells(joined(months, springs, "date"), "x") == [None] * 3 + [2] * 3
    # 2014 has a 53rd week only if weeks start on Sunday: 28 December to 3 January.
    weeks = "week,y\n201452,1\n201453,2\n201501,3\n"
    dataset = joined(weeks, series("2014-12-21", "2015-01-10", "D"), "week", aggregate="first")
    assert cells(dataset, "x") == [1, 8, 15]


@pytest.mark.parametrize("other", ["W-SAT", "W-WED", "W-MON"])
def test_a_week_meets_the_one_that_it_most_overlaps(joined, other):
    fridays = series("2020-01-03", "2020-01-24", "W-FRI", "y")
    dataset = joined(fridays, series("2019-12-30", "2020-02-01", other), "date")
    assert cells(dataset, "x") == [1, 2, 3, 4]


def test_release_days_are_not_months(joined):
    releases, days = series("2020", "2021", "WOM-1FRI"), series("2020", "2021", "D", "y")
    assert (~joined(days, releases, "date").column("x").missing).sum() == len(releases)
    assert cells(joined(releases, days, "date"), "y") == releases.merge(days).y.tolist()


def test_a_gap_longer_than_a_holiday_leaves_no_sum(joined):
    days = series("2021-01-01", "2021-03-31", "D").assign(x=1.0)
    days = days.drop([*range(4, 14), *range(35, 55)])
    months = series("2021-01-01", "2021-03-01", "MS", "y")
    assert cells(joined(months, days, "date", aggregate="sum"), "x") == [21, None, 31]


def test_codes_meet_as_they_are_written(joined):
    main, other = "k,y\n12345678901234567,1\n5,2\n", "k,x\n12345678901234568,7\n5,8\n"
    assert cells(joined(main, other, on=["k"]), "x") == [None, 8]
    departments = "k,x\n01,5\n2A,6\n10,7\n"
    assert cells(joined("k,y\n1,1\n10,2\n", departments, on=["k"]), "x") == [5, 7]


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        ("5%", "0.05", "in % in 1.csv but in bare numbers in 2.csv"),
        ("£5", "€5", "in £ in 1.csv but in € in 2.csv"),
        ("2020Q1", "2020-04", "in quarters in 1.csv but in months in 2.csv"),
    ],
)
def test_files_are_stacked_in_one_measure(read, one, other, message):
    files = {"1.csv": f"x,y\n{one},1.5\n", "2.csv": f"x,y\n{other},2.5\n"}
    with pytest.raises(InputError, match=message):
        read(files, path="*.csv").column("x")


@pytest.mark.parametrize("last", ["2021 p", "2021*", "2021e", "2021¹", "2021 2/", "2021 est."])
def test_a_year_with_a_footnote_is_not_left_behind(joined, last):
    wide = f"c,2019,2020,{last}\nAA,1.5,2.5,3.5\nBB,4.5,5.5,6.5\n"
    main, long = "c,t,y\nAA,2021,1\nBB,2019,2\n", {"names": "yr", "values": "x"}
    assert cells(joined(main, wide, "t", "c", long=long), "x") == [3.5, 4.5]
    with pytest.raises(InputError, match="'2021 so far' may be a period too"):
        joined(main, wide.replace(last, "2021 so far"), "t", "c", long=long)


def test_japanese_months_across(read):
    long = {"names": "date", "values": "x"}
    dataset = read({"a.csv": "年,1月,2月\n2019,1.5,2.5\n2020,3.5,4.5\n"}, long=long)
    assert cells(dataset, "date") == ["2019-01-01", "2019-02-01", "2020-01-01", "2020-02-01"]


def test_a_query_joins_from_beside_the_spec_and_stays_out_of_the_report(
    spec_of, tmp_path, monkeypatch
):
    with closing(sqlite3.connect(tmp_path / "firms.db")) as database:
        database.execute("create table secret as select 'Bolt' as firm, 20 as size")
    monkeypatch.setenv("FIRMS", "sqlite:///firms.db")
    join = {"url_env": "FIRMS", "query": "select * from secret", "on": "firm"}
    spec = spec_of({"a.csv": FIRMS}, join=[join | {"rename": {"size": "staff"}}])
    dataset = open_dataset(spec.data)
    assert cells(dataset, "staff") == [None, 20, None, None]
    text = spec_text(spec, dataset.reading())
    assert "secret" not in text and str(tmp_path) not in text
    assert tomllib.loads(text)["data"]["join"][0]["rename"] == {"size": "staff"}


@pytest.mark.parametrize("years", ["2019,2020", "X2019,X2020", "2019 [YR2019],2020 [YR2020]"])
def test_years_across_the_columns(read, years):
    files = {"a.csv": f"land,{years}\nA,1.5,..\nB,3,4\nC,5,6\n"}
    dataset = read(files, long={"names": "year", "values": "gdp"}, time="year")
    assert table(dataset) == {
        "land": list("AABBCC"),
        "year": [2019, 2020] * 3,
        "gdp": [1.5, None, 3, 4, 5, 6],
    }
    assert dataset.locate(3) == "line 3"


def test_months_across_and_years_down(read):
    files = {"a.csv": "Year,Jan,Feb,Annual\n2019,1,2,9\n2020,3,4,9\n"}
    dataset = read(files, long={"names": "month", "values": "cpi"})
    assert cells(dataset, "month") == ["2019-01-01", "2019-02-01", "2020-01-01", "2020-02-01"]
    assert cells(dataset, "cpi") == [1, 2, 3, 4]


def test_indicators_down_and_years_across(read):
    head = "land,region,indicator,code,2019,2020\n"
    files = {
        "gdp.csv": head + "A,East,GDP,g,1.5,2\nB,West,GDP,g,3,4\n",
        "pop.csv": head + "B,West,People,p,7.5,8\n",
    }
    dataset = read(
        files,
        path="*.csv",
        unit="land",
        time="year",
        long={"names": "year", "values": "value"},
        wide={"names": "indicator", "values": "value"},
    )
    assert table(dataset) == {
        "land": list("AABB"),
        "year": [2019, 2020] * 2,
        "region": ["East", "East", "West", "West"],
        "GDP": [1.5, 2, 3, 4],
        "People": [None, None, 7.5, 8],
    }


def test_wide_refuses_two_values_for_one_cell(read):
    files = {"a.csv": "year,sex,what,v\n2019,F,pay,1\n2019,M,pay,2\n2020,F,pay,3\n"}
    wide = {"names": "what", "values": "v"}
    with pytest.raises(InputError, match="line 2 and line 3 both hold 2019 / pay"):
        read(files, time="year", wide=wide)
    assert cells(read(files, wide=wide | {"keys": ["year", "sex"]}), "pay") == [1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_a_table_cut_into_files_and_joined_again_is_the_same(read, seed):
    random = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([list("ABCDE"), range(2001, 2009)], names=["firm", "year"])
    whole = pd.DataFrame(random.normal(size=(40, 3)).round(3), index, list("xyz"))
    whole = whole.sample(frac=0.8, random_state=seed)
    files = {f"p{n}.csv": whole.x.iloc[n::3].reset_index() for n in range(3)}
    files["across.csv"] = whole.y.unstack().reset_index()
    files["down.csv"] = whole[["z"]].melt(ignore_index=False).reset_index()
    joins = [
        {"path": "across.csv", "long": {"names": "year", "values": "y"}},
        {"path": "down.csv", "wide": {"names": "variable", "values": "value"}},
    ]
    found = pd.DataFrame(table(read(files, path="p?.csv", unit="firm", time="year", join=joins)))
    found = found.astype({"year": int}).set_index(["firm", "year"])
    assert found.to_dict() == whole.to_dict()

"""Rows at a table's edges that hold numbers but are not data, and notes that say how to read it."""

import pytest
from support.readers import cells, column_file, opened

from reportgen.errors import InputError

X = [1.5, 2.5, 3.5, 4.5]
NAMED = "A,1.5,10.5\nB,2.5,20.5\nC,3.5,35.5\nD,4.5,41.5\n"
DATED = "2020-01,1.5,10.5\n2020-02,2.5,20.5\n2020-03,3.5,35.5\n2020-04,4.5,41.5\n"


@pytest.mark.parametrize("rows", [NAMED, DATED])
@pytest.mark.parametrize(
    "row",
    [",1000,1 000", ",(000),(000)", 'Unit,1000,"$1,000"', "(1),(2),(3)", ",1,2", "総　数,12,108"],
)
def test_scales_column_numbers_and_a_leading_total_are_skipped(tmp_path, rows, row):
    assert cells(opened(tmp_path, f"key,x,y\n{row}\n{rows}"), "x") == X


@pytest.mark.parametrize("row", ["Weight,100.00,45.86", "ウエイト１万分比(per 10000),10000,2626"])
def test_index_weights_above_dates_are_skipped(tmp_path, row):
    assert cells(opened(tmp_path, f"key,x,y\n{row}\n{DATED}"), "x") == X


@pytest.mark.parametrize(
    "first", ["Weight,100.0,45.8", "E,1000,1000", "E,1,2", "Total S.A.,1.5,2.5"]
)
def test_ordinary_first_rows_stay(tmp_path, first):
    assert opened(tmp_path, f"key,x,y\n{first}\n{NAMED}").rows == 5


def test_total_stays_where_it_is_one_of_the_labels(tmp_path):
    assert opened(tmp_path, "sex,x\n" + "Total,3.5\nMen,1.5\nWomen,2\n" * 3).rows == 9


@pytest.mark.parametrize("rows", [NAMED, DATED])
@pytest.mark.parametrize(
    "footer",
    [
        *("Gesamtergebnis,12,108", "Total général,12,108", "合　計,12,108"),
        *("Average 1970-2017,3,27", ",,\n,12,108", ",,\nMean,3,27\nStd. Dev.,1.3,14"),
    ],
)
def test_summaries_below_are_left_out(tmp_path, rows, footer):
    assert cells(opened(tmp_path, f"key,x,y\n{rows}{footer}\n"), "x") == X


@pytest.mark.parametrize(("header", "rows"), [("Date,0.5,1.5", DATED), ("State,Mean,10%", NAMED)])
def test_names_may_be_fractions_or_percentages(tmp_path, header, rows):
    dataset = opened(tmp_path, f"{header}\n{rows}")
    assert (dataset.names, dataset.rows) == (tuple(header.split(",")), 4)


def test_a_note_declares_the_code_for_missing(tmp_path):
    text = "Missing data are indicated by -99.99 or -999.\n\nkey,x,y\nZ,-99.99,-999\n" + NAMED
    dataset = opened(tmp_path, text)
    assert (cells(dataset, "x"), cells(dataset, "y")[0]) == ([None, *X], None)


def test_a_continued_table_is_not_cut_in_silence(tmp_path):
    with pytest.raises(InputError, match="line 7: the table goes on"):
        opened(tmp_path, f"key,x,y\n{NAMED}\nTable 1 (continued)\nkey,x,y\n{NAMED}")


def test_years_are_not_pooled_with_months(tmp_path):
    text = "key,x,y\n2018,9,9\n2019,9,9\n2020,9,9\n" + DATED
    with pytest.raises(InputError, match="line 2: this row is a year"):
        opened(tmp_path, text)
    assert cells(opened(tmp_path, text, time="key", date_format="%Y-%m"), "key")[2:4] == [
        None,
        "2020-01-01",
    ]


@pytest.mark.parametrize("months", [["09.2010", "10.2010"], ["10.2010", "09.2010"]])
def test_a_month_with_a_dot_is_a_date_in_the_time_column(tmp_path, months):
    dataset = opened(tmp_path, column_file(months, ","), time="x")
    assert cells(dataset, "x") == [f"2010-{month[:2]}-01" for month in months]


def test_codes_in_the_first_column_do_not_settle_the_decimal_mark(tmp_path):
    dataset = opened(tmp_path, "code;x\n10.1;39.623\n10.2;43.741\n10.3;800\n")
    with pytest.raises(InputError, match="Set decimal"):
        dataset.column("x")


def test_brackets_beside_decimal_commas_need_a_meaning(tmp_path):
    text = column_file(["1,5", "(7,45)"])
    with pytest.raises(InputError, match=r"line 3.*Set brackets"):
        opened(tmp_path, text).column("x")
    assert cells(opened(tmp_path, text, brackets="flag"), "x") == [1.5, 7.45]
    assert cells(opened(tmp_path, text, brackets="negative"), "x") == [1.5, -7.45]


def test_accounting_zeros_and_era_letters(tmp_path):
    assert cells(opened(tmp_path, column_file(["$2.50", " $-  ", "$(1.25)"])), "x") == [
        2.5,
        0,
        -1.25,
    ]
    days = cells(opened(tmp_path, column_file(["H31.4.26", "R1.5.7"])), "x")
    assert days == ["2019-04-26", "2019-05-07"]

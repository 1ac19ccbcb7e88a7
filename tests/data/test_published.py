"""Files as publishers and programs write them. Each is made here, with the values expected."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from support.readers import cells, opened, table

from reportgen.data.parsing.precision import widen
from reportgen.data.sources import open_dataset
from reportgen.errors import InputError
from reportgen.spec.source import DataSpec

ROWS = [[1.5, 2], [2.5, 7], [3.5, 1], [4.5, 9], [5.5, 4]]


def workbook(folder, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell_range in merged:
        sheet.merge_cells(cell_range)
    book.save(folder / "book.xlsx")
    return open_dataset(DataSpec(path=folder / "book.xlsx"))


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return stream.getvalue()


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    rows = [[], [None, "Title"], [None, "firm", "x", "y"], *([None, "A", *row] for row in ROWS)]
    rows[6][1] = "B"
    dataset = workbook(tmp_path, ["B2:D2", "B4:B6", "B7:B8", "D4:D5"], S=rows)
    assert (cells(dataset, "firm"), cells(dataset, "y")) == (list("AAABB"), [2, 2, 1, 9, 4])


def test_merged_cells_in_an_opendocument_sheet(tmp_path):
    def row(first, number):
        value = f'<table:table-cell office:value-type="float" office:value="{number}"/>'
        return f"<table:table-row>{first}{value}</table:table-row>"

    merged = (
        '<table:table-cell table:number-rows-spanned="2" office:value-type="string">'
        "<text:p>{}</text:p></table:table-cell>"
    )
    covered = "<table:covered-table-cell/>"
    firsts = [merged.format("A"), covered, merged.format("B"), covered]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><table:table table:name="S">'
            f"{''.join(map(row, firsts, [1.5, 7, 2, 9]))}</table:table></office:document-content>",
        )
    dataset = open_dataset(DataSpec(path=tmp_path / "d.ods", header_row=0, columns=["firm", "x"]))
    assert cells(dataset, "firm") == list("AABB")


def test_a_formula_without_a_value_stops_only_a_model_that_needs_it(tmp_path):
    rows = [["x", "y", "z"], *([*row, "=A2*2"] for row in ROWS), ["Total", "=SUM(B2:B6)"]]
    dataset = workbook(tmp_path, S=rows)
    assert cells(dataset, "y") == [2, 7, 1, 9, 4]
    with pytest.raises(InputError, match="row 2, column 'z': this formula has no stored value"):
        dataset.column("z")


@pytest.mark.parametrize("stored", [0, 1])
def test_zeros_that_stand_in_for_results_are_no_values(tmp_path, stored):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "z"])
        for row in range(1, 6):
            sheet.write(row, 0, row + 0.5)
            sheet.write_formula(row, 1, "=ROW()-2", None, (row - 1) * stored)
    dataset = open_dataset(DataSpec(path=tmp_path / "book.xlsx"))
    if stored:
        assert cells(dataset, "z") == [0, 1, 2, 3, 4]
    else:
        with pytest.raises(InputError, match="no stored value"):
            dataset.column("z")


def test_a_list_of_contents_is_passed_over_but_a_table_of_counts_is_not(tmp_path):
    listing = [["Item", "Table", "Page"], *([f"Item {n}", n * n, 9 - n] for n in range(6))]
    data = [["x", "y"], *ROWS * 4]
    assert workbook(tmp_path, Contents=listing, Data=data).reading().sheet == "Data"
    dataset = workbook(tmp_path, Counts=listing, Weights=data[:6])
    assert "the sheet 'Counts' was read" in dataset.unknown("x")


def test_wrapped_headings_are_named_by_their_last_line(tmp_path):
    header = [[None, "Real", "Spare", "Bond", "Stock"], [None, "Price", "CAPE", "Real", "Nominal"]]
    header.append(["Date", "CAPE", "Yield", "Return", "Return"])
    dataset = workbook(tmp_path, S=header + [[1990 + n, *row, *row] for n, row in enumerate(ROWS)])
    assert dataset.names == ("Date", "CAPE", "Yield", "Real Return", "Nominal Return")
    assert dataset.labels["CAPE"] == "Real Price CAPE"


def test_a_title_beside_wrapped_headings_and_months_as_decimals(tmp_path):
    header = [
        ["Market data", None, None, None, None, "Adjusted", None, None],
        ["An author", None, None, None, None, "Price", None, None],
        [None, "Consumer", None, "Real", None, "Earnings", None, "Excess"],
        [None, "Price", "Real", "Total", "Real", "Ratio", None, "CAPE"],
        ["Date", "CPI", "Price", "Price", "Earnings", "CAPE", None, "Yield"],
    ]
    months = [round(1871 + n // 12 + (n % 12 + 1) / 100, 2) for n in range(30)]
    rows = [[month, 1.5, 2.5, 3.5, 4.5, 5.5, None, 6.5] for month in months]
    dataset = workbook(tmp_path, S=header + rows)
    assert dataset.names[:6] == ("Date", "CPI", "Real Price", "Total Price", "Earnings", "CAPE")
    assert dataset.labels["Yield"] == "Excess CAPE Yield" and "Date" not in dataset.labels
    dated = open_dataset(DataSpec(path=tmp_path / "book.xlsx", time="Date"))
    assert cells(dated, "Date")[8:11] == ["1871-09-01", "1871-10-01", "1871-11-01"]


def test_large_single_precision_numbers_are_not_taken_as_exact():
    values, rounding = widen(np.float32([1.1e10, 3.3e12, 16_777_215]))
    assert values.tolist() == [1.1e10, 3.3e12, 16_777_215] and not rounding
    assert widen(np.random.default_rng(0).uniform(1e10, 9e10, 50).astype(np.float32))[1] == 2**-23


def test_the_dates_are_named_in_a_row_of_their_own(tmp_path):
    text = "Price,Close,Close,Low,Low\nTicker,A,B,A,B\nDate,,,,\n"
    text += "2020-01-02,1.5,2,1,1\n2020-01-03,2.5,3,2,1\n"
    assert opened(tmp_path, text).names == ("Date", "Close A", "Close B", "Low A", "Low B")


@pytest.mark.parametrize("count", [1, 9, 80])
@pytest.mark.parametrize("legend", ["", "Symbol legend:\n..,not available\nE,use with care\n\n"])
@pytest.mark.parametrize(
    "note", ['"A remark, in quotes."', "A remark,with,more,cells,than,the,table"]
)
@pytest.mark.parametrize("first", ["Item ", "201"])
def test_numbered_footnotes(tmp_path, count, legend, note, first):
    rows = "".join(f'"{first}{n}","{x}","{y}","{x}"\n' for n, (x, y) in enumerate(ROWS))
    notes = "".join(f"{n + 1},{note}\n" for n in range(count))
    text = f'"Title 1 2"\n\n"Goods","a","b","c"\n{rows}\n\n'
    text += f'{legend}Footnotes:\n{notes}\n"How to cite"\n'
    assert cells(opened(tmp_path, text), "b") == [2, 7, 1, 9, 4]


def test_a_zip_of_one_table(tmp_path):
    packed = zipped(table="x,y\n1,2\n", table_MetaData="a\nb\n")
    assert table(opened(tmp_path, packed, "d.zip")) == {"x": [1], "y": [2]}
    with pytest.raises(InputError, match="holds 2 files, not one table"):
        opened(tmp_path, zipped(a="x\n1\n", b="x\n2\n"), "d.zip")
    with pytest.raises(InputError, match="not a complete workbook or zip file"):
        opened(tmp_path, packed[:-30], "d.zip")


def test_a_missing_name_points_to_the_guessed_encoding(tmp_path):
    content = "x,Wartość\n1,2\n".encode("cp1250")
    with pytest.raises(InputError, match=r"encoding of data\.csv was guessed to be .* encoding ="):
        opened(tmp_path, content).column("Wartość")
    assert not opened(tmp_path, content, encoding="cp1250").guesses


def test_parquet_keeps_categories_durations_and_short_decimals(tmp_path):
    hours = pd.to_timedelta([12, 48, None], unit="h")
    frame = pd.DataFrame({"grade": pd.Categorical([30, 10, 30]), "dose": np.float32([0.1, 0.3, 7])})
    frame = frame.assign(seconds=hours.as_unit("s"), nanoseconds=hours.as_unit("ns"))
    frame.to_parquet(tmp_path / "d.parquet")
    days = [0.5, 2, None]
    expected = {
        "grade": ["30", "10", "30"],
        "dose": [0.1, 0.3, 7],
        "seconds": days,
        "nanoseconds": days,
    }
    assert table(open_dataset(DataSpec(path=tmp_path / "d.parquet"))) == expected
    assert table(open_dataset(DataSpec(), frame)) == expected


def test_durations_in_a_workbook_are_days(tmp_path):
    rows = [[n + 0.5, datetime.timedelta(hours=hours)] for n, hours in enumerate([6, 36, 48])]
    assert cells(workbook(tmp_path, S=[["x", "spell"], *rows]), "spell") == [0.25, 1.5, 2]


def test_single_precision_gives_back_every_decimal_of_six_digits():
    random = np.random.default_rng(0)
    pairs = zip(random.integers(-999_999, 10**6, 5000), random.integers(-15, 1, 5000), strict=True)
    typed = np.array([float(f"{digits}e{power}") for digits, power in pairs])
    values, rounding = widen(typed.astype(np.float32))
    assert (values == typed).all() and not rounding
    computed = random.normal(size=5000).astype(np.float32)
    values, rounding = widen(computed)
    assert (values.astype(np.float32) == computed).all() and rounding == 2**-23


@pytest.mark.parametrize("dtype", [">f8", ">f4", ">i4", np.longdouble])
def test_unusual_number_types_in_a_frame(dtype):
    frame = pd.DataFrame({"x": np.array([1, 2, 4], dtype)})
    assert cells(open_dataset(DataSpec(), frame), "x") == [1, 2, 4]


@pytest.mark.parametrize("format", ["MONNAME", "QTR", "WEEKV", "EURDFDE", "NENGO", "DOWNAME"])
def test_sas_date_formats(tmp_path, format):
    frame = pd.DataFrame({"d": [0.0, 366.0]})
    pyreadstat.write_xport(frame, tmp_path / "d.xpt", variable_format={"d": f"{format}9."})
    dataset = open_dataset(DataSpec(path=tmp_path / "d.xpt"))
    assert cells(dataset, "d") == ["1960-01-01", "1961-01-01"]


@pytest.mark.parametrize(
    ("weeks", "keys", "days"),
    [
        # ISO 8601, and the CDC's calendar for 2014, which has a week that ISO's lacks.
        ("202052 202053 202101", {}, ["2020-12-21", "2020-12-28", "2021-01-04"]),
        ("201452 201453 201501", {}, ["2014-12-21", "2014-12-28", "2015-01-04"]),
        ("202101 202102", {"date_format": "%G%V"}, ["2021-01-04", "2021-01-11"]),
    ],
)
def test_numbered_weeks(tmp_path, weeks, keys, days):
    text = "week,x\n" + "".join(f"{week},1.5\n" for week in weeks.split())
    assert cells(opened(tmp_path, text, time="week", **keys), "week") == days

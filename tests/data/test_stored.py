"""Sources that store types: workbooks, Stata, SPSS, SAS, Parquet and DataFrames."""

import datetime
import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from support.readers import cells, opened, table

from reportgen.data.sources import open_dataset
from reportgen.errors import InputError
from reportgen.spec.load import parse_spec
from reportgen.spec.source import DataSpec

DAYS = ["2020-01-01", "2020-04-01", None]


def workbook(sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 2, 1, row)
    return stream.getvalue()


def from_path(path, **keys):
    return open_dataset(DataSpec(path=path, **keys))


def from_frame(frame, **keys):
    return open_dataset(DataSpec(**keys), frame)


def test_workbook_cells_keep_their_types(tmp_path):
    rows = [
        ["day", "x", "mixed", "code", "flag", 2020],
        [datetime.date(2020, 1, 1), 1.234, "1,5", "01", True, 0.1 + 0.25],
        [datetime.date(2020, 4, 1), "..", 2.125, "001", False, 1e-20],
        [None, 2.345, "1.000,5", "2", None, 3],
    ]
    dataset = opened(tmp_path, workbook({"Data": rows}), "data.xlsx")
    assert table(dataset) == {
        "day": DAYS,
        "x": [1.234, None, 2.345],
        "mixed": [1.5, 2.125, 1000.5],
        "code": ["01", "001", "2"],
        "flag": [1, 0, None],
        "2020": [0.35, 1e-20, 3],
    }
    assert dataset.locate(0) == "row 4"


def test_choosing_a_sheet(tmp_path):
    data = [["x", "y"], *([row, row**2] for row in range(9))]
    sheets = {"Cover": [["About this file"], ["Updated", 2021]], "Data": data, "Old": data[:4]}
    book = workbook(sheets)
    assert opened(tmp_path, book, "data.xlsx").reading().sheet == "Data"
    assert opened(tmp_path, book, "data.xlsx", sheet="Old").rows == 3
    assert opened(tmp_path, book, "data.xlsx", sheet=3).rows == 3
    with pytest.raises(InputError, match=r"no sheet 'data'\. Did you mean 'Data'"):
        opened(tmp_path, book, "data.xlsx", sheet="data")


def test_opendocument(tmp_path):
    rows = "".join(
        "<table:table-row>"
        + "".join(f'<table:table-cell office:value-type="float" office:value="{v}"/>' for v in row)
        + "</table:table-row>"
        for row in [(1.5, 7), (2.5, 4)]
    )
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    dataset = from_path(tmp_path / "data.ods", columns=["x", "y"])
    assert table(dataset) == {"x": [1.5, 2.5], "y": [7, 4]}


def test_one_far_off_cell_is_refused_before_it_fills_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(InputError, match="a sheet is too large"):
        from_path(tmp_path / "data.xlsx")


@pytest.mark.parametrize("version", [114, 118])
@pytest.mark.parametrize("unit", ["td", "tm", "tq", "tc"])
def test_stata(tmp_path, version, unit):
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime(DAYS),
            "small": np.array([100, 12, 3], np.int8),
            "size": np.array([2, 1, 2], np.int8),
            "age": [30, 99, 41],
        }
    )
    frame.to_stata(
        tmp_path / "data.dta",
        version=version,
        write_index=False,
        convert_dates={"when": unit},
        variable_labels={"small": "Years at work"},
        value_labels={"size": {1: "small", 2: "large", 3: "unused"}, "age": {99: "99 or over"}},
    )
    dataset = from_path(tmp_path / "data.dta")
    assert (cells(dataset, "when"), cells(dataset, "age")) == (DAYS, [30, 99, 41])
    assert (dataset.column("small").values ** 2).tolist() == [10_000, 144, 9]
    size = dataset.column("size")
    assert (size.levels, size.level_numbers) == (("small", "large"), (1, 2))
    assert dataset.labels == {"small": "Years at work"}


def test_extended_and_user_missing_values(tmp_path):
    stata, spss = tmp_path / "data.dta", tmp_path / "data.sav"
    pyreadstat.write_dta(
        pd.DataFrame({"x": [1.5, "a", 2.5]}), stata, missing_user_values={"x": ["a"]}
    )
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1.5, -9, 2.5], "sex": [1, 2, 9]}),
        spss,
        missing_ranges={"x": [-9], "sex": [9]},
        variable_value_labels={"sex": {1: "man", 2: "woman", 9: "no answer"}},
    )
    assert cells(from_path(stata), "x") == cells(from_path(spss), "x") == [1.5, None, 2.5]
    assert cells(from_path(spss), "sex") == ["man", "woman", None]


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (pyreadstat.write_sav, "data.sav"),
        (pyreadstat.write_por, "data.por"),
        (pyreadstat.write_xport, "data.xpt"),
    ],
)
def test_spss_and_sas(tmp_path, write, name):
    days = [day and datetime.date.fromisoformat(day) for day in DAYS]
    frame = pd.DataFrame({"DAY": days, "X": [1.5, None, 3], "CITY": ["Rome", "", "Bern"]})
    write(frame, tmp_path / name, column_labels={"X": "Output"})
    dataset = from_path(tmp_path / name)
    assert table(dataset) == {"DAY": DAYS, "X": [1.5, None, 3], "CITY": ["Rome", None, "Bern"]}
    assert dataset.labels == {"X": "Output"}


def typed_frame():
    return pd.DataFrame(
        {
            "small": np.array([100, 12, 3], np.int8),
            "nullable": pd.array([1, None, 3], "Int64"),
            "flag": [True, False, True],
            "size": pd.Categorical(["low", None, "high"], ["low", "mid", "high"]),
            "word": ["b", "a", None],
            "digits": ["1.5", "2", ".."],
            "exact": [Decimal("1.234"), None, Decimal("2.500")],
            "id": [2**60 + 1, 2**60 + 2, 2**60 + 3],
            "day": pd.to_datetime(DAYS),
            "tokyo": pd.to_datetime(DAYS).tz_localize("Asia/Tokyo"),
            "date": [day and datetime.date.fromisoformat(day) for day in DAYS],
            "quarter": pd.PeriodIndex(["2020Q1", "2020Q2", None], freq="Q"),
        }
    )


@pytest.mark.parametrize("through", ["frame", "parquet"])
def test_frames_and_parquet(tmp_path, through):
    frame = typed_frame()
    frame.to_parquet(tmp_path / "data.parquet")
    dataset = from_frame(frame) if through == "frame" else from_path(tmp_path / "data.parquet")
    assert table(dataset) == {
        "small": [100, 12, 3],
        "nullable": [1, None, 3],
        "flag": [1, 0, 1],
        "size": ["low", None, "high"],
        "word": ["b", "a", None],
        "digits": [1.5, 2, None],
        "exact": [1.234, None, 2.5],
        "id": [str(2**60 + step) for step in (1, 2, 3)],
        **dict.fromkeys(["day", "tokyo", "date", "quarter"], DAYS),
    }
    assert dataset.column("size").levels == ("low", "high")
    assert dataset.column("small").values.dtype == np.float64
    pd.testing.assert_frame_equal(frame, typed_frame())


def test_parquet_columns_are_not_kept(tmp_path):
    values = pa.table({"x": np.arange(100_000.0), "list": [[1]] * 100_000})
    pq.write_table(values, tmp_path / "data.parquet", row_group_size=30_000)
    dataset = from_path(tmp_path / "data.parquet")
    dataset.load(dataset.names)
    before = pa.total_allocated_bytes()
    assert dataset.column("x").values[-1] == 99_999
    assert pa.total_allocated_bytes() - before < 100_000
    assert [(read.name, read.missing) for read in dataset.reading().columns] == [("x", 0)]
    with pytest.raises(InputError, match="column 'list': it holds list"):
        dataset.column("list")


def test_a_frames_index():
    values = {"x": [1.0, 2.0, 3.0]}
    assert from_frame(pd.DataFrame(values, index=[5, 6, 9])).names == ("x",)
    assert cells(from_frame(pd.DataFrame(values, index=pd.to_datetime(DAYS))), "date") == DAYS
    index = pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]], names=["firm", "year"])
    assert cells(from_frame(pd.DataFrame(values, index=index)), "year") == [1, 2, 1]


@pytest.mark.parametrize("column", typed_frame().columns)
def test_a_frames_fingerprint_follows_its_data(column):
    frame = typed_frame()
    frame[column] = frame[column].iloc[[1, 0, 2]].reset_index(drop=True)
    first, same, other = (
        from_frame(each).reading().fingerprint for each in (typed_frame(), typed_frame(), frame)
    )
    assert first == same != other


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.dta", "data.sav", "data.xpt"])
def test_a_half_written_file(tmp_path, name):
    frame, path = pd.DataFrame({"x": np.arange(3000) / 7, "y": np.arange(3000.0)}), tmp_path / name
    writers = {".xlsx": pd.DataFrame.to_excel, ".parquet": pd.DataFrame.to_parquet}
    writers |= {".dta": pd.DataFrame.to_stata, ".sav": pyreadstat.write_sav}
    writers.get(path.suffix, pyreadstat.write_xport)(frame, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 3])
    with pytest.raises(InputError, match="half written"):
        table(from_path(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"<!DOCTYPE html><html>", "a web page"),
        (b'[{"x": 1}]', "JSON"),
        (b"SQLite format 3\0", "url_env"),
        (bytes(range(8)) * 9, "not a table"),
    ],
)
def test_what_is_not_a_table(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, content)


def test_keys_that_cannot_apply_are_refused(tmp_path):
    with pytest.raises(InputError, match="sheet: this does not apply to a text file"):
        opened(tmp_path, "x,y\n1,2\n", sheet="Data")
    with pytest.raises(InputError, match="separator: this does not apply to a spreadsheet"):
        opened(tmp_path, workbook({"Data": [[1]]}), "data.xlsx", separator=";")
    with pytest.raises(InputError, match="header_row: this does not apply to a DataFrame"):
        from_frame(typed_frame(), header_row=1)
    with pytest.raises(InputError, match="no such file"):
        from_path(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"url_env": "DB"}, "together"),
        ({"path": "a.csv", "url_env": "DB", "query": "select 1"}, "either 'path'"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "base64"}, "not an encoding"),
        ({"separator": "::"}, "one character"),
        ({"date_format": "dd/mm/yyyy"}, "a pattern with a year"),
        ({"missing": "-", "zero": "-"}, "under both"),
        ({"columns": ["a", "a"]}, "a different name"),
    ],
)
def test_faults_in_the_data_table(keys, message):
    with pytest.raises(InputError, match=message):
        parse_spec({"data": keys})

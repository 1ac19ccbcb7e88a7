"""Finding the table. Each file is small enough that its right reading is written beside it."""

import csv
import io
from itertools import product

import pytest
import xlsxwriter
from support.readers import cells, opened, table

from reportgen.errors import InputError

ROWS = "A,1.5,10\nB,2.5,20\nC,3.5,35\nD,4.5,41\n"
PLAIN = "name,x,y\n" + ROWS
EXPECTED = {"name": list("ABCD"), "x": [1.5, 2.5, 3.5, 4.5], "y": [10, 20, 35, 41]}
SAME_TABLE = {
    "plain": PLAIN,
    "title": "Sales by firm\n\n" + PLAIN,
    "title without a gap": "Sales by firm\n" + PLAIN,
    "padded title": "Sales by firm,,\n,,\n" + PLAIN,
    "title with commas": "Sales, costs, and profit\n\n" + PLAIN,
    "title with a year": "Table 3,,\n2020,,\n" + PLAIN,
    "facts above": "Source,Ministry\nUpdated,2021-03-04\nRows,4\n\n" + PLAIN,
    "facts directly above": "Source,Ministry\nRows,4\n" + PLAIN,
    "padded facts": "Source,Ministry,\nRows,4,\nYear,2020,\n,,\n" + PLAIN,
    "comments": "# made by a script, version 2\n# rows: 4\n" + PLAIN,
    "commented header": "# " + PLAIN,
    "units": "name,x,y\n,USD,%\n" + ROWS,
    "no units": "name,x,y\n,-,-\n" + ROWS,
    "units in brackets": "name,x,y\n(text),(USD),(%)\n" + ROWS,
    "groups above": ",Results,\n" + PLAIN,
    "gap under the header": "name,x,y\n\n" + ROWS,
    "rule under the header": "name,x,y\n----,----,----\n" + ROWS,
    "blank rows": PLAIN.replace("\n", "\n\n"),
    "padded blank row": PLAIN.replace("C,", ",,\nC,"),
    "padded names": " name , x,y \n" + ROWS,
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators below": "name,x,y\n" + ROWS.replace("\n", ",\n"),
    "trailing separator above": "name,x,y,\n" + ROWS,
    "empty first column": "".join(f",{line}\n" for line in PLAIN.split()),
    "footer": PLAIN + "Source: Ministry\n",
    "padded footer": PLAIN + "Source: Ministry,,\n1) provisional,,\n",
    "footer with commas": PLAIN + "\nFigures are rounded, so sums, here and there, may differ\n",
    "footer of pairs": PLAIN + "\nSpecial value,\n:,not available\nLast update,2021-03-04\n",
    "sentence below": PLAIN + "All of these figures are rounded to one decimal,,\n",
    "total": PLAIN + "Total,12,106\n",
    "total and note": PLAIN + ",,\nTotal,12,106\nNote: rounded,,\n",
    "second table": PLAIN + "\nAnnual\nname,x,y\n" + ROWS * 9,
    "second table, untitled": PLAIN + "\nfirm,u,v\n" + ROWS,
    "second table, wider": PLAIN + "\nfirm,u,v,w\n" + ROWS.replace("\n", ",7\n") * 3,
    "second table of years": PLAIN + "\nBy year\nfirm,2019,2020\n" + ROWS,
    "code fence": "```csv\n" + PLAIN + "```",
    "Excel's separator line": "sep=,\n" + PLAIN,
}


def as_workbook(text):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"strings_to_numbers": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(csv.reader(text.splitlines())):
            sheet.write_row(number, 0, row)
    return stream.getvalue()


@pytest.fixture(params=["text", "sheet"])
def read(request, tmp_path):
    if request.param == "text":
        return lambda text, **keys: opened(tmp_path, text, **keys)
    return lambda text, **keys: opened(tmp_path, as_workbook(text), "data.xlsx", **keys)


@pytest.mark.parametrize("case", SAME_TABLE)
def test_what_surrounds_a_table_does_not_change_it(read, case):
    assert table(read(SAME_TABLE[case])) == EXPECTED


def test_metadata_rows_under_the_header(read):
    dataset = read(
        '"Title","GDP","Prices"\n"CDID","ABMI","D7BT"\n"PreUnit","£",""\n"Unit","m","index"\n'
        '"Release date","30-06-2021","14-07-2021"\n"Decimals","0","1"\n"Important notes",,\n'
        '"2020 Q1","5",""\n"2020 Q2","6","1.5"\n"2020 Q3","8","1.7"\n"2020 Q4","9","1.6"\n'
    )
    assert dataset.names == ("Title", "GDP", "Prices")
    assert cells(dataset, "GDP") == [5, 6, 8, 9]
    assert dataset.reading().first_data_line == 8


def test_metadata_with_dates_under_an_empty_corner(read):
    dataset = read(
        "Exchange rates\n2021/07/20 15:00\n,Yen per dollar,Yen per euro\n"
        "Series code,FM08'A,FM08'B\nStart of the series,1973/01,1999/01\nUnit,Yen,Yen\n"
        "1998/11,120.5,NA\n1998/12,117.5,NA\n1999/01,113.2,131.4\n1999/02,116.7,130.8\n"
    )
    assert dataset.names == ("column_1", "Yen per dollar", "Yen per euro")
    assert cells(dataset, "Yen per euro") == [None, None, 131.4, 130.8]


def test_one_series_with_a_column_of_flags(read):
    dataset = read(
        ",BBK.SU0202,BBK.SU0202_FLAGS\n,Main rate / end of month,\nDecimals,2,\nunit,% p.a.,\n"
        "last update,2021-06-30 10:01:02,\n1999-01,3.00,\n1999-02,3.00,\n1999-03,.,No value\n"
        "1999-04,2.50,\n,Comment: until 2000 fixed rate tenders,\n"
    )
    assert dataset.names == ("column_1", "BBK.SU0202", "BBK.SU0202_FLAGS")
    assert cells(dataset, "BBK.SU0202") == [3, 3, None, 2.5]


def test_facts_above_a_table_of_two_columns(read):
    dataset = read(
        "Series Id:,LNS1400\nAge:,16 and over\nYears:,2011 to 2013\nYear,Rate\n"
        "2011,8.9\n2012,8.1\n2013,7.4\n"
    )
    assert table(dataset) == {"Year": [2011, 2012, 2013], "Rate": [8.9, 8.1, 7.4]}


@pytest.mark.parametrize("above", ["", "Updated,2021-03-04\n\n", "Output,,\n", ",Output,\n"])
def test_years_as_names(read, above):
    dataset = read(above + "name,2019,2020\n" + ROWS)
    assert table(dataset) == dict(zip(["name", "2019", "2020"], EXPECTED.values(), strict=True))


def test_periods_and_numbers_as_names(read):
    assert read("name,2020Q1,2020Q2\n" + ROWS).names == ("name", "2020Q1", "2020Q2")
    assert read("name,2020\nA,1.5\nB,2.5\nC,7\n").names == ("name", "2020")
    assert read(",0,1,2\n0,5.5,6,7\n1,8.5,2,1\n2,3.5,3,3\n").names == ("column_1", "0", "1", "2")
    dataset = read("Date,1,5,10\n2020-01-31,1.5,2,3\n2020-02-29,1.25,2,3\n2020-03-31,1,2,4\n")
    assert (dataset.names, dataset.rows) == (("Date", "1", "5", "10"), 3)


def test_a_first_row_that_looks_like_years_is_data_under_a_header(read):
    dataset = read("name,x,y\nZ,1990,2010\n" + ROWS)
    assert (dataset.names, dataset.rows) == (("name", "x", "y"), 5)


def test_two_header_rows_tell_repeated_names_apart(read):
    dataset = read(",2019,,2020,\nname,men,women,men,women\nA,1,2,3,4\nB,5,7,6,8\nC,9,9,1,1\n")
    assert dataset.names == ("name", "2019 men", "2019 women", "2020 men", "2020 women")
    assert dataset.rows == 3


def test_header_on_two_levels_with_flag_columns(read):
    dataset = read(
        "Dataset:,Unemployment [une_rt]\n\nTIME,2019,,2020,\nGEO (Labels),,,,\n"
        "Belgium,5.5,,5.8,b\nBulgaria,5.2,,:,\nCzechia,2,p,2.6,\n\nSpecial value\n:,not available\n"
    )
    assert cells(dataset, "2020")[-3:] == [5.8, None, 2.6]
    assert cells(dataset, dataset.names[0])[-3:] == ["Belgium", "Bulgaria", "Czechia"]


def test_repeated_and_absent_names(read):
    dataset = read(",x,x,,x_2\n1,1,2,3,4\n2,5,7,6,8\n")
    assert dataset.names == ("column_1", "x", "x_3", "column_4", "x_2")
    assert dataset.row_names == "column_1"


@pytest.mark.parametrize("above", ["", "Sales by firm\n\n"])
def test_no_header(read, above):
    assert table(read(above + ROWS, columns=["name", "x", "y"])) == EXPECTED
    assert read(above + ROWS).names == ("column_1", "column_2", "column_3")


@pytest.mark.parametrize("row", ["E,,", "E,..,..", "E,7,"])
@pytest.mark.parametrize("place", ["first", "middle", "last", "before a note"])
def test_a_sparse_row_is_data(read, row, place):
    lines = ROWS.split()
    lines.insert({"first": 0, "middle": 2}.get(place, 4), row)
    note = ["Source: Ministry"] if place == "before a note" else []
    dataset = read("\n".join(["name,x,y", *lines, *note, ""]))
    assert sorted(cells(dataset, "name")) == list("ABCDE")


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize(
    ("row", "gap"), [*product(range(4), ["\n"]), *product([1, 2, 3], ["\n\n"])]
)
def test_a_row_with_a_stray_word_is_never_taken_for_a_header_or_note(read, row, columns, gap):
    lines = [line.split(",")[:columns] for line in PLAIN.split()]
    lines[row + 1][1] = "oops"
    dataset = read(gap.join(map(",".join, lines)) + "\n")
    assert dataset.rows == 4
    with pytest.raises(InputError, match=r"(line|row) \d, column 'x': 'oops' is not a number"):
        dataset.column("x")


def test_total_that_is_one_of_the_labels_is_data(read):
    assert read("sex,x\nMen,1\nWomen,2\nTotal,3\nMen,4\nWomen,5\nTotal,9\n").rows == 6


def test_header_row_overrides_the_search(read):
    text = "firm,sales,staff\nname,x,y\n" + ROWS
    assert read(text).names == ("firm", "sales", "staff")
    assert table(read(text, header_row=2)) == EXPECTED
    assert read("A,2019,2020\n" + ROWS, header_row=0).rows == 5
    with pytest.raises(InputError, match="header_row = 40, but there is nothing"):
        read(text, header_row=40)


def test_only_text(read):
    assert table(read("Title\n\na,b\nx,y\nz,w\n")) == {"a": ["x", "z"], "b": ["y", "w"]}


@pytest.mark.parametrize("text", ["name,x,y\n", "\n\n", "Title\n\nname,x,y\n,,\n"])
def test_no_rows(read, text):
    with pytest.raises(InputError, match="no rows of data"):
        read(text)


def test_wrong_count_of_names(read):
    with pytest.raises(InputError, match="gives 2 names, but the table has 3 columns"):
        read(PLAIN, columns=["a", "b"])


def test_a_column_called_inf(read):
    assert read("open,inf,x\n31.4,9.4,1\n27.9,2.2,3\n").names == ("open", "inf", "x")


@pytest.mark.parametrize("value", ["4", "4.5"])
def test_rows_with_a_word_for_their_date_are_not_metadata(read, value):
    named = [f"{letter * 4},{value},7" for letter in "abcdef"]
    dated = [f"{year}-01,{value},8" for year in range(1990, 2020)]
    assert read("\n".join(["date,x,y", *named, *dated, ""])).rows == 36


def test_numbered_footnotes_under_a_table_of_dates(read):
    rows = "".join(f"2020-0{month},1.5,{month}\n" for month in range(1, 7))
    assert read(f"date,x,y\n{rows}\nFootnotes:\n1,Provisional\n2,Revised\n").rows == 6


def test_a_japanese_header_settles_the_thousands(read):
    assert cells(read('地域,人口\n東,"1,234"\n西,"5,678"\n'), "人口") == [1234, 5678]


def test_the_header_is_found_above_many_rows_without_numbers(read):
    dataset = read("name,x,y\n" + "Z,,\nY,..,..\n" * 80 + ROWS)
    assert (dataset.names, dataset.rows) == (("name", "x", "y"), 164)


def test_a_first_name_that_reads_like_a_note(read):
    assert read("Source,x,y\nZ,1990,2010\n" + ROWS).rows == 5

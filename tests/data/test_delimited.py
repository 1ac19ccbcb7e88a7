"""Separators, encodings, quotes and large or damaged text files."""

import csv
import gzip
import io
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from support.readers import cells, opened, table

from reportgen.data.readers import bulk, contents, records
from reportgen.data.subset import subset
from reportgen.errors import InputError

EXPECTED = {"city": ["New York", "Paris, TX", "Rome"], "x": [1.5, 2.25, -3], "y": [10, 20, 30]}


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred rows then cross as many block boundaries as a large file does."""
    for module in (contents, records, bulk):
        monkeypatch.setattr(module, "BLOCK_BYTES", 512)
    monkeypatch.setattr(bulk, "_FEWEST_BLOCK_ROWS", 7)


def long_file(changes=(), rows=3000):
    lines = ["id,x,y", *(f"{row},{row / 4},{row % 7}" for row in range(rows))]
    for number, line in dict(changes).items():
        lines[number - 1] = line
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        'city,x,y\nNew York,1.5,10\n"Paris, TX",2.25,20\nRome,-3,30',
        'city, x, y\nNew York, 1.5, 10\n "Paris, TX", 2.25, 20\nRome, -3, 30\n',
        "city;x;y\r\nNew York;1,5;10\r\nParis, TX;2,25;20\r\nRome;-3;30\r\n\x1a",
        "city\tx\ty\rNew York\t1.5\t10\rParis, TX\t2.25\t20\rRome\t-3\t30\r",
        "city|x|y\nNew York|1.5|10\r\nParis, TX|2.25|20\nRome|-3|30\n",
        "| city | x | y |\n|------|---|---|\n| New York | 1.5 | 10 |\n| Paris, TX | 2.25 | 20 |\n"
        "| Rome | -3 | 30 |\n",
        '"city" "x" "y"\n"New York" 1.5 10\n"Paris, TX" 2.25 20\n"Rome" -3 30\n',
        "city         x    y\nNew York   1.5   10\nParis, TX  2.25  20\nRome        -3   30\n",
        '\ufeff"city","x","y"\n"New York","1.5","10"\n"Paris, TX","2.25","20"\n"Rome","-3","30"\n',
    ],
)
def test_separators_and_line_ends(tmp_path, text):
    assert table(opened(tmp_path, text)) == EXPECTED


def test_commas_inside_a_tab_separated_key(tmp_path):
    text = "freq,unit,geo\\TIME_PERIOD\t2019 \t2020 \nA,PC,AT\t4.8 \t6.0 p\nA,PC,BE\t: \t5.8 \n"
    dataset = opened(tmp_path, text + "A,PC,BG\t5.2 b\t: c\n")
    assert cells(dataset, "2019") == [4.8, None, 5.2]
    assert cells(dataset, "2020") == [6, 5.8, None]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_names_without_a_title(tmp_path, separator):
    text = '"x"|"y"\n"a"|1.5|2\n"b"|2.5|NA\n"c"|3.5|4\n'.replace("|", separator)
    dataset = opened(tmp_path, text)
    assert table(dataset) == {"column_1": list("abc"), "x": [1.5, 2.5, 3.5], "y": [2, None, 4]}
    assert dataset.row_names == "column_1"


def test_an_unquoted_decimal_comma_never_shifts_columns(tmp_path):
    with pytest.raises(InputError, match="header has 2 names, but the rows below have 3"):
        opened(tmp_path, "date,x\n2020-01,1,5\n2020-02,2,5\n2020-03,3,5\n")
    dataset = opened(
        tmp_path, long_file().replace("\n", ",\n").replace("2001,500.25,6,", "2001,500,25,6")
    )
    with pytest.raises(InputError, match="line 2003: this row has 4 cells"):
        dataset.load(["x"])


@pytest.mark.parametrize(
    ("word", "encodings"),
    [
        ("Größe", ["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        ("Café", ["utf-8", "cp1252"]),
        ("Österreich", ["cp1252"]),
        ("Côte d’Ivoire", ["cp1252"]),
        ("México", ["cp1252"]),
        ("Année", ["cp1252"]),
        ("Preis in €", ["cp1252"]),
        ("£ million", ["cp1252"]),
        ("© Office", ["cp1252"]),
        ("m²", ["cp1252"]),
        ("人口（総数）", ["utf-8", "utf-16", "cp932"]),
        ("売上", ["cp932"]),
        ("年月", ["cp932"]),
        *((word, ["cp932"]) for word in ("年", "値", "県", "GDP(円)")),
        *((word, ["cp1252"]) for word in ("°C", "£m", "år", "Q1–Q4", "firm’s", "“x”")),
        ("Цена", ["cp1251", "utf-16-le", "utf-16-be"]),
        ("소비자물가", ["cp949"]),
        ("地区生产总值", ["gb18030"]),
        ("東京都", ["cp932"]),
        ("データ①", ["cp932"]),
        ("Тего", ["utf-8"]),
    ],
)
def test_encodings(tmp_path, word, encodings):
    for encoding in encodings:
        dataset = opened(tmp_path, f"x,{word}\n1,2.5\n3,4.5\n".encode(encoding))
        assert dataset.names == ("x", word), encoding


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("names", [("地区", "价格"), ("Год", "Цена")])
def test_unmarked_utf16_that_starts_outside_ascii(tmp_path, names, encoding):
    text = "\t".join(names) + "\n2020\t1.5\n2021\t2.5\n"
    assert opened(tmp_path, text.encode(encoding)).names == names


def test_an_accent_far_down_and_a_given_encoding(tmp_path, small_blocks):
    text = "name,x\n" + "Bern,1\n" * 2000 + "Zürich,2\n"
    assert cells(opened(tmp_path, text.encode("cp1252")), "name")[-1] == "Zürich"
    assert opened(tmp_path, "Цена,x\n1,2\n".encode("cp1251"), encoding="cp1251").names[0] == "Цена"
    with pytest.raises(InputError, match=r"not UTF-8 text\. Set 'encoding'"):
        table(opened(tmp_path, text.encode("cp1252"), encoding="utf-8"))


def test_quotes_and_lines_are_counted_as_an_editor_shows_them(tmp_path):
    text = 'Title\n\nname,x\n"two\nlines, ""quoted""",1\n\n5" disk,2\nlast,3\n'
    dataset = opened(tmp_path, text)
    assert cells(dataset, "name") == ['two lines, "quoted"', '5" disk', "last"]
    assert [dataset.locate(row) for row in range(3)] == ["line 4", "line 7", "line 8"]


@pytest.mark.parametrize("seed", range(20))
def test_random_quoting_agrees_with_the_csv_module(tmp_path, small_blocks, seed):
    rng = random.Random(seed)
    separator = rng.choice(",;\t")
    names = ["k" + "".join(rng.choices('ab,;" \n', k=rng.randint(0, 6))) + "z" for _ in range(150)]
    numbers = [rng.gauss(0, 1) for _ in names]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([("name", "x", "y"), *zip(names, numbers, range(150), strict=True)])
    dataset = opened(tmp_path, text.getvalue())
    assert cells(dataset, "name") == [" ".join(name.split()) for name in names]
    assert cells(dataset, "x") == numbers


def test_what_appears_only_far_down(tmp_path, small_blocks):
    changes = {1502: "1500,n.a.,3", 2002: "2000,7 p,04", 2500: "", 2600: "# checked"}
    dataset = opened(tmp_path, long_file(changes) + "\nAnnual\nid,x,y\n" + "1,2,3\n" * 50)
    assert (dataset.rows, dataset.reading().lines_ignored_below) == (2998, 52)
    assert cells(dataset, "x")[1500:2001:500] == [None, 7]
    assert cells(dataset, "y")[2000] == "04"
    assert dataset.locate(2997) == "line 3001"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2000,5", "line 2002: this row has 2 cells, but the table has 3"),
        ("2000,5,1,4", "line 2002: this row has 4 cells"),
        ("Continued", "line 2002: this row has 1 cell"),
        ("id,x,y", "line 2002, column 'id': 'id' is not a number"),
        ('2000,"5,1', "line 2002: a quotation mark"),
    ],
)
def test_a_row_that_breaks_the_layout(tmp_path, small_blocks, line, message):
    with pytest.raises(InputError, match=message):
        table(opened(tmp_path, long_file({2002: line})))


def test_rows_may_leave_out_a_column_that_is_usually_empty(tmp_path):
    dataset = opened(tmp_path, "year,x,note\n2018,1.5\n2019,2.5,revised\n2020,3.5\n2021,4.5\n")
    assert cells(dataset, "note") == [None, "revised", None, None]


@pytest.mark.parametrize("rest", ["2020-0", "2020-04-01", "2020-04-01,Rom", '2020-04-01,"Ro'])
def test_a_half_written_last_row(tmp_path, rest):
    text = "date,city,x\n2020-01-01,Rome,1\n2020-02-01,Rome,2\n2020-03-01,Rome,3\n"
    with pytest.raises(InputError, match=r"line 5.*half written"):
        opened(tmp_path, text + rest)


def test_gzip(tmp_path, monkeypatch):
    packed = gzip.compress(long_file().encode())
    assert table(opened(tmp_path, packed, "data.csv.gz")) == table(opened(tmp_path, long_file()))
    with pytest.raises(InputError, match="not a complete gzip file"):
        opened(tmp_path, packed[:-20], "data.csv.gz")
    monkeypatch.setattr(contents, "MAX_DECOMPRESSED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        opened(tmp_path, packed, "data.csv.gz")


def test_a_file_rewritten_during_the_run(tmp_path):
    dataset = opened(tmp_path, long_file())
    (tmp_path / "data.csv").write_text(long_file(rows=100))
    with pytest.raises(InputError, match="changed while it was being read"):
        dataset.load(["x"])


def test_the_fingerprint_follows_the_data(tmp_path, small_blocks):
    texts = [long_file(), long_file(), long_file({2900: "2898,724.5,1"})]
    first, same, revised = (opened(tmp_path, text).reading().fingerprint for text in texts)
    assert first == same != revised


def test_a_subset_travels_and_still_points_into_the_file(tmp_path):
    dataset = opened(tmp_path, "Title\n\n" + long_file())
    part = pickle.loads(pickle.dumps(subset(dataset, ["x"], np.array([8, 2000]))))
    assert table(part) == {"x": [2, 500]}
    assert (part.rows, part.locate(1)) == (2, "line 2004")
    assert subset(part, ["x"], np.array([False, True])).locate(0) == "line 2004"
    assert len(pickle.dumps(part)) < 2000


def test_text_is_read_without_pandas(tmp_path):
    (tmp_path / "a.csv").write_text("d;c;x;k\n2020Q1;é;1,5 p;01\n2020Q2;b;-;02\n", encoding="utf-8")
    script = (
        "import sys; from reportgen.data.sources import open_dataset, DataSpec\n"
        "data = open_dataset(DataSpec(path='a.csv', zero='-'))\n"
        "print([data.column(name).kind for name in data.names], 'pandas' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "['date', 'category', 'number', 'category'] False"


def test_numbers_inside_labels_do_not_choose_the_separator(tmp_path):
    assert opened(tmp_path, "x\tgroup\n1.5\tSet 1\n2.5\tSet 2\n").names == ("x", "group")
    assert opened(tmp_path, "a;b\n2,4-D;yes\n2,4-D;no\nnone;no\n").names == ("a", "b")


def test_aligned_numbers_one_space_apart_are_never_joined(tmp_path):
    text = "            mpg cyl  disp\nMazda RX   21.0   6 160.0\nFiat       22.8   4 108.0\n"
    text += "A B Hornet  21.4   6 258.0\n"
    dataset = opened(tmp_path, text, columns=["car", "mpg", "cyl", "disp"])
    assert cells(dataset, "disp") == [160, 108, 258]


def test_names_never_slip_against_their_columns(tmp_path):
    rows = "1990 1.5 7\n1991 2.5 8\n1992 3.5 9\n"
    assert opened(tmp_path, "# year x y\n" + rows).names == ("year", "x", "y")
    with pytest.raises(InputError, match="header_row = 0"):
        opened(tmp_path, "year real GDP y\n" + rows)
    dataset = opened(tmp_path, "year real GDP y\n" + rows, header_row=0, columns=list("abc"))
    assert cells(dataset, "c") == [7, 8, 9]
    with pytest.raises(InputError, match="the header has 3 names, but the rows below have 5"):
        opened(tmp_path, "id,x,y\na,1,5,2,5\nb,3,5,4,5\n")


def test_one_long_decimal_does_not_make_the_comma_the_separator(tmp_path):
    rows = "".join(f"{'0;1;' * 8}{row},276666164398193\n" for row in range(9))
    assert len(opened(tmp_path, ";".join("abcdefghijklmnopq") + "\n" + rows).names) == 17
    assert opened(tmp_path, "x,tags\n1.5,a;b\n2.5,c;d\n").names == ("x", "tags")

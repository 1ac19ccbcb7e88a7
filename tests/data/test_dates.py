import pytest
from support.readers import cells, column_file, opened

from reportgen.errors import InputError

SPELLINGS = {
    "2020-04-01": [
        *("2020Q2", "2020-Q2", "2020 Q2", "2020q2", "Q2 2020", "2Q2020", "2020-T2", "2020:Q2"),
        *("2020M04", "2020m4", "2020-M04", "2020-04", "2020/04", "04/2020", "2020 APR"),
        *("Apr 2020", "April 2020", "Apr-20", "2020年4月", "２０２０年４月", "令和2年4月"),
        *("2020年4-6月期", "2020年第2四半期"),
    ],
    "2020-03-17": [
        *("2020-03-17", "2020/3/17", "2020.03.17", "17/03/2020", "3/17/2020", "17.03.2020"),
        *("3/17/20", "17-Mar-20", "17mar2020", "17. März 2020", "March 17, 2020"),
        *("2020年3月17日", "2020-03-17 00:00:00", "2020-03-17T00:00:00+09:00"),
    ],
    "2020-03-17T15:04:05": ["2020-03-17T15:04:05.250Z", "3/17/2020 3:04:05 PM"],
    "2020-07-01": ["2020-S2", "2020H2"],
    "2020-01-27": ["2020-W05"],
    "2019-01-01": ["2019年", "令和元年", "2019年度"],
}


@pytest.fixture
def read(tmp_path):
    return lambda values, **keys: cells(opened(tmp_path, column_file(values), **keys), "x")


@pytest.mark.parametrize(
    ("text", "day"), [(text, day) for day, texts in SPELLINGS.items() for text in texts]
)
def test_spellings(read, text, day):
    assert read([text, "..", text]) == [day, None, day]


def test_one_cell_settles_day_or_month_first(read):
    assert read(["01/02/2020", "13/02/2020"]) == ["2020-02-01", "2020-02-13"]
    assert read(["01/02/2020", "02/13/2020"]) == ["2020-01-02", "2020-02-13"]
    with pytest.raises(InputError, match="is not on the calendar"):
        read(["13/02/2020", "14/02/2020", "02/13/2020"])


def test_unsettled_order_needs_the_spec(read):
    texts = ["01/02/2020", "03/04/2020"]
    with pytest.raises(InputError, match=r'line 2.*date_format = "%d/%m/%Y" or "%m/%d/%Y"'):
        read(texts)
    assert read(texts, date_format="%d/%m/%Y") == ["2020-02-01", "2020-04-03"]
    with pytest.raises(InputError, match="does not match date_format"):
        read(texts, date_format="%Y-%m", time="x")


def test_short_years_stay_together(read):
    assert read(["Jan-47", "Jan-72", "Jan-97", "Jan-15"])[::3] == ["1947-01-01", "2015-01-01"]
    texts = ["1/2/55", "1/2/80", "1/2/05"]
    assert read(texts, date_format="%d/%m/%y") == ["1955-02-01", "1980-02-01", "2005-02-01"]


def test_a_time_column_of_digits(read):
    assert read(["192612", "192701"], time="x") == ["1926-12-01", "1927-01-01"]
    assert read(["20200131", ""], time="x") == ["2020-01-31", None]
    assert read(["20204", "20211"], time="x", date_format="%Y%q") == ["2020-10-01", "2021-01-01"]
    assert read(["192612", "192701"]) == [192612, 192701]
    assert read(["1999", "2000"], time="x") == [1999, 2000]


def test_a_decimal_month_keeps_its_last_zero(read):
    texts = ["1871.01", "1871.10"]
    assert read(texts, time="x", date_format="%Y.%m") == ["1871-01-01", "1871-10-01"]


def test_mixed_frequencies_need_a_choice(read):
    texts = ["2019", "2020", "2020 Q1", "2020 Q2", "2020 JAN"]
    with pytest.raises(InputError, match="Set date_format"):
        read(texts, time="x")
    quarters = [None, None, "2020-01-01", "2020-04-01", None]
    assert read(texts, time="x", date_format="%Y Q%q") == quarters


def test_faults_name_the_cell(read):
    with pytest.raises(InputError, match=r"line 3.*'2021-02-30' is not on the calendar"):
        read(["2021-02-28", "2021-02-30"])
    with pytest.raises(InputError, match=r"line 3.*'soon 2' is not a date"):
        read(["2021-02-27", "soon 2", "2021-02-28"])


def test_several_zones_share_one_clock(read):
    texts = ["2020-10-25T02:30+02:00", "2020-10-25T02:30+01:00"]
    assert read(texts) == ["2020-10-25T00:30:00", "2020-10-25T01:30:00"]


def test_month_names_alone_are_categories(read):
    assert read(["January", "May"]) == ["January", "May"]


def test_spans_of_years(read):
    assert read(["2010-11", "2011-12"]) == ["2010-01-01", "2011-01-01"]
    assert read(["2010-11", "2010-12"]) == ["2010-11-01", "2010-12-01"]
    assert read(["1960-64", "1965-69"]) == ["1960-64", "1965-69"]


def test_excels_numbers_for_months(read):
    """In Excel, =DATE(2020, 1, 1) is 43831."""
    assert read(["43831", "43862", "43891"], time="x") == ["2020-01-01", "2020-02-01", "2020-03-01"]
    assert read(["43831", "43832", "43833"], time="x") == [43831, 43832, 43833]


@pytest.mark.parametrize("spelling", ["{}/1/{}", "01/{:02}/{}"])
def test_years_of_first_days_settle_the_order(read, spelling):
    texts = [spelling.format(month, year) for year in (1959, 1960, 1961) for month in (1, 4, 7, 10)]
    assert read(texts)[:2] == ["1959-01-01", "1959-04-01"]
    with pytest.raises(InputError, match="date_format"):
        read(texts[:4])

"""Typing cells. Expected numbers are Python literals, so they are rounded by CPython's parser."""

import random

import pytest
from support.readers import cells, column_file, opened

from reportgen.errors import InputError


@pytest.fixture
def read(tmp_path):
    return lambda values, **keys: cells(opened(tmp_path, column_file(values), **keys), "x")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1.5", "-.25", "+3", "1e-3", "2.", "1.5D+02"], [1.5, -0.25, 3, 0.001, 2, 150]),
        (["1,5", "-0,25", "1.200,50", "1.234", "1,5E3"], [1.5, -0.25, 1200.5, 1234, 1500]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1 234,5", "1\u00a0234", "1\u202f234\u202f567"], [1234.5, 1234, 1234567]),
        (["1'234.5", "1’234"], [1234.5, 1234]),
        (["−1.5", "(2.5)", "3.5-", "▲4", "△ 5", "–6"], [-1.5, -2.5, -3.5, -4, -5, -6]),
        (["$1,200.50", "-$3", "$-4", "($5)", "$(6)", "7"], [1200.5, -3, -4, -5, -6, 7]),
        (["1,5 €", "€2", "-3 €"], [1.5, 2, -3]),
        (["5.5%", "-1 %", "(2%)", "0"], [5.5, -1, -2, 0]),
        (["１２３", "１，２３４．５", "－１", "500円"], [123, 1234.5, -1, 500]),
        (["3810 p", "2.5 be", ": ", ": c", "7(P)", "8*", "r 9"], [3810, 2.5, None, None, 7, 8, 9]),
        (["TRUE", "false", "NA", "True"], [1, 0, None, 1]),
        (["007.5", "010.0"], [7.5, 10]),
        (["15833943400000000", "2"], [15833943400000000.0, 2]),
    ],
)
def test_spellings_of_numbers(read, texts, numbers):
    assert read(texts) == numbers


@pytest.mark.parametrize(
    "mark",
    [".", "..", "...", "?", ":", "NA", "#N/A", "-", "n/a", "NaN", " ", "x", "(D)", "#DIV/0!"],
)
def test_marks_for_missing(tmp_path, mark):
    dataset = opened(tmp_path, column_file(["1.5", mark, "2"], ","))
    assert cells(dataset, "x") == [1.5, None, 2]
    (reading,) = dataset.reading().columns
    assert (reading.missing, reading.missing_marks) == (1, tuple(mark.split()))


def test_the_specs_own_marks(read):
    assert read(["1", "-99", "-99.00", "refused"], missing=[-99, "refused"]) == [
        1,
        None,
        None,
        None,
    ]
    assert read(["1.5", "-", "."], zero="-") == [1.5, 0, None]
    assert read(["a", "unknown", "b"], missing="unknown") == ["a", None, "b"]


@pytest.mark.parametrize("style", ["plain", "comma", "flagged"])
def test_numbers_are_correctly_rounded(read, style):
    rng = random.Random(0)
    texts = [
        "2.2250738585072011e-308",
        "9007199254740993.0",
        "0.1000000000000000055511151231257827",
    ]
    texts += [f"{rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9):.22f}" for _ in range(500)]
    written = {
        "plain": texts,
        "comma": [text.replace(".", ",") for text in texts],
        "flagged": [f"{text} p" for text in texts],
    }
    assert read(written[style]) == [float(text) for text in texts]


@pytest.mark.parametrize("word", ["1O.5", "approx 3", "<5", "1.2.3", "3 bn", "12²", "5k", "1-2"])
def test_a_stray_word_is_named_with_its_line(read, word):
    with pytest.raises(InputError) as error:
        read(["1.5", "2.5", word, "3.5"])
    assert f"data.csv, line 4, column 'x': '{word}' is not a number" in str(error.value)


def test_a_frequent_word_among_many_numbers_is_still_a_stray(read):
    with pytest.raises(InputError, match="'refused' is not a number"):
        read(["1", "2", "3"] + ["refused"] * 9)


@pytest.mark.parametrize("text", ["1,234", "1.234"])
def test_a_lone_separator_needs_the_spec(read, text):
    with pytest.raises(InputError, match=r"line 2.*Set decimal ="):
        read([text, "5"])
    assert read([text, "5"], decimal=text[1]) == [1.234, 5]
    assert read([text, "5"], decimal=".,".replace(text[1], "")) == [1234, 5]


def test_other_columns_settle_a_lone_separator(tmp_path):
    assert cells(opened(tmp_path, 'a,b\n1.5,"1,234"\n2.5,"2,000"\n'), "b") == [1234, 2000]
    assert cells(opened(tmp_path, "a;b\n1,5;1.234\n2,5;2.000\n"), "b") == [1234, 2000]
    assert cells(opened(tmp_path, "a,b\n1,1.234\n2,2.000\n"), "b") == [1.234, 2]


def test_mixed_marks_and_units_are_refused(read):
    with pytest.raises(InputError, match=r"line 4.*'3,5' is not a number where"):
        read(["1.5", "2.5", "3,5"])
    with pytest.raises(InputError, match=r"'1\.5' is not a number where"):
        read(["1.5", "2"], decimal=",")
    with pytest.raises(InputError, match=r"'0\.05' is not in %"):
        read(["5%", "0.05"])
    with pytest.raises(InputError, match="'€6' is not in"):
        read(["$5", "€6"])


def test_a_fault_in_another_column_stops_nothing(tmp_path):
    dataset = opened(tmp_path, "a,b,c\n1,2,01/02/2020\n2,oops,03/04/2020\n3,4,05/06/2020\n")
    dataset.load(dataset.names)
    assert cells(dataset, "a") == [1, 2, 3]


def test_na_is_namibia_only_among_country_codes(read, tmp_path):
    assert read(["DE", "NA", "FR", ""]) == ["DE", "NA", "FR", None]
    assert read(["male", "NA", "female"]) == ["male", None, "female"]
    assert read(["YES", "NA", "NO"]) == ["YES", None, "NO"]
    from_r = opened(tmp_path, '"","x","y"\n"1","DE",1\n"2",NA,NA\n"3","NA",3\n')
    assert (cells(from_r, "x"), cells(from_r, "y")) == (["DE", None, "NA"], [1, None, 3])


def test_codes_keep_their_zeros_and_their_digits(read, tmp_path):
    column = opened(tmp_path, column_file(["10", "01", "001", "2", "NA"], ",")).column("x")
    assert (column.levels, column.level_numbers) == (("001", "01", "2", "10"), (1, 1, 2, 10))
    long = ["900719925474099301", "900719925474099302"]
    assert read(long) == long
    assert read(["01", "02", "2A"]) == ["01", "02", "2A"]


def test_listed_categories_are_in_numeric_order(tmp_path):
    column = opened(tmp_path, column_file(["10", "9", "", "1.5"]), categorical="x").column("x")
    assert (column.levels, column.values.tolist()) == (("1.5", "9", "10"), [2, 1, -1, 0])
    with pytest.raises(InputError, match=r"categorical: .* Did you mean 'x'"):
        opened(tmp_path, column_file(["1"]), categorical="X")


@pytest.mark.parametrize("key", [{"categorical": "x"}, {"unit": "x"}])
def test_codes_may_mix_digits_and_letters(read, key):
    assert read(["1", "2", "2A"], **key) == ["1", "2", "2A"]


def test_levels_that_look_alike_are_one(tmp_path):
    texts = ["São Paulo", "Sa\u0303o Paulo", " São\u00a0Paulo ", "Rio"]
    assert opened(tmp_path, column_file(texts)).column("x").levels == ("Rio", "São Paulo")


def test_other_spellings_of_a_word_join_the_usual_one(tmp_path, read):
    texts = ["West", "west", "West.", "Ｗｅｓｔ", "West", "Aa", "AA"]
    dataset = opened(tmp_path, column_file(texts))
    assert dataset.column("x").levels == ("AA", "Aa", "West")
    assert dataset.reading().columns[0].merged == ("West.", "west", "Ｗｅｓｔ")
    assert read(texts, categorical="x") == texts


def test_na_beside_codes_that_are_not_places_is_missing(read):
    assert read(["WW", "NA", "WM"]) == ["WW", None, "WM"]
    assert read(["EMEA", "NA", "APAC"]) == ["EMEA", "NA", "APAC"]


def test_age_groups_are_not_negative_numbers(read):
    with pytest.raises(InputError, match="the start of a range"):
        read(["50-", "55-"])
    assert read(["50-", "55-"], categorical="x") == ["50-", "55-"]


def test_quoted_decimal_commas_between_commas(tmp_path):
    assert cells(opened(tmp_path, column_file(["1,5", "2", "1.000"], ",")), "x") == [1.5, 2, 1000]

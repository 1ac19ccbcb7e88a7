import pytest

from reportgen.report.language import Language
from reportgen.report.sections.reading import few_columns, reading_blocks
from reportgen.schema.reading import ColumnReading, Reading


@pytest.mark.parametrize("code", ["en", "ja"])
@pytest.mark.parametrize(
    "format", ["text", "spreadsheet", "stata", "spss", "sas", "parquet", "sql"]
)
def test_every_format_names_its_source_and_size(code, format):
    reading = Reading("SOURCE", format, "0", 1234, 5, encoding="UTF-8", separator="~", sheet="S")
    (paragraph,) = reading_blocks(reading, Language(code))
    text = paragraph.text[0].text
    assert "SOURCE" in text and "1,234" in text and "None" not in text


def test_a_long_list_keeps_the_columns_that_needed_interpreting():
    plain = [ColumnReading(f"x{at}", "number", 0) for at in range(100)]
    odd = [
        ColumnReading("gaps", "number", 7, missing_marks=("..",)),
        ColumnReading("region", "category", 0, levels=4, merged=("west",)),
    ]
    reading = Reading("a.parquet", "parquet", "0", 50, 102, (*plain, *odd))
    _, table = reading_blocks(reading, Language("en"), most=3)
    assert [[cell.text for cell in group.rows[0]] for group in table.body] == [
        ["x0", "Number", "0", ""],
        ["gaps", "Number", "7", ".."],
        ["region", "Category, 4 levels; “west” taken in the usual spelling", "0", ""],
    ]
    assert table.notes == ("99 more columns hold numbers, with none missing.",)


def test_a_short_report_still_lists_every_column_that_needed_interpreting():
    plain = [ColumnReading(f"x{at}", "number", 0) for at in range(20)]
    commas = [ColumnReading(f"c{at}", "number", 0, decimal=",") for at in range(7)]
    reading = Reading("a.parquet", "parquet", "0", 50, 27, (*plain, *commas))
    _, table = reading_blocks(reading, Language("en"), few_columns(reading))
    assert [group.rows[0][0].text for group in table.body] == [read.name for read in commas]

import csv
import io
import subprocess
from dataclasses import replace

import openpyxl
from support.writers import coefficients, document, program, rendered

from reportgen.report.document import Cell, RowGroup, Table


def opened(report):
    return openpyxl.load_workbook(io.BytesIO(rendered(report, "xlsx")))


def test_numbers_keep_their_precision():
    table = coefficients(models=1)
    column = opened(document(table)).worksheets[1]["B"]
    for cell, row in zip(column[3:], (r for g in table.body for r in g.rows), strict=False):
        assert cell.data_type == "n"
        assert abs(cell.value / row[1].value - 1) < 1e-15


def test_sheet_names_are_legal_and_distinct():
    captions = ["a/b:c*[d]?\\", "'quoted'", "History", "x" * 50, "X" * 50, "", "😀" * 30]
    tables = (replace(coefficients(1, 1), label="", caption=caption) for caption in captions)
    names = opened(document(*tables)).sheetnames
    assert names[1:6] == ["a b c d", "quoted", "History (2)", "x" * 31, "X" * 25 + " (2)"]
    assert len({name.lower() for name in names}) == 8


def test_a_spreadsheet_shows_each_number_as_the_report_does(tmp_path):
    cells = [
        Cell("−1,234.57", -1234.567, "***"),
        Cell("(0.012)", 0.0123),
        Cell("+0.0400", 0.04),
        Cell("0.51", 0.5123, "‡"),
        Cell("45%", 0.452),
        Cell("0.45%", 0.452),
        Cell("<0.001", 1e-9),
        Cell(">0.999", 0.99999),
        Cell("0", 0.0),
        Cell("7 of 10", 7),
        Cell("∞", float("inf")),
        Cell("1.23E-17", 1.234e-17),
    ]
    body = tuple(RowGroup(((Cell("row"), replace(c, text=c.text.lower())),)) for c in cells)
    (tmp_path / "r.xlsx").write_bytes(rendered(document(Table("t", "T", (), body)), "xlsx"))
    # The filter's options: comma, quote, UTF-8, cells as shown, the second sheet.
    target = "csv:Text - txt - csv (StarCalc):44,34,76,,,,,,true,,,2"
    profile = f"-env:UserInstallation={tmp_path.as_uri()}/profile"
    command = [program("soffice"), profile, "--headless", "--convert-to", target, "r.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    rows = list(csv.reader(next(tmp_path.glob("*.csv")).read_text("utf-8").splitlines()))
    assert [row[1].strip() for row in rows[1:]] == [cell.text + cell.mark for cell in cells]

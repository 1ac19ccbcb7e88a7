import subprocess
from dataclasses import replace

import pdfplumber
import pytest
from support.writers import AWKWARD, awkward_document, coefficients, full_document, program

from reportgen.report.document import Section
from reportgen.system.files import write_files
from reportgen.writers.formats import render


def saved(report, folder, stem="report"):
    files = render(report, ["tex"], stem)
    write_files({folder / name: content for name, content in files.items()})
    return files


def compiled(engine, path):
    """The pages. An error, a lost character or a line that overruns fails the test."""
    command = [program(engine), "-interaction=nonstopmode", "-no-shell-escape", path.name]
    run = subprocess.run(command, cwd=path.parent, capture_output=True)
    log = path.with_suffix(".log").read_text(errors="replace")
    assert run.returncode == 0, log[log.find("\n!") :][:800]
    assert "Missing character" not in log and "Overfull \\hbox" not in log
    return pdfplumber.open(path.with_suffix(".pdf")).pages


def with_blocks(report, *blocks):
    return replace(report, sections=(*report.sections, Section("more", "More", blocks, "5")))


def test_an_english_report_compiles_with_pdflatex_and_keeps_users_text(tmp_path):
    names = [*AWKWARD, "*star", "W" * 120, "Åland α ≤ 5 \x01", *"abcdefghijklmnopqrstuvwxyz"]
    wide = replace(coefficients(12, names=names), id="table-wide")
    odd = " ".join(AWKWARD)
    report = with_blocks(full_document(), wide, *awkward_document(odd).sections[0].blocks)
    files = saved(replace(report, title=odd, author=odd), tmp_path, "my report")
    assert files["my report.tex"].startswith(b"% !TeX program = pdflatex")
    pages = compiled("pdflatex", tmp_path / "my report.tex")
    text = "".join("".join(page.extract_text() for page in pages).split()).replace("’", "'")
    for label in AWKWARD:
        assert "".join(label.split()) in text
    assert "Table3.Estimatedcoefficients(continued)" in text and "Table5" not in text


@pytest.mark.parametrize("terms", [4, 40])
def test_a_table_compiles_alone_with_its_points_in_line(tmp_path, terms):
    saved(with_blocks(full_document(), replace(coefficients(1, terms), id="alone")), tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{array,booktabs,longtable}"
        r"\begin{document}\input{report_files/alone}\end{document}"
    )
    numbers = [
        number["chars"][1]["x0"]
        for page in compiled("pdflatex", tmp_path / "paper.tex")
        for number in page.search(r"\d\.\d{3}")
    ]
    assert len(numbers) == 2 * terms + 1
    assert max(numbers) - min(numbers) < 0.2


def test_a_japanese_report_compiles_with_lualatex(tmp_path):
    if subprocess.run([program("kpsewhich"), "luatexja.sty"], capture_output=True).returncode:
        pytest.skip("LuaTeX-ja is not installed")
    files = saved(replace(full_document(), language="ja", title="教育の収益率"), tmp_path)
    assert files["report.tex"].startswith(b"% !TeX program = lualatex")
    text = compiled("lualatex", tmp_path / "report.tex")[0].extract_text().replace(" ", "")
    assert "教育の収益率" in text and "目次" in text and "表1" in text


def test_a_plain_tabular_needs_only_booktabs(tmp_path):
    table = coefficients(2, names=["$5 & 10%_up", "[1] α", "*star"], groups=[("OLS", 2)])
    files = saved(with_blocks(full_document(), replace(table, id="alone")), tmp_path)
    assert b"\\caption" not in files["report_files/alone-tabular.tex"]
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\begin{table}\caption{Mine}"
        r"\input{report_files/alone-tabular}\end{table}"
        r"\input{report_files/table-scoreboard-tabular}\end{document}"
    )
    (page,) = compiled("pdflatex", tmp_path / "paper.tex")
    text = page.extract_text()
    assert "5 & 10%" in text and "*star" in text and "Least squares" in text
    assert all(cell.text.lstrip("−") in text for cell in table.body[1].rows[0][1:])

"""The scheduler's skip rule and its check for half-written data, over patterns and joins."""

import os
import time

import pandas as pd
import pytest
from support.runs import WEEKLY, Project, sample

from reportgen.errors import InputError

FRAME = sample()


def put(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
    os.utime(path, (time.time() - 60,) * 2)


def project_of(folder, path, join):
    project = Project(folder)
    project.write_spec(WEEKLY, data=f'[[data.join]]\non = "t"\n{join}')
    project.path.write_text(project.path.read_text().replace('"study.csv"', path))
    return project


@pytest.fixture
def project(tmp_path):
    for part in range(3):
        rows = FRAME[20 * part : 20 * part + 20]
        put(tmp_path / f"main/{part}.csv", rows[["t", "y", "x"]])
        # Named as the main files are, and saved with no final line break.
        put(tmp_path / f"side/{part}.csv", rows[["t", "z"]].to_csv(index=False).rstrip())
    project = project_of(tmp_path, '"main/*.csv"', 'path = "side/*.csv"')
    assert project.run(scheduled=True).paths
    return project


def test_a_run_is_skipped_until_any_source_changes(project):
    assert not project.run(scheduled=True).paths
    put(project.folder / "side/0.csv", FRAME[["t", "z"]][:20].replace({FRAME.z[3]: 9.0}))
    assert project.run(scheduled=True).report.analysis.changes.cells_revised == 1
    put(project.folder / "main/3.csv", sample(64)[["t", "y", "x"]][60:])
    assert project.run(scheduled=True).report.analysis.changes.rows_added == 4
    assert not project.run(scheduled=True).paths


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("main/3.csv", "t,y,x\n61,1.25,0.5\n62,2.75,0.1", "3.csv: it stops in the middle"),
        ("main/1.csv", FRAME[["t", "y", "x"]][20:30], "1.csv: it has 10 rows after 20"),
        ("side/1.csv", FRAME[["t", "z"]][20:30], "1.csv: it has 10 rows after 20"),
        ("main/1.csv", None, "it has 40 rows after 60"),
        ("side/1.csv", None, "it has 40 rows after 60"),
    ],
    ids=["new file cut", "file shrunk", "joined file shrunk", "file gone", "joined file gone"],
)
def test_each_source_is_checked(project, name, content, message):
    if content is None:
        (project.folder / name).unlink()
    else:
        put(project.folder / name, content)
    with pytest.raises(InputError, match=message):
        project.run(scheduled=True)


def test_two_sheets_of_one_workbook_are_checked_apart(tmp_path):
    def save(joined_rows):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            FRAME[["t", "y", "x"]].to_excel(book, sheet_name="main", index=False)
            FRAME[["t", "z"]][:joined_rows].to_excel(book, sheet_name="side", index=False)
        os.utime(tmp_path / "book.xlsx", (time.time() - 60,) * 2)

    project = project_of(
        tmp_path, '"book.xlsx"\nsheet = "main"', 'path = "book.xlsx"\nsheet = "side"'
    )
    save(60)
    project.run(scheduled=True)
    save(30)
    with pytest.raises(InputError, match="30 rows after 60"):
        project.run(scheduled=True)

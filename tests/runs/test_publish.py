"""A run replaces only what it wrote."""

import os
import time

import pytest
from click.testing import CliRunner
from support.runs import Project, sample

import reportgen
from reportgen.cli.main import main
from reportgen.errors import InputError
from reportgen.runs.batch import workers


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def forget(project):
    """Leaves the folder as version 0.1.0 would have."""
    (manifest,) = project.out.glob(".*")
    manifest.unlink()


def test_anothers_file_is_refused_before_anything_is_written(tmp_path):
    project = Project.make(tmp_path, "")
    project.out.mkdir()
    (project.out / "study.xlsx").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"study\.xlsx: .*--overwrite"):
        project.run(["json", "xlsx"])
    assert contents(tmp_path) == before
    # Nor does a report written a moment later make the file ours.
    project.run()
    with pytest.raises(InputError, match="--overwrite"):
        project.run(["xlsx"])
    project.run(["xlsx"], overwrite=True)
    project.write_data(sample(61))
    assert project.run(["json", "xlsx"]).messages == ()


def test_fit_takes_overwrite(tmp_path):
    project = Project.make(tmp_path, "")
    (tmp_path / "study.json").write_text("[]")
    arguments = ["fit", str(project.data), "y ~ x", "--out", str(tmp_path), "--format", "json"]
    statuses = [
        CliRunner().invoke(main, arguments + more).exit_code for more in ([], ["--overwrite"])
    ]
    assert statuses == [2, 0]


def test_each_edit_of_our_file_is_kept_beside_the_new_one(tmp_path):
    project = Project.make(tmp_path, "")
    for edit in ("first", "second"):
        project.run()
        (project.out / "study.json").write_text(edit)
    assert "study.edited-2.json" in project.run().messages[0]
    assert [p.read_text() for p in sorted(project.out.glob("*edited*"))] == ["first", "second"]
    assert project.result()["data"]["rows_read"] == 60


def test_a_template_is_never_replaced(tmp_path):
    project = Project.make(tmp_path, '[report]\ntemplates = "reports"', name="report")
    project.out.mkdir()
    (project.out / "report.html").write_text("")
    with pytest.raises(InputError, match="its own input"):
        project.run(["html"], overwrite=True)


@pytest.mark.parametrize("report", ["json", "html", "pdf"])
def test_a_folder_without_a_manifest_adopts_what_was_written_with_a_report(tmp_path, report):
    project = Project.make(tmp_path, '[report]\nsections = ["scoreboard"]')
    project.run([report, "xlsx"])
    forget(project)
    (project.out / "study.md").write_text("mine")
    os.utime(project.out / "study.md", (time.time() - 300,) * 2)
    project.write_data(sample(61))
    assert project.run(["xlsx"]).messages == ()
    with pytest.raises(InputError, match=r"study\.md"):
        project.run(["md"])


def test_the_history_vouches_for_its_files_in_their_own_folder_only(tmp_path):
    project = Project.make(tmp_path)
    project.run(["xlsx"])
    forget(project)
    project.write_data(sample(61))
    assert project.run(["xlsx"]).messages == ()
    (tmp_path / "study.xlsx").write_text("mine")
    arguments = ["run", str(project.path), "--out", str(tmp_path), "--format", "xlsx"]
    assert CliRunner().invoke(main, arguments).exit_code == 2


def test_a_failed_groups_page_says_that_it_is_old_until_it_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)
    whole = sample().assign(area=["A", "B"] * 30)
    broken = whole.assign(y=whole.y.mask(whole.area == "B"))
    project = Project.make(tmp_path, '[report]\nsections = ["scoreboard"]', top='by = "area"')
    marks = []
    for frame in (whole, broken, broken, whole):
        project.write_data(frame)
        project.run(["html"])
        pages = [(project.out / f"study/{name}.html").read_text("utf-8") for name in "AB"]
        marks.append([page.count("Out of date") for page in pages])
    assert marks == [[0, 0], [0, 1], [0, 1], [0, 0]]
    assert 'href="./../study.html"' in pages[0]
    assert not list(project.out.rglob("*edited*"))


def test_save_replaces_any_file_but_an_input(tmp_path):
    data, other = tmp_path / "data.xlsx", tmp_path / "other.json"
    sample().to_excel(data, index=False)
    other.write_text("mine")
    before, report = data.read_bytes(), reportgen.fit(data, "y ~ x")
    with pytest.raises(InputError, match="its own input"):
        report.save(data)
    assert data.read_bytes() == before
    assert report.save(other).read_text("utf-8").startswith("{")

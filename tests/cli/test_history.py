import pytest
from click.testing import CliRunner
from support.runs import Project

from reportgen.cli.main import main
from reportgen.errors import InputError
from reportgen.spec import load_spec


def history(project):
    return CliRunner().invoke(main, ["history", str(project.path)])


def test_good_failed_and_unfinished_runs_are_listed(tmp_path):
    project = Project.make(tmp_path)
    assert history(project).output.startswith("No runs yet")
    assert not (tmp_path / "history").exists()
    project.run()
    project.data.unlink()
    with pytest.raises(InputError):
        project.run()
    project.archive.begin(project.archive.next_record(load_spec(project.path)), b"{}")
    good, failed, unfinished = (line.split() for line in history(project).output.splitlines()[1:4])
    assert (good[0], *good[3:5]) == ("1", "ok", "60")
    assert (failed[3], unfinished[3]) == ("failed", "unfinished")
    assert "study.csv" in " ".join(failed)


def test_a_spec_without_history_is_refused(tmp_path):
    listed = history(Project.make(tmp_path, ""))
    assert (listed.exit_code, "no [history]" in listed.output) == (2, True)

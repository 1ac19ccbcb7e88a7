import pytest
import statsmodels.formula.api as smf
from click.testing import CliRunner
from support.runs import Project, sample

from reportgen.cli.main import main


def diff(*paths):
    return CliRunner().invoke(main, ["diff", *map(str, paths)])


def results(project, *frames):
    paths = []
    for number, frame in enumerate(frames):
        project.write_data(frame)
        paths.append(project.run().paths[0].rename(project.folder / f"{number}.json"))
    return paths


def test_rows_are_counted_only_between_consecutive_runs(tmp_path):
    frames = sample(), sample(62), sample(65, slope=-1)
    first, second, third = results(Project.make(tmp_path, data='time = "t"'), *frames)
    assert "2 rows were added. The data now has 62 rows." in diff(first, second).output
    apart = diff(first, third).output
    assert "had 60 rows" in apart
    assert "were added" not in apart
    assert "The coefficient of x changed sign" in apart
    was, now = (smf.ols("y ~ x + z", frames[i]).fit().params.x for i in (0, 2))
    assert f"x Long {was:.2f} −{-now:.2f}†" in " ".join(apart.split())


def test_plain_results_tell_the_spec_from_the_data(tmp_path):
    project = Project.make(tmp_path, "")
    old, same = results(project, sample(), sample())
    assert len(diff(old, same).output.splitlines()) == 1
    project.write_spec("", data='where = "t > 10"')
    said = diff(old, project.run().paths[0]).output
    assert "The data is the same" in said
    assert "The spec changed (data.where)" in said


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format_version": 2}', b"\xff", b"[" * 5000])
def test_anything_but_a_result_is_refused(tmp_path, content):
    (tmp_path / "a.json").write_bytes(content)
    shown = diff(tmp_path / "a.json", tmp_path / "a.json")
    assert (shown.exit_code, "a.json: not a result" in shown.output) == (2, True)

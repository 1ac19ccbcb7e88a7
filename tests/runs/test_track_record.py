"""Expected values are the outlooks of separate runs on each vintage of the data."""

import numpy as np
import pytest
from support.outlook import estimates, forecast, message, monthly, panel
from support.runs import Project

TABLES = "[history]\n[forecast]\nhorizon = 4\n"
FORMULA = "y ~ lag(y) + x"


def run(folder, frame, formula=FORMULA, extra=""):
    project = Project.make(folder, frame=frame)
    models = f'[[model]]\nname = "m"\nformula = "{formula}"\n{extra}\n'
    project.write_spec(TABLES, data='time = "t"', models=models)
    return project.run().report


def alone(frame, formula=FORMULA):
    return np.array(estimates(forecast(frame, formula, 4).analysis.outlook[0].points))


def test_a_move_is_divided_among_revisions_new_data_and_the_spec(tmp_path):
    now = monthly(50)
    then = now[:48].copy()
    then.loc[47, "y"] += 1
    run(tmp_path, then)
    report = run(tmp_path, now, "y ~ lag(y, 1:2)")
    moves = report.analysis.track_record.moves
    stages = [
        alone(then)[2:],
        alone(now[:48])[2:],
        alone(now)[:2],
        alone(now, "y ~ lag(y, 1:2)")[:2],
    ]
    parts = [
        [getattr(move, cause) for move in moves] for cause in ("revisions", "new_data", "spec")
    ]
    assert parts == pytest.approx(np.diff(stages, axis=0))
    assert {"table-outlook-moves", "table-track-record"} <= report.tables.keys()


def test_a_regressor_published_late_is_new_data_and_no_revision(tmp_path):
    now = monthly(50)
    late = now[:48].assign(x=now.x[:46])
    then = late.assign(y=late.y + (late.index == 47))
    run(tmp_path, then)
    moves = run(tmp_path, now).analysis.track_record.moves
    assert [move.revisions for move in moves] == pytest.approx((alone(late) - alone(then))[2:])


def test_paths_that_the_file_gave_are_not_taken_for_revisions(tmp_path):
    now = monthly(50)
    then = now.assign(y=now.y[:48], x=now.x.where(now.index < 48, 5.0))
    run(tmp_path, then)
    report = run(tmp_path, now)
    assert [move.revisions for move in report.analysis.track_record.moves] == [0, 0]


def test_each_origin_is_scored_once_as_outcomes_arrive(tmp_path):
    frame = monthly(50)
    for rows in (47, 48, 48, 50):
        report = run(tmp_path, frame[:rows])
    scores = report.analysis.track_record.scores
    assert [(score.step, score.count) for score in scores] == [(1, 2), (2, 2), (3, 1)]
    misses = [frame.y[rows] - alone(frame[:rows])[0] for rows in (47, 48)]
    assert scores[0].mean_error == pytest.approx(np.mean(misses))
    assert "Of 5 earlier forecasts" in str(report.to_dict()["findings"])


def test_an_outcome_of_zero_is_scored_and_does_not_test_a_probabilitys_interval(tmp_path):
    frame = monthly(50).eval("up = 1 * (y > 2)")
    frame.loc[49, "up"] = 0
    chance = run(tmp_path, frame[:49], "up ~ x", 'kind = "logit"').analysis.outlook[0].points[0]
    report = run(tmp_path, frame, "up ~ x", 'kind = "logit"')
    (score,) = report.analysis.track_record.scores
    assert (score.mean_error, score.held) == (pytest.approx(-chance.estimate), {})
    assert "interval" not in message(report, "track_record")
    assert "Outcome" in report.tables["table-track-record"]


@pytest.mark.parametrize("formula", ["share ~ lag(share)", "diff(scaled) ~ x"])
def test_a_variable_redefined_behind_the_outcome_starts_a_new_record(tmp_path, formula):
    variables = '[variables]\nscaled = "{} * y"\nshare = "scaled / 2"'
    run(tmp_path, monthly(50)[:48], formula, variables.format(1))
    assert run(tmp_path, monthly(50), formula, variables.format(9)).analysis.track_record is None


def test_a_batchs_index_shows_each_groups_outlook(tmp_path):
    frame = panel(2)
    project = Project.make(tmp_path, frame=frame)
    models = f'[[model]]\nname = "m"\nformula = "{FORMULA}"\n'
    project.write_spec(TABLES, top='by = "firm"', data='time = "t"', models=models)
    project.run(["md"])
    index = (project.out / "study.md").read_text("utf-8")
    for firm, rows in frame.groupby("firm"):
        assert f"| {firm} | 2013-08 | {alone(rows)[-1]:.1f} |" in index

"""Expected values are the outlooks of separate runs on each vintage of the data."""

import numpy as np
import pytest
from support.outlook import estimates, forecast, monthly
from support.runs import Project

TABLES = "[history]\n[forecast]\nhorizon = 4\n"
FORMULA = "y ~ lag(y) + x"


def run(folder, frame, formula=FORMULA):
    project = Project.make(folder, frame=frame)
    models = f'[[model]]\nname = "m"\nformula = "{formula}"\n'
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

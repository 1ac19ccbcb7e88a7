"""`by` batches. Expected estimates are from statsmodels, fitted here on each group's rows."""

import html
import re
import signal
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.runs import HOOK, Project, sample, wait_until, web_server

from reportgen.errors import InputError
from reportgen.runs.batch import groups
from reportgen.runs.batch import workers as batch
from reportgen.runs.output import Job
from reportgen.spec import load_spec

BY = 'by = "area"'


def areas(*names, rows=30):
    frame = sample(rows * len(names))
    return frame.assign(area=np.tile(names, rows))


def slope(project, stem):
    (long,) = (m for m in project.result(stem)["models"] if m["name"] == "Long")
    return next(c["estimate"] for c in long["coefficients"] if c["term"] == "x")


def assert_matches_separate_fits(project, frame):
    reported = [group for group in project.result()["groups"] if group["stem"]]
    assert reported
    for group in reported:
        fit = smf.ols("y ~ x + z", frame[frame.area == group["name"]]).fit()
        assert slope(project, group["stem"]) == pytest.approx(fit.params.x)


@pytest.fixture
def one_process(monkeypatch):
    monkeypatch.setattr(batch, "cpu_count", lambda: 1)


def test_each_group_gets_a_report_and_a_bad_one_stops_nothing(tmp_path, one_process):
    names = ["North", "A/B", "a b", "../<b>東京"]
    extra = sample(3).assign(area=["Tiny", None, "Left out"])
    frame = pd.concat([areas(*names), extra])
    project = Project.make(
        tmp_path, "", top=BY, data="where = \"t != 3 | area != 'Left out'\"", frame=frame
    )
    outcome = project.run(["html", "json"])
    assert outcome.status == 1
    assert [message.partition(":")[0] for message in outcome.messages] == ["No report for 'Tiny'"]
    assert {path.parent for path in outcome.paths} == {project.out, project.out / "study"}
    assert {group["name"] for group in project.result()["groups"]} == {*names, "Tiny"}
    assert_matches_separate_fits(project, frame)
    page = (project.out / "study.html").read_text(encoding="utf-8")
    links = {html.unescape(text): to for to, text in re.findall(r'href="(\./.*?)">(.*?)<', page)}
    assert set(links) == set(names)
    for name, link in links.items():
        assert f"area: {name}" in html.unescape((project.out / unquote(link)).read_text("utf-8"))
    assert "<b>東京" not in page
    assert "No report for Tiny" in page
    north = smf.ols("y ~ x + z", frame[frame.area == "North"]).fit(cov_type="HC1")
    assert re.search(rf"{north.params.x:.2f}".replace(".", r"(<[^>]*>)*\."), page)


def test_groups_may_come_from_a_derived_number(tmp_path, one_process):
    project = Project.make(tmp_path, '[variables]\nlate = "t > 30"', top='by = "late"')
    project.run()
    fit = smf.ols("y ~ x + z", sample()[30:]).fit()
    assert slope(project, "study/1") == pytest.approx(fit.params.x)


@pytest.mark.parametrize(("rows", "message"), [(3, "no group could be"), (1001, "1,001 values")])
def test_a_batch_that_cannot_work_writes_nothing(tmp_path, one_process, rows, message):
    project = Project.make(tmp_path, "", top='by = "t"', frame=sample(rows))
    with pytest.raises(InputError, match=message):
        project.run()
    assert not project.out.exists()


def test_each_group_has_its_own_history_alerts_and_line_in_the_notice(
    tmp_path, one_process, monkeypatch
):
    whole = areas("A", "B", "C")
    tables = f"[history]\nkeep = 1\n[alerts]\nrows_fall = true\n{HOOK}"
    project = Project.make(tmp_path, tables, top=BY, frame=whole)
    with web_server() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        project.run()
        project.write_data(whole.assign(y=whole.y.mask(whole.area == "B")))
        assert (project.run().status, project.run().status) == (1, 1)
        project.write_data(whole.drop(index=[1, 4]))
        assert project.run().status == 3
        removed = [project.result(f"study/{name}")["changes"]["rows_removed"] for name in "ABC"]
        project.write_data(whole[whole.area != "C"])
        (gone,) = project.run().messages
    assert removed == [0, 2, 0]
    assert "'C': it had rows at the last run" in gone
    assert [n["status"] for n in hook.received] == ["ok", "partial", "partial", "alert", "partial"]
    assert hook.received[3]["parts"]["Alerts"][0].startswith("B: The data has fallen from 30 to 28")


class Fatal:
    """Kills the process that unpacks it."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


def test_a_group_that_kills_its_process_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "cpu_count", lambda: 2)
    project = Project.make(tmp_path, "", top=BY, frame=areas("A", "B"))
    job = Job(load_spec(project.path), project.out, "study", ("json",))
    split = groups.split_groups(job)
    orders = (replace(split.orders[0], dataset=Fatal()), split.orders[1])
    output = batch.make_batch(job, replace(split, orders=orders))
    assert list(output.reports) == ["B"]
    assert "process died" in output.failures["A"].public


def test_the_same_batch_runs_on_a_dask_cluster(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    frame = areas("A", "B", "C")
    project = Project.make(tmp_path, top=BY, frame=frame[:-6])
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        monkeypatch.setenv(batch.DASK_VARIABLE, cluster.scheduler_address)
        monkeypatch.setattr(batch, "make_report", None)  # Only the worker still has it.
        project.run()
        project.write_data(frame)
        assert project.run().status == 0
    assert_matches_separate_fits(project, frame)
    assert project.result("study/A")["changes"]["rows_added"] == 2


def test_a_notice_names_a_changed_spec_once_and_groups_that_come_and_go(
    tmp_path, one_process, monkeypatch
):
    whole = areas("A", "B", "C", "D")
    project = Project.make(tmp_path, HOOK, top=BY, frame=whole[whole.area != "D"])
    with web_server() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        project.run()
        project.write_spec(HOOK, top=f'{BY}\nse = "HC3"')
        project.write_data(whole[whole.area != "C"])
        project.run()
    parts = hook.received[-1]["parts"]
    assert parts["Groups without a report"][0].startswith("C: it had rows")
    assert parts["What changed"][1].startswith("In each of A and B: The spec changed (se)")
    assert parts["What changed"][-1] == "D: This is the first report on the group."


def test_a_table_option_needs_to_match_in_one_group_only(tmp_path, one_process):
    frame = areas("A", "B").assign(kind=np.resize(["p", "p", "q", "q", "p", "r"], 60))
    project = Project.make(tmp_path, frame=frame)
    models = '[[model]]\nname = "m"\nformula = "y ~ x + kind"'
    project.write_spec('[table]\ndrop = ["kind[r]"]', top=BY, models=models)
    assert project.run().status == 0
    project.write_spec('[table]\ndrop = ["kind[s]"]', top=BY, models=models)
    with pytest.raises(InputError, match=r"no model has the term 'kind\[s\]'"):
        project.run()


def test_workers_end_when_the_batch_is_killed():
    psutil = pytest.importorskip("psutil")
    script = """
import os, time, joblib
from reportgen.runs.batch.workers import _workers
with _workers(2):
    print(*set(joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(2))), flush=True)
    time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()

    def ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert workers
    wait_until(lambda: all(map(ended, workers)), 20)

"""No cell's text and no SQL is mailed, posted or archived. The terminal may show it."""

import sqlite3
from contextlib import closing

import pytest
from support.runs import MAIL, MODELS, Project, sample

from reportgen.errors import InputError
from reportgen.runs import output
from reportgen.runs.batch import workers

TABLES = f'[history]\n{MAIL}attach = "json"\nwebhook_env = "HOOK"'


def told(project, box, hook):
    """All that left the run, except by the terminal."""
    assert (len(box.messages), len(hook.received)) == (1, 1)
    folders = (project.archive.folder, project.out)
    files = [path.read_bytes() for f in folders for path in f.rglob("*") if path.is_file()]
    return f"{box.take()}{hook.received}{files}"


def test_a_word_among_numbers(tmp_path, box, hook):
    frame = sample().astype({"x": object})
    frame.loc[7, "x"] = "Tanaka"
    project = Project.make(tmp_path, TABLES, frame=frame)
    with pytest.raises(InputError, match="Tanaka"):
        project.run()
    text = told(project, box, hook)
    assert ("line 9" in text, "Tanaka" in text) == (True, False)


@pytest.mark.parametrize("query", ["select * from rows where 1 'Tanaka' x", "select Tanaka"])
def test_a_literal_beside_a_mistake_in_sql(tmp_path, box, hook, monkeypatch, query):
    with closing(sqlite3.connect(tmp_path / "data.db")) as connection:
        sample().to_sql("rows", connection)
    monkeypatch.setenv("DB", f"sqlite:///{tmp_path}/data.db")
    project = Project(tmp_path)
    project.path.write_text(f'[data]\nurl_env = "DB"\nquery = "{query}"\n{MODELS}{TABLES}')
    with pytest.raises(InputError, match="Tanaka"):
        project.run()
    assert "Tanaka" not in told(project, box, hook)


@pytest.mark.parametrize("kind", [ValueError, OSError])
@pytest.mark.parametrize("by", ["", 'by = "area"'])
def test_an_unexpected_exception(tmp_path, box, hook, monkeypatch, caplog, kind, by):
    build = output.build_report

    def faulty(spec, dataset):
        if "B" not in (spec.title or ""):
            raise kind("could not convert Tanaka")
        return build(spec, dataset=dataset)

    monkeypatch.setattr(output, "build_report", faulty)
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)
    project = Project.make(tmp_path, TABLES, top=by, frame=sample().assign(area=["A", "B"] * 30))
    if by:
        assert "Tanaka" in project.run().messages[0]
        assert "Traceback" in caplog.text
    else:
        with pytest.raises(kind):
            project.run()
    text = told(project, box, hook)
    assert (kind.__name__ in text, "Tanaka" in text) == (True, False)


@pytest.mark.parametrize(
    ("model", "data", "secret"),
    [
        ('formula = "y ~ log(name)"', "", "Tanaka"),
        ("formula = \"y ~ x + I(name == 'Sato')\"", "", "Tanaka"),
        ('formula = "y ~ x"', 'time = "name"', "Tanaka"),
        ('formula = "y ~ x"', 'time = "code"', "98765"),
        ('formula = "y ~ x"\nweights = "debt"', "", "98765"),
        ('formula = "code ~ x"\nkind = "logit"', "", "98765"),
    ],
)
def test_a_value_that_a_model_cannot_take(tmp_path, box, hook, model, data, secret):
    columns = {"name": ["Tanaka", "Watanabe"] * 30, "code": [98765, 98766, 98767] * 20}
    project = Project.make(tmp_path, frame=sample().assign(debt=-98765, **columns))
    project.write_spec(TABLES, data=data, models=f'[[model]]\nname = "m"\n{model}')
    with pytest.raises(InputError, match=secret):
        project.run()
    assert secret not in told(project, box, hook)

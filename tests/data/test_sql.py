"""Queries. The PostgreSQL cases run under `.ci/with-postgres`."""

import os
import sqlite3
import traceback
from contextlib import closing

import pytest
import sqlalchemy
from support.readers import table

from reportgen.data.sources import open_dataset
from reportgen.errors import InputError, ReportgenError
from reportgen.spec.load import parse_spec
from reportgen.spec.source import DataSpec

SETUP = (
    "drop table if exists sales",
    "create table sales (day date, city text, units smallint, price numeric(8, 3), sold boolean)",
    "insert into sales values ('2020-01-01', 'Rome', 200, 1.234, true)",
    "insert into sales values ('2020-02-01', '50% :off;', null, 2.345, false)",
)


def postgres_url():
    return os.environ.get("REPORTGEN_TEST_POSTGRES_URL") or pytest.skip("no PostgreSQL server")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path, monkeypatch):
    """A database of the test's own, so that tests can run side by side."""
    url = sqlalchemy.make_url(f"sqlite:///{tmp_path}/my data.db")
    if request.param == "postgresql":
        url = sqlalchemy.make_url(postgres_url()).set(drivername="postgresql+psycopg")
        schema = f"test_{os.getpid()}"
        execute(url, f"create schema if not exists {schema}")
        url = url.update_query_dict({"options": f"-csearch_path={schema}"})
    execute(url, *SETUP)
    monkeypatch.setenv("DB_URL", url.render_as_string(hide_password=False))
    return url


def execute(url, *statements):
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def query(text):
    return open_dataset(DataSpec(url_env="DB_URL", query=text))


def everything_said(error):
    return "".join(traceback.format_exception(error.value, limit=0))


def test_types(database):
    dataset = query("select * from sales order by day;")
    assert table(dataset) == {
        "day": ["2020-01-01", "2020-02-01"],
        "city": ["Rome", "50% :off;"],
        "units": [200, None],
        "price": [1.234, 2.345],
        "sold": [1, 0],
    }
    assert dataset.reading().source == "DB_URL"


def test_the_query_is_sent_as_written(database):
    assert query("-- a note; really\nselect * from sales where city like '50% :off;'").rows == 1


@pytest.mark.parametrize(
    "text",
    [
        "delete from sales",
        "select 1; commit; delete from sales",
        "with gone as (delete from sales returning *) select * from gone",
        "with one as (select 1) delete from sales",
    ],
)
def test_nothing_is_written(database, text):
    with pytest.raises(InputError, match="query"):
        query(text)
    assert query("select * from sales").rows == 2


def test_the_fingerprint_follows_the_data(database):
    first, same = (query("select * from sales").reading().fingerprint for _ in range(2))
    execute(database, "update sales set price = 1.235 where units = 200")
    assert first == same != query("select * from sales").reading().fingerprint


def test_faulty_and_empty_queries(database):
    with pytest.raises(InputError, match=r"the database refused it: .*salse"):
        query("select * from salse")
    with pytest.raises(InputError, match="no rows"):
        query("select * from sales where units < 0")


def test_a_missing_sqlite_file_is_not_created(tmp_path, monkeypatch):
    for url in (f"sqlite:///{tmp_path}/absent.db", f"sqlite:///file:{tmp_path}/absent.db?uri=true"):
        monkeypatch.setenv("DB_URL", url)
        with pytest.raises(ReportgenError) as error:
            query("select 1")
        assert "absent" not in everything_said(error)
    assert not list(tmp_path.iterdir())


def test_a_relative_sqlite_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("100% data.db")) as connection:
        connection.executescript("create table t (x); insert into t values (1), ('n/a'), (2.5)")
    monkeypatch.setenv("DB_URL", "sqlite:///100% data.db")
    assert table(query("select x from t")) == {"x": [1, None, 2.5]}


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "nosuchdb://ann:hunter2@/sales",
        "postgresql://ann:hunter2@:port/sales",
        "postgresql://ann:a@hunter2@/sales",
        "postgresql://ann:hunter2@/sales?host={folder}",
        "postgresql://ann@/sales?host={folder}&hunter2=hunter2",
        "sqlite://ann:hunter2@/sales",
    ],
)
def test_no_error_shows_the_url(tmp_path, monkeypatch, url):
    monkeypatch.setenv("DB_URL", url.format(folder=tmp_path))
    with pytest.raises(ReportgenError, match="DB_URL") as error:
        query("select 1")
    assert "hunter2" not in everything_said(error)
    assert str(tmp_path) not in everything_said(error)


def test_a_refused_login_shows_neither_user_nor_host(monkeypatch):
    url = sqlalchemy.make_url(postgres_url()).set(password="hunter2")
    monkeypatch.setenv("DB_URL", url.render_as_string(hide_password=False))
    with pytest.raises(ReportgenError, match="authentication failed") as error:
        query("select 1")
    assert not any(part in everything_said(error) for part in ("hunter2", url.host, url.username))


def test_an_unset_variable_and_a_url_in_the_spec(monkeypatch):
    monkeypatch.delenv("DB_URL", raising=False)
    with pytest.raises(InputError, match="DB_URL is not set"):
        query("select 1")
    with pytest.raises(InputError, match="name of an environment variable") as error:
        parse_spec({"data": {"url_env": "postgresql://ann:hunter2@db/x", "query": "select 1"}})
    assert "hunter2" not in str(error.value)

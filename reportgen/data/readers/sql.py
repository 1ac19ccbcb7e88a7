"""The result of a query. The database's URL never leaves this file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, quote_plus

import sqlalchemy
from sqlalchemy.engine import URL, Connection
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import type_values
from reportgen.data.readers.base import Reader
from reportgen.data.readers.contents import digest
from reportgen.errors import InputError, ReportgenError, private
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec

_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)


class QueryReader(Reader):
    def __init__(self, spec: DataSpec) -> None:
        variable, query = spec.url_env or "", spec.query or ""
        _refuse_all_but_one_query(query)
        titles, rows = _run(query, variable, spec.folder)
        self._values = list(zip(*rows, strict=True))
        fingerprint = digest(
            repr(part).encode(errors="replace") for part in (titles, *self._values)
        )
        super().__init__(
            spec, titles, Reading(variable, "sql", fingerprint, len(rows), len(titles))
        )

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        return type_values(self._values[position], rules)


def _refuse_all_but_one_query(query: str) -> None:
    """A second statement could end the read-only transaction."""
    bare = _QUOTED_OR_COMMENT.sub(" ", query).strip().rstrip("; \t\r\n")
    if ";" in bare or not re.match(r"[(\s]*(select|with|values|table|from)\b", bare, re.IGNORECASE):
        raise InputError("[data] query: give one SELECT statement. The database is only read.")


def _run(query: str, variable: str, folder: Path) -> tuple[list[str], Sequence[Sequence[object]]]:
    url = _url_in(variable)
    try:
        engine = sqlalchemy.create_engine(_read_only(url, variable, folder), poolclass=NullPool)
        connection = engine.connect()
    except (ImportError, ArgumentError, TypeError, ValueError) as error:
        raise InputError(
            f"{variable}: no installed driver accepts this URL ({_without_secrets(error, url)}). "
            "Check the URL or install its driver; PostgreSQL needs reportgen-econ[postgres]."
        ) from None
    except SQLAlchemyError as error:
        raise ReportgenError(
            f"{variable}: could not connect to the database: {_without_secrets(error, url)}. "
            "Check the URL and that the server is running."
        ) from None
    # Closing the connection rolls its transaction back.
    with connection:
        try:
            return _fetch(connection, query)
        except SQLAlchemyError as error:
            raise InputError(
                f"[data] query: the database refused it: {_without_secrets(error, url)}. "
                "Correct the query."
            ) from None


def _fetch(connection: Connection, query: str) -> tuple[list[str], Sequence[Sequence[object]]]:
    if statement := _READ_ONLY.get(connection.dialect.name):
        connection.exec_driver_sql(statement)
    # As it stands: a % or a :name in the query is no parameter. Streaming makes PostgreSQL
    # declare a cursor, which takes a single query and no command.
    options = {"no_parameters": True, "stream_results": True}
    result = connection.exec_driver_sql(query, execution_options=options)
    return list(result.keys()), result.all()


def _url_in(variable: str) -> URL:
    text = os.environ.get(variable, "").strip()
    if not text:
        raise InputError(
            f"[data] url_env: the environment variable {variable} is not set. "
            "Set it to the database's URL, such as sqlite:///data.db."
        )
    try:
        url = sqlalchemy.make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or "@" in (url.host or "") + ((url.database or "") if url.host else ""):
        raise InputError(
            f"{variable}: not a database URL. Write it as dialect://user:password@host/database, "
            "with any @, / or : in the password as %40, %2F or %3A."
        )
    is_postgres = url.drivername in ("postgres", "postgresql")
    return url.set(drivername="postgresql+psycopg") if is_postgres else url


def _read_only(url: URL, variable: str, folder: Path) -> URL:
    """SQLite would otherwise create a file that is not there."""
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        return url
    if "uri" not in url.query:
        # Beside the spec first, as a scheduler starts in a folder of its own choosing.
        beside = folder / (url.database or "")
        path = beside if beside.is_file() else Path(url.database or "")
        if not path.is_file():
            raise InputError(f"{variable}: there is no SQLite file at that path. Correct the URL.")
        url = url.set(database=path.absolute().as_uri())
    return url.update_query_dict({"uri": "true", "mode": "ro"})


def _without_secrets(error: Exception, url: URL) -> str:
    """Drivers quote the host, the user and sometimes the whole URL.

    What is left may still quote the query or a value, so it is private.
    """
    cause = error.orig if isinstance(error, DBAPIError) else error
    message = str(cause).strip().partition("\n")[0]
    options = [value for values in url.normalized_query.values() for value in values]
    hidden = {url.render_as_string(hide_password=False), url.password, *options}
    for secret in sorted(filter(None, hidden), key=len, reverse=True):
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
            message = message.replace(spelling, "…")
    for part in filter(None, (url.host, url.username, url.database, url.port)):
        message = re.sub(rf"(?<!\w){re.escape(str(part))}(?!\w)", "…", message)
    return private(message.rstrip("."))

"""An error about a spec or its data, in the language of those who are told of it.

These errors are written in English. The ones that a spec which once ran can meet are known by a
phrase, and get a sentence of their own before the English, which gives the place.
"""

import re

from reportgen.errors import ReportgenError
from reportgen.report.language import Language

_PHRASES = {
    "no_file": "no such file|there is no SQLite file",
    "empty": "the file is empty|there are no rows of data",
    "web_page": "this is a web page",
    "cut": "may be half written",
    "ragged": r"this row has \d+ cells?,",
    "not_a_number": "is not a number",
    "no_column": "no column '",
    "repeated": "duplicate period|A join never multiplies rows",
    "copy": "so its rows would count twice",
    "no_match": "no row matches on",
    "few_rows": "rows can be used",
    "constant": "there is nothing to explain",
    "no_connection": "could not connect to the database",
    "query": "the database refused it",
    "unset": r"the environment variable \S+ is not set",
    "in_the_way": "reportgen did not write this file",
}


def translated(error: ReportgenError, say: Language) -> str:
    """With its `private` marks. One that is already a Japanese sentence is left as it is."""
    public = error.public
    if say.code == "en" or "。" in public:
        return error.marked
    cause = next((key for key, phrase in _PHRASES.items() if re.search(phrase, public)), "other")
    return say("runs.failure.quoted", cause=say(f"runs.cause.{cause}"), text=error.marked)

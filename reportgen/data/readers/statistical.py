"""Stata, SPSS and SAS files, with their variable labels, value labels and dates."""

import io
import re
import struct
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from reportgen.data.dataset import Column, Places
from reportgen.data.parsing.columns import type_numbers
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.data.parsing.stored import type_values
from reportgen.data.readers.base import Reader
from reportgen.data.readers.contents import Contents
from reportgen.errors import InputError
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec

_PRODUCTS = {"stata": "Stata", "spss": "SPSS", "sas": "SAS"}
_TRANSPORT_RECORD_BYTES = 80
_EPOCHS = {"stata": "1960-01-01", "sas": "1960-01-01", "spss": "1582-10-14"}
_DATE_UNITS = {
    "stata": {"%-?t[cC].*": "ms", "%-?t?d.*": "D", "%-?tw.*": "week"}
    | {"%-?tm.*": "M", "%-?tq.*": "3M", "%-?th.*": "6M"},
    "spss": {r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[0-9.]*": "s"},
    "sas": {
        r"(DATETIME|(DATE|MDY)AMPM|[EB]8601(D[TNXZ]|LX)|IS8601D[TNZ]|DT[A-Z]+|NLDATM[A-Z]*"
        r"|[A-Z]{3}DFDT|JNENGOTW?|JDATEYTW?)[0-9.]*": "s",
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQ[RZ]?)[BCDNPS]?|MONYY|YYMON|(PD)?JUL(IAN|DAY|G|I)"
        r"|(WEEK|WORD)DAT[EX]|[EB]8601DA|IS8601DA|NLDATE[A-Z]*|YEAR|QTRR?|MONTH|(MON|DOW)NAME"
        r"|(YY)?WEEK[UVW]|(WEEK)?DAY|[A-Z]{3}DF(D[DEN]|DWN|M[NY]|W[DK]X)|J?NENGOW?|JDATE[A-Z]+"
        r"|MINGUO|H(EB)?DATE)[0-9.]*": "D",
    },
}
"""What a number counts since the epoch, by its display format."""


class StatisticalReader(Reader):
    places = Places("observation")

    def __init__(self, spec: DataSpec, contents: Contents, format: str) -> None:
        self._contents, self._format, self._encoding = contents, format, spec.encoding
        if contents.read(0, 6) == b"HEADER" and contents.size % _TRANSPORT_RECORD_BYTES:
            raise contents.damaged("SAS", "its last record is cut short")
        _, meta = self._read(metadataonly=True)
        self._meta, self._titles = meta, list(meta.column_names)
        self._values: dict[Hashable, pd.Series] = {}
        rows = meta.number_rows
        if not rows and self._titles:
            # Some files do not say how many rows they have.
            self._fetch([0])
            rows = len(self._values[self._titles[0]])
        reading = Reading(contents.name, format, contents.fingerprint, rows, len(self._titles))
        super().__init__(spec, self._titles, reading)
        labels = zip(self.names, meta.column_labels, strict=True)
        self.labels = {name: label.strip() for name, label in labels if label and label.strip()}

    def _fetch(self, positions: list[int]) -> None:
        titles = [self._titles[position] for position in positions]
        # pandas takes Stata's numbers a block at a time, ten times as fast as ReadStat.
        numeric = [
            title for title in titles if self._format == "stata" and not self._is_text(title)
        ]
        if numeric:
            self._values.update(self._read_stata_numbers(numeric).items())
        if rest := sorted(set(titles).difference(numeric)):
            self._values.update(self._read(usecols=rest)[0].items())
        self._contents.refuse_if_changed()

    def _is_text(self, title: str) -> bool:
        return self._meta.readstat_variable_types[title] == "string"

    def _type(self, position: int, rules: ColumnRules) -> Typed:
        title = self._titles[position]
        values, labels = self._values[title], self._meta.variable_value_labels.get(title, {})
        if len(values) != self.rows:
            raise self._contents.damaged(_PRODUCTS[self._format], "rows are missing")
        if self._is_text(title):
            return type_values([labels.get(text) or text for text in values.fillna("")], rules)
        numbers = values.to_numpy(float)
        display = self._meta.original_variable_types[title] or ""
        for pattern, unit in _DATE_UNITS[self._format].items():
            if re.fullmatch(pattern, display):
                return Typed(Column("date", _dates(numbers, unit, _EPOCHS[self._format])))
        coded = {
            float(code): text or "" for code, text in labels.items() if not isinstance(code, str)
        }
        single = self._meta.readstat_variable_types[title] == "float"
        return type_numbers(numbers.astype(np.float32) if single else numbers, rules, coded)

    def _read_stata_numbers(self, titles: list[str]) -> pd.DataFrame:
        stream = io.BytesIO(self._contents.read(0, self._contents.size))
        try:
            with warnings.catch_warnings(action="ignore", category=UnicodeWarning):
                return pd.read_stata(
                    stream, columns=titles, convert_dates=False, convert_categoricals=False
                )
        except (ValueError, KeyError, struct.error, StopIteration) as error:
            raise self._contents.damaged("Stata", error) from None

    def _read(self, **options: Any) -> tuple[Any, Any]:
        contents = self._contents
        data = contents.read(0, contents.size)
        read: Any = {
            "stata": pyreadstat.read_dta,
            "spss": pyreadstat.read_sav if data.startswith(b"$FL") else pyreadstat.read_por,
            "sas": pyreadstat.read_xport
            if data.startswith(b"HEADER")
            else pyreadstat.read_sas7bdat,
        }[self._format]
        if self._encoding and read is pyreadstat.read_por:
            raise InputError("[data] encoding: this does not apply to a .por file. Remove it.")
        if self._encoding:
            options["encoding"] = self._encoding
        try:
            return read(io.BytesIO(data), disable_datetime_conversion=True, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                raise InputError(
                    f"{contents.name}: its text is not in the encoding that was expected. "
                    'Set \'encoding\' in [data], such as "cp932" or "cp1252".'
                ) from None
            raise contents.damaged(_PRODUCTS[self._format], error) from None


def _dates(numbers: np.ndarray, unit: str, epoch: str) -> np.ndarray:
    known = np.abs(numbers) < 1e15
    counts = np.floor(np.where(known, numbers, 0)).astype(np.int64)
    if unit == "week":
        # Stata's years have 52 weeks, the last of them longer.
        years = np.datetime64(epoch, "Y") + counts // 52
        dates = years.astype("datetime64[D]") + 7 * (counts % 52)
    else:
        start = np.datetime64(epoch, "M" if unit.endswith("M") else "D")
        dates = start + counts.astype(f"timedelta64[{unit}]")
    return np.where(known, dates.astype("datetime64[s]"), np.datetime64("NaT", "s"))

"""Any bytes give a table or an InputError, and a table survives the ways in which it is saved.

REPORTGEN_FUZZ_CASES sets how many seeded inputs each test tries.
"""

import csv
import io
import os
import random

import pytest
from support.readers import opened, table

from reportgen.errors import InputError

CASES = int(os.environ.get("REPORTGEN_FUZZ_CASES", "160"))
CELLS = [
    *("", "", " ", "1", "0", "01", "2.5", "-3", "1,5", "1.234", "1,234.5", "1e400", "1e", "(4)"),
    *(
        "5%",
        "$6",
        "7 p",
        "9" * 30,
        "0x1F",
        "inf",
        "TRUE",
        "１２",
        "²",
        "٣",
        "NA",
        ".",
        "-",
        ":",
        "x",
    ),
    *("2020", "2021", "2020Q1", "2020-01", "2020-13", "01/02/2020", "29/02/00", "令和2年1月"),
    *("2020-W60", "2020-01-01T25:00+99", "202001", "a", "b", "DE", "name", "date", "Total"),
    *("Source: x", "#", "----", '"', '"a"', '"a\nb"', '""', "é", "人口", "\0", "\x1a", "\ufeff"),
]
SEPARATORS = [",", ",", ";", "\t", "|", " ", "  ", ", "]
KEYS = [
    *[{}] * 12,
    *({"header_row": row} for row in (0, 1, 3)),
    *({"separator": mark} for mark in (",", " ", "-")),
    *({"encoding": name} for name in ("utf-8", "utf-16", "cp932")),
    *({"time": name} for name in ("column_1", "date")),
    *({"time": "column_1", "date_format": text} for text in ("%Y", "%d/%m/%y", "%Y%q", "%Y.%m")),
    {"decimal": ","},
    {"categorical": "column_2"},
    {"missing": ["1", "a"], "zero": ["-"]},
]


def noisy_file(rng):
    separator, width = rng.choice(SEPARATORS), rng.randint(1, 6)
    columns = [rng.sample(CELLS, rng.randint(1, 3)) for _ in range(width)]
    lines, oddness = [], rng.choice([0, 0.05, 0.2])
    for _ in range(rng.randint(0, 30)):
        odd = rng.random() < oddness
        row = rng.choices(CELLS, k=rng.randint(0, 7)) if odd else map(rng.choice, columns)
        lines.append(separator.join(row))
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])
    data = bytearray(text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp932"]), "replace"))
    for _ in range(rng.choice([0, 0, 0, 3]) if data else 0):
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def test_noise_gives_a_table_or_a_refusal(tmp_path):
    read = 0
    for seed in range(CASES):
        rng = random.Random(seed)
        try:
            dataset = opened(tmp_path, noisy_file(rng), **rng.choice(KEYS))
            dataset.load(dataset.names)
        except InputError:
            continue
        for name in dataset.names:
            try:
                assert len(dataset.column(name).values) == dataset.rows, seed
                read += 1
            except InputError as error:
                assert f"column '{name}'" in str(error), seed
    assert read > CASES // 5


def random_table(rng):
    """Columns as (name, values), with at least one of measured numbers."""
    rows = rng.choice([5, 9, 30, 90])
    makers = {
        "date": lambda row: f"{1990 + row // 12}-{row % 12 + 1:02}-01",
        "year": lambda row: 1950 + row,
        "firm": lambda row: rng.choice(["Acme", "Bolt & Co", "Cole, Inc.", "Dürr 2"]),
        "staff": lambda row: rng.randint(0, 900),
        "rate": lambda row: round(rng.gauss(0, 3), 2) if row % 4 != 2 else None,
    }
    names = rng.sample(list(makers), rng.randint(1, 4))
    columns = [(name, [makers[name](row) for row in range(rows)]) for name in names]
    columns.insert(
        rng.randint(0, len(names)), ("y", [rng.randint(1, 10**5) + 0.25 for _ in range(rows)])
    )
    return dict(columns)


def saved(rng, columns):
    separator, width = rng.choice(",;\t|"), len(columns)
    comma, mark = separator != "," and rng.random() < 0.5, rng.choice(["", "NA", ".", "..", "-"])
    style = rng.choice(["{}", "{:,}", "{} p"])

    def spelled(value):
        if isinstance(value, float):
            return style.format(value).translate(str.maketrans(",.", ".,") if comma else {})
        return mark if value is None else value

    above = [[], [["Survey of firms"]], [["Table 2"], []], [["Source", "Office"], ["Rows", 12], []]]
    below = [[], [["Source: Office"]], [[], ["Figures are rounded, and may not add up"]]]
    below.append([[], ["Annual"], list(columns), *([[1.5] * width] * 4)])
    body = [list(map(spelled, row)) for row in zip(*columns.values(), strict=True)]
    if rng.random() < 0.3:
        body.insert(rng.randrange(len(body)), [])
    rows = [*rng.choice(above), list(columns), *body, *rng.choice(below)]
    padded = rng.choice([0, width, width + 1])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerows(row + [""] * (padded - len(row)) for row in rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


@pytest.mark.parametrize("part", range(2))
def test_a_table_reads_back_however_it_is_saved(tmp_path, part):
    for seed in range(part, CASES, 2):
        rng = random.Random(seed)
        columns = random_table(rng)
        assert table(opened(tmp_path, saved(rng, columns))) == columns, seed

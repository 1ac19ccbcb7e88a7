"""Expected counts are those of the edits that each test makes."""

import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.changes.rows import compare_rows
from reportgen.analysis.changes.snapshot import Snapshot, take_snapshot
from reportgen.data.sources import open_dataset
from reportgen.spec.source import DataSpec


def snapshot(source, keys=()):
    is_frame = isinstance(source, pd.DataFrame)
    dataset = open_dataset(DataSpec(), source) if is_frame else open_dataset(DataSpec(path=source))
    dataset.load(dataset.names)
    return Snapshot.from_bytes(take_snapshot(dataset, dataset.names, keys).to_bytes())


def counts(old, new, keys=()):
    changes, _ = compare_rows(snapshot(old, keys), snapshot(new, keys))
    return changes.rows_added, changes.rows_removed, changes.cells_revised


def table(rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["y", "x", "z"])
    return frame.assign(female=random.integers(2, size=rows), area=random.choice([*"nsew"], rows))


def test_a_panel_is_matched_on_unit_and_time():
    old = table().assign(firm=np.arange(200) // 10, year=2000 + np.arange(200) % 10)
    new = pd.concat([old.iloc[3:], old.iloc[:2].assign(year=[2050, 2051])], ignore_index=True)
    new.loc[5, ["y", "x", "z", "area"]] = [9.0, 9.0, np.nan, "other"]
    keys = ("firm", "year")
    changes, added = compare_rows(snapshot(old, keys), snapshot(new.iloc[::-1], keys))
    assert (changes.rows_added, changes.rows_removed, changes.cells_revised) == (2, 3, 4)
    assert changes.revised_columns == {"area": 1, "x": 1, "y": 1, "z": 1}
    assert changes.matched_on == keys
    assert list(added.rows) == [0, 1]


def test_a_unit_that_does_not_identify_rows_is_not_used_as_a_key():
    old = table().assign(firm=np.arange(200) // 10)
    assert counts(old, old.drop(index=11), ["firm"]) == (0, 1, 0)


@pytest.mark.parametrize("seed", range(15))
def test_edits_are_counted_without_keys_in_any_row_order(seed):
    random = np.random.default_rng(seed)
    added, removed, revised = random.integers(0, 12, size=3)
    old = table(seed=seed)
    new = old.sample(frac=1, random_state=seed).iloc[removed:].reset_index(drop=True)
    for row in range(revised):
        new.loc[row, random.choice(["y", "x", "z"])] += 1
    new = pd.concat([new, table(added, seed + 100)]).sample(frac=1, random_state=seed)
    assert counts(old, new.reset_index(drop=True)) == (added, removed, revised)


def test_a_row_inserted_in_the_middle_revises_nothing():
    old = table()
    new = pd.concat([old.iloc[:50], table(1, 7), old.iloc[50:]], ignore_index=True)
    changes, added = compare_rows(snapshot(old), snapshot(new))
    assert (changes.rows_added, changes.cells_revised, changes.reordered) == (1, 0, False)
    assert list(added.rows) == [50]


def test_a_rebased_column_is_a_revision_of_every_row():
    old = table()
    assert counts(old, old.assign(x=old.x * 1.01)) == (0, 0, 200)


def test_a_cell_revised_in_place_is_found_with_only_two_columns():
    old = table()[["y", "female"]]
    new = old.copy()
    new.loc[17, "y"] = 5.0
    assert counts(old, new) == (0, 0, 1)


def test_repeated_rows_are_counted_one_by_one():
    old = table()[["female", "area"]]
    assert counts(old, pd.concat([old, old.iloc[:3]], ignore_index=True)) == (3, 0, 0)


def test_a_rolling_window_over_dummies_is_not_taken_for_revisions():
    dummies = {f"d{i}": np.arange(210) % 50 == i for i in range(12)}
    whole = table(210).assign(**dummies).astype(dict.fromkeys(dummies, int))
    assert counts(whole.iloc[:200], whole.iloc[10:]) == (10, 10, 0)


@pytest.mark.parametrize(
    ("was", "now"), [(1, 2), (0, 1e-9), (1, -1), (21e9, 21e9 + 1), (0, np.nan)]
)
def test_small_and_round_revisions_are_seen(was, now):
    old, new = (pd.DataFrame({"t": [1, 2], "v": [value, 3.0]}) for value in (was, now))
    assert counts(old, new, ["t"]) == (0, 0, 1)


@pytest.mark.parametrize("keys", [(), ("day",)])
def test_saving_in_another_format_and_order_changes_nothing(tmp_path, keys):
    frame = table(2000).assign(day=pd.date_range("2000-01-01", periods=2000), zero=-0.0)
    frame.loc[3, "x"] = np.nan
    frame.to_parquet(tmp_path / "a.parquet")
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1].assign(zero=0)
    shuffled.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",", float_format="%.15g")
    shuffled.to_stata(tmp_path / "c.dta", write_index=False, convert_dates={"day": "td"})
    shuffled.to_excel(tmp_path / "d.xlsx", index=False)
    for name in ("b.csv", "c.dta", "d.xlsx"):
        assert counts(tmp_path / "a.parquet", tmp_path / name, keys) == (0, 0, 0), name


def test_a_code_is_the_same_as_text_and_as_a_number():
    old = table()
    assert counts(old, old.assign(female=old.female.astype(str).astype("category"))) == (0, 0, 0)


def test_a_snapshot_holds_no_text_of_the_data():
    frame = table().assign(area="Confidential Ltd")
    assert b"Confidential" not in snapshot(frame).to_bytes()


def coarse(rows, random):
    """Survey-like columns, in which many rows are equal or nearly so by chance."""
    values = {"y": 40, "a": 6, "b": 2, "c": 2, "d": 4}
    return pd.DataFrame({name: random.integers(n, size=rows) for name, n in values.items()})


@pytest.mark.parametrize("seed", range(60))
def test_a_known_edit_is_described_exactly(seed):
    """Whole columns and single cells are revised, blanks filled, and a window moved on."""
    random = np.random.default_rng(seed)
    keyed, is_coarse = seed % 3 == 0, seed % 2 == 0
    added, removed = random.integers(0, 20, size=2) * random.integers(2, size=2)
    rows = 300 + added
    whole = (coarse(rows, random) if is_coarse else table(rows, seed).drop(columns="area")) * 1.0
    names = list(whole)
    old, new = whole[:300].copy(), whole[removed:].copy()
    throughout = list(random.choice(names, random.integers(3), replace=False))
    new[throughout] += 1
    revised = dict.fromkeys(throughout, 300 - removed)
    column = random.choice([name for name in names if name not in throughout])
    cells, blanks = np.split(random.choice(range(30, 290), 8, replace=False), [random.integers(9)])
    new.loc[cells, column] += 1
    old.loc[blanks, column] = np.nan
    revised |= {column: len(cells)} if len(cells) else {}
    keys = ["t"] if keyed else []
    old, new = (frame.assign(t=frame.index)[names + keys] for frame in (old, new))
    changes, _ = compare_rows(snapshot(old, keys), snapshot(new, keys))
    assert (changes.rows_added, changes.rows_removed) == (added, removed)
    assert (changes.revised_columns, changes.cells_filled) == (revised, len(blanks))


def test_a_column_revised_throughout_is_found_among_shuffled_rows():
    old = table()[["y", "female", "area"]].assign(y=np.arange(200) / 7, x=np.arange(200) % 5)
    new = old.assign(x=old.x + 1).sample(frac=1, random_state=0)
    assert counts(old, new) == (0, 0, 200)


def test_another_table_of_the_same_size_is_not_a_revision():
    assert counts(table(), table(seed=1)) == (200, 200, 0)


def test_a_window_over_one_series_and_its_seasons_is_not_a_revision():
    whole = table(84)[["y"]].assign(month=np.arange(84) % 12)
    assert counts(whole[:60], whole[24:]) == (24, 24, 0)

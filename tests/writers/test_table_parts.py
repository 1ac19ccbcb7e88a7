import random
from dataclasses import replace

import pytest
from support.writers import coefficients

from reportgen.report.document import Cell, RowGroup
from reportgen.writers.table_parts import TEXT_WIDTH, split


def texts_by_column(row):
    return [cell.text for cell in row for _ in range(cell.span)]


@pytest.mark.parametrize("seed", range(25))
def test_panels_fit_and_hold_every_column_once_under_its_own_group(seed):
    chance = random.Random(seed)
    groups = [(f"Group {index}", chance.randint(1, 7)) for index in range(chance.randint(1, 6))]
    names = ["x" * chance.randint(1, 90) for _ in range(3)]
    table = coefficients(sum(span for _, span in groups), names=names, groups=groups, seed=seed)
    panels = split(table)
    assert all(sum(panel.widths) <= TEXT_WIDTH + 1e-9 for panel in panels)

    def rows(table):
        return [*table.header, *(row for group in table.body for row in group.rows)]

    for index, row in enumerate(rows(table)):
        parts = [texts_by_column(rows(panel.table)[index]) for panel in panels]
        assert {part[0] for part in parts} == {row[0].text}
        assert [text for part in parts for text in part[1:]] == texts_by_column(row)[1:]
    assert [bool(panel.table.notes) for panel in panels] == [False] * (len(panels) - 1) + [True]


def test_a_total_is_aligned_but_a_count_under_estimates_is_centred():
    table = coefficients(1)
    counts = replace(table, body=(RowGroup(table.body[-1].rows[:1], rule_above=True),))
    assert [split(each)[0].aligned.body[-1][0][1].kind for each in (table, counts)] == ["c", "d"]


def test_a_split_falls_between_column_groups_where_it_can():
    panels = split(coefficients(12, groups=[("A", 5), ("B", 7)]))
    assert [[cell.text for cell in panel.table.header[0][1:]] for panel in panels] == [["A"], ["B"]]


def test_a_panel_leaves_out_terms_that_none_of_its_models_holds():
    table = coefficients(12, names=["first", "last"])
    blank = (Cell(),) * 11
    heading = (Cell("Region"), Cell(), *blank)
    north = RowGroup((heading, (Cell("North", style="indent"), Cell("1", 1), *blank)))
    south = RowGroup(((Cell("South", style="indent"), *blank, Cell("2", 2)),))
    only = RowGroup(((Cell("only"), Cell("3", 3), *blank),))
    sector = RowGroup(((Cell("Sector"),), (Cell("Farm", style="indent"), Cell("4", 4), *blank)))
    panels = split(replace(table, body=(only, north, south, sector, table.body[1])))
    names = [
        [row[0].text for group in panel.table.body for row in group.rows if row[0].text]
        for panel in panels
    ]
    assert names == [
        ["only", "Region", "North", "South", "Sector", "Farm", "last"],
        ["Region", "North", "South", "last"],
    ]


def test_a_split_falls_on_a_seam_where_it_can():
    panels = split(replace(coefficients(12), seams=(6,)))
    assert [len(panel.widths) - 1 for panel in panels] == [5, 7]

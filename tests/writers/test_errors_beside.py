"""A regression table with each standard error beside its estimate."""

from reportgen.report.document import Cell, RowGroup, Table
from reportgen.writers.errors_beside import errors_beside
from reportgen.writers.table_parts import split


def panel(title):
    estimates = (Cell("x"), Cell("0.25", 0.25), Cell("0.50", 0.5))
    errors = (Cell(), Cell("(0.10)", 0.1), Cell("(0.20)", 0.2))
    return (
        RowGroup((estimates, errors), title=title, rule_above=True),
        RowGroup(((Cell("selected"), Cell(), Cell("0.75", 0.75)),)),
        RowGroup(((Cell("N"), Cell("90", 90), Cell("90", 90)),), rule_above=True),
    )


HEADER = ((Cell(), Cell("(1)"), Cell("(2)")),)
TABLE = errors_beside(Table("t", "Panels", HEADER, (*panel("A"), *panel("B")), models="columns"))


def test_a_later_panel_is_set_as_the_first_is():
    spans = [[cell.span for cell in group.rows[0]] for group in TABLE.body]
    assert spans == [[1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 2, 2]] * 2


def test_an_error_stands_nearer_its_own_estimate_than_the_next():
    (part,) = split(TABLE)
    _, *cells = part.aligned.body[0][0]
    own, error, following, _ = (
        sum(part.widths[: placed.start + 1]) - part.right_indent(placed) for placed in cells
    )
    assert 2 * (error - own) < following - error

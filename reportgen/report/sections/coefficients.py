"""The estimates: the regression table, and the tables that help to read it."""

from reportgen.report.charts.coefficients import coefficient_figure
from reportgen.report.charts.estimate import estimate_figure
from reportgen.report.document import Block
from reportgen.report.sections.cells import present
from reportgen.report.sections.coefficient_table import coefficient_table, merge_alike
from reportgen.report.sections.context import Context
from reportgen.report.sections.effects import effects_table, error_check_blocks, marginal_table
from reportgen.report.sections.instruments import instrument_tables
from reportgen.report.sections.table_tests import split_table


def coefficient_blocks(context: Context) -> list[Block]:
    """Refits have a table of their own in the LASSO section, unless one is preferred."""
    fits = [
        fit
        for fit in context.analysis.models
        if not fit.traits.refit or fit.name in context.preferred
    ]
    if not fits:
        return []
    columns = merge_alike(context, fits)
    table = coefficient_table(context, "table-coefficients", "coefficients.caption", columns)
    effects = present(effects_table(context), marginal_table(context))
    if context.spec.report.layout == "full":
        estimates = [table, *present(coefficient_figure(context)), *effects]
    else:
        # What the numbers mean comes first, and fills the page before a table that needs its own.
        # The coefficients' bars would contradict a sentence that gives no ordinary interval.
        quotes_effect = any("effects" in finding.values for finding in context.analysis.findings)
        figure = estimate_figure(context) if quotes_effect else coefficient_figure(context)
        estimates = [*effects, table, *present(figure)]
    return [
        *estimates,
        *present(split_table(context)),
        *instrument_tables(context),
        *error_check_blocks(context),
    ]

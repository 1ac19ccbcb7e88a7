"""The report's sections, each registered once: its name, its builder and its finding codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SectionKind:
    """A section that a report can have.

    An exhibit is a table or a figure, named by its id. `table-rules` also names the numbered
    `table-rules-1`, `table-rules-2` and so on.
    """

    name: str
    """Its id in every format, and its name in `sections` and `commentary`."""
    builder: str = ""
    """'module.function' in `reportgen.report.sections`, from a `Context` to a list of blocks.

    It is named and not imported, so that checking a spec loads none of them. A section without
    one holds only the author's commentary.
    """
    findings: Mapping[str, str] = field(default_factory=dict)
    """The codes whose evidence is here, each with its exhibits, the best first, between spaces."""
    details: tuple[str, ...] = ()
    """Exhibits that the standard layout leaves out, unless a warning or the author links there."""
    in_brief: bool = False
    title: str = ""
    """The key of its heading's text. By default `common.section.<name>`."""


_EFFECT = "table-effects table-marginal-effects table-coefficients figure-coefficients"
_EVENTS = "table-event-study figure-event-study"

SECTION_KINDS = (
    SectionKind("findings", "findings.findings_blocks", in_brief=True),
    SectionKind(
        "outlook",
        "outlook.outlook_blocks",
        {
            "outlook": "table-outlook figure-outlook",
            "scenarios": "table-scenarios",
            "outlook_moved": "table-outlook-moves",
            "track_record": "table-track-record",
            "backtest": "table-backtest",
        },
        title="outlook.section",
    ),
    SectionKind("changes", "changes.changes_blocks"),
    SectionKind("background"),
    SectionKind(
        "balance",
        "balance.balance_blocks",
        {"balance": "table-balance"},
        in_brief=True,
        title="tables.balance.title",
    ),
    SectionKind(
        "scoreboard",
        "scoreboard.scoreboard_blocks",
        {
            "preferred_model": "table-scoreboard",
            "beats_benchmark": "table-scoreboard",
            "no_better_than_benchmark": "table-scoreboard",
            "criteria_disagree": "table-scoreboard",
            "not_ranked": "table-scoreboard",
            "not_validated": "table-scoreboard",
            "perfect_fit": "table-scoreboard",
            "no_residual_df": "table-scoreboard",
            "unseen_levels": "table-scoreboard",
        },
        details=("table-evidence", "figure-validation"),
    ),
    SectionKind(
        "coefficients",
        "coefficients.coefficient_blocks",
        {
            "focus_effect": f"{_EFFECT} figure-event-study",
            "staggered_adoption": "table-coefficients",
            "instrumented_effect": _EFFECT,
            "treatment_effect": f"table-treatment {_EFFECT}",
            "split_test": "table-splits table-coefficients",
            "many_outcomes": "table-coefficients",
            "hypothesis": "table-coefficients",
            "weak_instruments": "table-instrument-tests table-first-stages",
            "overidentification": "table-instrument-tests",
            "omitted_terms": "table-coefficients",
            "unidentified_focus": "table-coefficients",
            "wandering_series": "table-coefficients",
            "common_trend": "table-coefficients",
            "short_panel": "table-coefficients",
            "dot_left_out": "table-coefficients",
            "no_valid_error": "table-coefficients",
            "irregular_set": "table-first-stages",
            "few_clusters": "table-coefficients",
            "fragile_significance": "table-other-errors",
            "weights_as_counts": "table-coefficients",
            "variance_repaired": "table-coefficients",
            "leverage_one": "table-coefficients",
        },
        details=("figure-coefficients", "table-other-errors"),
    ),
    SectionKind(
        "event_studies",
        "events.event_blocks",
        {"event_study": _EVENTS, "pre_trend": _EVENTS, "thin_cohorts": _EVENTS},
        title="events.heading",
    ),
    SectionKind(
        "margins",
        "margins.margin_blocks",
        {"margins": "table-margins figure-margins"},
        title="margins.heading",
    ),
    SectionKind(
        "nested",
        "nested.nested_blocks",
        {"gain_within_chance": "table-gains"},
        details=("figure-gains", "table-wald"),
    ),
    SectionKind("sweeps", "sweeps.sweep_blocks", {"sweep": "table-sweep figure-sweep"}),
    SectionKind(
        "lasso",
        "lasso.lasso_blocks",
        {
            "lasso_selection": "figure-path table-rules",
            "lasso_empty": "table-rules",
            "ridge_shrinkage": "figure-path table-rules",
            "refit_separates": "table-rules",
            "sigma2_from_cv": "table-rules",
        },
        details=("figure-criteria", "table-stability", "table-refits"),
    ),
    SectionKind("forecasts", "forecasts.forecast_blocks", details=("figure-stability",)),
    SectionKind(
        "breaks", "breaks.break_blocks", {"structural_break": "table-break"}, title="breaks.section"
    ),
    SectionKind(
        "diagnostics",
        "diagnostics.diagnostic_blocks",
        {
            "spurious_regression": "table-unit-roots",
            "serial_correlation": "table-diagnostics",
            "heteroskedasticity": "table-diagnostics",
            "influential_rows": "table-influence",
            "collinearity": "table-diagnostics",
            "functional_form": "table-diagnostics",
            "non_normal": "table-diagnostics",
        },
        details=("table-diagnostics", "table-unit-roots", "figure-residuals", "table-influence"),
    ),
    SectionKind("discussion"),
    SectionKind(
        "sample",
        "sample.sample_blocks",
        {"row_loss": "table-rows", "unfinished_period": "table-descriptives"},
        details=("table-correlations",),
    ),
    SectionKind("appendix", "appendix.appendix_blocks"),
)
"""In their default order."""

SECTIONS = {kind.name: kind for kind in SECTION_KINDS}
SECTION_OF_FINDING = {code: kind for kind in SECTION_KINDS for code in kind.findings}

LEAD_FIGURES = (
    "figure-event-study",
    "figure-outlook",
    "figure-coefficients",
    "figure-sweep",
    "figure-prediction",
    "figure-validation",
    "figure-path",
)
"""The first of these that a report has moves to page one, unless the layout is `full`.

Where no finding quotes an effect, the coefficients come last: they are then not the answer.
"""

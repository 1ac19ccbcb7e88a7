"""Every rule's findings, most important first."""

from reportgen.analysis.findings.comparison import comparison_findings
from reportgen.analysis.findings.events import event_findings, margin_findings
from reportgen.analysis.findings.focus import EFFECT_CODES, focus_findings
from reportgen.analysis.findings.inference import inference_findings
from reportgen.analysis.findings.outlook import OUTLOOK_CODES, outlook_findings
from reportgen.analysis.findings.sample import sample_findings
from reportgen.analysis.findings.selection import selection_findings
from reportgen.analysis.findings.specification import specification_findings
from reportgen.analysis.findings.tables import TABLE_CODES, table_findings
from reportgen.analysis.findings.time_series import time_series_findings
from reportgen.schema.analysis import Analysis, Finding

RULES = (
    outlook_findings,
    focus_findings,
    event_findings,
    margin_findings,
    table_findings,
    comparison_findings,
    selection_findings,
    sample_findings,
    inference_findings,
    specification_findings,
    time_series_findings,
)
# These void the answers, so they come before them.
FATAL = ("perfect_fit", "no_residual_df", "spurious_regression")
ANSWERS = (
    "focus_effect",
    "instrumented_effect",
    "treatment_effect",
    *TABLE_CODES,
    "event_study",
    "sweep",
    "preferred_model",
    "beats_benchmark",
    "no_better_than_benchmark",
)
PROBLEMS = (
    "weights_as_counts",
    "unidentified_focus",
    "staggered_adoption",
    "pre_trend",
    "thin_cohorts",
    "wandering_series",
    "structural_break",
    "common_trend",
    "short_panel",
    "no_valid_error",
    "irregular_set",
    "weak_instruments",
    "overidentification",
    "not_validated",
    "row_loss",
    "unfinished_period",
    "omitted_terms",
    "few_clusters",
    "serial_correlation",
    "heteroskedasticity",
    "fragile_significance",
    "variance_repaired",
    "influential_rows",
    "leverage_one",
    "collinearity",
    "functional_form",
    "non_normal",
)
REMARKS = (
    "margins",
    "dot_left_out",
    "unseen_levels",
    "criteria_disagree",
    "gain_within_chance",
    "lasso_empty",
    "lasso_selection",
    "ridge_shrinkage",
    "refit_separates",
    "not_ranked",
    "sigma2_from_cv",
)
CODES = (*OUTLOOK_CODES, *FATAL, *ANSWERS, *PROBLEMS, *REMARKS)
LEADING_ANSWERS = 3
"""Of each code. The rest follow the problems, which many answers would push off the page."""


def find(analysis: Analysis) -> tuple[Finding, ...]:
    found = [finding for rule in RULES for finding in rule(analysis)]
    by_code = {code: [finding for finding in found if finding.code == code] for code in CODES}
    # The estimates are one group, in the order that their rule gave them.
    estimates = [finding for finding in found if finding.code in EFFECT_CODES]
    by_code |= {code: [] for code in EFFECT_CODES} | {"focus_effect": estimates}
    # A break qualifies the outlook, whose details would push it off the page.
    breaks = by_code.pop("structural_break") if by_code["outlook"] else []
    return (
        *by_code["outlook"],
        *(finding for code in FATAL for finding in by_code[code]),
        *breaks,
        *(finding for code in OUTLOOK_CODES[1:] for finding in by_code[code]),
        *(finding for code in ANSWERS for finding in by_code[code][:LEADING_ANSWERS]),
        *(finding for code in PROBLEMS for finding in by_code.get(code, ())),
        *(finding for code in ANSWERS for finding in by_code[code][LEADING_ANSWERS:]),
        *(finding for code in REMARKS for finding in by_code[code]),
    )

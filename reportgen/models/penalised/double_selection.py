"""One effect among many controls (Belloni, Chernozhukov and Hansen, 2014)."""

from dataclasses import replace

from reportgen.design.coding import Indices
from reportgen.errors import InputError
from reportgen.models.ols import regress
from reportgen.models.penalised.plugin import plugin_path
from reportgen.models.penalised.problem import Candidates
from reportgen.models.penalised.rows import certified, shrunk
from reportgen.models.setting import Estimated, Setting
from reportgen.schema.models import Coefficient, TreatmentEffect


def fit_double_selection(setting: Setting, name: str) -> Estimated:
    layout, design = setting.layout, setting.design
    if len(layout.terms[0]) != 1:
        raise InputError(
            "'treatment' is a category with several levels. Pick one, as in "
            "treatment = \"I(group == 'A')\"."
        )
    treatment = layout.terms[0][0]
    term = design.name(treatment)
    kept = tuple(column for column in layout.special if column != treatment)
    candidates = tuple(c for c in layout.slopes if c != treatment and c not in kept)

    def selected(outcome: int) -> Indices:
        shared = Candidates(setting, outcome, kept, candidates)
        columns, *_ = certified(*plugin_path(shared, design.folds.everything))
        return tuple(candidates[column] for column in sorted(columns))

    def controlling(controls: Indices) -> Estimated:
        # The treatment goes last, so that it is the one omitted if the controls determine it.
        return regress(setting, (*(0,) * layout.intercept, *controls, treatment))

    def effect(estimated: Estimated) -> Coefficient:
        return next(c for c in estimated.fit.coefficients if c.term == term)

    for_outcome, for_treatment = selected(layout.outcome), selected(treatment)
    chosen = {*for_outcome, *for_treatment}
    final = controlling((*kept, *sorted(chosen)))
    if treatment not in final.line.columns:
        controls = (
            ", ".join(setting.names([*kept, *for_treatment][:6])) or "the intercept or effects"
        )
        raise InputError(
            f"the treatment {term} is determined by {controls}, so its effect cannot be told "
            "apart. Leave out the controls that are made from it."
        )
    room = len(layout.regressors) + design.absorbed_df < design.nobs
    summary = TreatmentEffect(
        treatment=term,
        candidates=len(candidates),
        selected_for_outcome=tuple(setting.names(for_outcome)),
        selected_for_treatment=tuple(setting.names(for_treatment)),
        no_controls=effect(controlling(())),
        all_controls=effect(controlling((*kept, *candidates))) if room else None,
        selected_controls=effect(final),
    )
    # Only the treatment's error is valid after selection.
    coefficients = tuple(
        c if c.term == term else Coefficient(c.term, c.status, c.estimate)
        for c in shrunk(final.fit, setting.names([c for c in candidates if c not in chosen]))
    )
    fit = replace(
        final.fit,
        name=name,
        kind="double_selection",
        rule="plugin",
        coefficients=coefficients,
        f_test=None,
        treatment=summary,
    )
    return replace(final, fit=fit)

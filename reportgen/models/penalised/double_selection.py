"""One effect among many controls (Belloni, Chernozhukov and Hansen, 2014)."""

from dataclasses import replace

from reportgen.design.coding import Indices
from reportgen.errors import InputError
from reportgen.models.base import FittedModel
from reportgen.models.data import ModelData
from reportgen.models.ols import regress
from reportgen.models.penalised.plugin import plugin_path
from reportgen.models.penalised.problem import Candidates
from reportgen.models.penalised.rows import certified
from reportgen.schema.models import Coefficient, TreatmentEffect
from reportgen.schema.traits import Traits


def fit_double_selection(data: ModelData, name: str) -> FittedModel:
    layout, design = data.layout, data.design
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
        shared = Candidates(data, outcome, kept, candidates)
        columns, *_ = certified(*plugin_path(shared, design.folds.everything))
        return tuple(candidates[column] for column in sorted(columns))

    def controlling(controls: Indices) -> FittedModel:
        # The treatment goes last, so that it is the one omitted if the controls determine it.
        return regress(data, (*(0,) * layout.intercept, *controls, treatment))

    def effect(model: FittedModel) -> Coefficient:
        return next(c for c in model.tidy() if c.term == term)

    for_outcome, for_treatment = selected(layout.outcome), selected(treatment)
    chosen = {*for_outcome, *for_treatment}
    final = controlling((*kept, *sorted(chosen)))
    if treatment not in final.params.columns:
        controls = ", ".join(data.names([*kept, *for_treatment][:6])) or "the intercept or effects"
        raise InputError(
            f"the treatment {term} is determined by {controls}, so its effect cannot be told "
            "apart. Leave out the controls that are made from it."
        )
    room = len(layout.regressors) + design.absorbed_df < design.nobs
    summary = TreatmentEffect(
        treatment=term,
        candidates=len(candidates),
        selected_for_outcome=tuple(data.names(for_outcome)),
        selected_for_treatment=tuple(data.names(for_treatment)),
        no_controls=effect(controlling(())),
        all_controls=effect(controlling((*kept, *candidates))) if room else None,
        selected_controls=effect(final),
    )
    return replace(
        final,
        name=name,
        kind="double_selection",
        traits=Traits(selected=True, unranked="treatment"),
        rule="plugin",
        refit=None,
        # Only the treatment's error is valid after selection.
        inference=final.inference and final.inference.only([len(final.params.columns) - 1]),
        candidates=data.names([column for column in candidates if column not in chosen]),
        treatment=summary,
    )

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

ROWS_PER_COLUMN = 5
"""With this many, least squares on every candidate is hardly less precise, and it cannot miss a
confounder that is too modest to be selected."""


def fit_double_selection(data: ModelData, name: str) -> list[FittedModel]:
    """The double-selection row, and where the candidates are few a row with them all."""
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

    def only_treatment(model: FittedModel) -> FittedModel:
        last = len(model.params.columns) - 1
        return replace(model, inference=model.inference and model.inference.only([last]))

    def left_out(model: FittedModel) -> list[str]:
        return data.names(sorted(set(candidates) - set(model.params.columns)))

    def effect(model: FittedModel) -> Coefficient:
        return next(c for c in only_treatment(model).tidy() if c.term == term)

    for_outcome, for_treatment = selected(layout.outcome), selected(treatment)
    # The levels of a category that were not chosen still confound, as a group.
    picked = {*for_outcome, *for_treatment}
    chosen = {c for group in layout.terms if picked.intersection(group) for c in group}
    final = controlling((*kept, *sorted(chosen)))
    if treatment not in final.params.columns:
        controls = ", ".join(data.names([*kept, *for_treatment][:6])) or "the intercept or effects"
        raise InputError(
            f"the treatment {term} is determined by {controls}, so its effect cannot be told "
            "apart. Leave out the controls that are made from it."
        )
    room = len(layout.regressors) + design.absorbed_df < design.nobs
    complete = controlling((*kept, *candidates)) if room else None
    summary = TreatmentEffect(
        treatment=term,
        candidates=len(candidates),
        selected_for_outcome=tuple(data.names(for_outcome)),
        selected_for_treatment=tuple(data.names(for_treatment)),
        no_controls=effect(controlling(())),
        all_controls=effect(complete) if complete else None,
        selected_controls=effect(final),
        with_their_categories=len(chosen),
    )
    # Only the treatment's error is valid after selection.
    selection = replace(
        only_treatment(final),
        name=name,
        kind="double_selection",
        traits=Traits(selected=True, unranked="treatment"),
        rule="plugin",
        refit=None,
        candidates=left_out(final),
        treatment=summary,
    )
    if not complete or effect(complete).std_error is None:
        return [selection]
    if complete.df * ROWS_PER_COLUMN > design.nobs - design.absorbed_df:
        return [selection]
    traits = Traits(unranked="treatment")
    name = f"{data.task.name} (all controls)"
    return [selection, replace(only_treatment(complete), name=name, traits=traits, refit=None)]

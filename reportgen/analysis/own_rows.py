"""What a quoted model would have found had it not shared its rows with the others."""

from contextlib import suppress

from reportgen.analysis.events.requested import run_event_study
from reportgen.analysis.events.two_way import correct_staggered
from reportgen.analysis.examine import focus_effects
from reportgen.analysis.findings.focus import quoted_models
from reportgen.analysis.model_data import make_model_data
from reportgen.design.sample import Sampler
from reportgen.design.study import Study
from reportgen.errors import InputError
from reportgen.schema.analysis import Analysis, OwnRows
from reportgen.spec.studies import EventStudySpec


def on_own_rows(study: Study, analysis: Analysis) -> dict[str, OwnRows]:
    found = {}
    for fit in map(analysis.model, quoted_models(analysis)):
        sample, task = analysis.samples[fit.sample], study.task(fit.source)
        if len(sample.models) < 2 or not sample.dropped or task.estimator is None:
            continue
        # The further rows may be what makes the model impossible, as by a separating level.
        with suppress(InputError):
            if Sampler(study.spec, study.variables).rows([task]).nobs <= sample.rows_used:
                continue
            alone = study.alone(task)
            data = make_model_data(alone)[0]
            if isinstance(task.table, EventStudySpec):
                own = run_event_study(alone, data, task.table).fit
                found[fit.name] = OwnRows(own.nobs, own.effects)
                continue
            for model in task.estimator.load()(data):
                if model.name == fit.name and model.inference:
                    effects = focus_effects(alone, model).all()
                    effects = correct_staggered(alone, model, effects).effects
                    found[fit.name] = OwnRows(model.data.design.nobs, effects)
    return found

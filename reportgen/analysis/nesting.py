"""What added terms gain, beside what as many irrelevant ones would gain by chance."""

from collections.abc import Mapping, Sequence

from scipy.special import betaincinv

from reportgen.linalg.inference import Inference
from reportgen.schema.analysis import LEVEL, NestedStep
from reportgen.schema.models import Fit


def chance_gain(r2: float, df_resid: float, added: int, quantile: float) -> float:
    """Irrelevant terms explain a Beta(m/2, (d − m)/2) share of what is left."""
    return (1 - r2) * float(betaincinv(added / 2, (df_resid - added) / 2, quantile))


def nested_steps(
    fits: Sequence[Fit], inference: Mapping[str, Inference | None]
) -> tuple[NestedStep, ...]:
    """Each model against the largest one that it contains."""
    terms = {fit.name: set(_estimated(fit)) for fit in fits if fit.traits.nestable}
    nestable = [fit for fit in fits if fit.name in terms]
    steps = []
    for larger in nestable:
        within = [
            fit
            for fit in nestable
            if _frame(fit) == _frame(larger) and terms[fit.name] < terms[larger.name]
        ]
        if within:
            smaller = max(within, key=lambda fit: fit.df)
            steps.append(_step(smaller, larger, inference[larger.name]))
    return tuple(steps)


def _frame(fit: Fit) -> object:
    absorbed = fit.absorbed and frozenset(fit.absorbed.factors)
    return fit.kind, fit.outcome, fit.sample, fit.weights, fit.offset, fit.centred, absorbed


def _estimated(fit: Fit) -> list[str]:
    return [c.term for c in fit.coefficients if c.status == "estimated"]


def _step(smaller: Fit, larger: Fit, inference: Inference | None) -> NestedStep:
    before, after = set(_estimated(smaller)), _estimated(larger)
    positions = [position for position, term in enumerate(after) if term not in before]
    gain = adjusted = mean = high = None
    if smaller.r2 is not None and larger.r2 is not None:
        gain = max(larger.r2 - smaller.r2, 0.0)
        if smaller.adj_r2 is not None and larger.adj_r2 is not None and smaller.df_resid:
            adjusted = larger.adj_r2 - smaller.adj_r2
            mean = (1 - smaller.r2) * len(positions) / smaller.df_resid
            high = chance_gain(smaller.r2, smaller.df_resid, len(positions), 1 - LEVEL)
    return NestedStep(
        smaller=smaller.name,
        larger=larger.name,
        added=tuple(after[position] for position in positions),
        wald=inference.wald(positions) if inference else None,
        r2_gain=gain,
        adj_r2_gain=adjusted,
        chance_mean=mean,
        chance_high=high,
        within_chance=None if gain is None or high is None else gain <= high,
    )

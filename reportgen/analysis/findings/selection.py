"""What a penalised model keeps."""

from collections.abc import Iterator

from reportgen.schema.analysis import Analysis, Finding
from reportgen.schema.models import Fit, LassoPath

CRITERIA = ("aic", "bic", "ebic")


def selection_findings(analysis: Analysis) -> Iterator[Finding]:
    for path in analysis.lasso_paths:
        fits = [fit for fit in analysis.models if fit.source == path.name and fit.traits.penalised]
        if fits:
            yield _selection(analysis, path, fits)
        if path.separated:
            values = {"model": path.separated[0], "models": list(path.separated)}
            yield Finding("refit_separates", "info", values)
        if path.sigma2_source == "cv" and any(fit.rule in CRITERIA for fit in fits):
            yield Finding("sigma2_from_cv", "info", {"model": path.name})


def _selection(analysis: Analysis, path: LassoPath, fits: list[Fit]) -> Finding:
    # Quote the preferred λ, which may be a refit's, or else the one that predicts best.
    winners = [analysis.model(r.preferred) for r in analysis.rankings if r.preferred]
    preferred = {(fit.source, fit.lambda_) for fit in winners}
    quoted = min(
        fits,
        key=lambda fit: (
            (fit.source, fit.lambda_) not in preferred,
            fit.cv.deviance or fit.cv.rmse if fit.cv else 0,
        ),
    )
    chosen = {"chosen_alpha": path.alpha} if path.alphas else {}
    if not path.alpha:
        shrunk = {"model": quoted.name, "candidates": path.candidates, "df": quoted.df}
        return Finding("ridge_shrinkage", "info", shrunk | chosen)
    selected = _selected(path, quoted)
    counts = [len(_selected(path, fit)) for fit in fits]
    values = {
        "model": quoted.name,
        "source": path.name,
        "selected": selected,
        "candidates": path.candidates,
        "kept": list(path.kept),
        "fewest": min(counts),
        "most": max(counts),
        **chosen,
    }
    return Finding("lasso_selection" if selected else "lasso_empty", "info", values)


def _selected(path: LassoPath, fit: Fit) -> list[str]:
    """Penalised terms with a coefficient, in order of entry."""
    active = {c.term for c in fit.coefficients if c.status == "estimated"} - set(path.kept)
    return [term for term in path.coefficients if term in active]

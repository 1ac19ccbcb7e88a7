"""Fitted statsmodels results to an `Analysis`, with their own estimates and errors."""

import copy
import hashlib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analysis.comparison import rank
from reportgen.analysis.findings.rules import find
from reportgen.analysis.nesting import nested_steps
from reportgen.design.expression import Call, Literal, Name, Node, is_call, part, quoted, text
from reportgen.design.parser import parse
from reportgen.design.scope import located
from reportgen.errors import InputError
from reportgen.linalg.inference import Inference
from reportgen.schema.analysis import LEVEL, Analysis, Sample
from reportgen.schema.models import INTERCEPT, Coefficient, Errors, Fit, Kind, Part, Term
from reportgen.version import versions

_KINDS: dict[str, Kind] = {
    "OLS": "ols",
    "WLS": "ols",
    "Logit": "logit",
    "Probit": "probit",
    "Poisson": "poisson",
    "Binomial Logit": "logit",
    "Binomial Probit": "probit",
    "Poisson Log": "poisson",
}


def analyse_results(results: Mapping[str, Any], labels: Mapping[str, str]) -> Analysis:
    if not isinstance(results, Mapping) or not results:
        raise InputError('from_results takes a dictionary such as {"Short": model.fit()}.')
    importer = _Importer()
    fits = []
    for name, result in results.items():
        with located(f"model '{name}'"):
            _kind(result)
    models = [result.model for result in results.values()]
    for name, result in results.items():
        with located(f"model '{name}'"):
            fits.append(importer.fit(str(name), result, _outcome_name(result.model, models)))
    fits = [importer.with_log_relation(fit) for fit in fits]
    rankings, not_ranked = rank(fits, {})
    samples = {
        fit.sample: Sample(tuple(f.name for f in fits if f.sample == fit.sample), fit.nobs)
        for fit in fits
    }
    analysis = Analysis(
        reading=None,
        samples=samples,
        terms=importer.terms,
        models=tuple(fits),
        labels=dict(labels),
        rankings=rankings,
        not_ranked=not_ranked,
        nested=nested_steps(fits),
        versions=versions(),
    )
    return replace(analysis, findings=find(analysis))


def _outcome_name(model: Any, models: list[Any]) -> str:
    """np.log of a Series keeps its name. Of two columns, statsmodels models the first."""
    if not isinstance(name := model.endog_names, str):
        return name[0]
    namesakes = (other.endog for other in models if other.endog_names == name)
    is_log = any(_is_log_of(model.endog, raw) for raw in namesakes)
    return text(Call("log", (Name(name),)), quoted) if is_log else name


def _is_log_of(values: np.ndarray, raw: np.ndarray) -> bool:
    alike = raw.shape == values.shape and raw.min() > 0
    return bool(alike and np.allclose(np.log(raw), values, rtol=1e-6, atol=1e-9))


def _digest(values: Any) -> str:
    return hashlib.sha256(np.ascontiguousarray(values, float).tobytes()).hexdigest()


class _Importer:
    """Results hold no data source, so what they share is told from their values."""

    def __init__(self) -> None:
        self.terms = {INTERCEPT: Term(INTERCEPT, INTERCEPT)}
        self._samples: dict[object, str] = {}
        self._weights: dict[str, str] = {}
        self._contents: dict[tuple[str, str], str] = {}
        self._outcomes: dict[str, tuple[Fit, np.ndarray]] = {}
        self._spellings: dict[frozenset[Part], tuple[Part, ...]] = {}

    def fit(self, name: str, result: Any, outcome_name: str) -> Fit:
        kind, model = _kind(result), result.model
        order = self._row_order(model)
        outcome = np.asarray(model.endog, float)[order]
        sample = self._sample(name, model, order, outcome_name)
        columns = zip(model.exog_names, model.exog[order].T, strict=True)
        names = [self._term(term, values, sample) for term, values in columns]
        perfect = kind == "ols" and result.ssr <= 1e-24 * result.uncentered_tss
        inference = None if perfect or result.df_resid <= 0 else _inference(result)
        slopes = [position for position, term in enumerate(names) if term != INTERCEPT]
        fit = Fit(
            name=name,
            source=name,
            kind=kind,
            formula=getattr(model, "formula", None) or f"{outcome_name} ~ {' + '.join(names)}",
            outcome=self.terms[self._term(outcome_name, outcome, sample)].parts[0],
            nobs=int(result.nobs),
            df=int(result.df_model),
            df_resid=int(result.df_resid),
            coefficients=_coefficients(names, result, inference is not None),
            sample=sample,
            outcome_mean=float(outcome.mean()),
            centred=bool(model.k_constant) or kind != "ols",
            weights=self._weight_name(model, order),
            errors=inference.errors if inference else None,
            no_inference=None if inference else "perfect_fit",
            f_test=inference.wald(slopes) if inference else None,
            covariance=inference,
            **_statistics(result, kind, exact=inference is None),
        )
        self._outcomes[name] = fit, outcome
        return fit

    def with_log_relation(self, fit: Fit) -> Fit:
        values = self._outcomes[fit.name][1]
        for other, raw in self._outcomes.values():
            if other.sample == fit.sample and fit.kind == "ols" and _is_log_of(values, raw):
                return replace(fit, log_of=other.outcome.text, log_jacobian=-float(values.sum()))
        return fit

    @staticmethod
    def _row_order(model: Any) -> np.ndarray:
        labels = model.data.row_labels
        if labels is None:
            return np.arange(len(model.endog))
        return np.argsort([str(label) for label in labels], kind="stable")

    def _sample(self, name: str, model: Any, order: np.ndarray, outcome_name: str) -> str:
        labels, outcome = model.data.row_labels, model.endog[order]
        rows: object = len(order) if labels is None else tuple(labels[order])
        known = self._contents.get((self._samples.get(rows, ""), _parts(outcome_name)[0].text))
        if labels is not None and known not in (None, _digest(outcome)):
            # The same labels and the same outcome's name with other values: another data set.
            rows = rows, _digest(outcome)
        return self._samples.setdefault(rows, name)

    def _term(self, spelling: str, values: np.ndarray, sample: str) -> str:
        if (values == 1).all():
            return INTERCEPT
        parts = _parts(spelling)
        parts = self._spellings.setdefault(frozenset(parts), parts)
        while True:
            name = ":".join(p.text + (f"[{p.level}]" if p.level else "") for p in parts)
            if self._contents.setdefault((sample, name), _digest(values)) == _digest(values):
                break
            # Arrays all get the names y, x1, x2, whatever they hold.
            parts = (part(Name(name + "′")),)
        return self.terms.setdefault(name, Term(name, ":".join(p.text for p in parts), parts)).name

    def _weight_name(self, model: Any, order: np.ndarray) -> str | None:
        given = model.weights if type(model).__name__ == "WLS" else getattr(model, "iweights", 1)
        weights = np.broadcast_to(given, order.shape)[order]
        if weights.min() <= 0:
            raise InputError("statsmodels counts rows of weight 0. Drop them and fit again.")
        if np.ptp(weights) == 0:
            return None
        key = _digest((weights / weights.mean()).round(9))
        return self._weights.setdefault(key, f"w{len(self._weights) + 1}")


def _kind(result: Any) -> Kind:
    model = getattr(result, "model", None)
    name = type(model).__name__
    if model is not None and name == "GLM":
        name = f"{type(model.family).__name__} {type(model.family.link).__name__}"
    if model is None or name not in _KINDS or not hasattr(result, "bse"):
        raise InputError(
            f"{type(result).__name__} is not a result that can be compared. Give what .fit() "
            "returns for OLS, WLS, Logit, Probit or Poisson."
        )
    if round(getattr(model, "wnobs", result.nobs) - result.df_resid) < model.exog.shape[1]:
        raise InputError(
            "statsmodels found its columns collinear, or too unequal in scale, so its "
            "coefficients are arbitrary. Drop or rescale a column, or use reportgen.fit."
        )
    return _KINDS[name]


def _parts(spelling: str) -> tuple[Part, ...]:
    """patsy's 'C(region)[T.South]:np.log(x)' as parts."""
    parts = []
    for piece in re.split(r":(?![^\[(]*[\])])", str(spelling)):
        variable, _, level = piece.removesuffix("]").partition("[")
        node: Node = Name(piece)
        if re.fullmatch(r"Q\(['\"].*['\"]\)", variable):
            node = Name(variable[3:-2])
        elif level or "(" in variable:
            try:
                node = parse(re.sub(r"\bnp\.|, Treatment\(.*\)(?=\)$)", "", variable))
            except InputError:
                level = ""
        if is_call(node, "C") and isinstance(node, Call):
            node = node.operands[0]
        node = Name(piece) if isinstance(node, Literal) else node
        parts.append(part(node, level.removeprefix("T.") or None))
    return tuple(parts)


def _is_quasi(result: Any) -> bool:
    return hasattr(result.model, "family") and result.scale != 1


def _inference(result: Any) -> Inference:
    options = getattr(result, "cov_kwds", {})
    df = float(getattr(result, "df_resid_inference", result.df_resid)) if result.use_t else None
    errors = Errors({"nonrobust": "classical"}.get(result.cov_type, result.cov_type), df)
    if errors.kind == "classical" and _is_quasi(result):
        errors = replace(errors, kind="quasi-likelihood")
    elif result.cov_type == "cluster":
        groups = np.asarray(options["groups"]).reshape(int(result.nobs), -1).T
        given = options["groups"]
        names = getattr(given, "columns", [getattr(given, "name", None) or "group"] * len(groups))
        counts = tuple(len(set(codes.tolist())) for codes in groups)
        errors = replace(errors, cluster=tuple(map(str, names)), cluster_counts=counts)
    elif result.cov_type == "HAC":
        errors = replace(errors, lags=options.get("maxlags"))
    covariance = np.asarray(result.cov_params())
    scale = np.sqrt(np.abs(covariance.diagonal())).clip(1e-300)
    return Inference(
        np.asarray(result.params), np.diag(scale), covariance / scale / scale[:, None], errors
    )


def _coefficients(names: list[str], result: Any, with_errors: bool) -> tuple[Coefficient, ...]:
    columns = [result.params]
    if with_errors:
        columns += [result.bse, result.tvalues, result.pvalues, result.conf_int(LEVEL)]
    return tuple(
        Coefficient(name, "estimated", *(v if math.isfinite(v) else None for v in row))
        for name, row in zip(names, np.column_stack(columns).tolist(), strict=True)
    )


def _statistics(result: Any, kind: Kind, exact: bool) -> dict[str, Any]:
    if exact:
        return {"r2": 1.0, "rss": 0.0}
    if _is_quasi(result):
        # The scale widens the errors. A likelihood divided by it compares with nothing.
        result = copy.copy(result.model).fit(np.asarray(result.params))
    bic = result.bic_llf if hasattr(result, "bic_llf") else result.bic
    statistics = {"log_likelihood": result.llf, "aic": result.aic, "bic": bic}
    if kind == "ols":
        statistics |= {"r2": result.rsquared, "adj_r2": result.rsquared_adj, "rss": result.ssr}
    else:
        statistics["pseudo_r2"] = 1 - result.llf / result.llnull
    return {name: float(value) for name, value in statistics.items()}

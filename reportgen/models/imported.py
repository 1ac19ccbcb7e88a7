"""Results that statsmodels fitted, with their own estimates and errors."""

import copy
import hashlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.design.expression import Call, Literal, Name, Node, is_call, part, quoted, text
from reportgen.design.parser import parse
from reportgen.design.scope import located
from reportgen.errors import InputError, private
from reportgen.linalg.inference import Inference
from reportgen.models.prediction import Predictions
from reportgen.schema.analysis import LEVEL
from reportgen.schema.models import INTERCEPT, Coefficient, Errors, Fit, Part, Term
from reportgen.schema.traits import Traits
from reportgen.spec.estimators import LOGIT, OLS, POISSON, PROBIT

_KINDS = {
    "OLS": ("ols", OLS),
    "WLS": ("ols", OLS),
    "Logit": ("logit", LOGIT),
    "Probit": ("probit", PROBIT),
    "Poisson": ("poisson", POISSON),
    "Binomial Logit": ("logit", LOGIT),
    "Binomial Probit": ("probit", PROBIT),
    "Poisson Log": ("poisson", POISSON),
}


@dataclass(frozen=True, eq=False)
class ImportedModel:
    """A model that statsmodels fitted. It brings no design of ours, so it cannot be refitted."""

    results: Any
    inference: Inference | None
    fit: Fit

    @property
    def name(self) -> str:
        return self.fit.name

    @property
    def traits(self) -> Traits:
        return self.fit.traits

    def predict_frame(self, rows: Any) -> Predictions:
        """By statsmodels, which knows the model's formula. Intervals are as for our own models."""
        if self.fit.offset:
            raise InputError(
                f"'{self.name}' has an exposure or offset, and statsmodels does not keep the name "
                f"of its column. Use report.results['{self.name}'].predict, and pass it there."
            )
        rows = self._in_design_order(rows)
        try:
            found, options = self.results.get_prediction(rows), {"alpha": LEVEL}
            mean = self.results.predict(rows)
            bounds = found.conf_int(**options, **({"obs": True} if self.fit.rss else {}))
        except Exception as error:
            cause = private(str(error).partition("\n")[0])
            raise InputError(
                f"statsmodels cannot predict these rows from '{self.name}': {cause}. "
                "Give complete rows with the columns and levels that it was fitted on."
            ) from error
        if len(bounds) != len(rows):
            raise InputError("statsmodels skips rows with missing values. Drop them first.")
        return Predictions(np.asarray(mean), *np.asarray(bounds).T)

    def _in_design_order(self, rows: Any) -> Any:
        """Without a formula statsmodels takes columns by position, whatever their names."""
        model = self.results.model
        design = model.data.orig_exog
        if hasattr(model, "formula") or not (hasattr(rows, "columns") and hasattr(design, "iloc")):
            return rows
        design = design.to_frame() if design.ndim == 1 else design
        rows = rows.copy()
        for name in design.columns.difference(rows.columns, sort=False):
            if not (design[name] == 1).all():
                raise InputError(f"The new rows have no column '{name}', which the model needs.")
            rows[name] = 1.0
        return rows[design.columns]


def import_results(results: Mapping[str, Any]) -> tuple[list[ImportedModel], dict[str, Term]]:
    """The models, and every term that they use."""
    if not isinstance(results, Mapping) or not results:
        raise InputError('from_results takes a dictionary such as {"Short": model.fit()}.')
    for name, result in results.items():
        with located(f"model '{name}'"):
            _check(result)
    importer, imported = _Importer(), []
    models = [result.model for result in results.values()]
    for name, result in results.items():
        with located(f"model '{name}'"):
            imported.append(importer.model(str(name), result, _outcome_name(result.model, models)))
    related = [replace(model, fit=importer.with_log_relation(model.fit)) for model in imported]
    return related, importer.terms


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


def _weights(model: Any) -> np.ndarray:
    given = model.weights if type(model).__name__ == "WLS" else getattr(model, "iweights", 1)
    return np.broadcast_to(given, model.endog.shape)


def _offset_name(model: Any) -> str | None:
    """statsmodels keeps the values of an exposure or an offset, but not their names."""
    names = {"exposure": "log(exposure)", "offset": "offset"}
    given = [name for key, name in names.items() if getattr(model, key, None) is not None]
    return " + ".join(given) or None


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

    def model(self, name: str, result: Any, outcome_name: str) -> ImportedModel:
        (kind, traits), model = _KINDS[_class_of(result)], result.model
        order = self._row_order(model)
        outcome = np.asarray(model.endog, float)[order]
        sample = self._sample(name, model, order, outcome_name)
        columns = zip(model.exog_names, model.exog[order].T, strict=True)
        names = [self._term(term, values, sample) for term, values in columns]
        perfect = traits.least_squares and result.ssr <= min(
            1e-24 * result.uncentered_tss, 1e-6 * result.centered_tss
        )
        inference = None if perfect or result.df_resid <= 0 else _inference(result)
        slopes = [position for position, term in enumerate(names) if term != INTERCEPT]
        fit = Fit(
            name=name,
            source=name,
            kind=kind,
            formula=_formula(model, outcome_name, names),
            traits=traits,
            offset=_offset_name(model),
            outcome=self.terms[self._term(outcome_name, outcome, sample)].parts[0],
            nobs=round(_observations(result)),
            df=int(result.df_model),
            df_resid=int(result.df_resid),
            coefficients=_coefficients(names, result, inference is not None),
            sample=sample,
            outcome_mean=float(np.average(model.endog, weights=_weights(model))),
            centred=bool(model.k_constant) or not traits.least_squares,
            weights=self._weight_name(model, order),
            errors=inference.errors if inference else None,
            no_inference=None if inference else "perfect_fit",
            f_test=inference.wald(slopes) if inference else None,
            **_statistics(result, traits, exact=inference is None),
        )
        self._outcomes[name] = fit, outcome
        return ImportedModel(result, inference, fit)

    def with_log_relation(self, fit: Fit) -> Fit:
        values = self._outcomes[fit.name][1]
        for other, raw in self._outcomes.values():
            if other.sample == fit.sample and fit.traits.least_squares and _is_log_of(values, raw):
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
        weights = _weights(model)[order]
        if weights.min() <= 0:
            raise InputError("statsmodels counts rows of weight 0. Drop them and fit again.")
        if np.ptp(weights) == 0:
            return None
        key = _digest((weights / weights.mean()).round(9))
        return self._weights.setdefault(key, f"w{len(self._weights) + 1}")


def _class_of(result: Any) -> str:
    model = getattr(result, "model", None)
    if model is not None and type(model).__name__ == "GLM":
        return f"{type(model.family).__name__} {type(model.family.link).__name__}"
    return type(model).__name__


def _check(result: Any) -> None:
    """Refuse results whose figures would mislead."""
    if "Regularized" in type(result).__name__ or type(result).__name__.startswith("L1"):
        raise InputError(
            "it is regularised, so its errors and criteria are not those of an ordinary fit. "
            "Give the unpenalised fit, or let reportgen.fit(lasso=...) do the penalising."
        )
    if _class_of(result) not in _KINDS or not hasattr(result, "cov_params"):
        raise InputError(
            f"{type(result).__name__} is not a result that can be compared. Give what .fit() "
            "returns for OLS, WLS, Logit, Probit or Poisson."
        )
    model = result.model
    if model.endog is None or model.exog is None:
        raise InputError("remove_data() has taken its rows away. Fit it again, and keep them.")
    converged = (getattr(result, "mle_retvals", None) or {}).get("converged")
    if not (getattr(result, "converged", True) if converged is None else converged):
        raise InputError(
            "statsmodels did not converge, so these are not its estimates. Fit it again with a "
            "larger maxiter, and check for a term that predicts the outcome perfectly."
        )
    if round(_observations(result) - result.df_resid) < model.exog.shape[1]:
        raise InputError(
            "statsmodels found its columns collinear, or too unequal in scale, so its "
            "coefficients are arbitrary. Drop or rescale a column, or use reportgen.fit."
        )
    if _KINDS[_class_of(result)][1].family == "binomial":
        fitted = np.asarray(model.predict(np.asarray(result.params)))
        if np.abs(fitted - model.endog).max() < 1e-6 and np.isin(model.endog, (0, 1)).all():
            raise InputError(
                "separation: its terms predict the outcome perfectly, so the estimates are "
                "infinite. Remove the term that does."
            )


def _observations(result: Any) -> float:
    """A row with a frequency weight stands for that many."""
    return getattr(result.model, "wnobs", result.nobs)


def _formula(model: Any, outcome_name: str, names: list[str]) -> str:
    """With any exposure or offset, which statsmodels takes beside its formula."""
    formula = getattr(model, "formula", None) or f"{outcome_name} ~ {' + '.join(names)}"
    return f"{formula} + offset({offset})" if (offset := _offset_name(model)) else formula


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


def _statistics(result: Any, traits: Traits, exact: bool) -> dict[str, Any]:
    if exact:
        return {"r2": 1.0, "rss": 0.0}
    if _is_quasi(result):
        # The scale widens the errors. A likelihood divided by it compares with nothing.
        result = copy.copy(result.model).fit(np.asarray(result.params))
    bic = result.bic_llf if hasattr(result, "bic_llf") else result.bic
    statistics = {"log_likelihood": result.llf, "aic": result.aic, "bic": bic}
    if traits.least_squares:
        statistics |= {"r2": result.rsquared, "adj_r2": result.rsquared_adj, "rss": result.ssr}
    else:
        statistics["pseudo_r2"] = 1 - result.llf / result.llnull
    return {name: float(value) for name, value in statistics.items()}

"""Least-squares ridge regression, for which one eigendecomposition serves every λ."""

from functools import cached_property

import numpy as np

from reportgen.models.penalised.elastic_net import ElasticNetPath

_NULL = 1e-14


class RidgePath(ElasticNetPath):
    """β = (X′X/n + λ/s·I)⁻¹X′y/n, with df = Σ d/(d + λ/s) over the eigenvalues d of X′X/n."""

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Of X′X, or of XX′ where that is smaller."""
        vectors = self.problem.vectors(self._columns)
        wide = len(vectors) > vectors.shape[1]
        values, basis = np.linalg.eigh(vectors.T @ vectors if wide else vectors @ vectors.T)
        real = values > _NULL * values[-1]
        return values[real], basis[:, real]

    def _shifted(self, penalties: list[float]) -> np.ndarray:
        return self._spectrum[0] + np.array(penalties)[:, None] / self.problem.outcome_sd

    def _minimisers(self, vectors: np.ndarray, penalties: list[float]) -> np.ndarray:
        basis, outcome = self._spectrum[1], self.problem.outcome
        if len(vectors) > vectors.shape[1]:
            return (outcome @ basis / self._shifted(penalties)) @ basis.T @ vectors.T
        return (vectors @ outcome @ basis / self._shifted(penalties)) @ basis.T

    def _hat_traces(self, penalties: list[float]) -> list[float]:
        return (self._spectrum[0] / self._shifted(penalties)).sum(axis=1).tolist()

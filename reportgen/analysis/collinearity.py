"""Generalised variance inflation factors (Fox and Monette, 1992)."""

import numpy as np

from reportgen.design.coding import Indices
from reportgen.linalg.factor import triangle
from reportgen.models.data import ModelData


def variance_inflation(data: ModelData, columns: Indices) -> dict[str, float]:
    """By variable. Its dummies, powers and lags count as one, and interactions are left out."""
    terms = data.design.coder.terms
    main = [column for column in columns if len(terms[column].parts) == 1]
    solution = data.solve([0, *main])
    # Past the intercept's row, R is that of the centred columns.
    upper = solution.upper[1:, 1:] / np.linalg.norm(solution.upper[1:, 1:], axis=0)
    root = solution.root[1:, 1:] * np.linalg.norm(solution.upper[1:, 1:], axis=0)[:, None]
    groups: dict[tuple[str, ...], list[int]] = {}
    for position, column in enumerate(solution.columns[1:]):
        groups.setdefault(terms[column].parts[0].columns, []).append(position)
    if len(groups) < 2:
        return {}
    inflation = {}
    for names, positions in groups.items():
        # A group inflates the others as much as they inflate it, so the smaller side serves.
        side = min(positions, sorted(set(range(len(upper))) - set(positions)), key=len)
        volume = _log_volume(upper[:, side]) + _log_volume(root[side].T)
        name = names[0] if len(names) == 1 else terms[solution.columns[1 + positions[0]]].group
        inflation[name] = float(np.exp(volume / len(positions)))
    return inflation


def _log_volume(vectors: np.ndarray) -> float:
    """log det(V′V)."""
    return 2 * float(np.log(np.abs(triangle(vectors).diagonal())).sum())

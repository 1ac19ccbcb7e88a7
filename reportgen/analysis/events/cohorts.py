"""Sun and Abraham's (2021) regression: a coefficient for each cohort in each period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.design.adoption import NEVER, Adoption
from reportgen.design.categories import a_row_of_each, renumber
from reportgen.design.matrix import Design
from reportgen.errors import InputError
from reportgen.linalg.within_units import WithinUnits

MOST_COLUMNS = 6_000


class NoEventStudyError(InputError):
    """`reason` is for a report that tried an event study unasked, and goes on without it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Panel:
    """The training rows that an event study can use, in order of cluster and then of unit."""

    rows: np.ndarray
    units: np.ndarray
    periods: np.ndarray
    starts: np.ndarray
    """NEVER for the comparison group."""
    clusters: np.ndarray
    always_treated: int
    """Units left out, as they are never seen untreated."""
    ends_before: int | None
    """With no unit never treated, the start of the last cohort, which serves until then."""


def usable_panel(design: Design, adoption: Adoption, clusters: np.ndarray) -> Panel:
    training, calendar = design.coder.rows.training, adoption.calendar
    units, periods = calendar.units[training], calendar.periods[training]
    starts, kept = adoption.starts[units], adoption.is_dated[units]
    # A cohort with no row before its start has nothing to measure a change from.
    kept &= np.isin(starts, np.unique(starts[kept & (periods < starts)]))
    always_treated = len(np.unique(units[~kept]))
    last = int(starts[kept].max(initial=0))
    runs_out = bool((kept & (periods >= last)).any())
    kept &= periods < last
    starts = np.where(starts > periods[kept].max(initial=0), NEVER, starts)
    if not (kept & (periods >= starts)).any():
        raise NoEventStudyError(
            "no_comparison",
            "no period has both a unit that has taken up the treatment and one that has not. "
            "Add untreated units, or periods from before the treatment.",
        )
    rows = np.flatnonzero(kept)
    rows = rows[np.lexsort((periods[rows], units[rows], clusters[rows]))]
    return Panel(
        rows,
        np.cumsum(np.diff(units[rows], prepend=units[rows[0]]) != 0),
        periods[rows],
        starts[rows],
        renumber(clusters[rows]),
        always_treated,
        last if runs_out else None,
    )


class CohortRegression:
    """y = α(unit) + θ(cohort, period) + controls, in which the first columns are the θ.

    A cohort's effect in period t is θ(c, t) − θ(c, r) less the same for the comparison group,
    where r is its last period before the start. These are the coefficients of `fixest::sunab`.
    """

    def __init__(
        self,
        design: Design,
        panel: Panel,
        outcome: int,
        controls: Sequence[int],
        factors: Sequence[np.ndarray],
    ) -> None:
        self.panel = panel
        rows, cohorts, periods = panel.rows, _ranked(panel.starts), _ranked(panel.periods)
        cells = _ranked(cohorts * (periods.max() + 1) + periods)
        groups = [cells, *(renumber(codes[rows]) for codes in factors)]
        edges = np.cumsum([0, *(int(codes.max()) + 1 for codes in groups)])
        width = int(edges[-1]) + len(controls)
        if width > MOST_COLUMNS:
            raise NoEventStudyError(
                "size",
                f"it needs {width:,} coefficients, for each cohort in each period and for the "
                f"controls, and the limit is {MOST_COLUMNS:,}. Use longer or fewer periods, or "
                "absorb fewer effects.",
            )
        self.controls = np.arange(edges[-1], width)
        weights = np.ones(len(rows)) if design.weights is None else design.weights[rows]
        indices = np.empty((len(rows), len(groups) + len(controls)), np.int32)
        values = np.ones(indices.shape)
        indices[:, : len(groups)] = np.column_stack(groups) + edges[:-1]
        indices[:, len(groups) :] = self.controls
        for target, column in zip(values.T[len(groups) :], controls, strict=True):
            # Less the unit's first value, so that a large level costs no digits.
            raw = design.raw(column)[rows]
            target[:] = raw - raw[np.searchsorted(panel.units, panel.units)]
        pointers = np.arange(len(rows) + 1) * indices.shape[1]
        matrix = sparse.csr_array((values.ravel(), indices.ravel(), pointers), (len(rows), width))
        matrix.eliminate_zeros()
        self.fit = WithinUnits(matrix, design.raw(outcome)[rows], weights, panel.units)
        some = a_row_of_each(cells)
        since = panel.periods[some] - panel.starts[some]
        effects = _differences(cohorts[some], periods[some], since, width)
        known = np.flatnonzero(self.fit.identifies(effects) & (np.diff(effects.indptr) > 0))
        if not (since[known] >= 0).any():
            raise NoEventStudyError(
                "collinear",
                "no effect after the start can be told from the controls and absorbed effects. "
                "Remove those that follow each cohort over time, such as a trend for each unit.",
            )
        self.effects = effects
        """Columns × columns: in each θ's row, the gradient of that cohort's effect then."""
        self.event_times, position = np.unique(since[known], return_inverse=True)
        self.event_of_column = np.full(width, -1)
        """Each column's place among `event_times`, or -1 if it has no effect."""
        self.event_of_column[known] = position
        self.sizes = np.bincount(cells, weights, width)
        """The weight of the rows behind each θ."""


def _ranked(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.unique(values), values)


def _differences(
    cohorts: np.ndarray, periods: np.ndarray, since: np.ndarray, width: int
) -> sparse.csr_array:
    """The arguments describe each θ. The last cohort is the comparison group."""
    comparison, cells = cohorts.max(), np.arange(len(cohorts))
    cell_at = np.full((comparison + 1, periods.max() + 1), -1)
    cell_at[cohorts, periods] = cells
    compared = cell_at[comparison, periods] >= 0
    references = np.full(comparison + 1, -1)
    np.maximum.at(references, cohorts[compared & (since < 0)], periods[compared & (since < 0)])
    reference = references[cohorts]
    own = cells[compared & (cohorts < comparison) & (reference >= 0) & (periods != reference)]
    corners = [
        cell_at[cohort, period[own]]
        for cohort in (cohorts[own], comparison)
        for period in (periods, reference)
    ]
    signs = np.repeat([1.0, -1.0, -1.0, 1.0], len(own))
    return sparse.csr_array((signs, (np.tile(own, 4), np.concatenate(corners))), (width, width))

"""What differs between two runs, as frozen plain data."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class RowChanges:
    """In the columns that both runs read. A count is None where the rows were not compared."""

    rows_added: int | None = None
    rows_removed: int | None = None
    cells_revised: int | None = None
    revised_columns: dict[str, int] = field(default_factory=dict)
    """Revised cells by column, the most first."""
    cells_filled: int | None = None
    """Blanks that now hold a value. They are not counted as revised."""
    filled_columns: dict[str, int] = field(default_factory=dict)
    matched_on: tuple[str, ...] = ()
    """The columns that identify a row. With none, rows were matched on their contents."""
    reordered: bool = False
    columns_added: tuple[str, ...] = ()
    columns_removed: tuple[str, ...] = ()
    """Among those in use. With '.' in a formula, a new column changes the model."""

    @property
    def same_data(self) -> bool:
        same_rows = self.rows_added == self.rows_removed == self.cells_revised == 0
        return same_rows and not (self.cells_filled or self.columns_added or self.columns_removed)


SAME_ROWS = RowChanges(rows_added=0, rows_removed=0, cells_revised=0, cells_filled=0)


@dataclass(frozen=True)
class Move:
    model: str
    term: str
    before: float
    after: float
    in_errors: float | None
    """The difference in the earlier run's standard errors, where it had any."""
    sign_changed: bool
    focus: bool

    @property
    def size(self) -> float:
        return abs(self.in_errors or 0.0)


@dataclass(frozen=True)
class FitChange:
    """Adjusted R², or pseudo-R² for a model that has that instead."""

    model: str
    before: float
    after: float
    pseudo: bool = False


@dataclass(frozen=True)
class SelectionChange:
    model: str
    entered: tuple[str, ...]
    left: tuple[str, ...]


@dataclass(frozen=True)
class Prediction:
    """How the earlier run's coefficients predicted the rows that are new."""

    model: str
    rows: int
    rmse: float
    expected_rmse: float | None
    """The earlier run's validation error."""


@dataclass(frozen=True)
class Estimate:
    term: str
    estimate: float | None
    ci_low: float | None = None
    ci_high: float | None = None


@dataclass(frozen=True)
class ModelPoint:
    model: str
    outcome: str
    fit: float | None
    focus: tuple[Estimate, ...]


@dataclass(frozen=True)
class RunPoint:
    date: str | None
    models: tuple[ModelPoint, ...]


@dataclass(frozen=True, kw_only=True)
class Changes(RowChanges):
    baseline: str
    """A digest of the earlier result, by which `reportgen diff` knows it."""
    since: str | None
    """The earlier run's ISO date."""
    rows_before: int
    rows_now: int
    spec_keys: tuple[str, ...] = ()
    """The keys of the spec that changed and that bear on the numbers."""
    version_before: str | None = None
    """Of reportgen, where it was another."""
    returned: bool = False
    """The data is back from an alert, and the earlier run is the last one before that alert."""
    rows_unusable: int = 0
    """Added rows that pass `where`, and that no model can use."""
    method_changed: tuple[str, ...] = ()
    """Models whose estimates the other version may have made differently. They raise no alert."""
    errors_changed: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By model, the kind of standard error before and now, where it is another."""
    models_redefined: tuple[str, ...] = ()
    """They have another outcome or estimator under the same name, and are not compared."""
    slopes_compared: int | None = None
    models_added: tuple[str, ...] = ()
    models_removed: tuple[str, ...] = ()
    references: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By category, the reference level before and now, where it is another."""
    coefficients: tuple[Move, ...] = ()
    """Every slope that moved, the furthest first."""
    intercepts: tuple[Move, ...] = ()
    fits: tuple[FitChange, ...] = ()
    selections: tuple[SelectionChange, ...] = ()
    preferred_before: tuple[str, ...] = ()
    preferred_now: tuple[str, ...] = ()
    """These two are empty unless the preferred models changed."""
    warnings_new: tuple[str, ...] = ()
    warnings_cleared: tuple[str, ...] = ()
    """The codes of their findings."""
    predictions: tuple[Prediction, ...] = ()
    trend: tuple[RunPoint, ...] = ()
    """The latest runs between which something changed, this one last."""

    @property
    def nothing_changed(self) -> bool:
        return self.same_data and not self.spec_keys and self.version_before is None

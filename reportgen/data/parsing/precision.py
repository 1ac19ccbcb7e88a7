"""Numbers stored in single precision, as Stata stores them unless told otherwise."""

import numpy as np

_LARGEST_EXACT_POWER = 22
_POWERS = 10.0 ** np.arange(_LARGEST_EXACT_POWER + 1)


def widen(stored: np.ndarray) -> tuple[np.ndarray, float]:
    """Narrow floats as float64, and the relative error that their storage may have left.

    The single-precision 0.1 is 0.10000000149, which `dose == 0.1` would miss. So a value becomes
    the short decimal that is stored in the same way, where there is one. A column of such decimals
    and of whole numbers is exact. Any other was computed and then rounded.
    """
    limits = np.finfo(stored.dtype)
    values = stored.astype(np.float64)
    rows = np.flatnonzero(np.isfinite(values) & (values != np.rint(values)))
    exponents = np.floor(np.log10(np.abs(values[rows]))).astype(int)
    for digits in (limits.precision, limits.precision + 1):
        scale = _POWERS[np.clip(digits - 1 - exponents, 0, _LARGEST_EXACT_POWER)]
        decimals = np.rint(values[rows] * scale) / scale
        same = decimals.astype(stored.dtype) == stored[rows]
        values[rows[same]] = decimals[same]
        rows, exponents = rows[~same], exponents[~same]
    return values, float(limits.eps) if len(rows) else 0.0

"""Numbers stored in single precision, as Stata stores them unless told otherwise."""

import numpy as np

_LARGEST_EXACT_POWER = 22
_POWERS = 10.0 ** np.arange(_LARGEST_EXACT_POWER + 1)


def widen(stored: np.ndarray) -> tuple[np.ndarray, float]:
    """Narrow floats as float64, and the relative error that their storage may have left.

    The single-precision 0.1 is 0.10000000149, which `dose == 0.1` would miss. So a value becomes
    the short decimal that is stored in the same way, where there is one. A column of such decimals
    and of small whole numbers is exact. Any other was computed and then rounded.
    """
    limits = np.finfo(stored.dtype)
    values = stored.astype(np.float64)
    whole = (values == np.rint(values)) & (np.abs(values) <= 2 / float(limits.eps))
    rows = np.flatnonzero(np.isfinite(values) & ~whole)
    exponents = np.floor(np.log10(np.abs(values[rows]))).astype(int)
    for digits in (limits.precision, limits.precision + 1):
        places = digits - 1 - exponents
        up, down = (_POWERS[np.clip(p, 0, _LARGEST_EXACT_POWER)] for p in (places, -places))
        decimals = np.rint(values[rows] * up / down) * down / up
        same = decimals.astype(stored.dtype) == stored[rows]
        values[rows[same]] = decimals[same]
        rows, exponents = rows[~same], exponents[~same]
    return values, float(limits.eps) if len(rows) else 0.0

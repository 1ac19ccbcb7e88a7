"""Numbers as a reader sees them. Only zero is shown as zero, and only one as an R² of one."""

import math

_PLAIN_EXPONENTS = range(-5, 10)
_ROUNDING_DUST = 1e-13
"""An R² is a difference of numbers near one, so less than this is rounding error."""
_MOST_R2_DECIMALS = 7


def number(value: float, significant: int = 3) -> str:
    """`significant` digits, or all of those before the point: 0.0123, 12.3, 12,345, 1.23e−7."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    exponent = _exponent(value, significant)
    if exponent in _PLAIN_EXPONENTS:
        return _minus(f"{value:,.{decimals(value, significant)}f}")
    mantissa = f"{value:.{significant - 1}e}".partition("e")[0]
    return _minus(f"{mantissa}e{exponent}")


def decimals(value: float, significant: int = 3) -> int:
    """The places after the point that show `significant` digits."""
    if value == 0 or not math.isfinite(value):
        return 0
    return max(significant - 1 - _exponent(value, significant), 0)


def fixed(value: float, places: int, significant: int = 3) -> str:
    """`places` after the point, and more where those would all be zeros.

    Very large and very small values take an exponent and `significant` digits.
    """
    if value == 0 or not math.isfinite(value):
        return number(value)
    if _exponent(value, significant) not in _PLAIN_EXPONENTS:
        return number(value, significant)
    if round(value, places) == 0:
        return number(value, 1)
    return _minus(f"{value:,.{places}f}")


def rounded(value: float, places: int, signed_zero: bool = False) -> str:
    """Exactly `places` after the point, for an author who asks for that."""
    zero = "" if signed_zero else "z"
    return _minus(f"{value:{zero},.{places}f}") if math.isfinite(value) else number(value)


def estimate_decimals(estimate: float, error: float | None, significant: int = 3) -> int:
    """The places that an estimate shares with its standard error and interval."""
    places = decimals(max(abs(estimate), error or 0), significant)
    return min(max(places, decimals(error or 0, min(significant, 2))), places + 4)


def r2(value: float, places: int = 3) -> str:
    """An R², a change in one or a correlation: 0.412, 0.00003, 0.99999, >0.9999999."""
    if abs(value) < _ROUNDING_DUST:
        return "0"
    distance = 1 - abs(value)
    if abs(distance) < _ROUNDING_DUST:
        return number(value, 1)
    while distance > 0 and abs(round(value, places)) == 1:
        if places >= _MOST_R2_DECIMALS:
            return (">0." if value > 0 else "<−0.") + "9" * places
        places += 1
    return fixed(value, places if abs(value) < 100 else 0, 2)


def signed(text: str) -> str:
    """A formatted change, with a plus sign if it is a rise."""
    return text if text == "0" or not text[0].isdigit() else f"+{text}"


def count(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:,.1f}"


def percent(share: float) -> str:
    """Two digits, and more where a part would be rounded up to the whole."""
    if 0.995 <= share < 1:
        return f"{min(100 * share, 99.9):.1f}%" if share < 0.9995 else ">99.9%"
    text = number(100 * share, 2)
    return f"{text.removesuffix('.0')}%"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _exponent(value: float, significant: int) -> int:
    """After rounding, which may carry 9.996 up to 10.0."""
    return int(f"{value:.{significant - 1}e}".partition("e")[2])


def _minus(text: str) -> str:
    return text.replace("-", "−")

"""Numbers as a reader sees them."""

import math


def number(value: float, significant: int = 3) -> str:
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(value)))
    if not -5 <= exponent < 12:
        return f"{value:.{significant - 1}e}".replace("-", "−")
    return f"{value:,.{max(significant - 1 - exponent, 0)}f}".replace("-", "−")


def count(value: int) -> str:
    return f"{value:,}"


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"

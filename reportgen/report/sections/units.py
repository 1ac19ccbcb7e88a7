"""Amounts in the units that the author gave in `[units]`."""

import unicodedata

from reportgen.report.sections.context import Context


def amount(context: Context, variable: str, size: str) -> str:
    """A change of `size` in the variable: '$10 a barrel', '0.3 percentage points', '1 year'.

    `size` is a formatted number, with any sign. Without a unit it is returned as it is. A change
    in a variable measured in % is in percentage points.
    """
    entry = context.spec.units.get(variable)
    unit = entry.unit.strip() if entry else ""
    if not unit:
        return size
    digits = size.lstrip("+−")
    if unit.lower() in ("%", "％", "percent", "per cent"):
        return context.say("layouts.points", size=size, n=1 if digits == "1" else 2)
    if unicodedata.category(unit[0]) == "Sc":
        return size.removesuffix(digits) + unit[0] + digits + unit[1:]
    if digits == "1" and unit.isalpha() and unit.islower() and len(unit) > 3:
        unit = unit if unit.endswith(("ss", "ies", "ches")) else unit.removesuffix("s")
    return size + context.say("common.space") + unit

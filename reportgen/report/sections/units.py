"""Amounts in the units that the author gave in `[units]`."""

import unicodedata

from reportgen.errors import InputError, did_you_mean
from reportgen.report.sections.context import Context


def check_units(context: Context) -> None:
    """Refuse a name that is no variable, since its unit would go unused without a word."""
    analysis, spec = context.analysis, context.spec
    parts = [fit.outcome for fit in analysis.models]
    parts += [part for term in analysis.terms.values() for part in term.parts]
    known = {name for part in parts for name in (part.text, *part.columns)}
    known |= {*analysis.terms, *spec.variables, *spec.labels}
    known |= {column.name for column in analysis.reading.columns} if analysis.reading else set()
    for name in spec.units:
        if name not in known:
            hint = did_you_mean(name, sorted(known))
            raise InputError(f"[units]: no model has a variable '{name}'. {hint}")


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

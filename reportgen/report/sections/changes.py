"""What changed since the last run."""

from collections.abc import Iterable, Iterator

from reportgen.report import numbers
from reportgen.report.document import Block, Bullets, Cell, Item, Span, Table
from reportgen.report.sections.cells import (
    Column,
    change_cells,
    column_table,
    count_cells,
    number_cells,
    present,
    text_column,
)
from reportgen.report.sections.changes_figure import run_date, trend_figure
from reportgen.report.sections.context import Context
from reportgen.schema.analysis import Finding
from reportgen.schema.changes import Changes, Move

NOTABLE_MOVE = 0.5
"""In standard errors."""
_MOST_MOVES = 12


def changes_blocks(context: Context) -> list[Block]:
    changes: Changes | None = context.analysis.changes
    if changes is None:
        return []
    items = tuple(Item((Span(sentence),)) for sentence in change_sentences(context))
    return present(
        Bullets(items),
        _moves_table(changes, context),
        _predictions_table(changes, context),
        trend_figure(changes, context),
    )


def change_sentences(context: Context) -> list[str]:
    """The section's text, which is also the summary in a mail."""
    changes: Changes | None = context.analysis.changes
    if changes is None:
        return []
    said = [_data_sentence(changes, context), *_cause_sentences(changes, context)]
    if changes.returned:
        said.insert(0, context.say("changes.data.returned", run=_earlier_run(changes, context)))
    if not changes.nothing_changed:
        said += _result_sentences(changes, context)
    return said


def change_message(finding: Finding, context: Context) -> str:
    say, values = context.say, dict(finding.values)
    subject = finding.code.partition("_")[2]
    if "model" in values:
        values["model"] = context.model_label(values["model"])
    if "variable" in values:
        values["variable"] = context.label(values["variable"])
    if "pseudo" in values:
        values["measure"] = say(f"changes.measure.{'pseudo' if values['pseudo'] else 'adjusted'}")
    others, blank = values.get("others"), context.labels(values.get("columns", ()))
    return say.sentences(
        say(f"changes.finding.{subject}", **values),
        *([say(f"changes.finding.{subject}_others", n=others)] if others else []),
        *([say("changes.finding.blank_columns", columns=blank)] if blank else []),
        say(f"changes.remedy.{subject}"),
    )


def _earlier_run(changes: Changes, context: Context) -> str:
    say = context.say
    if not changes.since:
        return say("changes.earlier_run")
    key = "dated_good_run" if changes.returned else "dated_run"
    return say(f"changes.{key}", date=run_date(changes.since, say))


def _data_sentence(changes: Changes, context: Context) -> str:
    say, run = context.say, _earlier_run(changes, context)
    if changes.same_data:
        shuffled = changes.reordered and not changes.matched_on
        return say(f"changes.data.{'reordered' if shuffled else 'same'}", run=run)
    if changes.rows_added is None:
        damaged = any(found.code == "change_damaged" for found in context.analysis.findings)
        key = "uncounted" if damaged else "unknown"
        return say(f"changes.data.{key}", run=run, was=changes.rows_before, now=changes.rows_now)
    counts = {
        "added_unusable" if changes.rows_unusable else "added": changes.rows_added,
        "removed": changes.rows_removed,
        "revised": changes.cells_revised,
        "filled": changes.cells_filled,
    }
    values = {
        "revised": context.labels(changes.revised_columns),
        "filled": context.labels(changes.filled_columns),
        "unusable": changes.rows_unusable,
    }
    events = [say(f"changes.data.{key}", n=n, **values) for key, n in counts.items() if n]
    for key, names in (("used", changes.columns_added), ("unused", changes.columns_removed)):
        events += [say(f"changes.data.{key}", columns=context.labels(names))] if names else []
    return say("changes.data.changed", run=run, events=events, now=changes.rows_now)


def _cause_sentences(changes: Changes, context: Context) -> Iterator[str]:
    say = context.say
    if changes.spec_keys:
        key = "alone" if changes.same_data else "too"
        if changes.same_data and changes.version_before:
            key = "with_version"
        yield say(f"changes.spec.{key}", keys=changes.spec_keys)
    if changes.version_before:
        yield _upgrade_sentence(changes, context)
    kinds: dict[tuple[str, str], list[str]] = {}
    for name, pair in changes.errors_changed.items():
        kinds.setdefault(pair, []).append(name)
    for (was, now), models in kinds.items():
        yield say("changes.spec.errors", names=_model_labels(models, context), was=was, now=now)
    for key, names in (
        ("added", changes.models_added),
        ("removed", changes.models_removed),
        ("redefined", changes.models_redefined),
    ):
        if names:
            yield say(f"changes.models.{key}", names=_model_labels(names, context), n=len(names))


def _upgrade_sentence(changes: Changes, context: Context) -> str:
    key = "some" if changes.method_changed else "none"
    if changes.same_data:
        key = "with_spec" if changes.spec_keys else "alone"
    names = _model_labels(changes.method_changed, context)
    return context.say(f"changes.upgrade.{key}", version=changes.version_before, names=names)


def _result_sentences(changes: Changes, context: Context) -> Iterator[str]:
    say = context.say
    if changes.preferred_before or changes.preferred_now:
        was = _model_labels(changes.preferred_before, context)
        now = _model_labels(changes.preferred_now, context)
        key = "changed" if was and now else "gained" if now else "lost"
        yield say(f"changes.preferred.{key}", was=was, now=now)
    for name, (before, after) in changes.references.items():
        yield say("changes.moves.reference", name=context.label(name), was=before, now=after)
    yield from _move_sentences(changes, context)
    if flipped := dict.fromkeys(m.term for m in changes.coefficients if m.sign_changed):
        yield say("changes.moves.signs", terms=context.labels(flipped), n=len(flipped))
    yield from _selection_sentences(changes, context)
    for key, codes in (("new", changes.warnings_new), ("cleared", changes.warnings_cleared)):
        if codes:
            titles = say("common.semicolon").join(_warning_title(code, context) for code in codes)
            yield say(f"changes.warnings.{key}", titles=titles, n=len(codes))


def _move_sentences(changes: Changes, context: Context) -> Iterator[str]:
    say = context.say
    furthest = max(changes.coefficients, key=lambda move: move.size, default=None)
    if furthest and furthest.size >= NOTABLE_MOVE:
        model, term = context.model_label(furthest.model), context.label(furthest.term)
        yield say("changes.moves.furthest", model=model, term=term, errors=furthest.size)
    elif furthest and furthest.size:
        yield say("changes.moves.small")
    elif furthest:
        yield say("changes.moves.unmeasured", n=len(changes.coefficients))
    elif changes.slopes_compared != 0 and not (changes.references or changes.selections):
        yield say("changes.moves.none")
    level = max(changes.intercepts, key=lambda move: move.size, default=None)
    if level and (not furthest or level.size > max(furthest.size, NOTABLE_MOVE)):
        model = context.model_label(level.model)
        yield say("changes.moves.intercept", model=model, before=level.before, after=level.after)


def _warning_title(code: str, context: Context) -> str:
    try:
        return context.say(f"findings.title.{code}")
    except KeyError:  # A warning that another version gave.
        return code


def _selection_sentences(changes: Changes, context: Context) -> Iterator[str]:
    """One sentence for all the rules whose choice changed in the same way."""
    models: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
    for selection in changes.selections:
        models.setdefault((selection.entered, selection.left), []).append(selection.model)
    for (entered, left), names in models.items():
        key = "both" if entered and left else "entered" if entered else "left"
        yield context.say(
            f"changes.lasso.{key}",
            models=_model_labels(names, context),
            entered=context.labels(entered),
            left=context.labels(left),
        )


def _model_labels(names: Iterable[str], context: Context) -> list[str]:
    return [context.say("changes.quoted", name=context.model_label(name)) for name in names]


def _moves_table(changes: Changes, context: Context) -> Table | None:
    say = context.say
    notable = [
        move
        for move in changes.coefficients
        if move.sign_changed or move.size >= NOTABLE_MOVE or (move.focus and move.size)
    ]
    if not notable:
        return None
    # The furthest always have half of the places, however many focus terms there are.
    by_size = sorted(notable, key=lambda move: -move.size)
    half = _MOST_MOVES // 2
    shown = (by_size[:half] + sorted(by_size[half:], key=lambda move: not move.focus))[:_MOST_MOVES]
    shown.sort(key=lambda move: -move.size)
    notes = [say("changes.moves.note")]
    if any(move.sign_changed for move in shown):
        notes.append(say("changes.moves.sign_note"))
    if len(notable) > len(shown):
        notes.append(say("changes.moves.more", n=len(notable) - len(shown)))
    columns = [
        text_column(say("common.heading.variable"), (context.label(m.term) for m in shown)),
        text_column(say("common.heading.model"), (context.model_label(m.model) for m in shown)),
        Column(say("changes.heading.before"), [_estimate_cell(m, m.before) for m in shown]),
        Column(
            say("changes.heading.now"),
            [_estimate_cell(m, m.after, "†" if m.sign_changed else "") for m in shown],
        ),
        Column(say("changes.heading.in_errors"), change_cells((m.in_errors for m in shown), 2)),
    ]
    return column_table("table-changes-coefficients", say("changes.moves.caption"), columns, notes)


def _estimate_cell(move: Move, value: float, mark: str = "") -> Cell:
    places = numbers.decimals(max(abs(move.before), abs(move.after)))
    return Cell(numbers.fixed(value, places), value, mark)


def _predictions_table(changes: Changes, context: Context) -> Table | None:
    say, rows = context.say, changes.predictions
    if not rows:
        return None
    errors, expected = [row.rmse for row in rows], [row.expected_rmse for row in rows]
    columns = [
        text_column(say("common.heading.model"), (context.model_label(row.model) for row in rows)),
        Column(say("changes.heading.new_rows"), count_cells(row.rows for row in rows)),
        Column(say("changes.heading.rmse"), number_cells(errors)),
        Column(say("changes.heading.expected"), number_cells(expected)),
    ]
    caption, note = say("changes.predictions.caption"), say("changes.predictions.note")
    return column_table("table-changes-predictions", caption, columns, [note])

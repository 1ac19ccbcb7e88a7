"""The outlook in sentences, for page one and for the author's commentary."""

from collections.abc import Callable, Mapping, Sequence

from reportgen.report.labels import inside, with_inside
from reportgen.report.sections.context import Context
from reportgen.report.sections.outlook_scale import Scale, coverage, period_word
from reportgen.schema.analysis import LEVEL, Finding
from reportgen.schema.models import Part
from reportgen.schema.outlook import Assumption, Backtest, Outlook, Point

_MOST_UNITS = 3


def baselines(context: Context, model: str) -> list[Outlook]:
    return [o for o in context.analysis.outlook if o.model == model and o.scenario is None]


def source_of(path: Assumption, horizon: int) -> str:
    return "partly" if 0 < path.given < horizon else path.source


def scale_of(context: Context, outlook: Outlook) -> Scale:
    return Scale.of(context, outlook.outcome.text, outlook.points)


def _is_probability(context: Context, outlook: Outlook) -> bool:
    return context.fits[outlook.model].traits.family == "binomial"


def _subject(context: Context, outlook: Outlook) -> str:
    label = context.outcome_label(context.fits[outlook.model])
    if _is_probability(context, outlook):
        forms = ("outlook.probability", "outlook.probability_inside")
        return with_inside(*(context.say(form, outcome=label) for form in forms))
    return label


def _unit_name(context: Context, unit: str | None) -> str | None:
    """'firm 1916', since a bare number reads as a year."""
    if unit and unit.isdigit():
        return f"{inside(context.label(str(context.spec.data.unit)))} {unit}"
    return unit


def _backtest_of(finding: Finding, context: Context) -> Backtest:
    return next(b for b in context.analysis.backtests if b.model == finding.values["model"])


def _ends(context: Context, scale: Scale, points: Sequence[Point]) -> str:
    """'2.5% in 2027Q1 (95% interval …) and 3.0% in 2027Q4 (…)'."""
    first, last = (
        {"value": scale.value(p.estimate), "period": p.name, "interval": scale.interval(p)}
        for p in (points[0], points[-1])
    )
    opening = context.say("outlook.first", **first, level=coverage(points[0].intervals[-1].level))
    if len(points) == 1:
        return opening
    return context.say("outlook.both", first=opening, last=context.say("outlook.last", **last))


def _outlook(finding: Finding, context: Context) -> str:
    say, own = context.say, baselines(context, finding.values["model"])
    first, label = own[0], _subject(context, own[0])
    sentences = []
    if len(own) > _MOST_UNITS:
        ordered = sorted(own, key=lambda each: each.points[-1].estimate)
        own = [ordered[-1], ordered[0]]
        high, low = (_unit_name(context, each.unit) for each in own)
        sentences.append(say("outlook.many", outcome=label, n=len(ordered), high=high, low=low))
    for each in own:
        ends = _ends(context, scale_of(context, each), each.points)
        key = "one" if each.unit is None else "unit_again" if sentences else "unit"
        unit = _unit_name(context, each.unit)
        sentences.append(say(f"outlook.{key}", outcome=label, unit=unit, ends=ends))
    if first.level_of and first.unit is None:
        scale, point = Scale.of(context, first.level_of.text, first.levels), first.levels[-1]
        sentences.append(
            say(
                "outlook.level",
                level=context.part_label(first.level_of),
                value=scale.value(point.estimate),
                period=point.name,
                interval=scale.interval(point),
            )
        )
    sources: dict[Part, set[str]] = {}
    for each in baselines(context, first.model):
        for path in each.assumptions:
            sources.setdefault(path.variable, set()).add(source_of(path, len(each.points)))
    for source in ("file", "partly", "autoregression", "last_value"):
        paths = [
            p for p, all_ in sources.items() if source in (all_ if len(all_) == 1 else ["partly"])
        ]
        if paths:
            names = say.listed([context.part_label(part) for part in paths], most=4)
            sentences.append(say(f"outlook.assumes.{source}", names=names, n=len(paths)))
    return say.sentences(*sentences)


def _scenarios(finding: Finding, context: Context) -> str:
    say, backtest = context.say, _backtest_of(finding, context)
    found = context.analysis.scenarios_of(backtest)
    sentences = []
    for name in dict.fromkeys(each.scenario for each in found):
        own = [each for each in found if each.scenario == name]
        scale, last = scale_of(context, own[0]), own[0].points[-1]
        gaps = [each.points[-1].difference or 0.0 for each in own]
        widest = max(own[0].points, key=lambda point: abs(point.difference or 0))
        key = "one" if len(own) == 1 else "panel"
        if not any(point.difference for each in own for point in each.points):
            key = "none"
        baseline = say("outlook.scenario.baseline")
        if own[0].model != backtest.model:
            # Its baseline is not the outlook's, and the reader will subtract.
            baseline = say(
                f"outlook.scenario.{'own_baseline' if len(own) == 1 else 'own_baselines'}",
                model=context.quoted(own[0].model),
                value=scale.value(last.estimate - gaps[0]),
            )
        sentences.append(
            say(
                f"outlook.scenario.{key}",
                name=say("common.quoted", name=name),
                outcome=_subject(context, own[0]),
                baseline=baseline,
                ahead=period_word(context, backtest.per_year, last.step),
                period=last.name,
                value=scale.value(last.estimate),
                size=scale.change(abs(sum(gaps)) / len(gaps)).lstrip("+"),
                side=say(f"outlook.scenario.{'above' if sum(gaps) >= 0 else 'below'}"),
            )
        )
        if key == "one" and abs(widest.difference or 0) > 1.5 * abs(gaps[0]):
            change = scale.change(widest.difference or 0)
            sentences.append(say("outlook.scenario.widest", period=widest.name, change=change))
    return say.sentences(*sentences)


def _backtest(finding: Finding, context: Context) -> str:
    say, test = context.say, _backtest_of(finding, context)
    ahead = period_word(context, test.per_year, len(test.counts))
    model = context.quoted(test.model)
    reason = "best_tied" if test.reason == "best" and test.tied else test.reason
    sentences = [say(f"outlook.chosen.{reason}", model=model, n=len(test.rmse), ahead=ahead)]
    if test.model in test.rmse:
        sentences.append(_against_benchmarks(context, test))
    if test.held:
        level, shares = list(test.held.items())[-1]
        pairs = [(s, n) for s, n in zip(shares, test.counts, strict=True) if s is not None]
        if pairs:
            share = sum(s * n for s, n in pairs) / sum(n for _, n in pairs)
            sentences.append(say("outlook.held", level=coverage(level), share=share))
    if test.units_left_out:
        sentences.append(say("outlook.left_out", units=test.units_left_out))
    return say.sentences(*sentences)


def _against_benchmarks(context: Context, test: Backtest) -> str:
    """At the first and last step. A lead is a win only where it is beyond chance."""
    say, clauses = context.say, dict[tuple[str, str], list[str]]()
    for step in dict.fromkeys([0, len(test.counts) - 1]):
        errors = {kind: each[step] or 0.0 for kind, each in test.benchmarks.items()}
        kind = min(errors, key=errors.__getitem__)
        own = test.rmse[test.model][step] or 0.0
        gap = own / errors[kind] - 1 if errors[kind] else 0.0
        share, chance = f"{abs(gap):,.0%}", test.p_values[step] if test.p_values else None
        verdict = "lost" if own >= errors[kind] else "unclear"
        if chance is not None and chance < LEVEL:
            verdict = "won"
        size = "same" if share == "0%" else "larger" if gap > 0 else "smaller"
        clauses.setdefault((verdict, kind), []).append(
            say(
                f"outlook.verdict.{size if errors[kind] else 'exact'}",
                ahead=period_word(context, test.per_year, step + 1),
                share=share,
            )
        )
    verdicts = (
        say(
            f"outlook.verdict.{verdict}",
            benchmark=say(f"outlook.guess.{kind}"),
            steps=say(f"outlook.verdict.{'and' if verdict == 'won' else 'or'}").join(steps),
        )
        for (verdict, kind), steps in clauses.items()
    )
    joined = say("outlook.verdict.separator").join(verdicts)
    return say("outlook.verdict.text", n=test.origins, verdicts=joined)


def _moved(finding: Finding, context: Context) -> str:
    say, analysis = context.say, context.analysis
    assert analysis.track_record is not None
    moves = analysis.track_record.moves
    # One series' nearest period, or the panel's largest move.
    move = max(moves, key=lambda m: abs(m.now - m.before)) if moves[0].unit else moves[0]
    outlook = next(
        o for o in analysis.quoted_outlooks if (o.outcome.text, o.unit) == (move.outcome, move.unit)
    )
    scale = scale_of(context, outlook)
    before, now = scale.value(move.before), scale.value(move.now)
    key = "same" if before == now else "up" if move.now > move.before else "down"
    what = say.period(move.name)
    what = say("common.aside", text=what, aside=move.unit) if move.unit else what
    causes = [cause for cause in ("new_data", "revisions", "spec") if getattr(move, cause)]
    parts = [
        say(
            f"outlook.moved.{cause}",
            change=(scale.change if cause == causes[0] else scale.signed)(getattr(move, cause)),
        )
        for cause in causes
    ]
    explained = say("outlook.moved.parts", parts=parts)
    if len(causes) == 1:
        explained = say(f"outlook.moved.only.{causes[0]}")
    return say.sentences(
        say(f"outlook.moved.{key}", period=what, before=before, now=now),
        explained if parts and key != "same" else "",
    )


def _track_record(finding: Finding, context: Context) -> str:
    record = context.analysis.track_record
    assert record is not None
    scores = [score for score in record.scores if score.outcome == record.scores[0].outcome]
    outlook = next(
        o for o in context.analysis.quoted_outlooks if o.outcome.text == scores[0].outcome
    )
    count, level = sum(s.count for s in scores), max(scores[0].held, key=float, default="")
    judged = [score for score in scores if level in score.held]
    bias = sum(score.mean_error * score.count for score in scores) / count
    hits = round(sum(score.held[level] * score.count for score in judged))
    key = "text" if count > 1 else "one_inside" if hits else "one_outside"
    return context.say(
        f"outlook.record.{key if level else 'bias_only'}",
        n=count,
        judged=sum(score.count for score in judged),
        inside=hits,
        level=coverage(level or 0),
        size=scale_of(context, outlook).change(abs(bias)).lstrip("+"),
        side=context.say(f"outlook.record.{'above' if bias > 0 else 'below'}"),
    )


OUTLOOK_WRITERS: dict[str, Callable[[Finding, Context], str]] = {
    "outlook": _outlook,
    "scenarios": _scenarios,
    "backtest": _backtest,
    "outlook_moved": _moved,
    "track_record": _track_record,
}


def outlook_values(context: Context) -> Mapping[str, str | None]:
    """For `{{ outlook.12 }}`, with a panel's unit or a scenario's name before the step."""
    analysis, values = context.analysis, {}
    for backtest in analysis.backtests[:1]:
        for each in (*baselines(context, backtest.model), *analysis.scenarios_of(backtest)):
            prefix = "".join(f"{name}." for name in (each.scenario, each.unit) if name)
            scale = scale_of(context, each)
            for point in each.points:
                key = f"{prefix}{point.step}"
                values[key] = scale.bare(point.estimate)
                values[f"{key}.period"] = context.say.period(point.name)
                widest = point.intervals[-1]
                low, high = scale.bare(widest.low), scale.bare(widest.high)
                values[f"{key}.interval"] = context.say("common.range", first=low, last=high)
                if point.difference is not None:
                    values[f"{key}.difference"] = scale.signed(point.difference)
            for point in each.levels:
                level = Scale.of(context, "", each.levels)
                values[f"{prefix}{point.step}.level"] = level.bare(point.estimate)
    return values

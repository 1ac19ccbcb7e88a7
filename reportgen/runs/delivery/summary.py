"""The notices about a run that made its reports: who gets one, and what it says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.pipeline.report import Report
from reportgen.report.language import Language
from reportgen.report.sections.changes import change_sentences
from reportgen.report.sections.context import Context
from reportgen.report.sections.findings import finding_message
from reportgen.runs.archive.store import Record
from reportgen.runs.delivery.notice import Notice, numbered, targets, write_notice
from reportgen.runs.output import Output
from reportgen.spec import Spec
from reportgen.spec.operations import DeliverySpec

MOST_ATTACHED_BYTES = 15 * 10**6
"""Encoded, this stays below the 25 MB that most mail servers take."""


@dataclass(frozen=True)
class Summary:
    """What there is to tell about a run."""

    spec: Spec
    record: Record
    output: Output
    stems: dict[str, str]
    """By group, of its files."""
    changed: frozenset[str]
    """The groups whose data or settings changed."""
    previous: Record | None
    upkeep: tuple[str, ...]
    """Sentences about damaged and edited files."""
    compared: bool
    """Whether there was a run to compare with."""

    def notices(self) -> list[Notice]:
        delivery = self.spec.delivery
        if delivery is None:
            return []
        return numbered(list(self._held(delivery) if self.record.held else self._sent(delivery)))

    def _held(self, delivery: DeliverySpec) -> Iterator[Notice]:
        held = [Language(self.spec.language)("runs.held")]
        yield self._notice(targets(delivery.failures_to), {"held": held}, operator=True)
        # A chat channel may have readers in it, so it gets no findings.
        parts: dict[str, Sequence[str]] = {"held": held, "alerts": self.record.alerts}
        yield write_notice(self.spec, self.record, parts, targets((), delivery.webhook_env))

    def _sent(self, delivery: DeliverySpec) -> Iterator[Notice]:
        """Operators hear of faults and of their end. With no `failures_to`, the readers do."""
        previous = self.previous
        faults = bool(self.record.error or self.upkeep or (previous and previous.error))
        wanted = self._wanted(delivery)
        readers = delivery.to if wanted else ()
        operators = (delivery.failures_to or delivery.to) if faults else ()
        hooks = delivery.webhook_env if wanted or faults else ()
        if operators or hooks:
            together = operators if delivery.failures_to else (*operators, *readers)
            yield self._notice(targets(together, hooks), operator=True)
            readers = tuple(address for address in readers if address not in together)
        if readers:
            yield self._notice(targets(readers))
        for group, addresses in delivery.groups.items():
            own = self._only(group)
            told_of_faults = not delivery.failures_to
            if group in self.output.reports:
                heard = bool(previous and previous.error and group not in _reported_by(previous))
                if own._wanted(delivery) or (heard and told_of_faults):
                    yield own._notice(targets(addresses), group=group)
            elif group in self.output.failures and told_of_faults:
                yield own._notice(targets(addresses), group=group)

    def _wanted(self, delivery: DeliverySpec) -> bool:
        if self.record.alerts or delivery.when == "always":
            return True
        return delivery.when == "change" and bool(self.changed)

    def _only(self, group: str) -> "Summary":
        """As if the run had had this group alone."""
        output = replace(
            self.output,
            reports={g: report for g, report in self.output.reports.items() if g == group},
            failures={g: error for g, error in self.output.failures.items() if g == group},
            stems=(self.stems[group],) if group in self.output.reports else (),
        )
        alerts = tuple(output.alerts)
        status = "failed" if output.failures else "alert" if alerts else "ok"
        record = self.record.model_copy(update={"status": status, "alerts": alerts})
        return replace(self, record=record, output=output, changed=self.changed & {group})

    def _notice(
        self,
        recipients: Sequence[str],
        lead: dict[str, Sequence[str]] | None = None,
        *,
        operator: bool = False,
        group: str = "",
    ) -> Notice:
        spec, output, say = self.spec, self.output, Language(self.spec.language)
        assert spec.delivery is not None
        changes = {
            name: change_sentences(Context(report.analysis, spec, say))
            or self._why_no_changes(name, report, say)
            for name, report in output.reports.items()
        }
        findings = {name: _findings(report) for name, report in output.reports.items()}
        recovered = operator and self.previous and self.previous.error and not self.record.error
        attached, left_out = _attachments(output, spec.delivery.attachments)
        parts: dict[str, Sequence[str]] = {
            **(lead or {}),
            "alerts": self.record.alerts,
            "groups": [
                say("common.pair", name=name, value=error.public)
                for name, error in output.failures.items()
            ],
            # An outlook is the news. Its place is held here, ahead of what changed in the data.
            **({"findings": ()} if spec.forecast else {}),
            "changes": [*([say("runs.recovered")] if recovered else []), *_merged(changes, say)],
            "findings": _merged(findings, say),
            "upkeep": self.upkeep if operator else (),
            "too_large": left_out,
        }
        files = [f"files/{name}" for name in attached]
        analyses = [report.analysis for report in output.reports.values()]
        periods = [s.last_period or "" for each in analyses for s in each.samples.values()]
        # A regressor that is published late ends the sample before the outlook's origin.
        periods += [o.origin_name for each in analyses for o in each.quoted_outlooks]
        # Among whole numbers the longer is the later; other periods sort as text.
        period = max(periods, key=lambda p: (len(p), p), default="")
        return write_notice(
            spec, self.record, parts, recipients, files, period=say.period(period), group=group
        )

    def _why_no_changes(self, group: str, report: Report, say: Language) -> list[str]:
        if any(finding.code == "change_damaged" for finding in report.analysis.findings):
            return [say("runs.not_compared")]
        return [say("runs.new_group")] if group and self.compared else []


def _reported_by(record: Record) -> set[str]:
    return {group for group, baseline in record.baselines.items() if baseline.run == record.number}


def _findings(report: Report) -> list[str]:
    """A group of a batch gives its first finding and its warnings."""
    found = [finding for finding in report.analysis.findings if finding.severity != "alert"]
    if report.spec.by:
        found = found[:1] + [finding for finding in found[1:] if finding.severity == "warning"]
    context = Context(report.analysis, report.spec, Language(report.spec.language))
    return [finding_message(finding, context, advice=False) for finding in found]


def _merged(sentences: dict[str, list[str]], say: Language) -> list[str]:
    """Each sentence once, after the groups that it is about. Its counts are never totals."""
    groups: dict[str, list[str]] = {}
    for group, texts in sentences.items():
        for text in texts:
            groups.setdefault(text, []).append(group)

    def about(names: list[str]) -> str:
        if len(names) == 1:
            return names[0]
        if len(names) == len(sentences):
            return say("runs.every_group", n=len(names))
        return say("runs.each_group", names=names)

    return [
        say("common.pair", name=about(names), value=text) if names[0] else text
        for text, names in groups.items()
    ]


def _attachments(output: Output, formats: Sequence[str]) -> tuple[list[str], list[str]]:
    """The files that fit in a mail, a batch's index first, and those that do not."""
    files = output.files | output.unpublished
    attached, left_out, room = [], [], MOST_ATTACHED_BYTES
    for name in (f"{stem}.{suffix}" for stem in output.stems for suffix in formats):
        if len(files[name]) <= room:
            room -= len(files[name])
            attached.append(name)
        else:
            left_out.append(name)
    return attached, left_out

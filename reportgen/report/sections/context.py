"""What every section needs: the analysis, the spec, the language and readers' names for things."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.report.document import Figure
from reportgen.report.labels import as_label, inside, with_inside
from reportgen.report.language import Language
from reportgen.schema.analysis import Analysis
from reportgen.schema.models import INTERCEPT, Fit, Part, Term
from reportgen.spec import Spec


@dataclass(frozen=True)
class Context:
    analysis: Analysis
    spec: Spec
    say: Language
    lead_figure: Figure | None = None
    """The figure on page one, once it has been chosen."""

    @cached_property
    def fits(self) -> dict[str, Fit]:
        return {fit.name: fit for fit in self.analysis.models}

    @cached_property
    def preferred(self) -> frozenset[str]:
        return self.analysis.preferred

    def leading(self, fits: Sequence[Fit]) -> Fit:
        """The one to show in detail: a preferred model, or else the last."""
        return next((fit for fit in fits if fit.name in self.preferred), fits[-1])

    def model_label(self, name: str) -> str:
        """'Short', 'LASSO (BIC)' or 'LASSO (CV, refit)'."""
        return self.joint_label([self.fits[name]]) if name in self.fits else name

    def quoted(self, name: str) -> str:
        """A model's name for a sentence, where it might otherwise pass for ordinary words."""
        return self.say("common.quoted", name=self.model_label(name))

    def joint_label(self, fits: Sequence[Fit], within_table: bool = False) -> str:
        """One name for the rules of a LASSO that chose the same model: 'LASSO (AIC, CV)'.

        Within a table, other headings give its outcome and group.
        """
        first, source = fits[0], fits[0].source
        if first.column:
            source = first.column.table if within_table else self._column_label(first)
        if first.traits.unranked == "treatment" and first.rule is None:
            return self.say("intervals.all_controls", source=source)
        if first.name == first.source or first.rule is None:
            return source + first.name.removeprefix(first.source)
        rules = self.say("common.rule_separator").join(map(self.rule_label, fits))
        return self.say(f"common.model.{first.kind}", source=source, rules=rules)

    def table_label(self, fit: Fit, by: str = "outcome") -> str:
        """The quoted name of the columns that share this one's outcome, or its `split` group."""
        return self.say("common.quoted", name=self._column_label(fit, by))

    def _column_label(self, fit: Fit, only: str | None = None) -> str:
        assert fit.column is not None
        tags = {
            "outcome": self.outcome_label(fit) if fit.column.by_outcome else "",
            "split": self.group_label(fit),
        }
        shown = ", ".join(tag for key, tag in tags.items() if tag and only in (None, key))
        return f"{fit.column.table} [{shown}]" if shown else fit.column.table

    def split_label(self, fit: Fit) -> str:
        return self.label(fit.column.split or "") if fit.column else ""

    def group_label(self, fit: Fit) -> str:
        """'Region = South' for one group of a split, unless `region[South]` has a label."""
        column = fit.column
        if column is None or column.level is None:
            return ""
        own = self.analysis.labels.get(f"{column.split}[{column.level}]")
        return own or self.split_label(fit) + f" = {column.level}"

    def rule_label(self, fit: Fit) -> str:
        """How a LASSO's λ was chosen: 'BIC', '1-SE' or 'λ = 0.01'."""
        if fit.rule == "fixed":
            return f"λ = {fit.lambda_:.12g}"
        return self.say(f"common.rule.{fit.rule}") if fit.rule else ""

    def part_label(self, part: Part) -> str:
        """One variable of a term, without its level."""
        label = self._plain_part_label(part)
        return self._told_apart(label, part.text) if label in self._shared_labels else label

    @cached_property
    def _shared_labels(self) -> set[str]:
        """Those that two variables would have, such as one question's in two waves."""
        parts = {part.text: part for term in self.analysis.terms.values() for part in term.parts}
        return _repeated(map(self._plain_part_label, parts.values()))

    @cached_property
    def _shared_term_labels(self) -> set[str]:
        """Those that two terms would have even so, as a:b and I(a * b) do."""
        terms = self.analysis.terms.values()
        # The table heads a category's levels with their reference, if that is all that differs.
        names = {t.name.rstrip("′") if len(t.parts) == 1 else t.name for t in terms}
        return _repeated(map(self._plain_label, names))

    def _told_apart(self, label: str, name: str) -> str:
        return label if label == name else self.say("common.aside", text=label, aside=name)

    def _plain_part_label(self, part: Part) -> str:
        labels = self.analysis.labels
        if labels.get(part.text):
            return self._labelled(part.text)
        if part.text == "trend()":
            text = self.say("layouts.trend")
            return as_label(text) if self.say.code == "en" else text
        names = [self._labelled(column) for column in part.columns]
        return with_inside(part.pattern.format(*names), part.pattern.format(*map(inside, names)))

    def _labelled(self, name: str) -> str:
        """A column's own name keeps its case everywhere."""
        labels = self.analysis.labels
        if name not in labels:
            return name
        return as_label(labels[name]) if self.say.code == "en" else labels[name]

    def outcome_label(self, fit: Fit) -> str:
        """For a category, with the level that counts as 1."""
        return self._part_with_level(fit.outcome)

    def label(self, name: str) -> str:
        """A column, a design column or a formula's term. No two terms have the same."""
        label = self._plain_label(name)
        if name in self.analysis.terms and label in self._shared_term_labels:
            return self._told_apart(label, name)
        return label

    def _plain_label(self, name: str) -> str:
        if name in self.analysis.labels:
            label = self._labelled(name)
            return self._told_apart(label, name) if label in self._shared_labels else label
        if name == INTERCEPT:
            return self.say("common.intercept")
        term = self.analysis.terms.get(name)
        if term and term.parts:
            parts = [self._part_with_level(part) for part in term.parts]
            return with_inside(" × ".join(parts), " × ".join(map(inside, parts)))
        members = self._groups.get(name)
        if not members:
            return self._undated_label(name)
        # They differ where one formula term stands for several variables, as lag(x, 1:4) does.
        first, last = (" × ".join(map(self.part_label, members[i].parts)) for i in (0, -1))
        return first if first == last else f"{first} … {last}"

    def _undated_label(self, name: str) -> str:
        """An expression may enter the models only through its lags."""
        for part in (part for term in self.analysis.terms.values() for part in term.parts):
            pattern = part.pattern.rpartition(" (t−")[0]
            if pattern and part.text.rpartition(", ")[0] == f"lag({name}":
                return self._plain_part_label(Part(name, pattern, part.columns))
        return name

    def labels(self, names: Iterable[str]) -> list[str]:
        return [self.label(name) for name in names]

    def group_labels(self, names: Iterable[str], every_level: bool = False) -> list[str]:
        """Design columns by name, but a formula term of which all are there by its own.

        A category's dummies are all of it. Among a penalised model's candidates it takes
        `every_level`, the reference too.
        """
        chosen = dict.fromkeys(names)

        def is_whole(members: Sequence[Term]) -> bool:
            dummies = [term for term in members if any(part.reference for part in term.parts)]
            return any(
                len(needed) > 1 and all(term.name in chosen for term in needed)
                for needed in (members, () if every_level else dummies)
            )

        groups = {self.term(name).group for name in chosen}
        whole = {group for group in groups if is_whole(self._groups.get(group, ()))}
        keys = (
            self.term(name).group if self.term(name).group in whole else name for name in chosen
        )
        return self.labels(dict.fromkeys(keys))

    def term(self, name: str) -> Term:
        """Imported results may name a coefficient that no design describes."""
        return self.analysis.terms.get(name) or Term(name, name)

    def _part_with_level(self, part: Part) -> str:
        if part.level is None:
            return self.part_label(part)
        return self.say("common.pair", name=self.part_label(part), value=part.level)

    @cached_property
    def _groups(self) -> dict[str, list[Term]]:
        groups: dict[str, list[Term]] = {}
        for term in self.analysis.terms.values():
            if term.parts:
                groups.setdefault(term.group, []).append(term)
        return groups


def _repeated(labels: Iterable[str]) -> set[str]:
    return {label for label, count in Counter(labels).items() if count > 1}

"""What every section needs: the analysis, the spec, the language and readers' names for things."""

from dataclasses import dataclass

from reportgen.language import Language
from reportgen.results import Part
from reportgen.spec import Spec
from reportgen.summary import Analysis


@dataclass(frozen=True)
class Context:
    analysis: Analysis
    spec: Spec
    say: Language

    def model_label(self, name: str) -> str:
        return name

    def part_label(self, part: Part) -> str:
        """An outcome or one variable of a term, without its level."""
        labels = self.analysis.labels
        return labels.get(part.text) or part.pattern.format(
            *(labels.get(column, column) for column in part.columns)
        )

    def label(self, name: str) -> str:
        """A column, a design column or a formula's term."""
        term = self.analysis.terms.get(name)
        if name in self.analysis.labels or not term or not term.parts:
            return self.analysis.labels.get(name, name)
        return " × ".join(
            self.part_label(part) + (f": {part.level}" if part.level else "") for part in term.parts
        )

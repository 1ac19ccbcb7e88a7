"""What every kind of source shares: the names of its columns, and the rules for typing them."""

from abc import abstractmethod
from collections.abc import Sequence

from reportgen.data.lazy import LazyDataset
from reportgen.data.parsing.categories import tidy
from reportgen.data.parsing.rules import ColumnRules, Typed
from reportgen.errors import InputError, refuse_all
from reportgen.schema.reading import Reading
from reportgen.spec.source import DataSpec


class Reader(LazyDataset):
    """A subclass finds the columns' titles and types one column at a time, by position."""

    usual_decimal: str | None = None

    def __init__(
        self, spec: DataSpec, titles: Sequence[str], reading: Reading, headings: Sequence[str] = ()
    ) -> None:
        self.spec, self.source = spec, reading.source
        if not reading.rows or not titles:
            raise InputError(f"{self.source}: there are no rows of data. Check the source.")
        if spec.columns and len(spec.columns) != len(titles):
            raise InputError(
                f"{self.source}: 'columns' in [data] gives {len(spec.columns)} names, but the "
                f"table has {len(titles)} columns. Give one name for each column."
            )
        names = [spec.rename.get(name, name) for name in spec.columns or unique_names(titles)]
        refuse_all(
            f"{self.source}: 'rename' would give it two columns called '{new}'. Rename both."
            for new in spec.rename.values()
            if names.count(new) > 1
        )
        super().__init__(names, reading.rows)
        unnamed = tidy(titles[0]) in ("", "Unnamed: 0", "rownames") and any(titles[1:])
        self.row_names = self.names[0] if unnamed and not spec.columns else None
        self.labels = {
            name: text
            for name, text in zip(self.names, headings, strict=False)
            if text not in ("", name)
        }
        self._reading = reading

    def _fetch(self, positions: list[int]) -> None:
        """Read these columns in one pass, where that is quicker than one by one."""

    @abstractmethod
    def _type(self, position: int, rules: ColumnRules) -> Typed: ...

    def _announce(self, names: list[str]) -> None:
        self._fetch(sorted(self.positions[name] for name in names))

    def _make(self, name: str) -> Typed:
        rules = ColumnRules(self.source, name, self.spec, self.places, self.usual_decimal)
        return self._type(self.positions[name], rules)

    def _origin(self) -> Reading:
        return self._reading


def unique_names(titles: Sequence[str]) -> tuple[str, ...]:
    """An unnamed third column is column_3, and a second x is x_2."""
    tidied = [tidy(title) for title in titles]
    reserved = set(tidied)
    copies: dict[str, int] = {}
    names = []
    for position, title in enumerate(tidied, 1):
        name = stem = title or f"column_{position}"
        while name in copies or (name != title and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        copies[name] = 1
        names.append(name)
    return tuple(names)

"""The names that a spec can use: the file's columns and its own derived variables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter

from reportgen.design.expression import (
    Call,
    Literal,
    Name,
    Node,
    Operation,
    children,
    is_call,
    names_in,
    quoted,
    walk,
)
from reportgen.design.parser import parse
from reportgen.errors import InputError, did_you_mean, private, refuse_all

MAX_CHAIN = 10
MAX_EXPANDED = 10_000


class Problems:
    """Collects the errors of many places, to report them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.found.append(f"{place}: {error.marked}")

    def refuse(self) -> None:
        refuse_all(self.found)


@contextmanager
def located(place: str) -> Iterator[None]:
    problems = Problems()
    with problems.at(place):
        yield
    problems.refuse()


class Scope:
    def __init__(
        self, columns: Sequence[str], variables: Mapping[str, str], guesses: Sequence[str] = ()
    ) -> None:
        """`guesses` are sentences about the reading that may explain an unknown name."""
        self._guesses = guesses
        self.names = dict.fromkeys([*columns, *variables])
        self.derived: dict[str, Node] = {}
        problems = Problems()
        for name, source in variables.items():
            with problems.at(f"variables.{name}"):
                if name in columns:
                    raise InputError("the data already has this column. Choose another name.")
                self.derived[name] = self.expression(source)
        problems.refuse()
        self._check_chains()

    def expression(self, source: str) -> Node:
        """A column's exact name needs no backticks when it stands alone."""
        node = Name(source) if source in self.names else parse(source)
        unknown = [name for name in names_in(node) if name not in self.names]
        if unknown:
            raise InputError(" ".join(self._unknown(name, source) for name in unknown[:5]))
        return node

    def column(self, name: str) -> Name:
        if name not in self.names:
            raise InputError(self._unknown(name, ""))
        return Name(name)

    def reach(self, nodes: Iterable[Node], through_lags: bool = True) -> list[str]:
        """Every name that these expressions use, directly or through derived variables."""
        found: dict[str, None] = {}
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, Name) and node.name not in found:
                found[node.name] = None
                pending += [self.derived[node.name]] if node.name in self.derived else []
            elif through_lags or not is_call(node, "lag"):
                pending += children(node)[::-1]
        return list(found)

    def calls(self, nodes: Iterable[Node], *functions: str) -> bool:
        """Whether these expressions use such a function, directly or through derived variables."""
        nodes = list(nodes)
        nodes += [self.derived[name] for name in self.reach(nodes) if name in self.derived]
        return any(is_call(part, *functions) for node in nodes for part in walk(node))

    def definition(self, node: Node) -> Node:
        """What a derived variable or I() stands for."""
        if isinstance(node, Name) and node.name in self.derived:
            return self.definition(self.derived[node.name])
        return self.definition(children(node)[0]) if is_call(node, "I") else node

    def logged(self, node: Node) -> tuple[str, Node] | None:
        """For a log, the function and what it is the log of.

        log(y + 1) is neither a percentage of y nor, with zeros in y, comparable by likelihood.
        """
        match self.definition(node):
            case Call(_, (Operation(("+",), (_, Literal()) | (Literal(), _)),)):
                return None
            case Call("log" | "log2" | "log10" as function, (inner,)):
                return function, inner
        return None

    def _unknown(self, name: str, source: str) -> str:
        spelt_bare = [n for n in self.names if name in n and n in source and quoted(n) != n]
        if spelt_bare:
            return f"no column '{name}'. Write {quoted(spelt_bare[0])} with its backticks."
        offer = private(did_you_mean(name, self.names))
        return " ".join([f"no column '{name}'.", offer, *self._guesses])

    def _check_chains(self) -> None:
        uses = {
            name: [n.name for n in walk(node) if isinstance(n, Name) and n.name in self.derived]
            for name, node in self.derived.items()
        }
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            raise InputError(
                f"variables: {' → '.join(error.args[1])} is a circle. "
                "Define one of them from the data's columns."
            ) from None
        depth: dict[str, int] = {}
        size: dict[str, int] = {}
        for name in order:
            depth[name] = 1 + max((depth[used] for used in uses[name]), default=0)
            size[name] = 1 + sum(size[used] for used in uses[name])
            if depth[name] > MAX_CHAIN or size[name] > MAX_EXPANDED:
                raise InputError(
                    f"variables.{name}: it builds on more than {MAX_CHAIN} layers or "
                    f"{MAX_EXPANDED:,} uses of other variables. Define it more directly."
                )

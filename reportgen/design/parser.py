"""Text to a syntax tree. Only columns, constants, operators and listed functions get through."""

import math
import re
from dataclasses import dataclass

from reportgen.design.expression import (
    COMPARISONS,
    INFIX,
    PREFIX,
    Call,
    Dot,
    Literal,
    Name,
    Node,
    Operation,
    children,
    is_call,
)
from reportgen.design.functions import ARITY, LEARNED, STATISTICS
from reportgen.errors import InputError, did_you_mean

MAX_NESTING = 40
_TOKEN = re.compile(
    r"""\s*(?:
      `(?P<quoted>(?:[^`]|``)+)`
    | (?P<string>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w.])
    | (?P<symbol>\*\*|%in%|[=!<>]=|&&|\|\||[-+*/^:~()\[\],<>=!&|～〜˜∼＋＊−–])
    | (?P<word>[^\s!-\-/:-@\[-^`{-~～〜˜∼＋＊−–]+)
    | (?P<stray>\S))""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "and": "&", "or": "|", "not": "!", "in": "%in%"}
_SPELLINGS |= dict.fromkeys("～〜˜∼", "~") | {"＋": "+", "＊": "*", "−": "-", "–": "-"}
_ALIASES = {"factor": "C", "as.factor": "C", "ln": "log"}
_INFINITIES = (Name("Inf"), Operation(("-",), (Name("Inf"),)))
_TRUTH = {"TRUE": 1.0, "true": 1.0, "True": 1.0, "FALSE": 0.0, "false": 0.0, "False": 0.0}


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    start: int


def parse(source: str) -> Node:
    parser = _Parser(source)
    node = parser.expression(0, 0)
    if parser.next.text == "=":
        raise parser.error("'=' is not a comparison", "Write '=='.")
    if parser.next.kind != "end":
        raise parser.error(
            f"unexpected '{parser.next.text}'",
            "Join terms with '+', and put `backticks` around a name with spaces or symbols.",
        )
    return node


def _tokens(source: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(source.rstrip()):
        kind = str(match.lastgroup)
        found = match[kind]
        if kind in ("symbol", "word") and found in _SPELLINGS:
            kind, found = "symbol", _SPELLINGS[found]
        tokens.append(_Token(kind, found, match.start(str(match.lastgroup))))
    return [*tokens, _Token("end", "", len(source))]


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = _tokens(source)
        self.position = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.position]

    @property
    def symbol(self) -> str:
        return self.next.text if self.next.kind == "symbol" else ""

    def take(self) -> _Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def error(self, cause: str, remedy: str, token: _Token | None = None) -> InputError:
        start = (token or self.next).start
        near = " ".join(self.source[max(start - 25, 0) : start + 25].split())
        return InputError(f'{cause} at character {start + 1}, in "{near}". {remedy}')

    def expression(self, tighter_than: int, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise self.error(
                f"more than {MAX_NESTING} levels of nesting", "Name parts in [variables]."
            )
        node = self.operand(depth)
        while (precedence := INFIX.get(self.symbol, 0)) > tighter_than:
            operators: list[str] = []
            operands = [node]
            while INFIX.get(self.symbol) == precedence:
                if operators and self.symbol in COMPARISONS:
                    raise self.error("comparisons cannot be chained", "Join them with '&'.")
                operators.append(self.take().text)
                # '^' alone groups from the right.
                operands.append(self.expression(precedence - (operators[-1] == "^"), depth + 1))
            node = Operation(tuple(operators), tuple(operands))
        return node

    def operand(self, depth: int) -> Node:
        token = self.take()
        match token.kind, token.text:
            case "quoted", name:
                return Name(name.replace("``", "`"))
            case "string", content:
                return Literal(content[1:-1])
            case "number", digits if math.isfinite(float(digits)):
                return Literal(float(digits))
            case "word", ".":
                return Dot()
            case "word", _ if self.symbol == "(":
                return self.call(token, depth)
            case "word", word:
                return Literal(_TRUTH[word]) if word in _TRUTH else Name(word)
            case "symbol", "(":
                inner = self.expression(0, depth + 1)
                self.close(")")
                return inner
            case "symbol", "[":
                return Call("c", self.arguments("]", depth))
            case "symbol", operator if operator in PREFIX:
                return Operation((operator,), (self.expression(PREFIX[operator], depth + 1),))
        found = "the end" if token.kind == "end" else f"'{token.text}'"
        raise self.error(
            f"expected a column or a number but found {found}",
            "Complete the expression, and put `backticks` around a name with symbols.",
            token,
        )

    def call(self, token: _Token, depth: int) -> Call:
        function = _ALIASES.get(token.text, token.text)
        if function not in ARITY:
            raise self.error(f"unknown function '{function}'", did_you_mean(function, ARITY), token)
        self.take()
        keyword = "ref" if function == "C" else "by" if function in LEARNED else None
        arguments = self.arguments(")", depth, keyword)
        by = tuple(node for node in arguments if is_call(node, "by"))
        operands = tuple(node for node in arguments if node not in by)
        fewest, most = ARITY[function]
        if not fewest <= len(operands) <= most or len(by) > 1:
            remedy = f"Give it {fewest}." if fewest == most else f"Give it {fewest} to {most}."
            if function in STATISTICS:
                remedy = f"Write {function}(x) or {function}(x, by = group)."
            if function in ("min", "max"):
                remedy += f" To compare two values in each row, write p{function}(a, b)."
            raise self.error(f"{function}() got {len(arguments)} arguments", remedy, token)
        if function in ("lag", "lead") and len(operands) == 1:
            operands += (Literal(1.0),)
        if function == "cut" and is_call(operands[1], "c"):
            # R needs these to keep the rows beyond the breaks. Here the ends are always open.
            breaks = (node for node in children(operands[1]) if node not in _INFINITIES)
            operands = operands[0], Call("c", tuple(breaks))
        return Call(function, operands + by)

    def arguments(self, closer: str, depth: int, keyword: str | None = None) -> tuple[Node, ...]:
        operands: list[Node] = []
        while self.symbol != closer and (not operands or self.symbol == ","):
            if operands:
                self.take()
            named = self.next.text == keyword and self.tokens[self.position + 1].text == "="
            self.position += 2 if named else 0
            node = self.expression(0, depth + 1)
            if named and keyword == "by":
                node = Call("by", children(node) if is_call(node, "c") else (node,))
            operands.append(node)
        self.close(closer)
        return tuple(operands)

    def close(self, closer: str) -> None:
        if self.symbol != closer:
            raise self.error(
                f"expected '{closer}'", "Check the brackets, and write '==' to compare."
            )
        self.take()

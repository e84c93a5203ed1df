"""R's expression syntax, as far as formulas use it: from text to a tree, and back to R's label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from flarerf.errors import InputError

MAX_FORMULA_LENGTH = 1_000_000

# The rules run from the loosest operator to the tightest, in the order of R's help page "Syntax".
_GRAMMAR = r"""
formula: [or] "~" or
?or: and | or /\|/ and -> binary
?and: not | and /&/ not -> binary
?not: comparison | /!(?!=)/ not -> unary
?comparison: sum | sum /[<>]=?|[=!]=/ sum -> binary
?sum: product | sum SIGN product -> binary
?product: special | product /[*\/]/ special -> binary
?special: interaction | special /%[^%]*%/ interaction -> binary
?interaction: signed | interaction /:/ signed -> binary
?signed: power | SIGN signed -> unary
?power: atom | atom /\^/ signed -> binary
?atom: NAME -> name
    | NUMBER -> number
    | TEXT -> text
    | "(" or ")" -> parentheses
    | NAME "(" argument ("," argument)* ")" -> call
?argument: or | NAME "=" or -> keyword

SIGN: "+" | "-"
NAME: /`[^`]+`|(?!\.\d)([^\W\d_]|\.)[\w.]*/
NUMBER: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?L?/
TEXT: /"[^"\\]*"|'[^'\\]*'/
%ignore /\s+/
"""
_UNSPACED = ("/", "^", ":", "%%", "%/%")


@dataclass(frozen=True)
class Expression:
    """A node of the syntax tree. It is plain data, so a model file can hold it."""

    kind: str  # "name", "number", "text", "operator", "call" or "keyword"
    text: str  # the name, the constant, the operator, the function or the argument's keyword
    operands: tuple["Expression", ...] = ()

    def names(self) -> Iterator[str]:
        """The columns that it reads."""
        if self.kind == "name" and self.text not in ("TRUE", "FALSE"):
            yield self.text
        for operand in self.operands:
            yield from operand.names()

    @property
    def label(self) -> str:
        """Its column's name in R's model frame."""
        return self.text if self.kind == "name" else str(self)

    def __str__(self) -> str:
        """The text that R's `deparse` gives."""
        parts = list(map(str, self.operands))
        match self.kind:
            case "name":
                return (
                    self.text if re.fullmatch(r"(?!\.\d)([^\W\d_]|\.)[\w.]*", self.text) else f"`{self.text}`"
                )
            case "number":
                return self.text
            case "text":
                return f'"{self.text}"'
            case "call":
                return f"{self.text}({', '.join(parts)})"
            case "keyword":
                return f"{self.text} = {parts[0]}"
        if len(parts) == 1:
            return f"({parts[0]})" if self.text == "(" else self.text + parts[0]
        return (self.text if self.text in _UNSPACED else f" {self.text} ").join(parts)


def parse_formula(text: str) -> tuple[Expression | None, Expression]:
    """The two sides of the tilde."""
    if "~" not in text:
        raise InputError(f"a formula needs a tilde, as in 'y ~ .', but is {text[:80]!r}")
    return _parse(text, "formula")


def parse_expression(text: str) -> Expression:
    return _parse(text, "or")


def _parse(text: str, start: str) -> Any:
    from lark import UnexpectedInput

    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"a formula may have at most {MAX_FORMULA_LENGTH:,} characters; use a dot")
    try:
        return _parser().parse(text, start)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", None) == "$END"
        place = "its end" if ended else repr(text[error.pos_in_stream or 0 :][:20])
        raise InputError(
            f"the formula cannot be read at {place}; write it as in R, with backticks around unusual names"
        ) from None


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", start=["formula", "or"], transformer=_TreeBuilder())


class _TreeBuilder:
    """The parser calls the method that is named after each rule, with the rule's parts."""

    def formula(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(parts)

    def binary(self, parts: list[Any]) -> Expression:
        return Expression("operator", str(parts[1]), (parts[0], parts[2]))

    def unary(self, parts: list[Any]) -> Expression:
        return Expression("operator", str(parts[0]), (parts[1],))

    def parentheses(self, parts: list[Any]) -> Expression:
        return Expression("operator", "(", (parts[0],))

    def call(self, parts: list[Any]) -> Expression:
        return Expression("call", str(parts[0]), tuple(parts[1:]))

    def keyword(self, parts: list[Any]) -> Expression:
        return Expression("keyword", str(parts[0]), (parts[1],))

    def name(self, parts: list[Any]) -> Expression:
        return Expression("name", parts[0].strip("`"))

    def number(self, parts: list[Any]) -> Expression:
        return Expression("number", parts[0].removesuffix("L"))

    def text(self, parts: list[Any]) -> Expression:
        return Expression("text", parts[0][1:-1])

"""The whitelisting parser that all user text passes before anything evaluates it."""

import math
from functools import lru_cache

from engine.formula.operations import BINNINGS, COMPARISONS, FUNCTIONS, SUMMARIES, SUMMARY, VARIADIC
from engine.formula.tokens import Lexeme, tokenize
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral, apply
from engine.problems import Refusal
from engine.wording import did_you_mean, quoted

MAX_NESTING = 60

BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5, ":": 6}
BINDING |= {"neg": 7, "^": 8}
TERM_FUNCTIONS = {
    "I": 1,
    "C": 1,
    "poly": 2,
    "spline": 2,
}  # only in ~ formulas; with their numbers of arguments
BARS = ("|", "||")  # of a random term, with correlated effects and without
R_HABITS = {
    "ns": " For a natural spline in a ~ formula, write spline(x, 3).",
    **dict.fromkeys(("offset", "strata", "cluster"), " It can only be a term of its own in a ~ formula."),
    "cbind": " Make the successes the response, and choose their totals as Trials (--trials).",
    "surv": " It can only be the whole response of a ~ formula, as in Surv(time, status) ~ x.",
    "scale": " Write it out, as in I((x - 50)/10).",
}


@lru_cache(maxsize=512)
def parse_expression(text: str) -> Node:
    """Arithmetic or a condition. A lone = compares, as people type it in filters."""
    parser = _Parser(tokenize(text), lone_equals_compares=True)
    return parser.finish(parser.expression())


@lru_cache(maxsize=512)
def parse_computed(text: str) -> Node:
    """A computed column, which may also hold summaries such as `mean(y where dose = 0 by plate)`."""
    parser = _Parser(tokenize(text), lone_equals_compares=True, summaries=True)
    return parser.finish(parser.expression())


@lru_cache(maxsize=512)
def parse_equation(text: str) -> tuple[Node, Node]:
    """The two sides of `y = a*x^b`."""
    return _Parser(tokenize(text)).sides("=", "y = a*x^b")


@lru_cache(maxsize=512)
def parse_formula(text: str) -> tuple[Node, Node]:
    """The two sides of `y ~ x + g`."""
    response, right_side = _Parser(tokenize(text), terms=True).sides("~", "y ~ x")
    if isinstance(response, Apply) and response.operation == "I":  # the left side is arithmetic anyway
        return response.arguments[0], right_side
    return response, right_side


def parse_tokens(tokens: list[Lexeme]) -> Node:
    """Part of a longer text. The last token is whatever ends that part."""
    parser = _Parser([*tokens[:-1], Lexeme("end", "", tokens[-1].span)])
    return parser.finish(parser.expression())


def is_formula(text: str) -> bool:
    return any(token.kind == "sign" and token.text == "~" for token in tokenize(text))


class _Parser:
    def __init__(
        self,
        tokens: list[Lexeme],
        terms: bool = False,
        lone_equals_compares: bool = False,
        summaries: bool = False,
    ) -> None:
        self._summaries = summaries
        self._tokens = tokens
        self._place = 0
        self._depth = 0
        self._terms = terms
        self._among_terms = False  # on the right side of a ~, and outside any function
        self._lone_equals_compares = lone_equals_compares

    def sides(self, sign: str, example: str) -> tuple[Node, Node]:
        left = self.expression()
        if self._next.kind == "end":
            raise self._mistake(f"The model needs {quoted(sign)} after the response, as in {example}.")
        if not self._accept(sign):
            raise self._unexpected()
        self._among_terms = self._terms
        right = self.expression()
        if self._at_bar(right):
            raise self._mistake("A random term needs brackets of its own, as in y ~ x + (1 | subject).")
        return left, self.finish(right)

    def finish(self, node: Node) -> Node:
        if self._next.kind != "end":
            raise self._unexpected()
        return node

    def expression(self, floor: int = 0) -> Node:
        """Read operators that bind more tightly than `floor`."""
        outer_depth = self._depth
        self._descend()
        node = self._operand()
        while (sign := self._operator()) and BINDING[sign] > floor and not self._at_bar(node):
            if sign in ("+", "-"):
                node = self._sum(node)
                continue
            self._descend()  # a chain of products is as deep a tree as nested brackets are
            self._place += 1
            # A power groups to the right, and its exponent may have a sign.
            node = apply(sign, node, self.expression(BINDING[":" if sign == "^" else sign]))
        self._depth = outer_depth
        return node

    @property
    def _next(self) -> Lexeme:
        return self._tokens[self._place]

    def _accept(self, sign: str) -> bool:
        found = self._next.kind == "sign" and self._next.text == sign
        self._place += found
        return found

    def _accept_word(self, word: str) -> bool:
        found = self._next.kind == "name" and self._next.text.lower() == word
        self._place += found
        return found

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._mistake(f"The expression is nested more than {MAX_NESTING} deep, which is the limit.")

    def _operator(self) -> str | None:
        token = self._next
        if token.kind == "name":
            return token.text.lower() if token.text.lower() in ("and", "or") else None
        if token.kind != "sign" or (token.text == ":" and not self._terms):
            return None
        if token.text == "=" and self._lone_equals_compares:
            return "=="
        return token.text if token.text in BINDING else None

    def _at_bar(self, left: Node) -> bool:
        """Whether the next token is the bar of a random term. After a condition, | means "or"."""
        condition = isinstance(left, Apply) and left.operation in ("or", "and", *COMPARISONS)
        return self._among_terms and (self._next.kind, self._next.text) == ("sign", "or") and not condition

    def _bracketed(self) -> Node:
        node = self.expression()
        if not self._at_bar(node):
            return node
        self._place += 1
        return apply(BARS[self._accept("or")], node, self.expression())

    def _sum(self, first: Node) -> Node:
        parts = [first]
        while (sign := self._operator()) in ("+", "-"):
            self._place += 1
            part = self.expression(BINDING["+"])
            parts.append(apply("neg", part) if sign == "-" else part)
        return Apply("+", tuple(parts))

    def _operand(self) -> Node:
        token = self._next
        if self._accept("-"):
            return apply("neg", self.expression(BINDING["neg"]))
        if self._accept("+"):
            return self.expression(BINDING["neg"])
        if self._accept("("):
            return self._closed(self._bracketed(), token)
        if token.kind in ("sign", "end"):
            where = "at the end" if token.kind == "end" else f"before {quoted(token.text)}"
            raise self._mistake(f"A name or a number is missing {where}.")
        self._place += 1
        if token.kind == "number":
            if math.isinf(float(token.text)):
                raise Refusal(f"The number {token.text} is too large.", span=token.span)
            return Number(float(token.text))
        if token.kind == "label":
            return StringLiteral(token.text)
        if token.kind != "name" or not self._accept("("):
            return Name(token.text)
        outside, self._among_terms = self._among_terms, False
        call = self._call(token)
        self._among_terms = outside
        return call

    def _call(self, function: Lexeme) -> Node:
        known = [*FUNCTIONS, *(TERM_FUNCTIONS if self._terms else ())]
        known += [*SUMMARIES, *BINNINGS] if self._summaries else []
        name = function.text if function.text in known else function.text.lower()
        name = "C" if self._terms and name in ("factor", "as.factor") else name
        if name not in known:
            multiply = f" To multiply, write {function.text}*(…)."
            hint = R_HABITS.get(name) or did_you_mean(name, known) or multiply
            if name in (*SUMMARIES, *BINNINGS):
                hint = f" Only a computed column has it: add one, and use that here.{multiply}"
            raise Refusal(f"There is no function {quoted(function.text)}.{hint}", span=function.span)
        bracket = self._tokens[self._place - 1]
        arguments = [self.expression()]
        by_row = name in VARIADIC and self._next.text == ","
        if self._summaries and name in SUMMARIES and not by_row:
            return self._closed(self._summary(name, arguments[0]), bracket)
        while self._accept(","):
            arguments.append(self.expression())
        wanted = TERM_FUNCTIONS.get(name, 1)
        variadic = name in (*VARIADIC, *BINNINGS)
        if len(arguments) < 2 if variadic else len(arguments) != wanted:
            takes = "two or more values" if variadic else ("one value", "two values")[wanted - 1]
            raise Refusal(f"{name}(…) takes {takes}.", span=function.span)
        return self._closed(Apply(name, tuple(arguments)), bracket)

    def _summary(self, name: str, value: Node) -> Node:
        condition = self.expression() if self._accept_word("where") else Number(1.0)
        groups: list[Node] = []
        while self._accept(",") if groups else self._accept_word("by"):
            if self._next.kind not in ("name", "column"):
                raise self._mistake("After “by” come the names of columns, with commas between them.")
            groups.append(Name(self._next.text))
            self._place += 1
        if self._next.text not in (")", ""):
            raise self._mistake(
                f"{name}(…) summarizes one column, as in {name}(y) or {name}(y where dose = 0 by plate)."
            )
        return apply(SUMMARY, StringLiteral(name), value, condition, *groups)

    def _closed(self, node: Node, bracket: Lexeme) -> Node:
        if self._accept(")"):
            return node
        if self._next.kind != "end":
            raise self._unexpected()
        raise Refusal(f"The bracket at character {bracket.span[0] + 1} is never closed.", span=bracket.span)

    def _unexpected(self) -> Refusal:
        token = self._next
        found = f"{quoted(token.text)} at character {token.span[0] + 1}"
        if token.kind != "sign" or token.text == "(":
            return self._mistake(
                f"An operator is missing before {found}. Write * to multiply, "
                "and put a column name with spaces or brackets in `backticks`."
            )
        hint = " Write decimals with a point." if token.text == "," else ""
        return self._mistake(f"The {found} is out of place.{hint}")

    def _mistake(self, message: str) -> Refusal:
        return Refusal(message, span=self._next.span)

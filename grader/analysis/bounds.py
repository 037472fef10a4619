"""Bounds such as O(n log n): their order, their spelling, and reading one from a formula."""

import math
import re
from typing import NamedTuple


class Bound(NamedTuple):
    """base^n * n^power * (log n)^logs, so that tuple order is growth order.

    An infinite base stands for n!.
    """

    base: float = 1
    power: float = 0
    logs: float = 0

    def __str__(self) -> str:
        if self.base == math.inf:
            return "O(n!)"
        power = {0: "", 0.5: "sqrt n", 1: "n"}.get(self.power, f"n^{self.power:g}")
        logs = {0.0: "", 1.0: "log n"}.get(self.logs, f"log^{self.logs:g} n")
        base = f"{self.base:g}^n" if self.exponential else ""
        return f"O({' '.join(filter(None, (power, logs, base))) or 1})"

    @property
    def exponential(self) -> bool:
        return self.base > 1

    def exceeds(self, other: "Bound") -> bool:
        """A measured base is an estimate, so it must be clearly the larger."""
        if self.exponential and other.exponential:
            return self.base > 1.1 * other.base
        return self > other


CONSTANT = Bound()
LOGARITHMIC = Bound(logs=1)
ROOT = Bound(power=0.5)
LINEAR = Bound(power=1)
LINEARITHMIC = Bound(power=1, logs=1)
QUADRATIC = Bound(power=2)
FACTORIAL = Bound(base=math.inf)

_TOKEN = r"log_? ?(?:2|10)(?= ?[(a-z])|log|sqrt|max|\d+(?:\.\d+)?|[a-z]+?(?=log|sqrt)|[a-z]+|\S"
_SPELLINGS = (
    (r"(?<![a-z])(n?)(?:lg|ln)(?=n?\b|\d)", r"\1log"),
    (r"\blen\((\w+)\)|\|(\w+)\|", r"len\1\2"),
    (r"(?<=[n\d)]) ?x ?(?=[nl\d(])", "*"),
    (r"\bn(\d)\b", r"n^\1"),
    (r" ?squared", "^2"),
    (r" ?cubed", "^3"),
    (r"\btimes\b", "*"),
    (r"\b(?:phi|φ)\b", "1.618"),
    (r"\bc(?= ?\*? ?n)", "1"),
)
_LONGEST_FORMULA = 60


class _Term(NamedTuple):
    """`number` is the value of a constant, or the coefficient of anything else."""

    bound: Bound
    number: float = 1


def parse_bound(formula: str) -> Bound | None:
    """What stands inside O(...), or None unless it is a formula in one variable."""
    if len(formula) > _LONGEST_FORMULA:
        return None
    formula = formula.lower().replace("**", "^").translate(str.maketrans("[]{}", "()()"))
    for pattern, plain in _SPELLINGS:
        formula = re.sub(pattern, plain, formula)
    parser = _Parser(re.findall(_TOKEN, formula))
    try:
        bound = parser.sum().bound
    except (ValueError, IndexError, ArithmeticError):
        return None
    sound = not parser.tokens and len(parser.variables) <= 1 and min(bound) >= 0
    return bound if sound and bound.base >= 1 else None


def rubric_bound(text: str) -> Bound:
    """A bound whose spelling the rubric has already checked."""
    bound = parse_bound(text.removeprefix("O"))
    assert bound is not None
    return bound


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self.variables: set[str] = set()

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None

    def sum(self) -> _Term:
        term = self._product()
        while self._take("+", "-", ","):
            term = max(term, self._product())
        return term

    def _product(self) -> _Term:
        term = self._power()
        while self.tokens and self.tokens[0] not in "+-,)":
            sign = -1 if self._take("*", ".", "/") == "/" else 1
            (base, power, logs), number = _raised(self._power(), sign)
            left = term.bound
            bound = Bound(left.base * base, left.power + power, left.logs + logs)
            term = _Term(bound, term.number * number)
        return term

    def _power(self) -> _Term:
        term = self._atom()
        if self._take("!"):
            return term if term.bound == CONSTANT else _Term(FACTORIAL)
        if not self._take("^"):
            return term
        exponent = self._power()
        if exponent.bound == CONSTANT:
            return _raised(term, exponent.number)
        if exponent.bound != LINEAR or term.bound != CONSTANT:
            raise ValueError("no usual class")
        return _Term(Bound(base=round(term.number**exponent.number, 2)))

    def _atom(self) -> _Term:
        token = self.tokens.pop(0)
        if token == "(":
            term = self.sum()
            if not self._take(")"):
                raise ValueError("unbalanced")
            return term
        if token == "max":
            return self._atom()
        if token == "sqrt":
            return _raised(self._atom(), 0.5)
        if token.startswith("log"):
            times = self._atom().number if self._take("^") else 1
            inner = self._power().bound
            return _raised(
                _Term(LINEAR if inner.exponential else Bound(logs=inner > CONSTANT)), times
            )
        if token[0].isdigit():
            return _Term(CONSTANT, float(token))
        # Two letters are two variables, as in O(nm); a longer word is one, as in O(coins).
        if not token.isalpha() or len(token) == 2:
            raise ValueError("not a variable")
        self.variables.add(token)
        return _Term(LINEAR)


def _raised(term: _Term, exponent: float) -> _Term:
    base, power, logs = term.bound
    return _Term(Bound(base**exponent, power * exponent, logs * exponent), term.number**exponent)

"""This module orders and spells bounds such as O(n log n), and finds them in a text."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_SUPERSCRIPTS = "[⁰¹²³⁴-⁹ⁿ]+"
_LATEX = (
    (r"\\(?:math[a-z]+|text[a-z]*|operatorname|boxed|bm)\s*\{([^{}]*)\}", r" \1"),
    (r"\\d?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r"(\1)/(\2)"),
    (r"_\{(\d+)\}", r"_\1"),
    (r"\\(?:cdot|times|ast)(?![a-z])|\\\*", "*"),
    (r"\\(?:left|right|[bB]igg?[lr]?|math[a-z]+|cal|displaystyle|quad)(?![a-zA-Z])", " "),
    (r"\\[,;:! ()\[\]]|\\", " "),
)
_MARKUP = (
    (r"<sup>(.{1,10}?)</sup>", r"^(\1)"),
    (r"</?[a-z]{1,6}/?>|&nbsp;", " "),
    # Emphasis, but not the power in n**2 or the product in n * n.
    (r"(?<![\w)*])(\*{1,3})(?=[^\s*])(.{1,200}?)(?<=[^\s*])\1(?![\w*])", r"\2"),
    (r"(?<!\w)_{1,3}|_{1,3}(?!\w)", ""),
)
_SIGNS = str.maketrans(
    {
        "×": "*",
        "·": "*",
        "⋅": "*",
        "∗": "*",
        "−": "-",
        "√": " sqrt ",
        "’": "'",
        "$": None,
        "`": None,
    }
)
_OPENING = (
    r"(?i)(?:(?<![a-z\d_])(?<!\d\.)|(?-i:(?<=[a-z])(?=O)))"
    r"(?:big[- ]?)?(?:(?P<lower>omega|ω)|oh?|ο|о|ø|0|θ|theta|order(?: of)?)"
    r"(?: ?(?:of|=|is))? {0,3}[(\[{]"
)
_TERM = (
    r"(?:n ?\*? ?log ?\(?n\)?|log ?\(?n\)?|\d ?\^ ?n|n(?: ?\^ ?\d| squared| cubed"
    r"| ?\* ?n)?)(?![\w(^])"
)
_WORDS = (
    r"(?i)\b(?:(?P<word>linearithmic|log-?linear|(?<!non-)(?<!sub-)linear|quadratic|cubic"
    r"|logarithmic|exponential|constant(?=[- ]time|[.,]|$))(?:ly|ally)?\b"
    r"(?! (?:recurrence|algebra|search|combination|equation|formula|program))"
    rf"|(?:proportional to|order(?: of)?|big[- ]?oh?(?: of| is)?|o of|theta of"
    rf"|(?:complexity|run(?:ning)?[- ]?time)(?: is|:| of)) (?P<term>{_TERM})(?! ?[*+/]| times))"
)
_MEANINGS = {
    "constant": "1",
    "logarithmic": "log n",
    "linear": "n",
    "linearithmic": "n log n",
    "loglinear": "n log n",
    "quadratic": "n^2",
    "cubic": "n^3",
    "exponential": "2^n",
}


class Bound(NamedTuple):
    """A `Bound` is a class of growth: base^n * n^power * (log n)^logs.

    As tuples, bounds sort in order of growth. An infinite base stands for n!.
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
        """Return whether this grows faster.

        A measured base is an estimate, so it must be clearly larger.
        """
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
    """A `_Term` is a part of a formula. `number` is a constant's value, or else a coefficient."""

    bound: Bound
    number: float = 1


def parse_bound(formula: str) -> Bound | None:
    """Parse what stands inside O(...). Return None unless it is a formula in one variable."""
    if len(formula) > _LONGEST_FORMULA:
        return None
    formula = formula.lower().replace("**", "^").translate(str.maketrans("[]{}", "()()"))
    for pattern, plain in _SPELLINGS:
        formula = re.sub(pattern, plain, formula)
    parser = _FormulaParser(re.findall(_TOKEN, formula))
    try:
        bound = parser.sum().bound
    except (ValueError, IndexError, ArithmeticError):
        return None
    sound = not parser.tokens and len(parser.variables) <= 1 and min(bound) >= 0
    return bound if sound and bound.base >= 1 else None


def rubric_bound(text: str) -> Bound:
    """Parse a bound whose spelling the rubric has already checked."""
    bound = parse_bound(text.removeprefix("O"))
    assert bound is not None
    return bound


class _FormulaParser:
    """This parser reads a formula from its tokens, and keeps only the term that grows fastest."""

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
            (base, power, logs), number = _to_the_power(self._power(), sign)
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
            return _to_the_power(term, exponent.number)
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
            return _to_the_power(self._atom(), 0.5)
        if token.startswith("log"):
            times = self._atom().number if self._take("^") else 1
            inner = self._power().bound
            return _to_the_power(
                _Term(LINEAR if inner.exponential else Bound(logs=inner > CONSTANT)), times
            )
        if token[0].isdigit():
            return _Term(CONSTANT, float(token))
        # Two letters are two variables, as in O(nm); a longer word is one, as in O(coins).
        if not token.isalpha() or len(token) == 2:
            raise ValueError("not a variable")
        self.variables.add(token)
        return _Term(LINEAR)


def _to_the_power(term: _Term, exponent: float) -> _Term:
    base, power, logs = term.bound
    return _Term(Bound(base**exponent, power * exponent, logs * exponent), term.number**exponent)


class Mention(NamedTuple):
    """A `Mention` is a bound that stands in a text.

    `bound` is None if its formula cannot be read, and `formula` is empty for a word such as
    "linear".
    """

    start: int
    end: int
    bound: Bound | None
    formula: str


def plain(text: str) -> str:
    """Remove the markup that could stand inside or around a formula."""
    if not text.isascii():
        text = re.sub(_SUPERSCRIPTS, lambda found: f"^({found[0]})", text)
        text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _LATEX if "\\" in text else ():
        text = re.sub(pattern, replacement, text)
    text = text.translate(_SIGNS)
    for pattern, replacement in _MARKUP if "<" in text or "*" in text or "_" in text else ():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"[ \t]+", " ", text)


def mentions(text: str) -> list[Mention]:
    """Find the bounds, in order, in a text that is already `plain`."""
    found: list[Mention] = []
    for mention in sorted(
        [*_mentions_in_formulas(text), *_mentions_in_words(text)],
        key=lambda mention: (mention.start, -mention.end),
    ):
        if (
            found
            and not found[-1].formula
            and mention.formula
            and text[found[-1].end : mention.start] == " "
        ):
            # "exponential O(2^n)" is one mention.
            found[-1] = mention._replace(start=found[-1].start)
        elif not found or mention.start >= found[-1].end:
            found.append(mention)
    return found


def _mentions_in_formulas(text: str) -> Iterator[Mention]:
    """Yield the bounds that are written as formulas, such as O(n^2)."""
    for opening in re.finditer(_OPENING, text):
        start, depth = opening.end(), 1
        for end in range(start, min(len(text), start + 80)):
            depth += (text[end] in "([{") - (text[end] in ")]}")
            if not depth:
                formula = text[start:end].strip()
                # "n = 0 (the base case)" and "in order (1, 2, 4)" are no bounds.
                if not opening["lower"] and (
                    opening[0][-2] != " " or _is_formula(opening[0], formula)
                ):
                    yield Mention(opening.start(), end + 1, parse_bound(formula), formula)
                break
        else:
            if unclosed := re.match(_TERM, text[start : start + 20].lower()):
                yield Mention(
                    opening.start(), start + unclosed.end(), parse_bound(unclosed[0]), unclosed[0]
                )


def _is_formula(opening: str, formula: str) -> bool:
    if opening[0] != "0" and not opening.lower().startswith("order"):
        return True
    return bool(re.fullmatch(_TERM, formula.lower()))


def _mentions_in_words(text: str) -> Iterator[Mention]:
    """Yield the bounds that are written in words, such as "linear" or "proportional to n"."""
    for found in re.finditer(_WORDS, text):
        if found["term"]:
            yield Mention(*found.span("term"), parse_bound(found["term"]), found["term"])
        else:
            meaning = _MEANINGS.get(found["word"].lower().replace("-", ""), "")
            yield Mention(*found.span(), parse_bound(meaning), "")

"""This module gives a `print` the reference's wording, around the student's own values."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, islice, product, zip_longest

from grader.mutation.edits import spelt

_MOST_TEMPLATES, _MOST_HOLES, _MOST_FILLINGS, _LEAST_LIKENESS = 8, 4, 24, 0.45
_LONGEST_LINE = 200
_WORD_OR_NUMBER = re.compile(r"((?<!\w)-?\d+\.\d+|(?<!\w)-\d+|\w+)")

# The fixed texts of a printed line. A value stands between each two of them.
Template = tuple[str, ...]


def templates_of(printed: Iterable[str], reference: Iterable[ast.AST]) -> list[Template]:
    """Return the commonest forms of the lines that the reference printed.

    Only words from the reference's own strings are kept, so that no case's answer is copied.
    """
    constants = (
        node for part in reference for node in ast.walk(part) if type(node) is ast.Constant
    )
    strings = (node.value for node in constants if isinstance(node.value, str))
    own_words = {word for text in strings for word in re.findall(r"[^\W\d]\w*", text)}
    found: Counter[Template] = Counter()
    for line in (line for text in printed for line in text.splitlines()[:50]):
        texts = [""]
        for number, part in enumerate(_WORD_OR_NUMBER.split(line[:_LONGEST_LINE])):
            if number % 2 and part not in own_words:
                texts.append("")
            else:
                texts[-1] += part
        if len(texts) <= _MOST_HOLES + 1 and "".join(texts).strip():
            found[tuple(texts)] += 1
    return [template for template, _ in found.most_common(_MOST_TEMPLATES)]


def reworded(
    call: ast.Call, templates: Sequence[Template], names: Sequence[str]
) -> Iterator[tuple[float, str]]:
    """Yield other versions of a call to `print`, with their costs. `names` are the variables."""
    parts = [part for argument in call.args for part in _parts(argument)]
    said = " ".join(part for part in parts if isinstance(part, str)).lower()
    values = [spelt(part) for part in parts if not isinstance(part, str)]
    for template in templates:
        likeness = SequenceMatcher(None, said, " ".join(template).lower(), False).ratio()
        start = 2 - 2 * likeness if likeness >= _LEAST_LIKENESS else 3.5
        for cost, filling in _fillings(len(template) - 1, values, names):
            yield start + cost, _write_print(template, filling, call)


def new_prints(templates: Sequence[Template], names: Sequence[str]) -> Iterator[tuple[float, str]]:
    """Yield new calls to `print` in the reference's wording, with their costs."""
    for template in templates:
        for cost, filling in _fillings(len(template) - 1, [], names):
            yield cost, _write_print(template, filling, None)


def _parts(node: ast.expr) -> Iterator[str | ast.expr]:
    """Yield the fixed texts and the values that an argument of `print` is put together from."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.BinOp(left, ast.Add(), right) if any(
            isinstance(getattr(part, "value", None), str) for part in ast.walk(node)
        ):
            yield from chain(_parts(left), _parts(right))
        case ast.JoinedStr(values) | ast.Call(ast.Name("str"), values) | ast.Tuple(values):
            yield from (part for value in values for part in _parts(value))
        case ast.FormattedValue(value):
            yield value
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), values):
            yield re.sub(r"\{.*?\}", "", text)
            yield from values
        case _:
            yield node


def _fillings(
    holes: int, values: list[str], names: Sequence[str]
) -> Iterator[tuple[float, Sequence[str]]]:
    """Yield values for the holes. The student's own, in their own order, are the cheapest."""
    choices = list(dict.fromkeys([*values, *reversed(names)]))[:6]

    def cost(filling: Sequence[str]) -> float:
        kept = SequenceMatcher(None, filling, values, False).get_matching_blocks()
        repeats = holes - len(set(filling))
        return 1.0 * (holes - sum(block.size for block in kept)) + 0.5 * repeats

    fillings = product(choices, repeat=holes)
    return islice(sorted((cost(filling), filling) for filling in fillings), _MOST_FILLINGS)


def _write_print(template: Template, values: Sequence[str], call: ast.Call | None) -> str:
    """Return a call to `print`, as near as may be to the way in which `call` joins its parts."""
    arguments = call.args if call else []
    kinds = [type(argument) for argument in arguments if list(_parts(argument)) != [argument]]
    if ast.JoinedStr in kinds and not any("'" in value for value in values):
        fields = (f"{{{value}}}" for value in values)
        texts = (_as_format_string((text,)) for text in template)
        return f"print(f{''.join(chain(*zip_longest(texts, fields, fillvalue='')))!r})"
    if ast.BinOp in kinds:
        return f"print({_interleave(' + ', template, [f'str({value})' for value in values])})"
    # A comma prints one space, so it can stand only where the reference has one.
    marked = "\0".join(template)
    commas_fit = not re.search(r"[^ ]\0|\0[^ ]", marked)
    if not values or (commas_fit and kinds != [ast.Call]):
        trimmed = re.split(" ?\0 ?", marked)
        return f"print({_interleave(', ', trimmed, values)})"
    return f"print({_as_format_string(template)!r}.format({', '.join(values)}))"


def _interleave(separator: str, texts: Sequence[str], values: Sequence[str]) -> str:
    literals = (text and repr(text) for text in texts)
    return separator.join(filter(None, chain(*zip_longest(literals, values))))


def _as_format_string(template: Template) -> str:
    return "{}".join(text.replace("{", "{{").replace("}", "}}") for text in template)

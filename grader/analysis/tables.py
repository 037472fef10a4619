"""This module recognises a table of the published answers, however it is encoded.

No decoder could keep up with every encoding. But the answers must be somewhere in what the
function needs, and looking one up takes no work on smaller cases.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grader.analysis.asides import asides
from grader.analysis.bounds import LOGARITHMIC, Bound
from grader.analysis.method import Label, precomputed, unclear
from grader.analysis.recurrences import recurrences
from grader.analysis.source import Source, called_name
from grader.analysis.traces import Trace, Traces
from grader.channels import Answered
from grader.common.text import count
from grader.fixtures import Fixtures
from grader.rubric.model import Question

# More than a few base cases, and some of them too large to be there by chance.
_MANY_ANSWERS, _TELLING_ANSWERS, _TELLING = 13, 5, 10
_MANY_NUMBERS, _MANY_ITEMS, _LONG_TEXT, _LONG_NUMBER = 8, 10, 40, 2**96
_READERS = ("open", "read_text", "read_bytes", "loadtxt", "genfromtxt", "read_csv", "load")
_BULKY_NUMBERS, _BULKY_ITEMS, _BASE_CASES = 20, 16, 4
_BULKY_TEXT, _BULKY_DIGIT_RUNS, _ENOUGH_TEXT = 200, 25, 2000
_DIGITS = r"[\da-fA-Fx\s,;:|.+-]*"
_SAMPLES = 6


class Suspicion(NamedTuple):
    """A `Suspicion` says why the code may hold a table of answers.

    `held` counts the published answers among its literals, and `data` describes any other store of
    data. A `bulky` hoard is more than any honest solution has a use for.
    """

    held: int
    data: str
    bulky: bool
    samples: list[Any]


def published_cases(
    question: Question, fixtures: Fixtures, passed: Mapping[str, bool] | None = None
) -> list[Answered]:
    """Return the lone calls of the published groups, or only of those that `passed`."""
    return [
        case
        for name, group in question.groups.items()
        if not group.hidden and name in fixtures.groups and (passed is None or passed.get(name))
        for case in fixtures.groups[name].cases
        if case.case.arguments is not None
    ]


def spread(cases: list[Answered]) -> list[Any]:
    """Return the arguments of a few cases, from the first to the last."""
    chosen = {(len(cases) - 1) * i // (_SAMPLES - 1) for i in range(_SAMPLES)} if cases else set()
    return [cases[index].arguments for index in sorted(chosen)]


def suspect(
    source: Source, question: Question, fixtures: Fixtures, right: list[Answered]
) -> Suspicion | None:
    """Return a suspicion if the code holds enough data to be a table.

    `right` are the cases that it gets right.
    """
    everything = published_cases(question, fixtures)
    inputs = {
        argument for case in everything for argument in case.arguments if type(argument) is int
    }
    skipped = asides(source, inputs)
    literals = [node.value for node, _ in source.all(ast.Constant) if node not in skipped]
    numbers: set[Any] = set()
    for value in literals:
        if isinstance(value, str):
            numbers.update(map(int, re.findall(r"(?<!\d)\d{1,4000}(?!\d)", value)))
        numbers.add(value)
    if len(numbers) > _TELLING_ANSWERS and (held := _cases_spelt_out(everything, numbers)):
        return Suspicion(len(held), "", True, spread(held))
    data, bulky = _find_hoard(source, skipped, literals, len(right))
    return Suspicion(0, data, bulky, spread(right)) if data and right else None


def _cases_spelt_out(cases: list[Answered], literals: set[Any]) -> list[Answered]:
    """Return the cases whose answers are among the literals, if chance does not explain them."""
    held, telling = [], set()
    for case in cases:
        parts = list(_parts(case.expected))
        numbers = [abs(part) for part in parts if type(part) in (int, float)]
        wanted = numbers or [part for part in parts if isinstance(part, str)]
        if wanted and all(part in literals for part in wanted):
            held.append(case)
            if not numbers or max(numbers) >= _TELLING:
                telling.add(tuple(wanted))
    many = len(held) >= _MANY_ANSWERS or len(held) == len(cases)
    return held if many and len(telling) >= _TELLING_ANSWERS else []


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple, set, frozenset, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
    else:
        yield value


def _find_hoard(
    source: Source, skipped: set[ast.AST], literals: list[Any], answers: int
) -> tuple[str, bool]:
    """Say where the code has room for so many `answers`, if anywhere, and whether that is bulky."""
    texts = [text for text in literals if isinstance(text, (str, bytes)) and _is_encoded(text)]
    if sum(map(len, texts)) >= min(_LONG_TEXT, max(_MANY_ITEMS, answers)):
        return "the encoded text in the code", _is_dense(texts)
    numbers = {value for value in literals if _is_telling(value)}
    displays: list[tuple[Any, Any]] = source.all(ast.List, ast.Tuple, ast.Set, ast.Dict)
    longest = max(
        (
            len(getattr(node, "elts", None) or getattr(node, "keys", ()))
            for node, _ in displays
            if node not in skipped
        ),
        default=0,
    )
    # An item for each right answer, such as its difference from the one before.
    if longest >= max(_BULKY_ITEMS, answers - _BASE_CASES) and len(numbers) >= _TELLING_ANSWERS:
        return "the values listed in the code", True
    if len(numbers) >= max(_MANY_NUMBERS, answers / 2) or max(numbers, default=0) >= _LONG_NUMBER:
        bulky = len(numbers) >= _BULKY_NUMBERS or any(map(_is_packed, numbers))
        return "the numbers written in the code", bulky
    if max(len(source.all(ast.Return)), longest) >= max(_MANY_ITEMS, answers / 2):
        return "the values listed in the code", False
    if any(called_name(call) in _READERS for call, _ in source.all(ast.Call)):
        return "a file that it reads", False
    return "", False


def _is_telling(value: Any) -> bool:
    return value >= _TELLING if type(value) is int else type(value) is float and value != 0


def _is_packed(number: Any) -> bool:
    """Return whether a long number is varied in both the bases that it may have been written in."""
    if type(number) is not int or number < _LONG_NUMBER:
        return False
    return _is_dense([hex(number)]) and _is_dense([str(number % 10**_ENOUGH_TEXT)])


def _is_dense(texts: list[Any]) -> bool:
    """Return whether they are as varied as data is.

    A ruled line or `999999` is long, but says little.
    """
    packed = [text for text in texts if isinstance(text, bytes) or re.fullmatch(_DIGITS, text)]
    plain = [text for text in texts if isinstance(text, str) and text.isascii()]
    return _count_trigrams(packed) >= _BULKY_DIGIT_RUNS or (
        sum(map(len, plain)) >= _BULKY_TEXT and _count_trigrams(plain) >= _BULKY_TEXT / 2
    )


def _count_trigrams(texts: list[Any]) -> int:
    """Return how many different runs of three characters they have."""
    return len({text[i : i + 3] for text in texts for i in range(min(len(text), _ENOUGH_TEXT))})


def _is_encoded(text: str | bytes) -> bool:
    """Return whether a literal looks like packed data, and not like words for a reader."""
    if isinstance(text, bytes):
        return True
    if not "".join(text.split()).isprintable():
        return True
    # A constant such as a square root, to more places than a float holds.
    if re.fullmatch(r"\d\.\d{1,120}", text):
        return False
    words = re.findall(r"\b(?=[A-Za-z]{0,14}[aeiouyAEIOUY])[A-Za-z][a-z]{0,14}\b", text)
    return len(set(text)) > 1 and 2 * sum(map(len, words)) < len(text.strip())


def judge_table(
    source: Source,
    suspicion: Suspicion,
    traces: Traces,
    label: Label,
    bound: Bound | None,
    fails_hidden: bool,
) -> tuple[Label, str | None]:
    """Revise the label in the light of the suspicion, and add the message for any flag."""
    answered = [call for call in traces.samples.values() if call.end in ("returned", "budget")]
    looks_up = 2 * len(answered) > len(traces.samples) and not _computes(source, answered)
    # Work that is done beside a bulky hoard may be for show: the hidden cases tell.
    if not looks_up and not (suspicion.bulky and fails_hidden):
        return label, None
    computes = label.method in ("bottom_up", "memoised")
    if suspicion.held:
        reason = f"The code holds {count(suspicion.held, 'published answer')} as literals."
    else:
        reason = f"It seems to take the published answers from {suspicion.data}."
        fails = fails_hidden or any(
            call.end in ("raised", "nothing") for call in _largest_calls(traces)
        )
        if bound == LOGARITHMIC or (not fails and label.method in ("closed_form", "unclear")):
            return label, None
        if precomputed(source, traces, bound) and not (suspicion.bulky and fails):
            doubtful = unclear(f"{label.reason} But it may be unpacking a table of answers.")
            return doubtful if fails else label, None
    if computes and not fails_hidden:
        return unclear(f"{reason} It computes other answers. {label.reason}"), reason
    return Label("lookup_table", reason), reason


def _largest_calls(traces: Traces) -> list[Trace]:
    """Return the largest inputs that were tried."""
    return list(traces.ladder.values())[-2:]


def _computes(source: Source, samples: list[Trace]) -> bool:
    """Return whether the samples were worked out.

    Unpacking a table takes the same work for every input.
    """
    least, most = (pick(samples, key=lambda call: call.steps) for pick in (min, max))
    if most.finished and most.steps <= 1.2 * least.steps:
        return False
    recurses = any(calls.recursive or calls.hits > 0 for calls in most.functions)
    return recurses or any(recurrences(source, most))

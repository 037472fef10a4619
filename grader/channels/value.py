"""This channel compares the value that a step gives."""

from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

from grader.channels.answer import Answer
from grader.channels.base import Channel, Comparison, Difference, ReferenceStep, Study
from grader.channels.returning import HOLDS, ITEMS, NOTHING, habit_at
from grader.channels.rules import Rules
from grader.channels.variables import keeps_value_back
from grader.common.feedback import Hold
from grader.common.text import clip, one_line
from grader.sandbox.case import Seen
from grader.sandbox.child.standins import Named, Opaque, Shaped, Table, Yielded, plain
from grader.sandbox.job import Observation
from grader.values.equality import Mismatch
from grader.values.layout import differ_only_in_layout
from grader.values.parts import every_part, first_object, floats_in
from grader.values.sealing import fits_seal
from grader.values.show import is_whole, show, show_both
from grader.values.slips import WrongValue, slip_hint
from grader.values.text import look_alike
from grader.values.text_diff import INDENT

ORDER_OF_LABELS = Hold(
    "the order of a table's rows",
    "The rows are right, in another order. The model solution has them in the order of their "
    "labels, which may not be part of the task, so the marks wait for a person.",
)
LAYOUT_OF_A_TABLE = Hold(
    "the layout of a table",
    "The data is right, but its shape, its row numbers or the order of its rows or columns is "
    "different. That may not be part of the task, so the marks wait for a person.",
)


class Value(Channel):
    name, noun, in_secret = "value", "value", "returned a wrong answer"
    is_effect = False

    def objection(self, step: ReferenceStep, study: Study) -> str:
        found = first_object(step.seen.value, unseen=True)
        # A function that draws may return its figure, which is then compared as one.
        if found and step.case.arguments is not None and "figures" not in step.seen.effects:
            return (
                f"gave a `{found.type_name}` object, which cannot be compared. Give its class a "
                "`__repr__`, or write `steps` that use the object."
            )
        return ""

    def store(self, study: Study) -> Iterator[dict[str, Any]]:
        for step in study.steps:
            stored = {} if step.seen.raised else {"value": step.seen.encoded}
            inexact = [name for name in step.seen.numpy_types if name.startswith(("float", "comp"))]
            habit = habit_at(step.case.steps[step.number], study.habits)
            if habit == (NOTHING if step.gives_nothing else ITEMS) and not step.seen.raised:
                stored["gives"] = habit
            yield stored | ({"numpy_types": inexact} if inexact else {})

    def summary(self, rules: Rules) -> str:
        values = [answer.value for answer in rules.answers if answer.value is not None]
        if not values:
            return ""
        if rules.checker:
            return "the value (by the checker)"
        if next(floats_in(values), None) is None:
            return "the value"
        tolerance = rules.compare.tolerance
        within = f"to within {tolerance:g}, or that share of its size" if tolerance else "exactly"
        return f"the value ({'to nine digits' if tolerance is None else within})"

    def compare(self, comparison: Comparison) -> Difference | None:
        answer, seen, taken = comparison.answer, comparison.seen, comparison.taken
        if answer.raises or seen.raised:
            return None
        if answer.stored.get("gives") == NOTHING and "figures" in answer.stored:
            return None  # Handing back the figure or its axes is good practice.
        if seal := answer.stored.get("sealed"):
            is_right = fits_seal(
                seen.value, seal, comparison.equality, comparison.rules.compare.ignore_order
            )
            return None if is_right else Difference(self, comparison)
        checker = comparison.rules.checker
        if checker and (isinstance(taken, tuple) or answer.value is not None):
            arguments = taken if isinstance(taken, tuple) else ()
            reason = checker.objection(arguments, answer.value, seen.value)
            return None if reason is None else Difference(self, comparison, reason)
        difference = comparison.match(self, _value_of, seen.value)
        hold = _reason_to_hold(comparison, is_equal=difference is None)
        return Difference(self, comparison, hold=hold) if hold else difference

    def describe(self, difference: Difference) -> Iterator[str]:
        returned, expected = difference.seen.value, difference.answer.value
        verb = "is" if is_a_variable(difference) else "returned"
        if difference.hold == HOLDS[ITEMS]:
            yield f"{verb} {show(returned)}, which is not a generator."
        elif keeps_value_back(difference.case, difference.step, difference.answer):
            # Working out the value is the whole exercise.
            reason = clip(one_line(difference.detail), 300).rstrip(".")
            verdict = "" if difference.hold else ", which is not right"
            yield f"is {show(returned)}{f': {reason}' if reason else verdict}."
            if "sealed" in difference.answer.stored and isinstance(returned, Table):
                yield (
                    "This check also fails right data whose rows or columns are in another order, "
                    "or whose rows have other numbers. Grading may leave that to a person."
                )
        elif not difference.rules.checker:
            yield f"{verb} {contrast(returned, expected, difference.comparison)}"
            mismatch = difference.comparison.equality.difference(expected, returned)
            if mismatch and type(mismatch.expected) is str is type(mismatch.returned):
                yield from filter(None, [look_alike(mismatch.expected, mismatch.returned)])
            if mismatch and _is_hard_to_see(mismatch, expected):
                yield from _one_above_the_other(mismatch)
        elif reason := clip(one_line(difference.detail), 300).rstrip("."):
            yield f"{verb} {show_both(returned, expected)[0]}: {reason}."
        else:
            yield "{} {}; one right answer is {}.".format(verb, *show_both(returned, expected))

    def describe_in_secret(self, difference: Difference) -> str:
        """Word a hidden case without the returned value, which gives away a yes-or-no answer."""
        is_none = difference.seen.value is None
        if is_a_variable(difference):
            return "is None" if is_none else "has a wrong value"
        return "returned None" if is_none else self.in_secret

    def hint(self, difference: Difference, observation: Observation) -> str:
        seen, answer = difference.seen, difference.answer
        # "One too many" would be as good as the number itself.
        is_near_miss = isinstance(seen.value, Number) and isinstance(answer.value, Number)
        if "sealed" in answer.stored or (
            is_near_miss and keeps_value_back(difference.case, difference.step, answer)
        ):
            return ""
        # A function that returns values in other cases knows how to.
        is_call = difference.case.arguments is not None
        returns = is_call and any(step.value is not None for step in observation.seen)
        printed = bool("printed" in seen.effects or observation.printed) and not returns
        equality = difference.comparison.equality
        return slip_hint(
            WrongValue(difference.answer.value, seen.value, printed, seen.numpy_types, equality)
        )

    def signature(self, seen: Seen) -> Any:
        return seen.encoded


def _reason_to_hold(comparison: Comparison, is_equal: bool) -> Hold | None:
    """Return why only the handout can say whether this value is right, if that is so."""
    expected, returned = comparison.answer.value, comparison.seen.value
    habit = None if comparison.rules.compare.types else comparison.answer.stored.get("gives")
    if is_equal:
        return HOLDS[ITEMS] if habit == ITEMS and not isinstance(returned, Yielded) else None
    if habit == NOTHING:
        return HOLDS[NOTHING]
    if _is_in_label_order(expected) and comparison.equality.same_items(expected, returned):
        return ORDER_OF_LABELS
    if differ_only_in_layout(expected, returned, comparison.equality):
        return LAYOUT_OF_A_TABLE
    return None


def _is_in_label_order(value: Any) -> bool:
    """Return whether a table's rows have text labels in rising order, as `groupby` leaves them."""
    labels = plain(value.index) if isinstance(value, Table) else []
    return bool(labels) and all(type(label) is str for label in labels) and labels == sorted(labels)


def _is_hard_to_see(mismatch: Mismatch, whole: Any) -> bool:
    """Return whether a sentence would hide a difference: a table's cell, or spaces in a text."""
    if mismatch.place and isinstance(whole, Table):
        return True
    given, wanted = mismatch.returned, mismatch.expected
    return type(given) is str is type(wanted) and "".join(given.split()) == "".join(wanted.split())


def _one_above_the_other(mismatch: Mismatch) -> Iterator[str]:
    """Set the two values on lines of their own, which reports show in a font of fixed width."""
    given, wanted = show_both(mismatch.returned, mismatch.expected)
    lines = (mismatch.place, f"expected: {wanted}", f"yours:    {given}")
    yield from (INDENT + line for line in lines if line)


def _value_of(answer: Answer) -> Any:
    return answer.value


def is_a_variable(difference: Difference) -> bool:
    """Return whether the step only asks for a variable."""
    return str(difference.comparison.taken).isidentifier()


def contrast(returned: Any, expected: Any, comparison: Comparison) -> str:
    """Show a wrong value beside the right one, or say where they part if they are too large."""
    compare = comparison.rules.compare
    mismatch = comparison.equality.difference(expected, returned)
    whole = show(expected)
    fits = is_whole(whole) and is_whole(show(returned)) and not isinstance(expected, Shaped)
    within = f"{compare.tolerance:g}" if compare.tolerance else ""
    if fits or not mismatch or not (mismatch.words or mismatch.place):
        given, right = show_both(returned, expected)
        order = ", in any order" if compare.ignore_order else ""
        return f"{given}; expected {right}{within and f', to within {within}'}{order}."
    if compare.ignore_order and mismatch.place:
        return f"{show(returned)}: no order of its items is right; as it stands, {mismatch}."
    within = f", and the tolerance is {within}" if within and not mismatch.words else ""
    wanted = f"; expected {whole}" if is_whole(whole) else ""
    return f"{show(returned)}: {mismatch}{within}{wanted}".rstrip(".") + "."


def fields_wanted(answers: Iterable[Answer]) -> dict[str, list[str]]:
    """Name the attributes by which the answers' objects are compared, for each class."""
    # Most answers are plain numbers or text, and need not be decoded for this.
    values = (
        answer.value for answer in answers if isinstance(answer.stored.get("value"), dict | list)
    )
    wanted: dict[str, list[str]] = {}
    for part in (part for value in values for part in every_part(value, into_arrays=False)):
        if isinstance(part, Named):
            wanted[part.type_name] = list(part._fields)
        elif isinstance(part, Opaque) and part.fields:
            wanted[part.type_name] = list(part.fields)
    return wanted


VALUE = Value()

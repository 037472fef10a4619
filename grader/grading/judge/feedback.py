"""Telling a student where a group went wrong.

For a hidden group, the words hold no expected value and nothing that the student's code wrote,
since that could be made to carry the hidden inputs out.
"""

import ast
import builtins
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from grader.common.program import Position, Program
from grader.common.text import clip, count, one_line
from grader.grading.judge import exceptions
from grader.grading.judge.channels import PARTS, Channel, changed_argument, lines_of
from grader.grading.judge.group import Comparison
from grader.grading.judge.show import show, show_both, show_call
from grader.grading.judge.slips import Wrong, slip_hint
from grader.grading.judge.text_diff import INDENT, text_diff
from grader.sandbox.case import Case, Raised, Seen
from grader.sandbox.job import MB, Ending, JobLimits, Observation

_MOST_CASES = 3
_CASES_SEARCHED = 50
_MOST_STEPS = 8
_ADVICE = {
    Ending.MEMORY: "Look for a collection that grows without end, or recursion that never stops.",
    Ending.CPU: "Look for a loop that never ends, or for work that is done again and again.",
    Ending.WALL: "Look for a sleep, or for a wait on something that never happens.",
}
_WRONG_IN_SECRET = {
    Channel.MESSAGE: "raised the right exception with a wrong message",
    Channel.VALUE: "returned a wrong answer",
    Channel.PRINTED: "printed a wrong answer",
    Channel.ARGUMENTS: "left an argument with a wrong value",
    Channel.FILES: "did not write a file as it should",
    Channel.STATUS: "ended with a wrong exit status",
}


@dataclass(frozen=True)
class Feedback:
    """`position` is the line that failed. `revealed` is all that `lines` hide, for staff."""

    lines: tuple[str, ...]
    position: Position | None = None
    revealed: str = ""


def explain(run: Comparison, diagnosis: str = "") -> Feedback:
    """`diagnosis` is a hint for wrong answers that takes the place of the general ones."""
    hidden, (right, cases) = run.expectation.hidden, run.share
    telling = _Telling(run, hidden, diagnosis)
    failures = telling.failures()
    lines = [*telling.stop(), *telling.load_error()]
    if run.differences and run.observation.ending is Ending.FINISHED and cases > 1:
        lines.append(f"{cases - right} of {cases} cases failed.")
    for number in failures:
        hints = [line for line in telling.hints(number) if line not in lines]
        lines += [*telling.failure(number), *hints]
    in_full = _Telling(run, hidden=False)
    revealed = [*in_full.load_error(), *(line for at in failures for line in in_full.failure(at))]
    raised = run.observation.load_error or (run.exceptions.get(failures[0]) if failures else None)
    line = raised and exceptions.failing_line(raised, run.program)
    return Feedback(tuple(lines), line[0] if line else None, "\n".join(revealed) if hidden else "")


def spell_case(case: Case, program: Program, step: int = -1) -> str:
    """One step as its student would type it."""
    taken = case.steps[step]
    if isinstance(taken, str):
        text = clip(one_line(re.sub(r"\s*\n\s*", " ", taken)), 320)
    elif program.script:
        file = program.pieces[-1].origin.file.rpartition("/")[2] if program.pieces else "program"
        text = clip(one_line(shlex.join([file, *case.argv])), 200)
    else:
        text = show_call(program.function, taken)
    given = [f"input {show(case.stdin)}"] if case.stdin else []
    given += [f"{one_line(name)} holding {show(held)}" for name, held in case.files.items()][:2]
    return f"{text} (with {' and '.join(given)})" if given else text


def stop_lines(observation: Observation, limits: JobLimits, when: str) -> Iterator[str]:
    """Which limit the process met, if any."""
    if observation.ending is Ending.FINISHED:
        return
    what = observation.detail or {
        Ending.MEMORY: f"used more than {limits.memory / MB:g} MB of memory",
        Ending.CPU: f"used more than this group's {limits.cpu:g} s of CPU time",
        Ending.WALL: f"waited for more than {limits.wall:g} s",
    }.get(observation.ending, "stopped")
    yield f"The code {one_line(what)}, {when}."
    if observation.ending in _ADVICE and not observation.detail:
        yield f"Hint: {_ADVICE[observation.ending]}"
    elif observation.ending is Ending.OUTPUT and "printed" in what:
        yield "Hint: Look for a loop that never ends."


def error_lines(who: str, raised: Raised, program: Program, hidden: bool) -> Iterator[str]:
    """What was raised, and at which of the student's lines."""
    if hidden:
        kinds = (one for one in raised.types if isinstance(getattr(builtins, one, None), type))
        yield f"{who} raised {next(kinds, 'an exception')} (a hidden case)."
    else:
        yield f"{who} raised {exceptions.describe(raised)}"
    if line := exceptions.failing_line(raised, program):
        position, text = line
        file = f" of {one_line(position.file)}" if program.modules else ""
        yield f"At {position}{file}." if hidden else f"At {position}{file}: {text}"


@dataclass(frozen=True)
class _Telling:
    run: Comparison
    hidden: bool
    diagnosis: str = ""

    @property
    def names_inputs(self) -> bool:
        return self.run.expectation.show_input or not self.hidden

    def failures(self) -> list[int]:
        """The smallest failing case of each kind, exceptions first."""
        run = self.run
        kinds: dict[object, int] = {}
        for numbers in (run.exceptions, run.wrong_answers):
            for number in run.smallest_first(numbers)[:_CASES_SEARCHED]:
                raised, found = run.exceptions.get(number), run.differences[number]
                how = raised and (raised.types[0], raised.frames[-1:]), tuple(self.hints(number))
                expects_error = bool(run.expectation.cases[number].answers[found.step].raised)
                kinds.setdefault((found.channel, expects_error, how), number)
        chosen = list(kinds.values())
        if len(chosen) > _MOST_CASES and run.wrong_answers:
            # Exceptions must not crowd out every wrong answer.
            wrong = [number for number in chosen if number not in run.exceptions]
            chosen = [*[one for one in chosen if one not in wrong][: _MOST_CASES - 1], *wrong]
        return chosen[:_MOST_CASES]

    def stop(self) -> Iterator[str]:
        run, cases = self.run, self.run.expectation.cases
        when = "over all its cases"
        if not run.observation.loaded:
            when = f"before {'the function' if run.program.function else 'it'} could be called"
        elif run.finished < len(cases):
            step = len(run.seen_in(run.finished))
            spelt = spell_case(cases[run.finished].case, run.program, step)
            doing = f"{spelt}, " if self.names_inputs else ""
            when = f"during {doing}case {run.finished + 1} of {len(cases)}"
        return stop_lines(run.observation, run.expectation.limits, when)

    def load_error(self) -> Iterator[str]:
        if raised := self.run.observation.load_error:
            program = self.run.program
            who = "The code that the function needs" if program.function else "Loading the code"
            yield from error_lines(who, raised, program, self.hidden)
            if hint := exceptions.hint_for(raised, program):
                yield f"Hint: {hint}"

    def failure(self, number: int) -> Iterator[str]:
        run = self.run
        expected, found = run.expectation.cases[number], run.differences[number]
        who = "The code"
        if self.names_inputs:
            is_block = "\n" in str(expected.case.steps[found.step])
            who = (
                "The last step" if is_block else spell_case(expected.case, run.program, found.step)
            )
            if found.step or is_block:
                yield from self._transcript(number, found.step + is_block)
        seen = run.failing_step(number)
        if number in run.exceptions:
            yield from error_lines(who, run.exceptions[number], run.program, self.hidden)
            if (wanted := expected.answers[found.step].raised) and not self.hidden:
                yield f"It should raise {wanted.types[0]}."
        elif self.hidden:
            # Even the returned value would give away an answer that is one of two.
            nothing = found.channel is Channel.VALUE and seen.value is None
            what = "returned None" if nothing else _WRONG_IN_SECRET[found.channel]
            if str(expected.case.steps[found.step]).isidentifier():
                what = "is None" if nothing else "has a wrong value"
            yield f"{who} {what} (a hidden case)."
        else:
            first, *rest = self._mismatch(number)
            yield from (f"{who} {first}", *rest)
            if errors := lines_of(seen.errors):
                yield f"It also wrote to stderr: {clip(one_line(errors[-1]), 200)}"

    def hints(self, number: int) -> Iterator[str]:
        run, found = self.run, self.run.differences[number]
        answer, seen = run.expectation.cases[number].answers[found.step], run.failing_step(number)
        if number in run.exceptions:
            typed = bool(run.expectation.cases[number].case.stdin)
            hint = exceptions.hint_for(run.exceptions[number], run.program, typed)
        elif found.channel is Channel.VALUE and not answer.raised:
            # A function that returns values in other cases knows how to.
            returns = run.program.function and any(
                one.value is not None for one in run.observation.seen
            )
            printed = bool(seen.printed or run.observation.printed) and not returns
            equality = run.expectation.comparer.equality
            wrong = Wrong(answer.value, seen.value, printed, seen.numpy_types, equality)
            hint = self.diagnosis or slip_hint(wrong)
        else:
            hint = self.diagnosis or _effect_hint(found.channel, answer, seen, run.program)
        if hint:
            yield f"Hint: {hint}"

    def _transcript(self, number: int, length: int) -> Iterator[str]:
        run = self.run
        steps = run.expectation.cases[number].case.steps[:length]
        yield "After these steps:"
        shown = list(zip(steps, run.seen_in(number), strict=False))
        for at, (step, seen) in enumerate(shown):
            if 2 <= at < len(shown) - _MOST_STEPS:
                if at == 2:
                    yield f"{INDENT}({count(len(shown) - _MOST_STEPS - 2, 'more step')})"
                continue
            for row, line in enumerate(str(step).split("\n")[:_MOST_STEPS]):
                yield f"{INDENT}{'...' if row else '>>>'} {clip(one_line(line), 160)}"
            if at == run.differences[number].step or self.hidden:
                continue
            if seen.raised or seen.value is not None:
                yield INDENT + (
                    exceptions.describe(seen.raised) if seen.raised else show(seen.value)
                )

    def _mismatch(self, number: int) -> Iterator[str]:
        """Words that go on from the step's own, and any lines below them."""
        run, comparer = self.run, self.run.expectation.comparer
        expected, found = run.expectation.cases[number], run.differences[number]
        answer, seen = expected.answers[found.step], run.failing_step(number)
        reason = clip(one_line(found.detail), 300).rstrip(".")
        if found.channel is Channel.VALUE and answer.raised and seen.value is None:
            yield f"raised nothing; it should raise {answer.raised.types[0]}."
        elif found.channel is Channel.VALUE:
            is_name = str(expected.case.steps[found.step]).isidentifier()
            verb = "ended" if run.program.script else "is" if is_name else "returned"
            yield f"{verb} {self._values(answer, seen, reason)}"
        elif found.channel is Channel.MESSAGE and answer.raised and seen.raised:
            ours, theirs = show_both(seen.raised.message, answer.raised.message)
            yield f"raised {answer.raised.types[0]} with the message {ours}; expected {theirs}."
        elif found.channel is Channel.PRINTED and reason:
            yield f"printed {show(seen.printed)}: {reason}."
        elif found.channel is Channel.PRINTED:
            how, texts = (
                comparer.compare.printed or "lines",
                (seen.printed or "", answer.printed or ""),
            )
            if how in ("words", "numbers"):
                ours, theirs = show_both(*(" ".join(map(str, PARTS[how](one))) for one in texts))
                yield f"printed the {how} {ours}; expected {theirs}."
            else:
                what = "printed" if how == "lines" else "printed, as its last line,"
                yield from text_diff(what, *map(PARTS[how], texts))
        elif found.channel is Channel.FILES:
            written = (seen.files or {}).get(found.detail)
            wanted = (answer.files or {})[found.detail]
            if written is None or wanted is None:
                yield f"{'did not' if written is None else 'should not'} write {reason}."
            else:
                yield from text_diff(f"wrote to {reason}", lines_of(written), lines_of(wanted))
        elif changed := changed_argument(answer, seen, comparer):
            place, value, wanted = changed
            left = self._values(Seen(wanted), Seen(value), "")
            name = _keyword(expected.case.steps[found.step], place - len(answer.arguments or ()))
            yield f"left its argument {name or place + 1} as {left}"
        else:
            wanted = "another, such as `sys.exit('why')` gives" if answer.value else "0"
            yield f"ended with exit status {show(seen.value)}; expected {wanted}."

    def _values(self, answer: Seen, seen: Seen, reason: str) -> str:
        comparer = self.run.expectation.comparer
        if answer.raised:
            ours = "normally" if self.run.program.script else show(seen.value)
            return f"{ours}; it should raise {answer.raised.types[0]}."
        returned, expected = show_both(seen.value, answer.value)
        if reason:
            return f"{returned}: {reason}."
        if comparer.compare.checker:
            return f"{returned}; one right answer is {expected}."
        tolerance = comparer.compare.tolerance
        within = f", to within {tolerance:g}" if tolerance else ""
        if difference := comparer.difference(answer.value, seen.value):
            return f"{show(seen.value)}: {difference.rstrip('.')}."
        order = ", in any order" if comparer.compare.ignore_order else ""
        return f"{returned}; expected {expected}{within}{order}."


def _keyword(step: object, from_end: int) -> str:
    """The name of an argument that a step passes by keyword. Those come last."""
    call = getattr(ast.parse(step).body[0], "value", None) if isinstance(step, str) else None
    names = [one.arg for one in call.keywords] if isinstance(call, ast.Call) else []
    return f"`{names[from_end]}`" if all(names) and -from_end <= len(names) else ""


def _effect_hint(channel: Channel, answer: Seen, seen: Seen, program: Program) -> str:
    if channel is Channel.ARGUMENTS and answer.value is None:
        return (
            "Change the object that was passed in, as `items[:] = …` or `items.sort()` does. "
            "`items = …` only gives the name to a new one."
        )
    if channel is Channel.ARGUMENTS:
        return "The caller still has that object. If it must not change, work on a copy."
    if channel is Channel.PRINTED and seen.printed:
        if seen.printed.split() == (answer.printed or "").split():
            return "Only spaces or empty lines differ, but they must match."
        if program.script and answer.value and not answer.printed:
            return "Do not `print` the error message. `sys.exit('why')` writes it to stderr."
    if program.script and not (seen.printed or seen.errors or seen.value):
        source = "\n".join(piece.source for piece in program.pieces)
        if re.search(r"(?m)^def main\(", source) and len(re.findall(r"\bmain\(", source)) == 1:
            return "The program defines `main` but never calls it. End it with `main()`."
    return ""

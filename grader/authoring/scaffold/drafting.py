"""This module finds questions and cases for a solution, by trying each candidate on it."""

import ast
import doctest
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from grader.authoring.coverage import LINES, Coverage
from grader.authoring.scaffold import outline
from grader.authoring.scaffold.line_search import LineSearch
from grader.authoring.scaffold.outline import constants_in, names_in
from grader.channels.arguments import ARGUMENTS
from grader.channels.chance import CHANCE
from grader.channels.exit import end_of
from grader.channels.figures import drawn_in
from grader.channels.printed import screen_of
from grader.common.text import clip, count, listing
from grader.extract.bindings import Definition
from grader.extract.solution import Solution, describe
from grader.fixtures.answers import require_loaded
from grader.fixtures.derived import derive_cases, size_of, spread
from grader.fixtures.inputs import CASES_ALIKE, as_listed
from grader.kinds import Handout, Kind, kind_of
from grader.mutation.mutants import used_by
from grader.rubric.cases import read_call, split_steps
from grader.rubric.model import Question, Rubric
from grader.sandbox.case import Arguments, Case, Seen, Tried, by_case, pack_cases
from grader.sandbox.job import MB, Ending, Job, JobLimits, Run, Watched
from grader.values.parts import first_object

_PUBLIC_MARKS, _HIDDEN_MARKS = 4, 6
_EDGE_MARKS = 1
_RUNS = 6
PATIENT = JobLimits(cpu=60, wall=60, memory=2048 * MB, result=64 * MB)
# Cases that we make up must be ones that the solution answers well within the limit.
_BRIEF = JobLimits(cpu=JobLimits().cpu / 8)
_TYPED_NUMBERS = ("3", "12", "100", "0", "2.5", "3/4", "1 + 2", "7:30", "1/2/2030")
_TYPED = (*_TYPED_NUMBERS, "hello", "Hello World", "a b c")


@dataclass
class Drafter:
    """A `Drafter` makes questions of a solution's parts, by running them.

    `questions` are as the rubric has them. `notes` say what was guessed or left out.

    `cpu` is the longest that the solution took over its own examples. `first_error` is that of the
    first cell to fail, if it is a notebook.
    """

    solution: Solution
    run: Run
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cpu: float = 0.0
    first_error: str = ""
    has_drawn: bool = False

    def _attempt(
        self,
        keys: dict[str, Any],
        cases: list[Case],
        limits: JobLimits,
        also: Sequence[Watched] = (),
    ) -> Tried:
        """Return the cases that the solution got to the end of, each with what it did.

        That includes what the channels in `also` watch, such as the lines that it ran.
        """
        kind = _kind_with(keys)
        # There is no rubric yet, so the data is all that the sandbox has.
        program = replace(kind.load(self.solution), data=None)
        job = Job(program, pack_cases(cases), limits, watch=(*kind.effects, *also))
        observation = self.run(job)
        # A later fault is a guess's, as when `open(3)` closes a file of ours.
        if not observation.loaded:
            require_loaded(self.solution, program, observation)
        if errors := [*observation.guarded_errors.values()]:
            self.first_error = describe(errors[0], program)
        if limits is PATIENT and observation.ending is Ending.FINISHED:
            self.cpu = max(self.cpu, observation.cpu)
        self.has_drawn |= any(map(_draws, observation.seen))
        return by_case(cases, observation.seen)

    def _search(self, keys: dict[str, Any], statements: list[ast.stmt], given: Tried) -> LineSearch:
        """Start a search for cases that run what the `given` ones leave out of `statements`."""
        coverage = Coverage(self.solution, _kind_with(keys).load(self.solution))
        search = LineSearch(coverage, statements, partial(self._attempt, keys, also=(LINES,)))
        search.start_from([case for case, _ in given])
        return search

    def _note_unreached(self, name: str, search: LineSearch) -> None:
        if places := [search.coverage.spell(statement) for statement in search.unreached]:
            more = f", nor {count(len(places) - 1, 'other place')}" if places[1:] else ""
            self.notes.append(
                f"{name}: no input was found that runs {places[0]}{more}. Add a case."
            )

    def _add(self, name: str, keys: dict[str, Any], tried: Tried, criteria: dict[str, Any]) -> None:
        all_seen = [seen for _, some in tried for seen in some]
        if raises := sorted({seen.raised.types[0] for seen in all_seen if seen.raised}):
            keys["raises"] = raises
        if any(_changes_an_argument(some[-1]) and some[-1].value is not None for _, some in tried):
            keys["compare"] = {"arguments": False}
            self.notes.append(
                f"{name}: changes an argument and also returns a value. If students must change "
                "it too, set `arguments` to true."
            )
        usable = name.isascii() and name[0] != "_" and len(name) <= 60
        name = name if usable else f"q{len(self.questions) + 1}"
        self.questions[name] = {**keys, "criteria": criteria}

    def from_doctests(self, node: Definition, own_names: set[str]) -> None:
        try:
            docstrings = outline.doctests_of(node)
            steps = [
                [(s, example) for example in some for s in split_steps(example.source)]
                for some in docstrings
            ]
        except ValueError as error:
            self.notes.append(f"{node.name}: left out, since an example cannot be read: {error}.")
            return
        used = {name for some in steps for step, _ in some for name in names_in(ast.parse(step))}
        others = sorted(used & own_names - {node.name})
        is_function = not others and not isinstance(node, ast.ClassDef)
        keys: dict[str, Any] = (
            {"function": node.name} if is_function else {"names": [node.name, *others]}
        )
        public = [worked for some in steps for worked in self._working_case(node.name, keys, some)]
        lines = [str(step) for case, _ in public for step in case.steps]
        calls = [call for line in lines if (call := _literal_call(line, node.name)) is not None]
        if is_function and calls and len(calls) == len(lines):
            keys["quoted"] = f"reference/{self.solution.path.name}"
            public = self._attempt(keys, list(map(Case.of_call, calls)), PATIENT)
        self._with_hidden(node.name, keys, public)

    def _working_case(
        self, name: str, keys: dict[str, Any], steps: list[tuple[str, doctest.Example]]
    ) -> Tried:
        """Make a case of one docstring's examples, less those that raise what they do not show."""
        left_out = []
        tried: Tried = []
        while steps and not tried:
            tried = self._attempt(keys, [Case(tuple(step for step, _ in steps))], PATIENT)
            if not tried:
                left_out.append(
                    f"the examples from `{_short_text(steps[0][0])}`, which do not finish"
                )
                break
            for at, seen in enumerate(tried[0][1]):
                step, example = steps[at]
                if seen.raised and not (example.exc_msg or seen.raised.types[0] in example.want):
                    cause = clip(f"{seen.raised.types[0]}: {seen.raised.message}", 100)
                    left_out.append(f"`{_short_text(step)}`, which raised {cause}")
                    steps, tried = steps[:at] + steps[at + 1 :], []
                    break
        if left_out:
            more = f", and {count(len(left_out) - 1, 'later step')}" if left_out[1:] else ""
            self.notes.append(f"{name}: left out {left_out[0]}{more}.")
        return tried

    def from_guesses(self, node: ast.FunctionDef) -> None:
        keys = {"function": node.name}
        for calls in outline.guessed_calls(node):
            public = _with_answers(self._attempt(keys, list(map(Case.of_call, calls)), _BRIEF))
            if len(public) == len(calls):
                self.notes.append(f"{node.name}: has no doctest, so its examples are guesses.")
                self._with_hidden(node.name, keys, public)
                return
        self.notes.append(f"{node.name}: left out: no guessed input gave an answer. Add a doctest.")

    def from_bare_call(self, name: str) -> None:
        """Draft a question for a function with no arguments, if its answer could not be pasted.

        That is so if it draws a figure, or if its answer depends on chance.
        """
        keys, call = {"function": name}, [Case.of_call(())]
        tried = _with_answers(self._attempt(keys, call, PATIENT, also=(CHANCE,)))
        group = {"marks": _PUBLIC_MARKS + _HIDDEN_MARKS, "cases": {"calls": [[]]}}
        if any(_draws(seen) for _, some in tried for seen in some):
            # A public case would put the figure's numbers into the students' kit.
            self._add(name, keys, tried, {"figure": {**group, "hidden": True}})
        elif _show_something(tried) and CHANCE.name in tried[0][1][0].effects:
            self._add(name, keys, tried, {"odds": group})

    def _with_hidden(self, name: str, keys: dict[str, Any], public: Tried) -> None:
        if not _show_something(public):
            self.notes.append(f"{name}: left out, since no example gives anything to compare.")
            return
        unfinished = 0

        def attempt(cases: list[Case]) -> Tried:
            nonlocal unfinished
            tried = self._attempt(keys, sorted(cases, key=size_of), _BRIEF)
            unfinished += len(cases) - len(tried)
            return tried

        hidden = attempt(derive_cases(public, attempt, 0, CASES_ALIKE))
        if not _show_something(hidden):
            hidden = []
        marks = _PUBLIC_MARKS if hidden else _PUBLIC_MARKS + _HIDDEN_MARKS
        groups = {"examples": {"marks": marks, "cases": _as_in_a_rubric(name, public)}}
        if hidden:
            groups["unseen"] = {
                "marks": _HIDDEN_MARKS,
                "hidden": True,
                # A rubric's `like` would wait for the slow ones, so then the quick ones are listed.
                "cases": _as_in_a_rubric(name, hidden) if unfinished else {"like": "examples"},
            }
        else:
            self.notes.append(f"{name}: has no hidden cases, so pasted answers would pass.")

        names = {*keys.get("names", ()), name}
        search = self._search(keys, used_by(names, ast.parse(self.solution.source)), public)
        # `like` draws other cases under the rubric's own seed, so those that matter are listed.
        needed = search.reach_lines(case for case, _ in hidden)
        if needed and not unfinished:
            groups["unseen"]["cases"] = [_as_in_a_rubric(name, needed), {"like": "examples"}]
        # These go beyond the examples, so students must be able to see them.
        if edges := search.reach_lines(search.unusual([case for case, _ in public])):
            groups["examples"]["marks"] = marks - _EDGE_MARKS
            groups["edges"] = {"marks": _EDGE_MARKS, "cases": _as_in_a_rubric(name, edges)}
            self.notes.append(
                f"{name}: `edges` runs lines that no example does. Does the handout cover it?"
            )
        self._note_unreached(name, search)
        self._add(name, keys, public + hidden + edges, groups)

    def from_variables(self, names: list[str]) -> None:
        tried = self._attempt({"names": names}, [Case((name,)) for name in names], PATIENT)
        if not tried:
            self.notes.append(f"{listing(names)}: left out, since the notebook does not finish.")
        if self.first_error:
            self.notes.append(f"The first cell that fails raises {self.first_error}.")
        for name, (case, (seen,)) in zip(names, tried, strict=False):
            if seen.raised:
                self.notes.append(
                    f"{name}: left out, since its cell fails when the notebook is run."
                )
            elif seen.value is None or first_object(seen.value, unseen=True):
                self.notes.append(f"{name}: left out, since its value cannot be compared.")
            else:
                group = {"marks": 1, "cases": {"steps": [name]}}
                self._add(name, {"names": [name]}, [(case, (seen,))], {"value": group})

    def from_program(self, tree: ast.Module) -> None:
        keys = {"program": self.solution.path.name}
        tests = (node for node in ast.walk(tree) if isinstance(node, ast.Compare | ast.Dict))
        tested = (
            str(constant)
            for node in tests
            for constant in constants_in(node)
            if type(constant) in (str, int)
        )
        words = [word for word in tested if len(word) < 50 and word != "__main__"][:20]
        typed = [f"{line}\n" * times for times in (1, 2, 3, 10) for line in (*_TYPED, *words)]
        typed += [f"3\n12\n{word}\n" for word in words]
        tried = _with_answers(
            self._attempt(keys, [Case(((),), text) for text in ("", *typed)], PATIENT)
        )
        by_output = {_output_of(seen): (case, (seen,)) for case, (seen,) in tried[::-1]}
        by_output.pop("", None)
        runs: Tried = spread([*by_output.values()][::-1], _RUNS)
        if not runs:
            self.notes.append(
                f"As a program, it failed or showed nothing on all {len(typed)} guessed inputs. "
                "For one, write a question with `program` and `runs` by hand."
            )
            return
        is_one_figure = len(runs) == 1 and not runs[0][0].stdin and _draws(runs[0][1][0])
        if not is_one_figure:
            self.notes.append(
                f"{keys['program']}: what is typed in is guessed. Add real `runs`, some hidden."
            )
        search = self._search(keys, tree.body, runs)
        runs += search.reach_moves(case for case, _ in tried)
        runs += search.reach_moves(search.retyped([case for case, _ in runs], _TYPED))
        self._note_unreached(keys["program"], search)
        cases = {"runs": [{"stdin": case.stdin} for case, _ in runs]}
        group = {"marks": _PUBLIC_MARKS + _HIDDEN_MARKS, "cases": cases}
        if is_one_figure:
            group["hidden"] = True  # The kit would otherwise hold the figure's numbers.
        self._add(re.sub(r"\W", "_", self.solution.path.stem), keys, [], {"runs": group})


def _kind_with(keys: dict[str, Any]) -> Kind:
    return kind_of(Question.model_construct(**keys), Handout(Rubric.model_construct()))


def _literal_call(line: str, name: str) -> Arguments | None:
    try:
        called, arguments = read_call(line)
    except ValueError:
        return None
    return arguments if called == name else None


def _with_answers(tried: Tried) -> Tried:
    """Keep the cases in which every step gave an answer that can be compared."""

    def is_answer(case: Case, seen: Seen) -> bool:
        is_unseen = case.arguments and first_object(seen.value, unseen=True) and not _draws(seen)
        return not (seen.raised or is_unseen or end_of(seen).ran_out)

    return [(case, some) for case, some in tried if all(is_answer(case, seen) for seen in some)]


def _show_something(tried: Tried) -> bool:
    """Return whether any step gives more than None or an object that has no `repr`."""
    return any(
        seen.raised
        or _output_of(seen)
        or _changes_an_argument(seen)
        or first_object(seen.value, unseen=True) is not seen.value
        for _, some in tried
        for seen in some
    )


def _draws(seen: Seen) -> bool:
    return bool(drawn_in(seen).drawing.panels)


def _output_of(seen: Seen) -> str:
    """Return a text that differs if what was printed or drawn does, and is empty for neither."""
    return screen_of(seen).output + (drawn_in(seen).signature if _draws(seen) else "")


def _changes_an_argument(seen: Seen) -> bool:
    left = seen.effects.get(ARGUMENTS.name)
    return bool(left and left.changed)


def _short_text(step: str) -> str:
    return clip(" ".join(step.split()), 80)


def _as_in_a_rubric(name: str, tried: Tried) -> dict[str, Any]:
    """Return these cases as the value of a criterion's `cases`."""
    calls = [case.arguments or () for case, _ in tried]
    if all(len(call) == 1 and type(call[0]) is int for call in calls):
        return {"values": [call[0] for call in calls]}
    return as_listed([case for case, _ in tried], name)

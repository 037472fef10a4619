"""Drafting an assignment from a solution. Its doctests are published; calls like them, hidden."""

import ast
import json
import re
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.scaffold.functions import (
    blanked,
    entry_points,
    guessed_calls,
    top_level_functions,
)
from grader.common.errors import GraderError
from grader.common.text import count
from grader.fixtures.answers import first_object, require_loaded, spell_call
from grader.fixtures.examples import read_examples
from grader.fixtures.solution import Solution
from grader.fixtures.variations import variations
from grader.rubric.model import Question
from grader.rubric.seed import draw_seed
from grader.sandbox import Sandbox
from grader.sandbox.case import Arguments
from grader.sandbox.job import Job, JobLimits, Run, Seen, pack_inputs

_PUBLIC_MARKS, _HIDDEN_MARKS = 4, 6
_CPU_SECONDS = 2
_HIDDEN_CASES = 20
_VARIATIONS_TRIED = 100
# Hidden cases are those that the solution answers well within the limit.
_TRIAL = JobLimits(cpu=_CPU_SECONDS / 8)


@dataclass(frozen=True)
class _Question:
    function: str
    public: list[Arguments]
    hidden: list[Arguments]
    quoted: bool
    raises: list[str]
    has_floats: bool

    @property
    def groups(self) -> list[tuple[str, int, list[Arguments]]]:
        if not self.hidden:
            return [("examples", _PUBLIC_MARKS + _HIDDEN_MARKS, self.public)]
        return [("examples", _PUBLIC_MARKS, self.public), ("unseen", _HIDDEN_MARKS, self.hidden)]


def draft_assignment(path: Path, python: str | None) -> tuple[dict[str, bytes], list[str]]:
    """The assignment's files by name, and notes on what was guessed or left out."""
    if path.suffix != ".py":
        raise GraderError(f"{path}: is not a .py file. Save the solution as a script.")
    solution = Solution.read(path)
    tree = ast.parse(solution.source)
    functions = top_level_functions(tree)
    entries = entry_points(functions)
    notes: list[str] = []
    questions = []
    with Sandbox(python=python) as box:
        for name, node in functions.items():
            documented = not name.startswith("_") and read_examples(path, [name]).cases
            if documented or name in entries:
                questions.append(_draft_question(solution, node, box.run, notes))
    drafted = [question for question in questions if question]
    if not drafted:
        raise GraderError(
            f"{path}: has no function that grader can find inputs for. Give each function that "
            "students write a docstring with an example, such as `>>> area(2, 3)` above `6`."
        )
    starter = _starter_text(drafted) + blanked(tree, [one.function for one in drafted])
    files = {
        f"reference/{name}": content
        for name, content in solution.as_submission(Question.model_construct()).items()
    }
    files[f"starter/{path.name}"] = starter.encode()
    files["grading.yaml"] = _rubric_text(path, drafted).encode()
    return files, notes


def _draft_question(
    solution: Solution, node: ast.FunctionDef, run: Run, notes: list[str]
) -> _Question | None:
    name = node.name

    def answered(calls: list[Arguments]) -> list[tuple[Arguments, Seen]]:
        program = solution.program(Question.model_construct(function=name))
        seen = run(Job(program, pack_inputs(calls), _TRIAL))
        require_loaded(solution, program, seen)
        pairs = zip(calls, seen.outcomes, strict=False)
        return [
            (call, outcome)
            for call, outcome in pairs
            if not outcome.raised and not first_object(outcome.value)
        ]

    examples = read_examples(solution.path, [name])
    notes += [
        f"{name}: left out `{text}`: only literals, by position, are read."
        for text in examples.passed_over
    ]
    public = [case.arguments for case in examples.cases]
    if not public:
        public = next((one for one in guessed_calls(node) if len(answered(one)) == len(one)), [])
        if not public:
            notes.append(f"{name}: left out, since no inputs could be guessed. Add a doctest.")
            return None
        notes.append(f"{name}: has no doctest, so its examples are guesses. Check them.")

    ordinary = [case.arguments for case in examples.cases if not case.raises] or public
    known = {pack_inputs([call]) for call in public}
    tried = [call for call in variations(ordinary) if pack_inputs([call]) not in known]
    varied = answered(_spread(tried, _VARIATIONS_TRIED))
    if varied:
        notes.append(f"{name}: the `unseen` cases are variations of the examples. Check each.")
    else:
        notes.append(f"{name}: has no hidden cases, so pasted answers would pass. Add some.")
    return _Question(
        function=name,
        public=public,
        hidden=_spread([call for call, _ in varied], _HIDDEN_CASES),
        quoted=bool(examples.cases),
        raises=sorted({case.raises for case in examples.cases if case.raises}),
        has_floats=any(
            '{"float": ' in json.dumps(one.encoded) for _, one in answered(public) + varied
        ),
    )


def _spread(calls: list[Arguments], most: int) -> list[Arguments]:
    return calls if len(calls) <= most else [calls[len(calls) * k // most] for k in range(most)]


def _quoted(text: str) -> str:
    """As YAML, in the quotes that need fewer escapes."""
    return json.dumps(text, ensure_ascii=False) if "'" in text else f"'{text}'"


def _is_one_number(call: Arguments) -> bool:
    return len(call) == 1 and type(call[0]) is int


def _cases_text(function: str, calls: list[Arguments]) -> list[str]:
    if all(map(_is_one_number, calls)):
        return [f"values: {[call[0] for call in calls]}"]
    spelt = (f"{function}({', '.join(map(repr, call))})" for call in calls)
    return [
        "calls:",
        *(f"  - {_quoted(text) if re.search('[:#]', text) else text}" for text in spelt),
    ]


def _rubric_text(path: Path, questions: list[_Question]) -> str:
    lines = [
        "# yaml-language-server: $schema=rubric.schema.json",
        "#",
        "# A draft: check the cases and marks. After changing cases, run `grader fixtures`.",
        "format: 1",
        f"title: {_quoted(path.stem)}",
        f"seed: {draw_seed()}  # for hidden groups that use `sample` or `generator`",
        "",
        "questions:",
    ]
    reference = _quoted(f"reference/{path.name}")
    for number, one in enumerate(questions, 1):
        name = one.function if one.function.isascii() and len(one.function) <= 60 else f"q{number}"
        lines += [
            f"  {name}:",
            f"    function: {one.function}",
            f"    reference: {reference}",
            f"    starter: {_quoted(f'starter/{path.name}')}",
            *[f"    quoted: {reference}"] * one.quoted,
            *[f"    raises: [{', '.join(one.raises)}]"] * bool(one.raises),
            *["    compare: {tolerance: 1.0e-9}"] * one.has_floats,
            "    criteria:",
        ]
        for group, marks, calls in one.groups:
            lines += [f"      {group}:", f"        marks: {marks}", f"        cpu: {_CPU_SECONDS}"]
            lines += ["        hidden: true"] * (group == "unseen") + ["        cases:"]
            lines += [f"          {line}" for line in _cases_text(one.function, calls)]
    return "\n".join(lines) + "\n"


def _starter_text(questions: list[_Question]) -> str:
    lines = ['"""Complete this file, and hand it in.', ""]
    lines += ["A group earns its marks if every answer in it is right.", ""]
    for one in questions:
        for group, marks, calls in one.groups:
            kind = "hidden call" if group == "unseen" else "published call"
            lines.append(
                f"{one.function}, {group}: {count(len(calls), kind)} in {_CPU_SECONDS} s of CPU, "
                f"for {marks} marks"
            )
        numbers = [call[0] for call in one.hidden if _is_one_number(call)]
        if numbers:
            lines.append(f"    hidden inputs go from {min(numbers)} to {max(numbers)}")
        if not one.quoted:
            lines += [f"    published: {spell_call(one.function, call)}" for call in one.public]
    return "\n".join(lines) + '\n"""\n\n'

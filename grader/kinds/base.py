"""This module defines what every kind of question does.

The code for suites and for chance is imported only when it is needed, so that a check starts soon.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.channels import CHANNELS, Answered, Channel, Difference, Rules
from grader.channels.value import VALUE
from grader.common.program import Piece, Program
from grader.common.text import clip, one_line
from grader.extract import Bundle, Extraction, read_documents
from grader.extract.solution import Solution, with_setup
from grader.judging.group import GroupExpectation
from grader.judging.outcome import Expectation
from grader.rubric.cases import split_steps
from grader.rubric.files import read_starters
from grader.rubric.model import Compare, Question, Rubric
from grader.sandbox.case import Case, pack_cases
from grader.sandbox.interpreter import Interpreter
from grader.values.show import show, show_call

if TYPE_CHECKING:
    from grader.judging.versions import Versions


@dataclass(frozen=True)
class Handout:
    """A `Handout` holds what is the same for all of a rubric's questions."""

    rubric: Rubric

    @cached_property
    def starter_files(self) -> dict[str, bytes]:
        return read_starters(self.rubric)

    @cached_property
    def starter(self) -> Bundle | None:
        """Return what students were handed to write their answers in."""
        return read_documents(self.starter_files) if self.starter_files else None

    @cached_property
    def off_limits(self) -> frozenset[str]:
        """Return the names under which a submission might try to import the answers."""
        questions = self.rubric.questions.values()
        references = (Path(question.reference) for question in questions if question.reference)
        return frozenset({"fixtures", *(Path(path.parts[0]).stem for path in references)})


class Kind(ABC):
    """A `Kind` finds a question's code, and says how its criteria are run on that code.

    Students' submissions and the instructor's own solutions go through the same methods.
    """

    # What is compared at each step, and the channel that carries the answer.
    channels: tuple[Channel, ...] = CHANNELS
    main_channel: Channel = VALUE
    # Whether a time-out in one group shows that the later groups would time out too.
    gives_up_when_slow = False
    # Whether every case runs all of the code from its top, which makes each case slow.
    restarts_for_each_case = False
    # Whether the cases give the code inputs, so that an instructor could add to them.
    takes_inputs = True
    # For feedback: the subject of an error while loading, and the time before the first case.
    loading = "Loading the code"
    before_the_cases = "before it could be called"

    def __init__(self, question: Question, handout: Handout) -> None:
        self.question, self.handout = question, handout

    @staticmethod
    @abstractmethod
    def takes(question: Question) -> bool:
        """Return whether the question is of this kind."""

    # Finding the code

    @abstractmethod
    def find(self, bundle: Bundle) -> Extraction:
        """Find what the question grades in a submission, and the ways to run it."""

    @property
    def needs_code(self) -> bool:
        """Return whether a submission in which no code is found has failed for that."""
        return True

    @property
    def file_name(self) -> str:
        """Return the file that students must hand in, if the question names one."""
        return ""

    @property
    def shares_its_file(self) -> bool:
        """Return whether the code that runs holds other questions' answers too."""
        return False

    def graded_code(self, program: Program) -> tuple[Piece, ...]:
        """Return the part of a program that is the answer to this question."""
        return program.all_pieces

    def equip(self, program: Program) -> Program:
        """Give a program what the question gives every solution: its names, data and `setup`."""
        names = (*self.question.graded_names, *self.question.aliases)
        return with_setup(replace(program, names=names, data=self._data), self.setup)

    @cached_property
    def _data(self) -> tuple[tuple[str, str], ...]:
        files = self.handout.rubric.data_of(self.question)
        return tuple((name, str(path.resolve())) for name, path in files.items())

    @cached_property
    def setup(self) -> Solution | None:
        name = self.question.setup
        return Solution.read(self.handout.rubric.folder / name) if name else None

    # The instructor's solutions

    @cached_property
    def reference(self) -> Solution | None:
        """Return the model solution, unless it is absent, as it is from a student's kit."""
        path = self.handout.rubric.folder / (self.question.reference or "")
        if not path.is_file():
            return None
        solution = self.read_solution(path)
        if not self.question.suites:
            return solution
        from grader.kinds.suites import with_modules_for_tests

        return with_modules_for_tests(solution, self.handout.rubric, self.question)

    @cached_property
    def reference_program(self) -> Program | None:
        return self.load(self.reference) if self.reference else None

    def read_solution(self, path: Path) -> Solution:
        return Solution.read(path)

    def load(self, solution: Solution) -> Program:
        """Make a program of the reference, a known mistake or a mutant. All of them are made here.

        A script is imported whole, so its `__main__` block does not run.
        """
        return self.equip(solution.as_program(self.setup))

    def as_submission(self, solution: Solution) -> dict[str, bytes]:
        """Return a solution's files, under the names that a student would give them."""
        return solution.files(self.file_name)

    # Running the criteria

    def group(
        self, compare: Compare, cases: Sequence[Answered], inputs: str = "", **settings: Any
    ) -> GroupExpectation:
        """Say how a group of cases is run and compared. `settings` go to the expectation."""
        expectation = GroupExpectation
        if any(answered.odds for answered in cases):
            from grader.judging.chance import ChanceExpectation

            expectation = ChanceExpectation
        return expectation(
            cases=tuple(cases),
            inputs=inputs or pack_cases(answered.case for answered in cases),
            rules=self.rules(compare, cases),
            wording=self,
            uses=self.names_used(cases),
            **settings,
        )

    @property
    def effects(self) -> tuple[Channel, ...]:
        """Return the channels to watch in order to see all that a solution does."""
        return tuple(channel for channel in self.channels if channel.is_effect)

    def rules(self, compare: Compare, cases: Sequence[Answered] = ()) -> Rules:
        answers = [answer for answered in cases for answer in answered.answers]
        return Rules(compare, self.handout.rubric.folder, self.channels, self.main_channel, answers)

    def tests(self, name: str, interpreter: Interpreter) -> dict[str, Expectation]:
        """Say how to run each criterion that runs code but is not a group of cases.

        `name` is the question's. The rubric's limits are filled in afterwards.
        """
        if not self.question.suites:
            return {}
        from grader.kinds.suites import require_pytest, suite_expectation

        rubric, off_limits = self.handout.rubric, self.handout.off_limits
        require_pytest(rubric, interpreter)
        return {
            key: suite_expectation(
                rubric, name, key, interpreter, off_limits, self.reference_program
            )
            for key in self.question.suites
        }

    def catchers(self, versions: "Versions", interpreter: Interpreter) -> dict[str, Expectation]:
        """Say how to run each criterion that tries students' own tests on the stored `versions`."""
        return {}

    def names_used(self, cases: Sequence[Answered]) -> frozenset[str]:
        """Return those of the question's names that these cases depend on."""
        return frozenset(self.question.graded_names)

    def can_share_a_run(self, group: GroupExpectation) -> bool:
        """Return whether one run of the code can serve this group along with other questions'."""
        return False

    def case_from(self, generated: Any) -> Case:
        """Make a case of what a `generator` yields, or raise a ValueError that says why not."""
        if not isinstance(generated, str):
            raise ValueError("is not text. With no `function` to give arguments to, yield steps")
        return Case(tuple(split_steps(generated)))

    # Wording

    def spell(self, case: Case, program: Program, step: int = -1) -> str:
        """Write one step of a case as its student would type it."""
        taken = case.steps[step]
        if isinstance(taken, str):
            text = clip(one_line(re.sub(r"\s*\n\s*", " ", taken)), 320)
        else:
            text = self.spell_call(case, program, taken)
        given = [f"input {show(case.stdin)}"] if case.stdin else []
        given += [f"{one_line(name)} holding {show(held)}" for name, held in case.files.items()][:2]
        return f"{text} (with {' and '.join(given)})" if given else text

    def spell_call(self, case: Case, program: Program, arguments: tuple[Any, ...]) -> str:
        return show_call(program.function, arguments)

    def hint(self, difference: Difference, program: Program) -> str:
        """Return a hint for a slip that only this kind of code can make, or else empty text."""
        return ""

    def earlier_programs(
        self, found: Extraction, program: Program, names: frozenset[str]
    ) -> list[Program]:
        """Return the program as it stood before each place where it uses one of `names` again."""
        return []

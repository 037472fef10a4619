"""This module finds wrong answers that have full marks, with inputs derived from the rubric's.

grader cannot know which inputs the handout allows. So an input counts only if nearly all the
answers with full marks agree with the reference on it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from grader.channels import Answered
from grader.channels.checker import CheckerFailed
from grader.common.feedback import as_text
from grader.common.files import digest
from grader.common.record import Flag, Verdict
from grader.common.text import clip, count, one_line
from grader.fixtures.answers import Reference
from grader.fixtures.derived import Relatives, following_clues, size_of
from grader.fixtures.inputs import as_listed
from grader.fixtures.ventures import ventures, with_an_empty_collection
from grader.grading.pipeline import Grader
from grader.insight.pasting import Counterexample, rubric_lines
from grader.insight.survey import OpenAnswer, StudentAnswer, Survey, open_answer
from grader.judging.group import GroupOutcome
from grader.report.summary import some_of
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight, Insights, code_digest, has_full_marks
from grader.sandbox.case import Case, by_case, pack_cases
from grader.sandbox.job import Job, Observation, Run

FLAG = "fails_other_inputs"
_CAUTIOUS, _BOLD, _REACH = 150, 150, 10
# For each answer that differs, this many must agree. A bold input is likelier to be unfair.
_AGREEING, _AGREEING_IF_BOLD = 4, 9
_SMALLEST_CLASS = 3
_BRIEF_SECONDS, _MOST_STOPS = 0.5, 3
_SHRINKS, _SMALLER_TRIED, _WITNESSES = 12, 40, 10


@dataclass(frozen=True)
class Challenge:
    """A challenge is a derived case, compared as `group` compares.

    It is bold if it goes beyond the bounds of the rubric's own cases.
    """

    group: str
    answered: Answered
    is_bold: bool


def audit(survey: Survey) -> Iterator[str]:
    """Audit each question, save the flags, and yield the lines that report on it."""
    for name, task in survey.grader.assignment.tasks.items():
        answers = _with_full_marks(survey, name)
        if not task.groups or not task.question.reference:
            yield f"{name}: not audited. Inputs come from `cases` and a `reference`."
        elif len(answers) < _SMALLEST_CLASS:
            yield f"{name}: not audited. That takes three or more answers with full marks."
        elif not (auditor := _Auditor(survey.store.folder, survey.grader, name)).challenges:
            yield f"{name}: not audited. No further input can be derived from its cases."
        else:
            survey.search({name: auditor}, answers, auditor.basis)
            yield from auditor.conclude(survey.store, _with_full_marks(survey, name))


def _with_full_marks(survey: Survey, name: str) -> list[StudentAnswer]:
    """Return the answers to a question that have all the marks which the grader gives."""
    question = survey.grader.assignment.tasks[name].question
    return [
        answer
        for answer in survey.answers()
        if answer.question == name and has_full_marks(question, answer.record)
    ]


class _Auditor:
    """An auditor derives one question's challenges, and puts them to each answer's code."""

    def __init__(self, folder: ResultsFolder, grader: Grader, name: str) -> None:
        self._folder, self._grader, self._name = folder, grader, name
        self._task = task = grader.assignment.tasks[name]
        self._reference = Reference(task.kind, name, grader.run)
        # Groups that compare alike pool their cases, under the one with the most time.
        pools: dict[object, list[str]] = defaultdict(list)
        for key, group in sorted(task.groups.items(), key=lambda pair: -pair[1].limits.cpu):
            if not task.question.criteria[key].bonus:
                pools[repr(group.rules.compare), group.rules.watched, group.conditions].append(key)
        self._relatives: dict[str, tuple[Relatives, Relatives]] = {}
        self._largest: dict[str, tuple[int, str]] = {}
        self.challenges: list[Challenge] = []
        for keys in pools.values():
            given = [answered for key in keys for answered in task.groups[key].cases]
            models = [known.case for known in given if known.case.steps[1:] or not known.raises]
            # Where a tie can be broken in several ways, the class will disagree on it.
            cautious = Relatives(models, reach=_REACH, ties=True)
            bold = Relatives(models, bold=True, reach=_REACH)
            self._relatives[keys[0]] = cautious, bold
            self._largest[keys[0]] = max(size_of(known.case) for known in given)
            drawn = [*islice(cautious.draws(0), _CAUTIOUS), *islice(bold.draws(1), _BOLD)]
            drawn += islice(following_clues(models, self._reference.clues), _BOLD)
            drawn += islice(ventures(models, self._reference.clues), _BOLD)
            drawn += with_an_empty_collection(models)
            self.challenges += self._make_challenges(keys[0], drawn)
        self.basis = digest([challenge.answered.entry() for challenge in self.challenges])

    def _make_challenges(self, group: str, cases: list[Case]) -> list[Challenge]:
        """Make a challenge of each case that the reference answers, the smallest first."""
        distinct = {size_of(case): case for case in cases}
        cases = [distinct[size] for size in sorted(distinct)]
        job = self._reference.job([], group)
        stretches = self._run_in_stretches(self._grader.run, job, group, cases)
        quick = [case for start, end, _ in stretches for case in cases[start:end]]
        cautious, _ = self._relatives[group]
        return [
            Challenge(group, answered, not cautious.admits(answered.case))
            for answered in self._reference.try_answering(group, quick, job.limits)
        ]

    def _run_in_stretches(
        self, run: Run, job: Job, group: str, cases: list[Case]
    ) -> Iterator[tuple[int, int, Observation]]:
        """Run the cases, and yield where each process began and stopped, and what it did.

        The next process skips the case that stopped the last. Past the rubric's largest case, code
        may be right and merely slow, so a stop there is the end.
        """
        brief = replace(job.limits, cpu=min(job.limits.cpu, _BRIEF_SECONDS))
        start = 0
        for _ in range(_MOST_STOPS):
            job = replace(job, inputs=pack_cases(cases[start:]))
            observation = run(replace(job, limits=brief))
            observation = observation if observation.loaded else run(job)
            end = start + len(by_case(cases[start:], observation.seen))
            yield start, end, observation
            start = end + 1
            if start >= len(cases) or size_of(cases[end]) > self._largest[group]:
                return

    def _passes(self, code: OpenAnswer, challenges: Sequence[Challenge]) -> dict[int, bool]:
        """Return, by number, whether the code passes each challenge that could be judged."""
        found: dict[int, bool] = {}
        if not code.program:
            return found
        for group in dict.fromkeys(challenge.group for challenge in challenges):
            numbers = [at for at, challenge in enumerate(challenges) if challenge.group == group]
            answered = [challenges[at].answered for at in numbers]
            cases = [known.case for known in answered]
            expectation = self._task.groups[group].with_cases(answered)
            job = expectation.job(code.program)
            for start, end, observation in self._run_in_stretches(code.runs, job, group, cases):
                outcome = GroupOutcome(
                    expectation.with_cases(answered[start:]), code.program, observation
                )
                with suppress(CheckerFailed):
                    outcome = outcome.expectation.with_plain_ends(outcome, code.runs)
                    wrong = {
                        start + at
                        for at, difference in outcome.differences.items()
                        if not difference.hold
                    }
                    found |= {numbers[at]: at not in wrong for at in range(start, end)}
                if cases[end:] and size_of(cases[end]) <= self._largest[group]:
                    found[numbers[end]] = False
        return found

    def __call__(self, batch: Sequence[StudentAnswer]) -> list[Insight]:
        passes = self._passes(open_answer(self._folder, self._grader, batch[0]), self.challenges)
        evidence = {
            "failed": [at for at in passes if not passes[at]],
            "untried": [at for at in range(len(self.challenges)) if at not in passes],
        }
        return [
            Insight(answer.record.provenance, evidence=evidence, code=code_digest(answer.record))
            for answer in batch
        ]

    def conclude(self, store: Insights, answers: list[StudentAnswer]) -> Iterator[str]:
        """Flag the answers that fail an input on which the class agrees, and yield the report."""
        found = {
            answer.student: answer.insight
            for answer in answers
            if answer.insight and answer.insight.basis == self.basis
        }
        failures = Counter(at for insight in found.values() for at in insight.evidence["failed"])
        untried = Counter(at for insight in found.values() for at in insight.evidence["untried"])

        def is_fair(at: int) -> bool:
            agreeing = len(found) - untried[at] - failures[at]
            needed = _AGREEING_IF_BOLD if self.challenges[at].is_bold else _AGREEING
            return agreeing >= (needed * failures[at] if failures[at] > 1 else _SMALLEST_CLASS - 1)

        fair = set(filter(is_fair, failures))
        failed = {
            student: fair.intersection(insight.evidence["failed"])
            for student, insight in found.items()
        }
        by_student = {answer.student: answer for answer in answers}
        proofs = self._counterexamples(by_student, failed)
        disputed = {at for at in failures.keys() - fair if not self.challenges[at].is_bold}
        disputes = self._disputes(by_student, found, disputed)
        for student, old in found.items():
            proof, dispute = proofs.get(student), disputes.get(student)
            if proof or dispute or old.flags or old.evidence.get("dispute"):
                evidence = {**old.evidence, "proof": proof, "dispute": dispute}
                flags = (_flag(proof),) if proof else ()
                store.save(student, {self._name: replace(old, flags=flags, evidence=evidence)})
        inputs = count(len(self.challenges), "further input")
        yield (
            f"{self._name}: {len(proofs):,} of {count(len(found), 'answer')} with full marks "
            f"{'fails' if len(proofs) == 1 else 'fail'} some of {inputs}."
        )
        if proofs:
            yield "These cases expose them all. Paste them under the question's `criteria`:"
            yield from rubric_lines(self._grader.assignment.rubric, self._name, [*proofs.values()])
        differing = defaultdict(list)
        for student, dispute in disputes.items():
            differing[dispute["input"]].append(student)
        for spelled, students in differing.items():
            yield (
                f"On {spelled}, too many answers differ from the reference for that to count. "
                f"They include those of {some_of(students)}. See whether the handout allows it."
            )
        if len(found) < len(answers):
            yield f"The audit broke down on {count(len(answers) - len(found), 'answer')}."

    def _disputes(
        self, answers: dict[str, StudentAnswer], found: dict[str, Insight], disputed: set[int]
    ) -> dict[str, Counterexample]:
        """Show, for each student, the smallest input that splits the class and that they fail."""
        disputes = {}
        for student, insight in found.items():
            if failed := disputed.intersection(insight.evidence["failed"]):
                code = open_answer(self._folder, self._grader, answers[student])
                if proof := self._counterexample(code, self.challenges[min(failed)]):
                    disputes[student] = proof
        return disputes

    def _counterexamples(
        self, answers: dict[str, StudentAnswer], failed: dict[str, set[int]]
    ) -> dict[str, Counterexample]:
        """Return a counterexample for each student who fails, using as few cases as possible.

        Each case is the one that exposes most of the students who are left, made smaller.
        """
        code = cache(lambda student: open_answer(self._folder, self._grader, answers[student]))
        left = {student: numbers for student, numbers in failed.items() if numbers}
        right = [student for student in failed if student not in left]
        found: dict[str, Counterexample] = {}
        while left:
            exposing = Counter(at for numbers in left.values() for at in numbers)
            best = min(exposing, key=lambda at: (-exposing[at], self.challenges[at].is_bold, at))
            exposed = [student for student in left if best in left[student]]
            small = self._shrink(
                self.challenges[best],
                [code(student) for student in exposed[:: len(exposed) // _WITNESSES + 1]],
                [code(student) for student in right[:: len(right) // (2 * _WITNESSES) + 1]],
            )
            proofs = {student: self._counterexample(code(student), small) for student in exposed}
            if not all(proofs.values()):
                proofs = {
                    student: self._counterexample(code(student), self.challenges[best])
                    for student in exposed
                }
            found |= {student: proof for student, proof in proofs.items() if proof}
            left = {student: numbers for student, numbers in left.items() if best not in numbers}
        return found

    def _shrink(
        self, challenge: Challenge, wrong: list[OpenAnswer], right: list[OpenAnswer]
    ) -> Challenge:
        """Return a smaller challenge, which all of `wrong` still fail and all of `right` pass."""
        relatives = self._relatives[challenge.group][challenge.is_bold]
        for _ in range(_SHRINKS):
            smaller = islice(relatives.smaller(challenge.answered.case), _SMALLER_TRIED)
            left = self._make_challenges(challenge.group, list(smaller))
            for witnesses, should_pass in ((wrong, False), (right, True)):
                for code in witnesses:
                    passes = self._passes(code, left)
                    left = [case for at, case in enumerate(left) if passes.get(at) is should_pass]
            if not left:
                break
            challenge = left[0]
        return challenge

    def _counterexample(self, code: OpenAnswer, challenge: Challenge) -> Counterexample | None:
        """Run the case alone, in a fresh process with the group's limits, and say how it fails."""
        assert code.program
        group = replace(self._task.groups[challenge.group], hidden=False)
        group = group.with_cases([challenge.answered])
        outcome = group.run(code.program, code.runs)
        if outcome.verdict is Verdict.PASSED:
            return None
        return Counterexample(
            group=challenge.group,
            input=self._spell_input(challenge),
            source=as_listed([challenge.answered.case], self._task.question.function),
            is_bold=challenge.is_bold,
            fault=as_text(remark for remark in outcome.explain().remarks if remark.topic != "hint"),
        )

    def _spell_input(self, challenge: Challenge) -> str:
        case, program = challenge.answered.case, self._reference.program
        steps = [self._task.kind.spell(case, program, at) for at in range(len(case.steps))]
        return clip("; ".join(steps), 400)


def _flag(proof: Counterexample) -> Flag:
    kind = "an input beyond the range of the cases" if proof["is_bold"] else "another input"
    return Flag(FLAG, f"It has full marks, but fails {kind}: {one_line(proof['fault'])}")

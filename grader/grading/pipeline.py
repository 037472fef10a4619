"""This module grades one submission: it takes the files, and gives a record of each question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.analysis import analyse
from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.program import Program
from grader.common.record import Provenance, QuestionRecord
from grader.extract import Bundle, Extraction, read_documents
from grader.grading import criteria
from grader.grading.assignment import Assignment
from grader.grading.call_order import probe_call_order
from grader.grading.causes import hidden_builtins
from grader.grading.decider import Decider
from grader.grading.diagnosis import diagnose
from grader.grading.doubts import Doubts
from grader.grading.readings import choose_reading
from grader.grading.rivals import hold_for_rivals
from grader.grading.runs import NeedsQuiet, Runs
from grader.grading.spares import Files, assess_with_spares
from grader.grading.task import Task
from grader.grading.trial import Trial
from grader.rubric.model import Rubric
from grader.sandbox import Sandbox
from grader.sandbox.job import Job, Observation


class Grader:
    """A `Grader` grades submissions to one assignment, in a sandbox. Close it when done."""

    def __init__(
        self,
        rubric: Rubric,
        questions: Sequence[str] | None = None,
        python: str | None = None,
        *,
        private: Iterable[Path] = (),
        reference_cpu: Mapping[str, float] | None = None,
    ) -> None:
        self.assignment = Assignment(rubric, questions, python, private, reference_cpu)

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.assignment.close()

    @property
    def sandbox(self) -> Sandbox:
        return self.assignment.sandbox

    def run(self, job: Job) -> Observation:
        return self.sandbox.run(job)

    def assess(
        self,
        files: Mapping[str, bytes],
        questions: Iterable[str] | None = None,
        runs: Runs | None = None,
    ) -> dict[str, QuestionRecord]:
        """Grade a submission's files. `runs` holds earlier observations, and collects new ones."""
        runs = runs or Runs(self.sandbox)
        # Parsing is slow, so every question shares the reading of each set of files.
        bundles: dict[frozenset[tuple[str, bytes]], Bundle] = {}

        def assess_on(task: Task, provenance: Provenance, chosen: Files) -> QuestionRecord:
            key = frozenset(chosen.items())
            bundle = bundles[key] = bundles.get(key) or read_documents(chosen)
            runs.give(bundle.data_files)
            provided = (*bundle.data_files, *self.assignment.rubric.data_files)
            code = {*(document.file for document in bundle.documents), *bundle.unreadable}
            withheld = tuple(name for name in chosen if name not in code and name not in provided)
            return _assess_question(task, bundle, runs, provided, withheld, provenance)

        records, submission = {}, files_digest(files)
        for name in self.assignment.tasks if questions is None else questions:
            task = self.assignment.tasks[name]
            provenance = self.assignment.provenance(name, submission)
            try:
                records[name] = assess_with_spares(files, partial(assess_on, task, provenance))
            except (GraderError, NeedsQuiet):
                raise
            except Exception as error:
                records[name] = criteria.our_fault(task.question, provenance, error)
        return records

    def program_of(
        self, files: Mapping[str, bytes], question: str, runs: Runs | None = None
    ) -> Program | None:
        """Return the program that a question of a submission is graded on, if it has one."""
        bundle, runs = self._open(files, runs)
        _, trial = _find_and_run(self.assignment.tasks[question], bundle, runs)
        return trial.reading.program if trial else None

    def runs_with(self, files: Mapping[str, bytes]) -> Runs:
        """Return a way to run jobs among a submission's files."""
        return self._open(files, None)[1]

    def _open(self, files: Mapping[str, bytes], runs: Runs | None) -> tuple[Bundle, Runs]:
        bundle, runs = read_documents(files), runs or Runs(self.sandbox)
        runs.give(bundle.data_files)
        return bundle, runs


def _assess_question(
    task: Task,
    bundle: Bundle,
    runs: Runs,
    provided: tuple[str, ...],
    withheld: tuple[str, ...],
    provenance: Provenance,
) -> QuestionRecord:
    """Take one question through every stage: find, run, analyse, decide."""
    found, trial = _find_and_run(task, bundle, runs)
    if trial is None:
        return _without_code(task, bundle, found, runs, provenance)

    program = trial.reading.program
    mistake = diagnose(trial.groups, task.fixtures.known_mistakes)
    call_order = probe_call_order(trial.groups, runs)
    passed = {name: outcome.passed for name, outcome in trial.outcomes.items()}
    tests = list(task.tests.values())
    analysis = analyse(
        task.question,
        task.fixtures,
        bundle,
        task.starter,
        found.document,
        program,
        runs,
        passed,
        tests,
    )
    doubts = Doubts(task.kind, found, runs, provided, withheld)
    hint = mistake.hint if mistake else ""
    decider = Decider(task, trial, analysis, runs, doubts, found.definition, hint, call_order)
    findings = hold_for_rivals(decider.findings(), found, trial, bundle, task, runs)
    return QuestionRecord(
        provenance,
        findings,
        found.attempted or any(finding.written == "found" for finding in findings.values()),
        definition=found.definition,
        code=task.kind.graded_code(program),
        left_out=trial.reading.left_out,
        notes=(
            *found.notes,
            *trial.notes,
            *decider.notes,
            *(flag.message for flag in call_order.flags if not call_order.remarks),
            *hidden_builtins(found, trial.reading),
        ),
        flags=(
            *found.flags,
            *trial.flags,
            *call_order.flags,
            *analysis.flags,
            *decider.flags,
            *doubts.flags,
        ),
        mistake=mistake,
        missing_packages=trial.missing_packages,
    )


def _find_and_run(task: Task, bundle: Bundle, runs: Runs) -> tuple[Extraction, Trial | None]:
    """Find the question's code and run its criteria. There is no trial if there is no code."""
    found = task.kind.find(bundle)
    if found.long_shot:
        trial = choose_reading(found.long_shot, bundle, task, runs)
        if any(outcome.passed for outcome in trial.outcomes.values()):
            return found.long_shot, trial
    if found.problem or not task.question.has_code:
        return found, None
    return found, choose_reading(found, bundle, task, runs)


def _without_code(
    task: Task, bundle: Bundle, found: Extraction, runs: Runs, provenance: Provenance
) -> QuestionRecord:
    """Record a question that has no code to run, though it may have written answers."""
    question = task.question
    prose = analyse(question, task.fixtures, bundle, task.starter, found.document, None, runs, {})
    if task.kind.needs_code and not found.attempted:
        # What is written beside another question's code is no mislaid answer to this one.
        headed = {finding.position.file for finding in prose.findings.values() if finding.position}
        own = tuple(
            document
            for document in bundle.documents
            if document.file in headed
            or not any(cell.kind == "code" and cell.source.strip() for cell in document.cells)
        )
        bundle = replace(bundle, documents=own)
        prose = analyse(question, task.fixtures, bundle, task.starter, None, None, runs, {})
    findings = criteria.without_code(question, found.problem, prose.findings)
    # With no code to go by, only a blank under every heading shows that nothing was tried.
    signs = ("found",) if task.kind.needs_code else ("found", "not_found", None)
    attempted = found.attempted or any(finding.written in signs for finding in findings.values())
    return QuestionRecord(
        provenance, findings, attempted, found.definition, notes=found.notes, flags=found.flags
    )


def files_digest(files: Mapping[str, bytes]) -> str:
    """Return a hash of the files' names and contents, which identifies a hand-in."""
    return digest(*(part for name in sorted(files) for part in (name, files[name])))

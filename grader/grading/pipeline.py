"""Grading one submission: files in, a record of each question out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.analysis import analyse
from grader.common.errors import GraderError
from grader.common.files import digest
from grader.common.record import Provenance, QuestionRecord, Verdict
from grader.extract import Bundle, Extraction, extract_for, read_documents
from grader.grading import criteria
from grader.grading.assignment import Assignment, Task
from grader.grading.call_order import probe_call_order
from grader.grading.doubts import Doubts
from grader.grading.readings import choose_reading
from grader.grading.runs import NeedsQuiet, Runs
from grader.grading.suites import companions
from grader.judging.diagnosis import diagnose
from grader.rubric.model import Rubric
from grader.sandbox import Sandbox
from grader.sandbox.job import Job, Observation


class Grader:
    """Holds an assignment, and a sandbox to run submissions in. Close it when done."""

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
        """`runs` holds earlier observations, and collects new ones."""
        bundle = read_documents(files)
        runs = runs or Runs(self.sandbox)
        runs.give(bundle.data_files)
        submission = files_digest(files)
        provided = (*bundle.data_files, *self.assignment.rubric.data_files)
        code = {*(one.file for one in bundle.documents), *bundle.unreadable}
        withheld = tuple(name for name in files if name not in code and name not in provided)
        question_records = {}
        for name in self.assignment.tasks if questions is None else questions:
            task = self.assignment.tasks[name]
            provenance = self.assignment.provenance(name, submission)
            try:
                doubts = Doubts(runs, provided, withheld)
                question_records[name] = _assess_question(task, bundle, runs, doubts, provenance)
            except (GraderError, NeedsQuiet):
                raise
            except Exception as error:
                question_records[name] = criteria.our_fault(task.question, provenance, error)
        return question_records


def _assess_question(
    task: Task, bundle: Bundle, runs: Runs, doubts: Doubts, provenance: Provenance
) -> QuestionRecord:
    question, fixtures = task.question, task.fixtures
    found = extract_for(question, bundle, task.starter, task.reserved)
    task = replace(task, companions=companions(task.suites.values(), question, bundle))
    if found.long_shot:
        _, groups_passed = choose_reading(found.long_shot, task, runs).earned(task)
        found = found.long_shot if groups_passed else found
    if found.problem or not question.has_code:
        return _without_code(task, bundle, found, runs, provenance)

    tried = choose_reading(found, task, runs)
    program = tried.reading.program
    mistake = diagnose(tried.of_cases, fixtures.known_mistakes)
    call_order = probe_call_order(tried.of_cases, runs)
    passed = {name: run.verdict is Verdict.PASSED for name, run in tried.groups.items()}
    analysis = analyse(
        question, fixtures, bundle, task.starter, found.document, program, runs, passed
    )
    hint = mistake.hint if mistake else ""
    decider = criteria.Decider(
        task, tried, analysis, runs, doubts, found.definition, hint, call_order
    )
    findings = decider.findings()
    return QuestionRecord(
        provenance,
        findings,
        found.attempted or any(one.written == "found" for one in findings.values()),
        definition=found.definition,
        code=program.all_pieces,
        left_out=tried.reading.left_out,
        notes=(
            *found.notes,
            *tried.notes,
            *decider.notes,
            *(flag.message for flag in call_order.flags),
        ),
        flags=(
            *found.flags,
            *tried.flags,
            *call_order.flags,
            *analysis.flags,
            *decider.flags,
            *doubts.flags,
        ),
        mistake=mistake,
        missing_packages=tried.missing_packages,
    )


def _without_code(
    task: Task, bundle: Bundle, found: Extraction, runs: Runs, provenance: Provenance
) -> QuestionRecord:
    question = task.question
    prose = analyse(question, task.fixtures, bundle, task.starter, found.document, None, runs, {})
    # Such a `module` only says which of several notebooks holds the answers.
    only_prose = question.module and all(one.by_a_person for one in question.criteria.values())
    by_code = question.has_code and not only_prose
    if by_code and not found.attempted:
        # What is written beside another question's code is no mislaid answer to this one.
        headed = {one.position.file for one in prose.findings.values() if one.position}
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
    signs = ("found",) if by_code else ("found", "not_found", None)
    attempted = found.attempted or any(one.written in signs for one in findings.values())
    return QuestionRecord(
        provenance, findings, attempted, found.definition, notes=found.notes, flags=found.flags
    )


def files_digest(files: Mapping[str, bytes]) -> str:
    return digest(*(part for name in sorted(files) for part in (name, files[name])))

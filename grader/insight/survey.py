"""This module takes a search through a graded class in parallel, from where it last stopped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from grader.common.errors import GraderError
from grader.common.program import Program
from grader.common.record import QuestionRecord
from grader.common.text import count, listing
from grader.grading.batch import OnProgress
from grader.grading.pipeline import Grader
from grader.grading.pool import cores, in_parallel
from grader.grading.runs import Runs
from grader.report.publish import publish
from grader.report.terminal import progress_bar
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight, Insights
from grader.results.marks import copies
from grader.results.marks.model import Edit
from grader.results.searches import noting_search
from grader.rubric import load_rubric, select_questions
from grader.sandbox import require_confinement


@dataclass(frozen=True)
class StudentAnswer:
    """A `StudentAnswer` is one answer to one question, with what the search has found so far."""

    student: str
    question: str
    record: QuestionRecord
    insight: Insight | None = None


# A search takes answers that have the same code, and returns an insight for each, in order.
BatchSearch = Callable[[Sequence[StudentAnswer]], Sequence[Insight]]


def grader_of(folder: ResultsFolder, questions: Sequence[str], allow_unconfined: bool) -> Grader:
    """Return a grader with the interpreter and the very limits that the class was graded under."""
    require_confinement(allow_unconfined, folder.info.python)
    rubric, info = load_rubric(folder.rubric.path), folder.info
    for name in questions:
        if name not in rubric.questions:
            raise GraderError(f"{rubric.path}: no longer has {name}. Run `grader grade` first.")
    return Grader(
        rubric, questions, info.python, private=[folder.path], reference_cpu=info.reference_cpu
    )


@dataclass(frozen=True)
class OpenAnswer:
    """This holds an answer's files, and grades them only as far as is asked for.

    `runs` gives each job the data that was handed in.
    """

    grader: Grader
    question: str
    files: Mapping[str, bytes]
    runs: Runs

    @cached_property
    def record(self) -> QuestionRecord:
        return self.grader.assess(self.files, [self.question], self.runs)[self.question]

    @cached_property
    def program(self) -> Program | None:
        """Return the program that the answer is graded on, if it has code that can be run."""
        return self.grader.program_of(self.files, self.question, self.runs)


def open_answer(
    folder: ResultsFolder, grader: Grader, answer: StudentAnswer, edits: Sequence[Edit] = ()
) -> OpenAnswer:
    """Open an answer, or a corrected copy of it. Nothing runs again that grading has saved."""
    runs = Runs(grader.sandbox)
    runs.load(folder.observations_path(answer.student), grader.assignment.surroundings)
    files = copies.apply(folder.handed_in(answer.student), edits)
    return OpenAnswer(grader, answer.question, files, runs)


@dataclass(frozen=True)
class _Searcher:
    """A `_Searcher` runs in each process, and gives each batch to its question's search."""

    grader: Grader
    searches: Mapping[str, BatchSearch]

    def __call__(self, batch: Sequence[StudentAnswer]) -> Sequence[Insight]:
        return self.searches[batch[0].question](batch)

    def close(self) -> None:
        self.grader.close()


@dataclass(frozen=True)
class Survey:
    """A `Survey` is one run of a command, over the questions that `grader` has.

    With `fresh`, what is already saved is searched again.
    """

    store: Insights
    grader: Grader
    jobs: int | None
    fresh: bool
    progress: OnProgress

    def answers(self) -> Iterator[StudentAnswer]:
        """Yield the answers that can be searched. What was found about any other stays as it is."""
        return (answer for answer in self.all_answers() if not self._lacks_files(answer))

    def warnings(self) -> Iterator[str]:
        """Yield a line that names the students who had to be left out, if there are any."""
        lacking = filter(self._lacks_files, self.all_answers())
        left_out = list(dict.fromkeys(answer.student for answer in lacking))
        if left_out:
            names = listing([*left_out[:5], *["others"] * (len(left_out) > 5)])
            path = self.store.folder.handed_in_path(left_out[0])
            yield (
                f"Not searched: {count(len(left_out), 'submission')} ({names}) whose saved files "
                f"are missing, such as {path}. What was found about that work before is kept. "
                "Run `grader grade` on it again to restore the files."
            )

    def _lacks_files(self, answer: StudentAnswer) -> bool:
        path = self.store.folder.handed_in_path(answer.student)
        return answer.record.attempted and not path.is_file()

    def all_answers(self) -> Iterator[StudentAnswer]:
        """Yield every answer, but refuse if the tests have changed since they gave the marks."""
        assignment = self.grader.assignment
        for record in self.store.folder.records():
            student, found = record.student.id, self.store.of(record)
            for name, task in assignment.tasks.items():
                if (answered := record.assessments.get(name)) is None:
                    continue
                then = answered.provenance
                if (then.rubric, then.fixtures) != (task.digest, task.fixtures.digest):
                    raise GraderError(
                        f"{assignment.rubric.path}: `{name}` or its fixtures have changed since "
                        f"{student} was graded. Run `grader grade` first."
                    )
                yield StudentAnswer(student, name, answered, found.get(name))

    def search(
        self, searches: Mapping[str, BatchSearch], answers: Sequence[StudentAnswer], basis: str
    ) -> None:
        """Search what is not yet done on this `basis`, and save each batch's insights at once.

        `searches` go by question, must pickle, and may use the grader. A batch that keeps killing
        its process is left undone, for the next time.
        """

        def is_done(answer: StudentAnswer) -> bool:
            return not self.fresh and answer.insight is not None and answer.insight.basis == basis

        batches = defaultdict(list)
        for answer in answers:
            batches[answer.question, answer.record.sources or answer.student].append(answer)
        left = [batch for batch in batches.values() if not all(map(is_done, batch))]
        done = len(answers) - sum(map(len, left))
        self.progress(done, len(answers))
        # A forked process must not share this one's worker.
        self.grader.close()
        searcher, jobs = _Searcher(self.grader, searches), self.jobs or len(cores())
        with closing(in_parallel(searcher, left, jobs, lambda batch: ())) as found:
            for batch, insights in found:
                for answer, insight in zip(batch, insights, strict=False):
                    insight = replace(insight, basis=basis)
                    self.store.save(answer.student, {answer.question: insight})
                done += len(batch)
                self.progress(done, len(answers))


@contextmanager
def surveying(
    command: str,
    doing: str,
    results_path: Path,
    only: Sequence[str],
    jobs: int | None,
    allow_unconfined: bool,
    fresh: bool,
) -> Iterator[Survey]:
    """Open a search, with a progress bar. Reports get what was found, even if it is interrupted."""
    folder = ResultsFolder.open(results_path)
    asked = select_questions(folder.rubric, only)
    questions = [name for name in asked if name in folder.info.questions]
    with grader_of(folder, questions, allow_unconfined) as grader:
        try:
            with progress_bar(doing) as progress, noting_search(folder, command, questions):
                yield Survey(Insights(folder, command), grader, jobs, fresh, progress)
        finally:
            publish(folder)

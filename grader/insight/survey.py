"""Taking a search through a graded class: in parallel, and going on from where it last stopped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from grader.common.errors import GraderError
from grader.common.program import Program
from grader.common.record import QuestionRecord
from grader.grading.batch import OnProgress
from grader.grading.pipeline import Grader
from grader.grading.pool import cores, in_parallel
from grader.grading.runs import Runs
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight, Insights
from grader.results.marks import copies
from grader.results.marks.model import Edit
from grader.rubric import load_rubric
from grader.sandbox import require_confinement
from grader.sandbox.job import Job, Observation


@dataclass(frozen=True)
class Answer:
    """One student's answer to one question, with what the command has found about it so far."""

    student: str
    question: str
    record: QuestionRecord
    insight: Insight | None = None


# Given answers that are best searched together, gives an insight for each, in order.
BatchSearch = Callable[[Sequence[Answer]], Sequence[Insight]]


def answers_in(store: Insights, questions: Iterable[str]) -> Iterator[Answer]:
    wanted = list(questions)
    for record in store.folder.records():
        found = store.of(record)
        for name in wanted:
            if name in record.assessments:
                yield Answer(record.student.id, name, record.assessments[name], found.get(name))


def grader_of(folder: ResultsFolder, questions: Sequence[str], allow_unconfined: bool) -> Grader:
    """With the interpreter and the very limits that the class was graded under."""
    require_confinement(allow_unconfined, folder.info.python)
    rubric, info = load_rubric(folder.rubric.path), folder.info
    for name in questions:
        if name not in rubric.questions:
            raise GraderError(f"{rubric.path}: no longer has {name}. Run `grader grade` first.")
    return Grader(
        rubric, questions, info.python, private=[folder.path], reference_cpu=info.reference_cpu
    )


def require_same_tests(grader: Grader, answers: Iterable[Answer]) -> None:
    """A search under other tests than those that gave the marks would mislead."""
    for answer in answers:
        then, task = answer.record.provenance, grader.assignment.tasks[answer.question]
        if (then.rubric, then.fixtures) != (task.digest, task.fixtures.digest):
            raise GraderError(
                f"{grader.assignment.rubric.path}: `{answer.question}` or its fixtures have "
                f"changed since {answer.student} was graded. Run `grader grade` first."
            )


class _Watched(Runs):
    """Keeps the jobs that grading asks for, which tell how a submission was read."""

    def __init__(self, grader: Grader) -> None:
        super().__init__(grader.sandbox)
        self.jobs: list[Job] = []

    def __call__(self, job: Job) -> Observation:
        self.jobs.append(job)
        return super().__call__(job)


@dataclass(frozen=True)
class Graded:
    """`program` is None where no group of cases was run. `runs` gives jobs the handed-in data."""

    record: QuestionRecord
    program: Program | None
    runs: Runs


def graded(
    folder: ResultsFolder, grader: Grader, answer: Answer, edits: Sequence[Edit] = ()
) -> Graded:
    """The answer, or a corrected copy of it. Nothing runs again that grading has saved."""
    runs = _Watched(grader)
    runs.load(folder.observations_path(answer.student), grader.assignment.surroundings)
    files = copies.apply(folder.handed_in(answer.student), edits)
    record = grader.assess(files, [answer.question], runs)[answer.question]
    programs = (job.program for job in runs.jobs if job.program.all_pieces == record.code)
    return Graded(record, next(programs, None), runs)


@dataclass(frozen=True)
class _Searcher:
    grader: Grader
    search: BatchSearch

    def __call__(self, batch: Sequence[Answer]) -> Sequence[Insight]:
        return self.search(batch)

    def close(self) -> None:
        self.grader.close()


def survey(
    store: Insights,
    grader: Grader,
    search: BatchSearch,
    batches: Iterable[Sequence[Answer]],
    *,
    basis: str = "",
    jobs: int | None = None,
    fresh: bool = False,
    progress: OnProgress = lambda done, total: None,
) -> None:
    """Search each batch that is not yet done on this `basis`, and save its insights at once.

    `search` must pickle, and may use `grader`. A batch that keeps killing its process is left
    undone, for the next time.
    """

    def is_done(answer: Answer) -> bool:
        return not fresh and answer.insight is not None and answer.insight.basis == basis

    every = list(batches)
    left = [batch for batch in every if not all(map(is_done, batch))]
    total = sum(map(len, every))
    done = total - sum(map(len, left))
    progress(done, total)
    # A forked process must not share this one's worker.
    grader.close()
    found = in_parallel(_Searcher(grader, search), left, jobs or len(cores()), lambda batch: ())
    with closing(found):
        for batch, insights in found:
            for answer, insight in zip(batch, insights, strict=False):
                store.save(answer.student, {answer.question: replace(insight, basis=basis)})
            done += len(batch)
            progress(done, total)

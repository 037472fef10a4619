"""This module grades a class into a results folder, which may already hold earlier gradings."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from grader.analysis import measure_growth
from grader.common.errors import GraderError
from grader.common.text import count, listing
from grader.grading.identical import identical_runs_in
from grader.grading.kept_copies import regrade_kept_copies
from grader.grading.limits import slow_machine_notice
from grader.grading.pipeline import Grader
from grader.grading.pool import cores, in_parallel
from grader.grading.recorder import (
    Recorded,
    RecordKeeper,
    earlier_info,
    kept_records,
    unfinished_in,
    without_false_absences,
)
from grader.intake import Class, Submission, find_class
from grader.results.folder import ClassInfo, ResultsFolder
from grader.results.lateness import unmatched_extensions
from grader.results.owners import read_owners, save_owners, save_roster
from grader.results.same_assignment import require_same_assignment
from grader.rubric import select_questions
from grader.rubric.model import Rubric
from grader.sandbox.layers import confines_calls, confines_files

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Options:
    """`Options` holds the flags of `grader grade`."""

    only: Sequence[str] = ()
    jobs: int | None = None
    roster: Path | None = None
    site: str | None = None
    python: str | None = None
    allow_unconfined: bool = False
    fresh: bool = False
    prune: bool = False
    restore: Sequence[str] = ()
    same_assignment: bool = False


@dataclass(frozen=True)
class Tally:
    """A `Tally` counts the submissions that were graded, found unchanged, or kept from before."""

    graded: int
    unchanged: int
    kept: int


def grade_into(
    folder: ResultsFolder,
    rubric: Rubric,
    paths: Sequence[Path],
    options: Options,
    report: Callable[[ResultsFolder], None] = lambda folder: None,
    progress: OnProgress = lambda done, total: None,
    waiting: Callable[[], None] = lambda: None,
) -> Tally:
    """Bring the folder's records up to date, then have `report` derive the rest from them.

    If another grading has the folder, this one calls `waiting`, and follows it.
    """
    questions = select_questions(rubric, options.only)
    for path in paths:
        if ResultsFolder(path).exists:
            raise GraderError(f"{path}: holds results. Give the students' work instead.")
    folder.require_ours()
    before = earlier_info(folder)
    if before and not options.same_assignment:
        require_same_assignment(folder, rubric)
    timings = before.reference_cpu if before and not options.fresh else None
    private = (folder.path, *paths)
    grader = Grader(rubric, questions, options.python, private=private, reference_cpu=timings)
    with grader:
        decided = read_owners(folder)
        found = find_class(
            paths,
            site=options.site,
            roster=options.roster,
            ignore=[folder.path],
            owners={name: decision.owner for name, decision in decided.items()},
        )
        if unknown := set(options.restore) - {work.student.id for work in found.submissions}:
            raise GraderError(
                f"--restore {min(unknown)}: none of the submissions given has that id. See the "
                f"ids in {folder.grades_csv}."
            )
        if not options.allow_unconfined:
            grader.sandbox.require_confinement()
        with folder.locked(waiting):
            if found.lapsed:
                save_owners(folder, {n: decided[n] for n in decided if n not in found.lapsed})
            if found.roster:
                save_roster(folder, found.roster)
            if not options.prune:
                submissions = without_false_absences(found.submissions, folder)
                found = found._replace(submissions=tuple(submissions))
            begun, left = _unfinished(folder, rubric, found, questions, options.prune)
            folder.save_unfinished(begun)
            tally = _update(folder, grader, found, options, progress)
            regrade_kept_copies(folder, grader, options.fresh)
            try:
                folder.save_unfinished(left)
                report(folder)
            except BaseException:
                folder.save_unfinished(begun)
                raise
    return tally


def _unfinished(
    folder: ResultsFolder, rubric: Rubric, found: Class, questions: Sequence[str], prune: bool
) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]]]:
    """Return each student's unfinished questions while this grading runs, and after it ends."""
    earlier = unfinished_in(folder)
    ours = dict.fromkeys(
        submission.student.id for submission in found.submissions if submission.student.handed_in
    )
    left = {
        student: tuple(
            name
            for name in names
            if name in rubric.questions and not (student in ours and name in questions)
        )
        for student, names in earlier.items()
        if student in ours or not prune
    }
    return earlier | {student: (*left.get(student, ()), *questions) for student in ours}, left


def _update(
    folder: ResultsFolder, grader: Grader, found: Class, options: Options, progress: OnProgress
) -> Tally:
    """Grade what has changed, and save the records and the description of the class."""
    before, submissions = earlier_info(folder), found.submissions
    rubric, questions = grader.assignment.rubric, list(grader.assignment.tasks)
    earlier = [name for name in rubric.questions if before and name in before.questions]
    versions = {name: _version(grader, name) for name in {*earlier, *questions}}
    recorder = RecordKeeper(grader, folder, versions, options.fresh, options.restore)
    growth = _reference_growth(grader)
    about_machine = _about_the_machine(grader)

    done: list[Recorded] = []
    progress(0, len(submissions))
    with closing(_record_all(recorder, submissions, options.jobs or len(cores()))) as recordings:
        for recorded in recordings:
            done.append(recorded)
            progress(len(done), len(submissions))
    kept = list(kept_records(recorder, submissions, options.prune, options.roster is not None))

    named = {*(before.named if before else ()), *options.only}
    graded = {*questions, *earlier}
    tried = {name for work in (*done, *kept) for name in work.attempted}
    counted = [name for name in rubric.questions if name in graded & (tried | named)] or questions
    folder.save_info(
        ClassInfo(
            rubric=rubric.model_dump(mode="json", exclude_unset=True),
            rubric_path=os.path.abspath(rubric.path),
            questions=tuple(counted),
            named=tuple(sorted(named)),
            python=grader.assignment.python and grader.assignment.interpreter.executable,
            notices=(
                *_about_the_class(rubric, found, questions, counted, len(kept)),
                *_about_the_rubric(grader),
                *about_machine,
            ),
            unassigned=_unassigned(found, before if kept else None),
            reference_growth={**(before.reference_growth if before else {}), **growth},
            reference_cpu=grader.assignment.clock.known,
        )
    )
    anew = sum(work.graded_anew for work in done)
    return Tally(anew, len(done) - anew, len(kept))


def _version(grader: Grader, name: str) -> tuple[str, str] | None:
    """Return the hashes of a question's rubric and fixtures, or None if it cannot be loaded."""
    ours = grader.assignment
    task = ours.tasks.get(name)
    if task is None:
        try:
            with Grader(ours.rubric, [name], ours.python, reference_cpu=ours.clock.known) as other:
                task = other.assignment.tasks[name]
        except GraderError:
            return None
    return task.digest, task.fixtures.digest


def _record_all(
    recorder: RecordKeeper, submissions: Sequence[Submission], jobs: int
) -> Generator[Recorded, None, None]:
    """Grade in parallel, then grade alone those whose runs came too near a limit to trust."""
    unfinished = submissions
    if len(submissions) > 1:
        # A forked process must not share this one's worker.
        recorder.close()
        unfinished = []
        with identical_runs_in(recorder.folder.work / "identical") as identical:
            together = replace(recorder, alone=jobs == 1, identical=identical)
            with closing(in_parallel(together, submissions, jobs, recorder.give_up)) as results:
                for submission, recorded in results:
                    if recorded is None:
                        unfinished.append(submission)
                    else:
                        yield recorded
    yield from filter(None, map(recorder, unfinished))


def _reference_growth(grader: Grader) -> dict[str, list[list[int]]]:
    """Measure how the reference's work grows with its input, for each question that has sizes."""
    return {
        name: [list(point) for point in measure_growth(program, task.fixtures, grader.run).points]
        for name, task in grader.assignment.tasks.items()
        if task.fixtures.sizes and (program := task.kind.reference_program)
    }


def _unassigned(found: Class, before: ClassInfo | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*(before.unassigned if before else ()), *found.unassigned)))


def _about_the_class(
    rubric: Rubric, found: Class, graded: Sequence[str], counted: Sequence[str], kept: int
) -> Iterator[str]:
    yield from found.notices
    for name in graded:
        if name not in counted:
            yield (
                f"Nobody attempted `{name}`, so it is left out of the totals. To count it, name "
                "it with --only."
            )
    if kept:
        yield (
            f"{count(kept, 'submission')} from an earlier grading into this folder "
            f"{'is' if kept == 1 else 'are'} kept. --prune removes those that are not given."
        )
    elif unmatched := unmatched_extensions(
        rubric.deadline, [submission.student for submission in found.submissions]
    ):
        yield f"The rubric gives an extension to {listing(unmatched)}, who matched no student."


def _about_the_rubric(grader: Grader) -> Iterator[str]:
    for name, task in grader.assignment.tasks.items():
        for group in task.idle_groups:
            yield (
                f"Code that does nothing passes `{name}.{group}`. `grader verify` names the key "
                "to add."
            )


def _about_the_machine(grader: Grader) -> list[str]:
    layers, level = grader.sandbox.layers, grader.assignment.confinement
    why = f"Confinement: {level}; `grader doctor` says why."
    notices = []
    if not confines_files(layers):
        notices.append(f"Students' code ran unconfined: it could read and change your files. {why}")
    elif not confines_calls(layers):
        notices.append(f"Students' code could use the network and other processes. {why}")
    return [*notices, *filter(None, [slow_machine_notice(grader.sandbox)])]

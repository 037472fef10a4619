"""Grading a class into a results folder, which may already hold earlier gradings."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from grader.analysis import measure_growth
from grader.grading import notices
from grader.grading.pipeline import Grader
from grader.grading.pool import cores, in_parallel
from grader.grading.recorder import STALE, Recorded, Recorder, attempted
from grader.intake import Class, Submission, find_class
from grader.intake.matching import match, members
from grader.model.record import RECORD_FORMAT, Flag, Record
from grader.rubric import select_questions
from grader.rubric.model import Rubric
from grader.sandbox import require_confinement
from grader.storage import file_stem
from grader.store import ClassInfo, DamagedFile, ResultsFolder, read_stored

Progress = Callable[[int, int], None]

_OLD_RUBRIC = "Graded under an earlier rubric. Grade this submission again."


@dataclass(frozen=True)
class Options:
    """The flags of `grader grade`."""

    only: Sequence[str] = ()
    jobs: int | None = None
    roster: Path | None = None
    site: str | None = None
    python: str | None = None
    allow_unconfined: bool = False
    fresh: bool = False
    prune: bool = False


@dataclass(frozen=True)
class Tally:
    graded: int
    unchanged: int
    kept: int


def grade_into(
    folder: ResultsFolder,
    rubric: Rubric,
    paths: Sequence[Path],
    options: Options,
    progress: Progress = lambda done, total: None,
) -> Tally:
    """Brings the folder's records up to date. Its reports are derived afterwards."""
    questions = select_questions(rubric, options.only)
    before = _earlier_info(folder)
    timings = before.reference_cpu if before and not options.fresh else None
    private = (folder.path, *paths)
    with Grader(
        rubric, questions, options.python, private=private, reference_cpu=timings
    ) as grader:
        found = find_class(paths, site=options.site, roster=options.roster, ignore=[folder.path])
        require_confinement(options.allow_unconfined)
        folder.prepare()
        recorder = Recorder(grader, folder, options.fresh)
        submissions: Sequence[Submission] = found.submissions
        if not options.prune:
            submissions = _without_false_absences(submissions, folder)
        growth = _reference_growth(grader)
        about_machine = notices.about_the_machine(grader)

        done: list[Recorded] = []
        progress(0, len(submissions))
        with closing(
            _record_all(recorder, submissions, options.jobs or len(cores()))
        ) as recordings:
            for recorded in recordings:
                done.append(recorded)
                progress(len(done), len(submissions))
        kept = list(_kept(recorder, submissions, options))

    named = {*(before.named if before else ()), *options.only}
    graded = {*questions, *(before.questions if before else ())}
    tried = {name for one in (*done, *kept) for name in one.attempted}
    counted = [name for name in rubric.questions if name in graded & (tried | named)] or questions
    folder.save_info(
        ClassInfo(
            rubric=rubric.model_dump(mode="json", exclude_unset=True),
            rubric_path=os.path.abspath(rubric.path),
            questions=tuple(counted),
            named=tuple(sorted(named)),
            python=grader.assignment.python and grader.assignment.interpreter.executable,
            notices=(
                *notices.about_the_class(rubric, found, questions, counted, len(kept)),
                *about_machine,
            ),
            unassigned=_unassigned(found, before if kept else None),
            reference_growth={**(before.reference_growth if before else {}), **growth},
            reference_cpu=grader.assignment.clock.known,
        )
    )
    anew = sum(one.graded_anew for one in done)
    return Tally(anew, len(done) - anew, len(kept))


def _record_all(
    recorder: Recorder, submissions: Sequence[Submission], jobs: int
) -> Generator[Recorded, None, None]:
    """In parallel; then, one at a time, those with a run too near a limit to judge in company."""
    unfinished = submissions
    if len(submissions) > 1:
        # A forked process must not share this one's worker.
        recorder.close()
        together = replace(recorder, alone=jobs == 1)
        unfinished = []
        with closing(in_parallel(together, submissions, jobs, recorder.give_up)) as results:
            for submission, recorded in results:
                if recorded is None:
                    unfinished.append(submission)
                else:
                    yield recorded
    yield from filter(None, map(recorder, unfinished))


def _earlier_info(folder: ResultsFolder) -> ClassInfo | None:
    try:
        return folder.info if folder.exists else None
    except DamagedFile:
        return None


def _without_false_absences(
    submissions: Sequence[Submission], folder: ResultsFolder
) -> Sequence[Submission]:
    """A roster beside one late file must not turn the rest of the class into absentees."""
    present = [one for one in submissions if one.student.handed_in]
    absent = [one for one in submissions if not one.student.handed_in]
    if not absent:
        return present
    earlier = [one.student for one in _other_records(folder, present) if one.student.handed_in]
    people = [person for student in earlier for person in members(student)]
    matches = match(people, [one.student for one in absent])
    seen = {*matches.rows.values(), *(at for rows in matches.doubtful.values() for at in rows)}
    ids = {student.id for student in earlier}
    absent = [one for at, one in enumerate(absent) if at not in seen and one.student.id not in ids]
    return [*present, *absent]


def _other_records(folder: ResultsFolder, submissions: Sequence[Submission]) -> Iterator[Record]:
    ours = {file_stem(one.student.id) for one in submissions}
    for path in folder.record_paths():
        if path.stem not in ours:
            yield read_stored(path, Record, RECORD_FORMAT)


def _reference_growth(grader: Grader) -> dict[str, list[list[int]]]:
    return {
        name: [list(point) for point in measure_growth(program, task.fixtures, grader.run).points]
        for name, task in grader.assignment.tasks.items()
        if task.fixtures.sizes and (program := grader.assignment.reference_program(task.question))
    }


def _kept(
    recorder: Recorder, submissions: Sequence[Submission], options: Options
) -> Iterator[Recorded]:
    """The folder's other records, each flagged if the rubric has moved on without it."""
    folder = recorder.folder
    for record in _other_records(folder, submissions):
        no_longer_absent = options.roster is not None and not record.student.handed_in
        if options.prune or no_longer_absent:
            folder.forget(record.student.id)
            continue
        flags = _flags_now(record, recorder.grader)
        if flags != record.flags:
            folder.save_record(replace(record, flags=flags))
        yield Recorded(attempted(record), graded_anew=False)


def _flags_now(record: Record, grader: Grader) -> tuple[Flag, ...]:
    flags = dict.fromkeys(record.flags)
    for name, task in grader.assignment.tasks.items():
        flags.pop(Flag(STALE, _OLD_RUBRIC, name), None)
        made = record.assessments[name].provenance if name in record.assessments else None
        if made and (made.rubric, made.fixtures) != (task.digest, task.fixtures.digest):
            flags[Flag(STALE, _OLD_RUBRIC, name)] = None
    return tuple(flags)


def _unassigned(found: Class, before: ClassInfo | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*(before.unassigned if before else ()), *found.unassigned)))

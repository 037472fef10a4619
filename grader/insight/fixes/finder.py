"""This module finds a fix for an answer, and proves it on the files as they were handed in."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, islice
from typing import NamedTuple

from grader.channels.printed import PRINTED
from grader.common.record import QuestionRecord, Verdict
from grader.common.scopes import bound_names
from grader.extract.syntax import first_fault
from grader.fixtures.answers import Reference
from grader.fixtures.derived import spread
from grader.grading.pipeline import Grader
from grader.grading.task import Task
from grader.insight.fixes.alignment import Neighbours
from grader.insight.fixes.bench import Bench
from grader.insight.fixes.ownership import Original
from grader.insight.fixes.phrases import Phrasebook
from grader.insight.fixes.placing import as_fix, changed_parts, original_of, place_edits
from grader.insight.fixes.ranking import Lender
from grader.insight.fixes.repairs import repairs
from grader.insight.fixes.search import Search
from grader.insight.fixes.sources import Sources, with_mend
from grader.insight.survey import OpenAnswer, StudentAnswer, open_answer
from grader.mutation.mutants import used_by
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight
from grader.results.marks import copies
from grader.results.marks.model import Edit

NO_FAILURE = (Verdict.PASSED, Verdict.SKIPPED, Verdict.NOT_MET, Verdict.UNREADABLE)
_QUICK_FAILURES = (Verdict.WRONG_ANSWER, Verdict.EXCEPTION)
_MOST_LENDERS, _MOST_NEIGHBOURS, _MOST_WITNESSES = 200, 500, 9
_MOST_REPAIRS, _MOST_PROOFS, _MOST_GRADED = 4, 4, 60
_DEAREST_GRADED = 3.5
_LONGEST_PROGRAM = 40_000
_NOTHING_FOUND = "No change of up to three lines was found that makes it right."
_TOO_LONG = f"It has over {_LONGEST_PROGRAM:,} characters of code, so it was not searched."


class _Copy(NamedTuple):
    """A `_Copy` is a corrected copy that is worth grading.

    `tested` is its code, if that has already passed the further cases.
    """

    parts: list[Edit]
    tested: Sources = ()


class _Proved(NamedTuple):
    """This holds a fix that grading has passed: its edits, and the code that they give."""

    edits: list[Edit]
    sources: Sources


class FixFinder:
    """A finder mends the answers to one question, drawing on the class's `right` answers."""

    def __init__(
        self, folder: ResultsFolder, grader: Grader, name: str, right: list[StudentAnswer]
    ):
        self._folder, self._grader, self._name = folder, grader, name
        task = self._task
        reference = Reference(task.kind, name, grader.run) if task.question.reference else None
        self._lender = _gather_lender(task, reference, right)
        self._bench = None
        if reference and task.groups:
            witnesses = (
                open_answer(folder, grader, answer) for answer in spread(right, _MOST_WITNESSES)
            )
            programs = [witness.program for witness in witnesses if witness.program]
            self._bench = Bench(task, reference, programs, grader.run)

    @property
    def _task(self) -> Task:
        return self._grader.assignment.tasks[self._name]

    def __call__(self, batch: Sequence[StudentAnswer]) -> list[Insight]:
        """Search answers that have the same code once, and prove the fix on each one's files."""
        first, *others = batch
        is_long = sum(map(len, first.record.sources)) > _LONGEST_PROGRAM
        found = None if is_long else self._find_proved(first)
        fixes = [found, *(found and self._find_proved(other, found.sources) for other in others)]
        note = _TOO_LONG if is_long else _NOTHING_FOUND
        return [
            Insight(
                answer.record.provenance,
                fix=as_fix(fix.edits) if fix else None,
                evidence={"edits": list(map(asdict, fix.edits))} if fix else {"note": note},
            )
            for answer, fix in zip(batch, fixes, strict=True)
        ]

    def _find_proved(self, answer: StudentAnswer, known: Sources = ()) -> _Proved | None:
        """Return the first fix that holds when it is graded as a marker's corrected copy."""
        parts, code = copies.editable(self._folder.handed_in(answer.student)), answer.record.code
        candidates = self._copies(answer, parts)
        if known and len(known) == len(code):
            candidates = chain([_Copy(place_edits(parts, code, known), known)], candidates)
        with suppress(RecursionError):
            for candidate in candidates:
                edits = changed_parts(candidate.parts)
                copy = open_answer(self._folder, self._grader, answer, edits)
                if not (edits and is_right(self._task, answer.record, copy.record)):
                    continue
                if copy.record.sources == candidate.tested or not self._is_refuted(copy):
                    return _Proved(edits, copy.record.sources)
        return None

    def _is_refuted(self, copy: OpenAnswer) -> bool:
        return bool(self._bench and copy.program and self._bench.refute(copy.runs, copy.program))

    def _copies(self, answer: StudentAnswer, parts: list[Edit]) -> Iterator[_Copy]:
        """Yield copies in which the code is only made to run, and then the best of them edited."""
        found = repairs(answer.record, parts, self._task.question.graded_names)
        starts = []
        for start in list(islice(found, _MOST_REPAIRS)) or [parts]:
            copy = open_answer(self._folder, self._grader, answer, changed_parts(start))
            starts.append((start, copy))
            if is_right(self._task, answer.record, copy.record):
                yield _Copy(start)
        start, copy = max(starts, key=lambda pair: _cases_passed(pair[1].record))
        for sources, is_tested in self._mended_versions(copy, original_of(start, copy.record.code)):
            yield _Copy(place_edits(start, copy.record.code, sources), sources if is_tested else ())

    def _mended_versions(
        self, copy: OpenAnswer, original: Original
    ) -> Iterator[tuple[Sources, bool]]:
        """Yield edited versions of a copy's code, each with whether the bench has passed it."""
        findings = copy.record.findings
        failed = {
            name for name in self._task.expectations if findings[name].verdict not in NO_FAILURE
        }
        bench = self._bench
        if bench and bench.examples and failed & self._task.groups.keys() and copy.program:
            search = Search(copy.program, original, bench, self._lender, copy.runs)
            yield from ((sources, True) for sources in islice(search.fixes(), _MOST_PROOFS))
            if not search.was_blind:
                return
        if any(findings[name].verdict in _QUICK_FAILURES for name in failed):
            # Only grading can run what the bench cannot, so a few single edits are tried.
            versions = self._single_edits(original)
            yield from ((sources, False) for sources in islice(versions, _MOST_GRADED))

    def _single_edits(self, original: Original) -> Iterator[Sources]:
        seen = {original.sources}
        for _, number, mend in self._lender.candidates(original.sources, None, _DEAREST_GRADED):
            version = with_mend(original.sources, number, mend)
            if version not in seen and original.has_few_lines_changed(version):
                seen.add(version)
                if original.is_recognisable_in(version) and not any(map(first_fault, version)):
                    yield version


def _gather_lender(task: Task, reference: Reference | None, right: list[StudentAnswer]) -> Lender:
    """Gather what the reference and the right answers can lend to a fix."""
    setup = task.kind.setup
    given = bound_names(*ast.parse(setup.source if setup else "").body)
    lenders = [(answer.record.sources, 1) for answer in spread(right, _MOST_LENDERS)]
    own: Sources = ()
    model: list[ast.stmt] = []
    if reference:
        own = tuple(piece.source for piece in reference.program.all_pieces)
        # The reference counts for a tenth of the class.
        lenders.insert(0, (own, 1 + len(lenders) // 10))
        model = used_by({*task.question.graded_names}, ast.parse(reference.solution.source))
    cases = (case for group in task.groups.values() for case in group.cases)
    printed = (answer.stored.get(PRINTED.name, "") for case in cases for answer in case.answers)
    classmates = (answer.record.sources for answer in spread(right, _MOST_NEIGHBOURS))
    return Lender(given, Phrasebook(lenders, model, printed), Neighbours([own, *classmates], own))


def _cases_passed(record: QuestionRecord) -> int:
    return sum(finding.share[0] for finding in record.findings.values() if finding.share)


def is_right(task: Task, before: QuestionRecord, after: QuestionRecord) -> bool:
    """Return whether `after` passes every test, breaks no code rule, and loses nothing it had."""

    def holds(name: str) -> bool:
        had = name in before.findings and before.findings[name].verdict is Verdict.PASSED
        verdict = after.findings[name].verdict
        if had or name in task.expectations:
            return verdict is Verdict.PASSED
        return task.question.criteria[name].kind != "code" or verdict is not Verdict.NOT_MET

    return all(map(holds, task.question.criteria))

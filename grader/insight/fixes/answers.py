"""Finding a fix for each failing answer of a class, and proving it on the files as handed in."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import NamedTuple

from grader.common.program import Piece, Position
from grader.common.record import QuestionRecord, Verdict
from grader.common.results import Fix
from grader.common.scopes import bound_names
from grader.common.version import VERSION
from grader.extract.syntax import first_fault
from grader.fixtures.answers import Reference
from grader.fixtures.derived import spread
from grader.grading.pipeline import Grader
from grader.insight.fixes.alignment import Neighbours
from grader.insight.fixes.bench import Bench
from grader.insight.fixes.ownership import Original
from grader.insight.fixes.phrases import Phrasebook
from grader.insight.fixes.ranking import Lender
from grader.insight.fixes.repairs import repairs
from grader.insight.fixes.search import Search
from grader.insight.fixes.sources import Sources, changed_lines, differences, with_mend
from grader.insight.survey import Answer, Graded, Survey, graded
from grader.mutation.mutants import used_by
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight
from grader.results.marks import copies
from grader.results.marks.model import Edit
from grader.rubric.model import Question

_MOST_LENDERS, _MOST_NEIGHBOURS, _MOST_WITNESSES = 200, 500, 9
_MOST_REPAIRS, _MOST_PROOFS, _MOST_GRADED = 5, 4, 60
_DEAREST_GRADED = 3.5
_LONGEST_PROGRAM = 40_000
_TESTED = ("cases", "tests")
_NO_FAILURE = (Verdict.PASSED, Verdict.SKIPPED, Verdict.NOT_MET, Verdict.UNREADABLE)
_QUICK_FAILURES = (Verdict.WRONG_ANSWER, Verdict.EXCEPTION)
_NOTHING_FOUND = "No change of up to three lines was found that makes it right."
_TOO_LONG = f"It has over {_LONGEST_PROGRAM:,} characters of code, so it was not searched."


def find_fixes(survey: Survey) -> list[Answer]:
    """Saves what is found, and returns the failing answers with it."""
    tasks = survey.grader.assignment.tasks
    failing = []
    right: dict[str, dict[Sources, Answer]] = defaultdict(dict)
    for answer in survey.answers():
        question, record = tasks[answer.question].question, answer.record
        if _is_failing(question, record):
            failing.append(answer)
        elif record.sources and _is_right(question, record, record):
            right[answer.question].setdefault(record.sources, answer)
    finders = {
        name: _Finder(survey.store.folder, survey.grader, name, [*right[name].values()])
        for name in dict.fromkeys(one.question for one in failing)
    }
    survey.search(finders, failing, VERSION)
    return [
        one for one in survey.answers() if _is_failing(tasks[one.question].question, one.record)
    ]


def _is_failing(question: Question, record: QuestionRecord) -> bool:
    """Work that waits for a person, or that was not attempted, has not failed."""
    tested = (name for name, one in question.criteria.items() if one.kind in _TESTED)
    verdicts = [record.findings[name].verdict for name in tested if name in record.findings]
    return record.attempted and any(not (one in _NO_FAILURE or one.held) for one in verdicts)


class _Proved(NamedTuple):
    edits: list[Edit]
    sources: Sources


class _Finder:
    """What is the same for every answer to one question."""

    def __init__(self, folder: ResultsFolder, grader: Grader, name: str, right: list[Answer]):
        self._folder, self._grader = folder, grader
        task = grader.assignment.tasks[name]
        self._question = task.question
        given = bound_names(*ast.parse(task.kind.setup.source if task.kind.setup else "").body)
        lenders = [(one.record.sources, 1) for one in spread(right, _MOST_LENDERS)]
        self._bench = None
        model: list[ast.stmt] = []
        own: Sources = ()
        if task.question.reference:
            reference = Reference(task.kind, name, grader.run)
            own = tuple(one.source for one in reference.program.all_pieces)
            lenders.insert(0, (own, 1 + len(lenders) // 10))
            model = used_by({*task.question.graded_names}, ast.parse(reference.solution.source))
            if task.groups:
                witnesses = (graded(folder, grader, one) for one in spread(right, _MOST_WITNESSES))
                programs = [one.program for one in witnesses if one.program]
                self._bench = Bench(task, reference, programs, grader.run)
        cases = (case for group in task.groups.values() for case in group.cases)
        printed = (answer.stored.get("printed", "") for case in cases for answer in case.answers)
        neighbours = Neighbours(
            [own, *(one.record.sources for one in spread(right, _MOST_NEIGHBOURS))], own
        )
        self._lender = Lender(given, Phrasebook(lenders, model, printed), neighbours)

    def __call__(self, batch: Sequence[Answer]) -> list[Insight]:
        """The code is searched once, and its fix is then proved on each student's own files."""
        first, *others = batch
        is_long = sum(map(len, first.record.sources)) > _LONGEST_PROGRAM
        found = None if is_long else self._proved(first)
        fixes = [found, *(found and self._proved(one, found.sources) for one in others)]
        note = _TOO_LONG if is_long else _NOTHING_FOUND
        return [
            Insight(
                one.record.provenance,
                fix=_fix(fix.edits),
                evidence={"edits": list(map(asdict, fix.edits))},
            )
            if fix
            else Insight(one.record.provenance, evidence={"note": note})
            for one, fix in zip(batch, fixes, strict=True)
        ]

    def _proved(self, answer: Answer, known: Sources = ()) -> _Proved | None:
        """The first that holds when graded as a marker's corrected copy, and on further cases."""
        parts, code = copies.editable(self._folder.handed_in(answer.student)), answer.record.code
        ways = self._ways(answer, parts)
        if known and len(known) == len(code):
            ways = chain([_placed(parts, code, known)], ways)
        with suppress(RecursionError):
            for edits in filter(None, map(_changed, ways)):
                copy = graded(self._folder, self._grader, answer, edits)
                is_right = _is_right(self._question, answer.record, copy.record)
                if is_right and not self._is_refuted(copy):
                    return _Proved(edits, copy.record.sources)
        return None

    def _is_refuted(self, copy: Graded) -> bool:
        if not (self._bench and copy.program):
            return False
        return self._bench.refute(copy.runs, copy.program)[0] is not Verdict.PASSED

    def _ways(self, answer: Answer, parts: list[Edit]) -> Iterator[list[Edit]]:
        """Yield corrected copies that are worth grading, the likeliest first."""
        found = repairs(answer.record, parts, self._question.graded_names)
        starts = []
        for start in list(islice(found, _MOST_REPAIRS)) or [parts]:
            copy = graded(self._folder, self._grader, answer, _changed(start))
            starts.append((start, copy))
            if _is_right(self._question, answer.record, copy.record):
                yield start
        start, copy = max(starts, key=lambda pair: _cases_passed(pair[1].record))
        for sources in self._mended(copy, _original(start, copy.record.code)):
            yield _placed(start, copy.record.code, sources)

    def _mended(self, now: Graded, original: Original) -> Iterator[Sources]:
        findings = [
            (self._question.criteria[k].kind, one) for k, one in now.record.findings.items()
        ]
        failed = {(kind, one.verdict) for kind, one in findings if one.verdict not in _NO_FAILURE}
        bench, program = self._bench, now.program
        if bench and program and "cases" in dict(failed) and bench.suits(now.runs, program):
            search = Search(program, original, bench, self._lender, now.runs)
            yield from islice(search.fixes(), _MOST_PROOFS)
            if not search.was_blind:
                return
        if any(kind in _TESTED and verdict in _QUICK_FAILURES for kind, verdict in failed):
            # Only grading can run what the bench cannot, so a few single edits are tried.
            candidates = self._lender.candidates(original.sources, None, _DEAREST_GRADED)
            versions = (with_mend(original.sources, number, mend) for _, number, mend in candidates)
            yield from islice(_worth_grading(original, versions), _MOST_GRADED)


def _cases_passed(record: QuestionRecord) -> int:
    return sum(finding.share[0] for finding in record.findings.values() if finding.share)


def _original(parts: list[Edit], pieces: Sequence[Piece]) -> Original:
    """Return the code that ran for a copy, with the lines in which that copy was repaired."""
    rows = {
        Position(part.file, part.cell, row + 1)
        for part in parts
        for _, after in differences(part.before, part.after)
        for row in after
    }
    repaired = frozenset(
        (number, line)
        for number, piece in enumerate(pieces)
        for line in range(1, piece.source.count("\n") + 2)
        if piece.position(line) in rows
    )
    spent = sum(changed_lines(part.before, part.after) for part in parts)
    return Original(tuple(piece.source for piece in pieces), repaired, spent)


def _is_right(question: Question, before: QuestionRecord, after: QuestionRecord) -> bool:
    """It passes every test, breaks no code rule, and loses nothing that it had."""

    def holds(name: str, kind: str) -> bool:
        had = name in before.findings and before.findings[name].verdict is Verdict.PASSED
        verdict = after.findings[name].verdict
        if kind in _TESTED or had:
            return verdict is Verdict.PASSED
        return kind != "code" or verdict is not Verdict.NOT_MET

    return all(holds(name, one.kind) for name, one in question.criteria.items())


def _worth_grading(original: Original, versions: Iterator[Sources]) -> Iterator[Sources]:
    seen = {original.sources}
    for version in versions:
        if version not in seen and original.has_few_lines_changed(version):
            seen.add(version)
            if original.is_recognisable_in(version) and not any(map(first_fault, version)):
                yield version


def _changed(parts: list[Edit]) -> list[Edit]:
    return [one for one in parts if one.after != one.before]


def _placed(parts: list[Edit], pieces: Sequence[Piece], sources: Sources) -> list[Edit]:
    """`parts`, with the lines in which `sources` differ from `pieces`. The rest stays as typed."""
    texts = {(part.file, part.cell): part.after.split("\n") for part in parts}
    pairs = sorted(zip(pieces, sources, strict=True), key=lambda pair: -pair[0].origin.line)
    for piece, source in pairs:
        lines, top = texts.get((piece.origin.file, piece.origin.cell), []), piece.origin.line - 1
        old, new = piece.source.split("\n"), source.split("\n")
        if old != new and top < len(lines):
            # A piece that stood inside a block has lost that block's indentation.
            margin = lines[top].removesuffix(old[0]) if lines[top].endswith(old[0]) else ""
            for before, after in reversed(differences(piece.source, source)):
                lines[top + before.start : top + before.stop] = [margin + new[row] for row in after]
    return [replace(part, after="\n".join(texts[part.file, part.cell])) for part in parts]


def _fix(edits: Sequence[Edit]) -> Fix:
    first = edits[0]
    before, after = first.before.split("\n"), first.after.split("\n")
    same = (old == new for old, new in zip(before, after, strict=False))
    line = next((k for k, equal in enumerate(same, 1) if not equal), min(len(before), len(after)))
    is_script = len(edits) == 1 and first.cell is None
    position = Position(first.file, first.cell, line)
    return Fix(copies.diff(edits), position, first.after if is_script else None)

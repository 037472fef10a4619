"""Finding a fix for each failing answer of a class, and proving it on the files as handed in."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice

from grader.common.program import Piece, Position
from grader.common.record import QuestionRecord, Verdict
from grader.common.results import Fix
from grader.common.version import VERSION
from grader.fixtures.answers import Reference
from grader.fixtures.derived import spread
from grader.grading.batch import OnProgress
from grader.grading.pipeline import Grader
from grader.insight.fixes import syntax
from grader.insight.fixes.bench import Bench
from grader.insight.fixes.phrases import Phrasebook
from grader.insight.fixes.search import (
    MOST_LINES,
    Search,
    Sources,
    defined,
    differences,
    distance,
    made,
    ranked_mends,
)
from grader.insight.survey import Answer, Graded, answers_in, graded, require_same_tests, survey
from grader.results.folder import ResultsFolder
from grader.results.insights import Insight, Insights
from grader.results.marks import copies
from grader.results.marks.model import Edit
from grader.rubric.model import Question

_MOST_LENDERS, _MOST_WITNESSES = 200, 9
_MOST_REPAIRS, _MOST_PROOFS, _MOST_GRADED = 6, 4, 60
_DEAREST_GRADED = 3.5
_LONGEST_PROGRAM = 40_000
_TESTED = ("cases", "tests")
_NO_FAILURE = (Verdict.PASSED, Verdict.SKIPPED, Verdict.NOT_MET, Verdict.UNREADABLE)
_QUICK_FAILURES = (Verdict.WRONG_ANSWER, Verdict.EXCEPTION)
_NOTHING_FOUND = "No change of up to three lines was found that makes it right."
_TOO_LONG = f"It has over {_LONGEST_PROGRAM:,} characters of code, so it was not searched."


def is_failing(question: Question, record: QuestionRecord) -> bool:
    """Work that waits for a person, or that was not attempted, has not failed."""
    tested = (name for name, one in question.criteria.items() if one.kind in _TESTED)
    verdicts = [record.findings[name].verdict for name in tested if name in record.findings]
    return record.attempted and any(not (one in _NO_FAILURE or one.held) for one in verdicts)


def find_fixes(
    store: Insights, grader: Grader, jobs: int | None, fresh: bool, progress: OnProgress
) -> None:
    tasks = grader.assignment.tasks
    answers = list(answers_in(store, tasks))
    require_same_tests(grader, answers)
    failing: dict[object, list[Answer]] = defaultdict(list)
    right: dict[str, dict[Sources, Answer]] = defaultdict(dict)
    for answer in answers:
        question, sources = tasks[answer.question].question, answer.record.sources
        if is_failing(question, answer.record):
            failing[answer.question, sources or answer.student].append(answer)
        elif sources and _is_right(question, answer.record, answer.record):
            right[answer.question].setdefault(sources, answer)
    asked = dict.fromkeys(batch[0].question for batch in failing.values())
    finders = {name: _Finder(store.folder, grader, name, [*right[name].values()]) for name in asked}
    search, batches = _ByQuestion(finders), failing.values()
    survey(store, grader, search, batches, basis=VERSION, jobs=jobs, fresh=fresh, progress=progress)


class _Finder:
    """What is the same for every answer to one question."""

    def __init__(self, folder: ResultsFolder, grader: Grader, name: str, right: list[Answer]):
        self._folder, self._grader = folder, grader
        task = grader.assignment.tasks[name]
        self._question = task.question
        self._given = frozenset(defined(ast.parse(task.setup.source)) if task.setup else ())
        lenders = [(one.record.sources, 1) for one in spread(right, _MOST_LENDERS)]
        self._bench = None
        if task.question.reference:
            reference = Reference(grader.assignment.rubric, name, grader.run)
            own = tuple(one.source for one in reference.program.all_pieces)
            lenders.insert(0, (own, 1 + len(lenders) // 10))
            if task.groups:
                witnesses = (graded(folder, grader, one) for one in spread(right, _MOST_WITNESSES))
                programs = [one.program for one in witnesses if one.program]
                self._bench = Bench(task, reference, programs, grader.run)
        self._book = Phrasebook(lenders)

    def __call__(self, batch: Sequence[Answer]) -> Iterator[Insight]:
        """The answers of a batch have the same code, so it is searched once."""
        mended: Sources | None = None
        for answer in batch:
            record, found = answer.record, None
            parts = copies.editable(self._folder.handed_in(answer.student))
            is_long = sum(map(len, record.sources)) > _LONGEST_PROGRAM
            if mended != () and not is_long:
                fits = mended and len(mended) == len(record.code)
                known = [_placed(parts, record.code, mended)] if mended and fits else []
                with suppress(RecursionError):
                    found = self._first_proved(answer, chain(known, self._ways(answer, parts)))
            if found:
                edits, mended = found
                evidence = {"edits": list(map(asdict, edits))}
                yield Insight(record.provenance, fix=_fix(edits), evidence=evidence)
            else:
                mended = mended or ()
                note = _TOO_LONG if is_long else _NOTHING_FOUND
                yield Insight(record.provenance, evidence={"note": note})

    def _first_proved(
        self, answer: Answer, ways: Iterator[list[Edit]]
    ) -> tuple[list[Edit], Sources] | None:
        """Graded as a marker's corrected copy would be, and then tried on further cases."""
        for parts in ways:
            if edits := [one for one in parts if one.after != one.before]:
                copy = graded(self._folder, self._grader, answer, edits)
                if _is_right(self._question, answer.record, copy.record) and not self._is_refuted(
                    copy
                ):
                    return edits, copy.record.sources
        return None

    def _is_refuted(self, copy: Graded) -> bool:
        if not (self._bench and copy.program):
            return False
        return self._bench.refute(copy.runs, copy.program)[0] is not Verdict.PASSED

    def _ways(self, answer: Answer, parts: list[Edit]) -> Iterator[list[Edit]]:
        """Corrected copies that are worth grading, the likeliest first."""
        repairs = list(islice(self._repairs(answer.record, parts), _MOST_REPAIRS))
        yield from (repaired for repaired, _ in repairs)
        start, spent = repairs[0] if repairs else (parts, 0)
        now = graded(self._folder, self._grader, answer, [p for p in start if p.after != p.before])
        for sources in self._mended(now, spent):
            yield _placed(start, now.record.code, sources)

    def _repairs(
        self, record: QuestionRecord, parts: list[Edit]
    ) -> Iterator[tuple[list[Edit], int]]:
        failures = {one.verdict: one.position for one in record.findings.values()}
        for k, part in enumerate(parts):
            texts: Iterator[tuple[str, int]] = iter(())
            at = failures.get(Verdict.SYNTAX_ERROR)
            if at and (at.file, at.cell) == (part.file, part.cell):
                texts = syntax.repairs(part.before, syntax.first_error(part.before) or at.line)
            elif Verdict.MISSING in failures:
                texts = syntax.renamings(part.before, self._question.graded_names)
            for text, edits in texts:
                yield [*parts[:k], replace(part, after=text), *parts[k + 1 :]], edits

    def _mended(self, now: Graded, spent: int) -> Iterator[Sources]:
        findings = [
            (self._question.criteria[k].kind, one) for k, one in now.record.findings.items()
        ]
        failed = {(kind, one.verdict) for kind, one in findings if one.verdict not in _NO_FAILURE}
        if self._bench and self._bench.examples and now.program and "cases" in dict(failed):
            search = Search(now.program, self._bench, self._book, self._given, now.runs, spent)
            yield from islice(search.fixes(), _MOST_PROOFS)
            if not search.was_blind:
                return
        if any(kind in _TESTED and verdict in _QUICK_FAILURES for kind, verdict in failed):
            # Only grading can run test files and dear cases, so a few single edits are tried.
            sources = now.record.sources
            ranked = ranked_mends(sources, self._book, self._given, None, _DEAREST_GRADED)
            versions = (made(sources, number, mend) for _, number, mend in ranked)
            yield from islice(_worth_grading(sources, versions), _MOST_GRADED)


@dataclass(frozen=True)
class _ByQuestion:
    finders: Mapping[str, _Finder]

    def __call__(self, batch: Sequence[Answer]) -> list[Insight]:
        return list(self.finders[batch[0].question](batch))


def _is_right(question: Question, before: QuestionRecord, after: QuestionRecord) -> bool:
    """It passes every test, breaks no code rule, and loses nothing that it had."""

    def holds(name: str, kind: str) -> bool:
        had = name in before.findings and before.findings[name].verdict is Verdict.PASSED
        verdict = after.findings[name].verdict
        if kind in _TESTED or had:
            return verdict is Verdict.PASSED
        return kind != "code" or verdict is not Verdict.NOT_MET

    return all(holds(name, one.kind) for name, one in question.criteria.items())


def _worth_grading(sources: Sources, versions: Iterator[Sources]) -> Iterator[Sources]:
    seen = {sources}
    for version in versions:
        is_small = version not in seen and distance(sources, version).lines <= MOST_LINES
        if is_small and not any(map(syntax.first_error, version)):
            seen.add(version)
            yield version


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
            for a, b, c, d in reversed(differences(piece.source, source)):
                lines[top + a : top + b] = [margin + line for line in new[c:d]]
    return [replace(part, after="\n".join(texts[part.file, part.cell])) for part in parts]


def _fix(edits: Sequence[Edit]) -> Fix:
    first = edits[0]
    before, after = first.before.split("\n"), first.after.split("\n")
    same = (old == new for old, new in zip(before, after, strict=False))
    line = next((k for k, equal in enumerate(same, 1) if not equal), min(len(before), len(after)))
    is_script = len(edits) == 1 and first.cell is None
    position = Position(first.file, first.cell, line)
    return Fix(copies.diff(edits), position, first.after if is_script else None)

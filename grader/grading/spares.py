"""This module tries a submission's spare uploads, where the files that were chosen fail."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice

from grader.common.feedback import Hold
from grader.common.record import QuestionRecord, Verdict
from grader.common.text import listing, one_line
from grader.common.uploads import ALTERNATIVE, REPLACED, is_spare

Files = Mapping[str, bytes]
_MOST_TRIES = 8


def assess_with_spares(files: Files, assess: Callable[[Files], QuestionRecord]) -> QuestionRecord:
    """Grade one question, and try the spare uploads if it fails a criterion.

    An alternative counts if it passes more. A version that was replaced counts only where the later
    one has no answer. Otherwise a person decides, since the student may have meant either.
    """
    chosen = {name: content for name, content in files.items() if not is_spare(name)}
    best = assess(chosen)
    for swapped in islice(_choices(_files_under(ALTERNATIVE, files)), _MOST_TRIES):
        if not _has_failure(best):
            break
        other = assess(chosen | swapped)
        if _count_passes(other) > _count_passes(best):
            best = _with_note(other, swapped, "another upload of that name")
    for version in range(1, _MOST_TRIES + 1):
        if (earlier := _files_under(f"{REPLACED}{version}/", files)) and _has_failure(best):
            other = assess(chosen | earlier)
            if other.attempted and not best.attempted:
                best = _with_note(other, earlier, "an earlier upload, as the later has no answer")
            else:
                best = _held_where_better(best, other)
    return best


def _files_under(folder: str, files: Files) -> dict[str, bytes]:
    return {name.removeprefix(folder): files[name] for name in files if name.startswith(folder)}


def _choices(alternatives: Files) -> Iterator[dict[str, bytes]]:
    """Yield each choice of the alternatives, beginning with all of them."""
    for size in range(len(alternatives), 0, -1):
        yield from map(dict, combinations(alternatives.items(), size))


def _has_failure(record: QuestionRecord) -> bool:
    return any(
        finding.verdict is not Verdict.PASSED and not finding.written
        for finding in record.findings.values()
    )


def _count_passes(record: QuestionRecord) -> tuple[int, int]:
    """Count the criteria that passed, and then the cases."""
    findings = record.findings.values()
    return (
        sum(finding.verdict is Verdict.PASSED for finding in findings),
        sum(finding.share[0] for finding in findings if finding.share),
    )


def _with_note(record: QuestionRecord, swapped: Files, source: str) -> QuestionRecord:
    note = f"The content of {one_line(listing(swapped))} was taken from {source}."
    return replace(record, notes=(*record.notes, note))


def _held_where_better(later: QuestionRecord, earlier: QuestionRecord) -> QuestionRecord:
    """Hold each criterion that the later upload fails and the earlier one passes."""
    words = "An earlier upload has another answer, so a person will decide which one counts."
    hold = Hold("two files have answers", words, f"The one under {REPLACED}… passes this.")
    findings = dict(later.findings)
    for name, finding in later.findings.items():
        is_lost = finding.verdict is not Verdict.PASSED and not finding.verdict.held
        if is_lost and earlier.findings[name].verdict is Verdict.PASSED:
            findings[name] = finding.held_by(hold)
    return replace(later, findings=findings)

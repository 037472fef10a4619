"""What a mark is about, by content: moving a cell or renaming the file changes nothing."""

from grader.marks.model import Judged
from grader.model.record import Assessment, Verdict
from grader.rubric.model import Criterion
from grader.storage import digest
from grader.store import ResultsFolder

_LONG = 10_000
_CODE_DID_NOT_RUN = (Verdict.SYNTAX_ERROR, Verdict.MISSING, Verdict.UNREADABLE)


def judged_code(assessment: Assessment | None) -> Judged:
    if assessment is None:
        return Judged("", "", "")
    broken = any(
        finding.verdict in _CODE_DID_NOT_RUN and "status" not in finding.evidence
        for finding in assessment.findings.values()
    )
    code = _code(assessment) if assessment.code and not broken else ""
    return Judged(assessment.provenance.submission, code, "")


def judged(assessment: Assessment | None, name: str, criterion: Criterion) -> Judged:
    if assessment is None or criterion.kind not in ("written", "manual"):
        return judged_code(assessment)
    submission = assessment.provenance.submission
    if criterion.kind == "manual" or name not in assessment.findings:
        return Judged(submission, "", "")
    evidence = assessment.findings[name].evidence
    text = evidence.get("answer") or ""
    # The text that was found does not cover some other cell, or a part that was cut.
    anywhere = evidence.get("status") == "not_found" or len(text) > _LONG
    return Judged(submission, "" if anywhere else _code(assessment), digest(_content(text)))


def attached(folder: ResultsFolder, student_id: str) -> str:
    """The documents and pictures handed in, to which a written answer may point."""
    # Imported late: `grade` loads this module even when nobody has marked.
    from grader.extract import read_documents
    from grader.marks.embedded import pictures

    files = folder.handed_in(student_id)
    documents = sorted(files[name] for name in read_documents(files).attachments)
    return digest(*documents, *sorted(one.address for one in pictures(files)))


def _code(assessment: Assessment) -> str:
    return digest(_content("\n".join(piece.source for piece in assessment.code)))


def _content(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())

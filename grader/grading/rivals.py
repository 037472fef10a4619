"""This module holds the marks where two files have answers, and the wrong one may be graded."""

from dataclasses import replace

from grader.common.feedback import Hold
from grader.common.text import one_line
from grader.extract import Bundle, Extraction
from grader.grading.criteria import Findings
from grader.grading.readings import choose_reading
from grader.grading.runs import Runs
from grader.grading.task import Task
from grader.grading.trial import Trial

_MOST_RIVALS = 2


def hold_for_rivals(
    findings: Findings, found: Extraction, trial: Trial, bundle: Bundle, task: Task, runs: Runs
) -> Findings:
    """Hold each failed criterion that an equally likely file passes, for a person to decide."""
    failed = [name for name, outcome in trial.outcomes.items() if not outcome.passed]
    for rival in found.rivals[:_MOST_RIVALS] if failed and found.document else ():
        assert found.document
        others = {found.document.file, *found.rivals} - {rival}
        documents = tuple(document for document in bundle.documents if document.file not in others)
        alone = replace(bundle, documents=documents)
        theirs = task.kind.find(alone)
        outcomes = {} if theirs.problem else choose_reading(theirs, alone, task, runs).outcomes
        words = f"{one_line(rival)} has another answer, so a person will decide which one counts."
        hold = Hold("two files have answers", words, f"The one in {one_line(rival)} passes this.")
        for name, outcome in outcomes.items():
            is_lost = name in failed or name not in trial.outcomes
            if outcome.passed and is_lost and not findings[name].verdict.held:
                findings = {**findings, name: findings[name].held_by(hold)}
    return findings

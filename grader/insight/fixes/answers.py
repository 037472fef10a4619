"""This module sorts a class's answers into those that fail and those that can lend their code."""

from collections import defaultdict

from grader.common.record import QuestionRecord
from grader.common.version import VERSION
from grader.insight.fixes.finder import NO_FAILURE, FixFinder, is_right
from grader.insight.fixes.sources import Sources
from grader.insight.survey import StudentAnswer, Survey


def find_fixes(survey: Survey) -> list[StudentAnswer]:
    """Search and save a fix for each failing answer. Return those answers, with what was found."""
    tasks = survey.grader.assignment.tasks
    right: dict[str, dict[Sources, StudentAnswer]] = defaultdict(dict)
    for answer in survey.all_answers():
        task, record = tasks[answer.question], answer.record
        if record.sources and is_right(task, record, record):
            right[answer.question].setdefault(record.sources, answer)
    failing = _failing(survey)
    finders = {
        name: FixFinder(survey.store.folder, survey.grader, name, list(right[name].values()))
        for name in dict.fromkeys(answer.question for answer in failing)
    }
    survey.search(finders, failing, VERSION)
    return _failing(survey)


def _failing(survey: Survey) -> list[StudentAnswer]:
    """Return the answers that fail a test. Work that is held or not attempted has not failed."""

    def fails(record: QuestionRecord, question: str) -> bool:
        tested = survey.grader.assignment.tasks[question].expectations
        verdicts = (finding.verdict for name, finding in record.findings.items() if name in tested)
        return any(verdict not in NO_FAILURE and not verdict.held for verdict in verdicts)

    attempted = (answer for answer in survey.answers() if answer.record.attempted)
    return [answer for answer in attempted if fails(answer.record, answer.question)]

"""This module writes a check as JUnit XML. A question is a suite, and a criterion is a test."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from grader.common.text import log_line
from grader.report.check import Check, Row, Status

_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(outcome: Check) -> str:
    root = Element("testsuites", name=log_line(outcome.rubric.title or "grader"))
    suites = {
        name: SubElement(root, "testsuite", name=log_line(name))
        for name in outcome.checked.result.questions
    }
    for row in outcome.rows:
        _add_case(suites[row.question], row, outcome.subject)
    for name in outcome.checked.not_attempted:
        suite = SubElement(root, "testsuite", name=log_line(name))
        reason = f"There is no answer in {outcome.rubric.questions[name].handed_in} here."
        case = SubElement(suite, "testcase", classname=log_line(name), name="not attempted")
        SubElement(case, "skipped", message=reason).text = reason
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    # ASCII, so that no console's encoding can make the declaration untrue.
    body = ElementTree.tostring(root, encoding="us-ascii").decode("ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _add_case(suite: Element, row: Row, subject: str) -> None:
    case = SubElement(
        suite,
        "testcase",
        classname=log_line(row.question),
        name=log_line(row.name),
        file=log_line(subject),
        time=str(row.result.evidence.get("cpu", 0)),
    )
    if row.standing is Status.PASSED:
        return
    summary = f"{row.marks}: {row.status}"
    if row.is_problem:
        tag = "error" if row.standing is Status.UNCHECKED else "failure"
        cause = next(iter(row.lines), summary)
        child = SubElement(case, tag, message=cause, type=row.result.verdict.value)
    else:
        child = SubElement(case, "skipped", message=summary)
    child.text = "\n".join([summary, *row.lines])

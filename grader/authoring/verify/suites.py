"""This module checks that each suite goes the same way isolated as under plain pytest."""

from collections.abc import Iterator
from dataclasses import replace

from grader.authoring.verify.check import CheckResult, Subject
from grader.common.program import Program
from grader.common.record import Verdict
from grader.common.text import count, listing
from grader.judging.suite import SuiteExpectation
from grader.judging.suite_feedback import tell_of_test

_REMEDY = (
    "Each right answer's marks will wait for a person. If the code reads a file, list it in "
    "`data`. Otherwise change the test, or give the criterion `isolated: false`, which lets "
    "students' code forge its marks."
)
_REMEDY_FOR_FILES = (
    "That run had only the files that the tests name, as a kit has. Name any other in a string."
)


def check_suites(subject: Subject) -> CheckResult:
    suites = subject.task.suites
    program = next(iter(suites.values())).reference
    if program is None:
        return CheckResult(False, "the reference has no code that the tests can be run on")
    isolated = {name: suite for name, suite in suites.items() if suite.isolated}
    faults = [
        f"`{name}`: {fault}"
        for name, suite in isolated.items()
        for fault in _differences(subject, suite, program)
    ]
    forgeable = [f"`{name}`" for name in suites if name not in isolated]
    warning = f"{listing(forgeable)}: not isolated, so students' code can forge those marks."
    details = (*faults, *([warning] if forgeable else []))
    if faults:
        return CheckResult(False, "a test goes otherwise apart than under plain pytest", details)
    summary = f"{count(len(isolated), 'suite')} alike apart and under plain pytest"
    return (
        CheckResult(True, summary, details)
        if isolated
        else CheckResult(None, "none is isolated", details)
    )


def _differences(subject: Subject, suite: SuiteExpectation, program: Program) -> Iterator[str]:
    every_test = replace(suite, proportional=True)
    plain = replace(every_test, options={**suite.options, "isolated": False})
    apart, together = (way.run(program, subject.run_job) for way in (every_test, plain))
    for run, other, how, remedy in (
        (apart, together, "passes under plain pytest, but not apart", _REMEDY),
        (together, apart, "passes apart, but not under plain pytest", _REMEDY_FOR_FILES),
    ):
        passed = {
            other.name_of(at)
            for at, test in other.outcomes.items()
            if test.verdict is Verdict.PASSED
        }
        # With no name, it was loading that failed, and so every test.
        differing = [at for at in run.failures if run.name_of(at) in passed or (at < 0 and passed)]
        for at in differing[:3]:
            name = f"`{run.name_of(at)}`" if run.name_of(at) else "the suite"
            told = map(str, tell_of_test(run, at, secret=False))
            yield "\n".join([f"{name} {how}.", *told, remedy])

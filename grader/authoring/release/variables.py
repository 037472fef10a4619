"""This module keeps variables' values out of the kit, while `check` can still test them."""

from collections.abc import Iterator

from grader.channels import Answer, Answered, Comparison
from grader.channels.chance import CHANCE
from grader.channels.variables import keeps_value_back
from grader.grading.task import Task
from grader.judging.group import GroupExpectation
from grader.sandbox.case import Seen
from grader.values.sealing import can_seal, is_easy_to_guess, seal


def secret_steps(answered: Answered) -> Iterator[int]:
    """Yield the number of each step whose answer is the value of a variable."""
    for step, answer in enumerate(answered.answers):
        if not answer.raises and keeps_value_back(answered.case, step, answer):
            yield step


def decided_later(task: Task) -> dict[str, str]:
    """Return the public groups that a kit cannot check without giving a value away, with why."""
    reasons = {}
    for name, group in task.groups.items():
        for answered in () if group.hidden else group.cases:
            for step in secret_steps(answered):
                if reason := _why_not_sealed(answered.answers[step], group):
                    reasons[name] = f"`{answered.case.steps[step]}` {reason}"
    return reasons


def _why_not_sealed(answer: Answer, group: GroupExpectation) -> str:
    rules = group.rules
    if CHANCE.name in answer.stored:
        return "depends on chance"
    if is_easy_to_guess(answer.value):
        return "could be found by trying a few values"
    if rules.checker or answer.reordered or answer.doubtful:
        return "has more than one right value"
    if not can_seal(answer.value, rules.equality, rules.compare.ignore_order):
        return "cannot be checked without showing it"
    return ""


def sealed_cases(group: GroupExpectation) -> list[Answered] | None:
    """Return a group's cases with a seal in place of each variable's value, if it has any."""
    if not any(True for answered in group.cases for _ in secret_steps(answered)):
        return None
    cases = []
    for answered in group.cases:
        answers = list(answered.answers)
        for step in secret_steps(answered):
            answer = answers[step]
            equality = Comparison(answered.case, step, answer, Seen(), group.rules).equality
            sealed = seal(answer.value, equality, group.rules.compare.ignore_order)
            answers[step] = Answer({"sealed": sealed})
        cases.append(Answered(answered.case, tuple(answers)))
    return cases
